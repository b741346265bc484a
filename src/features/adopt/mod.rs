//! Takes over hand-written values files, without changing a pod.
//!
//! 1. Find each app's values, by a pattern ([`files`]) or as they are [`deployed`]. In them, find
//!    the *blocks*: the scheduling keys of one map.
//! 2. [`describe`] each cluster as it is. Leave out the blocks that something later overrides, and
//!    ask Helm which workloads the others [`reach`].
//! 3. Give each chart a [`profile`], with a component for each block.
//! 4. Give each app an [`entry`] in its cluster. Prove that its final values stay the same, and so
//!    does what `verify` says ([`cluster`]).
//! 5. With `--strip`, [`wire`] each release, work out the [`removal`] of the adopted keys, and keep what
//!    every reader is proven to bear ([`strip`]). An app that can't be wired is taken back.

mod block;
mod cluster;
mod defaults;
mod deployed;
mod describe;
mod draft;
mod entry;
mod files;
mod infer;
mod keep;
mod manifests;
mod placement;
mod profile;
mod reach;
mod removal;
mod strip;
mod wire;

use std::collections::BTreeMap;
use std::collections::BTreeSet;

use block::Refusal;
use block::{DeployedRelease, HandWritten, Listing, Taken};
use cluster::{ClusterAdoption, Context};
pub use keep::keep_as_adopted;
use serde::Serialize;
use strip::Verdict;

use crate::change::proof::AppId;
use crate::config::pattern::Pattern;
use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Origin, Result};
use crate::generate;
use crate::pools::OtherClusters;
use crate::release::Renderer;
use crate::source::{Edit, Memo, Source};

pub struct Request<'a> {
    /// Without one, the values are those of the deployed releases.
    pub pattern: Option<&'a Pattern>,
    pub clusters: &'a [String],
    pub apps: &'a [String],
    pub chart: Option<&'a str>,
    pub strips: bool,
    /// With the strip, each deployed release is edited to read its generated file.
    pub wires: bool,
    /// A reader that belongs to no cluster of the topology keeps no file from being stripped.
    pub assumes_no_other_readers: bool,
}

pub struct Adoption {
    /// Topologies and profiles.
    pub own_files: Vec<Edit>,
    /// What `generate` would write next. The stripped files need it, so it is saved with them.
    pub generated: Vec<Edit>,
    /// Users' files, less their adopted keys and with their wiring.
    pub edited: Vec<Edit>,
    pub lines: Lines,
    pub adopted: Vec<Adopted>,
}

/// Of hand-written files.
#[derive(Default, Serialize)]
pub struct Lines {
    pub removed: usize,
    /// To the topology, to profiles and to releases.
    pub added: usize,
}

#[derive(Serialize)]
pub struct Adopted {
    pub cluster: String,
    pub app: String,
    pub file: String,
    pub keys: Vec<String>,
    pub stripped: bool,
    /// For a deployed release that does not read its generated file yet, the line to add, and
    /// where.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wiring: Option<String>,
}

impl Request<'_> {
    fn selects(&self, cluster: &str, app: &str) -> bool {
        is_selected(self.clusters, cluster) && is_selected(self.apps, app)
    }
}

pub fn adopt(
    repository: &Repository,
    renderer: &Renderer,
    request: &Request,
    findings: &mut Findings,
) -> Result<Adoption> {
    // 1. Find the files.
    let mut files = match request.pattern {
        Some(pattern) => files::read(&repository.source, pattern, request, findings)?,
        None => deployed::read(repository, renderer, request, findings)?,
    };
    let by_pattern = files.iter().filter(|file| file.deployed.is_none());
    let assumed_files = &by_pattern.map(|file| (file.id(), file.path.clone())).collect();
    files.retain(|file| !file.blocks.is_empty());
    let (selected, unselected): (Vec<_>, Vec<_>) = files
        .into_iter()
        .partition(|file| file.deployed.is_some() || request.selects(&file.cluster, &file.app));

    // 2. See what their blocks come to.
    let other_clusters = &OtherClusters::new(repository);
    let context = Context {
        repository,
        renderer,
        request,
        assumed_files,
        other_clusters,
        reaches: &Memo::default(),
    };
    let mut clusters = Vec::new();
    for (name, files) in by_cluster(selected) {
        clusters.push(ClusterAdoption::inspect(context, name, files, findings)?);
    }

    // 3. Choose the profiles.
    let new_files: Vec<_> = clusters.iter().flat_map(|cluster| &cluster.new_files).collect();
    let profiles = profile::for_each(&repository.library, &new_files, &unselected)?;
    let with_profiles = repository
        .with_edits(profiles.values().filter_map(|chosen| chosen.own.new_file.as_ref()))?;

    // 4. Write and prove the entries.
    for cluster in &mut clusters {
        cluster.prove_entries(
            Context { repository: &with_profiles, ..context },
            &profiles,
            findings,
        )?;
    }

    // 5. Generate, wire and strip. Each round but the last takes back an app.
    loop {
        let mut remarks = Findings::default();
        let refused = match complete(context, &clusters, &mut remarks)? {
            Ok(adoption) => {
                findings.extend(remarks);
                renderer.was_not_interrupted()?;
                return Ok(adoption);
            }
            Err(refused) => refused,
        };

        for (AppId { cluster, app }, refusal) in refused {
            if let Some(cluster) = clusters.iter_mut().find(|known| known.name.as_str() == cluster)
            {
                cluster.withdraw(repository, &app, refusal, findings);
            }
        }
    }
}

/// All the edits for the apps that are adopted so far, or else those of them that must be taken back.
fn complete(
    context: Context,
    clusters: &[ClusterAdoption],
    findings: &mut Findings,
) -> Result<std::result::Result<Adoption, BTreeMap<AppId, Refusal>>> {
    let Context { repository, request, .. } = context;
    let own_files = own_files(clusters)?;
    let adopted = repository.with_edits(&own_files)?;

    let mut taken = Vec::new();
    for cluster in clusters {
        taken.extend(cluster.taken(&adopted, findings)?);
    }

    let (mut generated, mut stripped, mut edited) = (Vec::new(), Vec::new(), Vec::new());
    if request.strips && !taken.is_empty() {
        generated = generated_files(&adopted, &taken)?;
        (stripped, edited) =
            match strip::prove(context, &adopted.with_edits(&generated)?, &taken, findings)? {
                Verdict::Proven { stripped, edits } => (stripped, edits),
                Verdict::Refused(refused) => return Ok(Err(refused)),
            };
    }

    let lines = Lines::of(&repository.source, &own_files, &stripped, &edited);
    let adopted = taken.iter().map(|taken| Adopted::of(context, taken, &stripped)).collect();
    Ok(Ok(Adoption { own_files, generated, edited, lines, adopted }))
}

fn by_cluster(files: Vec<HandWritten>) -> BTreeMap<Name, Vec<HandWritten>> {
    let mut clusters = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        clusters.entry(file.cluster.clone()).or_default().push(file);
    }
    clusters
}

/// Each cluster's `adopted.yaml`, and the new profiles that those use.
fn own_files(clusters: &[ClusterAdoption]) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for cluster in clusters {
        edits.extend(cluster.edit()?);
    }

    let profiles = clusters.iter().flat_map(|cluster| cluster.adopted.values().flatten());
    let by_name: BTreeMap<_, _> = profiles.map(|chosen| (&chosen.name, &chosen.new_file)).collect();
    edits.extend(by_name.into_values().flatten().cloned());
    Ok(edits)
}

fn generated_files(adopted: &Repository, taken: &[Taken]) -> Result<Vec<Edit>> {
    let clusters: BTreeSet<_> = taken.iter().map(|taken| taken.file.cluster.to_string()).collect();
    let (drift, _) = generate::drift(adopted, &Vec::from_iter(clusters))?;

    let to_write = drift.changes.into_iter().filter(|change| !change.is_orphan());
    Ok(to_write.map(|change| Edit::overwrite(change.path, change.new)).collect())
}

impl Lines {
    /// Comments do not count.
    fn of(source: &Source, own_files: &[Edit], stripped: &[Edit], edited: &[Edit]) -> Self {
        let count =
            |text: &str| text.lines().filter(|line| !line.trim_start().starts_with('#')).count();
        let before =
            |edit: &Edit| source.read(&edit.path, Origin::Data).map_or(0, |file| count(&file.text));
        let total =
            |edits: &[Edit], lines: &dyn Fn(&Edit) -> usize| edits.iter().map(lines).sum::<usize>();

        let removed = total(stripped, &|edit| before(edit).saturating_sub(count(&edit.text)));
        let changed = [own_files, edited].concat();
        let added = total(&changed, &|edit| count(&edit.text)) + removed;
        Self { removed, added: added.saturating_sub(total(&changed, &before)) }
    }
}

impl Adopted {
    fn of(context: Context, Taken { file, paths }: &Taken, strips: &[Edit]) -> Self {
        let unwired = file.deployed.as_ref().filter(|release| {
            release.listing != Listing::Listed && file.to_wire(context.request).is_none()
        });
        let step = |release: &DeployedRelease| {
            wire::instruction(context.repository, file, &release.deployed.wiring)
        };

        Self {
            cluster: file.cluster.to_string(),
            app: file.app.to_string(),
            file: file.path.clone(),
            keys: paths.iter().map(ToString::to_string).collect(),
            stripped: strips.iter().any(|strip| strip.path == file.path),
            wiring: unwired.map(step),
        }
    }
}
