//! Takes over hand-written values files, without changing a pod.
//!
//! 1. Find each app's values, by a pattern ([`files`]) or as they are [`deployed`]. In them, find
//!    the *blocks*: the scheduling keys of one map.
//! 2. [`describe`] each cluster as it is. Leave out the blocks that something later overrides, and
//!    ask Helm which workloads the others [`reach`].
//! 3. Give each app a [`profile`], with a component for each block.
//! 4. Give each app an [`entry`] in its cluster. Prove that its final values stay the same, and so
//!    does what `verify` says ([`cluster`]).
//! 5. With `--strip`, work out the [`removal`] of the adopted keys from each file, and keep those
//!    that every reader of the file is proven to bear ([`strip`]).

mod block;
mod cluster;
mod deployed;
mod describe;
mod draft;
mod entry;
mod files;
mod infer;
mod keep;

mod placement;
mod profile;
mod reach;
mod removal;
mod strip;

use std::collections::BTreeMap;
use std::collections::BTreeSet;

use block::HandWritten;
use block::Taken;
use cluster::{ClusterAdoption, Context};
pub use keep::keep_as_adopted;
use profile::ChosenProfile;
use serde::Serialize;

use crate::config::pattern::Pattern;
use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Span};
use crate::generate;
use crate::pools::OtherClusters;
use crate::release::{Renderer, Wiring};
use crate::source;
use crate::source::Edit;

pub struct Request<'a> {
    /// Without one, the values are those of the deployed releases.
    pub pattern: Option<&'a Pattern>,
    pub clusters: &'a [String],
    pub apps: &'a [String],
    pub chart: Option<&'a str>,
    pub strips: bool,
    /// A reader that belongs to no cluster of the topology keeps no file from being stripped.
    pub assumes_no_other_readers: bool,
}

pub struct Adoption {
    /// Topologies and profiles.
    pub own_files: Vec<Edit>,
    /// What `generate` would write next. The stripped files need it, so it is saved with them.
    pub generated: Vec<Edit>,
    /// Hand-written files, less their adopted keys.
    pub stripped: Vec<Edit>,
    pub adopted: Vec<Adopted>,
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
    let context = Context { repository, renderer, request, assumed_files, other_clusters };
    let mut clusters = Vec::new();
    for (name, files) in by_cluster(selected) {
        clusters.push(ClusterAdoption::inspect(context, name, files, findings)?);
    }

    // 3. Choose the profiles.
    let profiles = choose_profiles(repository, &clusters, &unselected)?;
    let with_profiles =
        repository.with_edits(profiles.values().filter_map(|chosen| chosen.new_file.as_ref()))?;

    // 4. Write and prove the entries.
    for cluster in &mut clusters {
        cluster.prove_entries(
            Context { repository: &with_profiles, ..context },
            &profiles,
            findings,
        )?;
    }

    let own_files = own_files(&clusters, &profiles)?;
    let adopted = repository.with_edits(&own_files)?;
    let mut taken = Vec::new();
    for cluster in &clusters {
        taken.extend(cluster.taken(&adopted, findings)?);
    }

    // 5. Generate, and strip the files.
    let (mut generated, mut stripped) = (Vec::new(), Vec::new());
    if request.strips && !taken.is_empty() {
        generated = generated_files(&adopted, &taken)?;
        stripped = strip::strip_all(context, &adopted, &taken, findings)?;
    }

    renderer.was_not_interrupted()?;

    let adopted = taken.iter().map(|taken| Adopted::of(repository, taken, &stripped)).collect();
    Ok(Adoption { own_files, generated, stripped, adopted })
}

fn by_cluster(files: Vec<HandWritten>) -> BTreeMap<Name, Vec<HandWritten>> {
    let mut clusters = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        clusters.entry(file.cluster.clone()).or_default().push(file);
    }
    clusters
}

/// A profile covers every cluster's file, so that the next cluster can use it as it is.
fn choose_profiles(
    repository: &Repository,
    clusters: &[ClusterAdoption],
    unselected: &[HandWritten],
) -> Result<BTreeMap<Name, ChosenProfile>> {
    let mut by_app = BTreeMap::<_, Vec<_>>::new();
    for file in clusters.iter().flat_map(|cluster| &cluster.new_files) {
        by_app.entry(&file.app).or_default().push(file);
    }
    for file in unselected {
        if let Some(files) = by_app.get_mut(&file.app) {
            files.push(file);
        }
    }

    let mut profiles = BTreeMap::new();
    for (app, files) in by_app {
        profiles.insert(app.clone(), profile::choose(&repository.library, app, &files)?);
    }
    Ok(profiles)
}

/// Each cluster's `adopted.yaml`, and the new profiles that those use.
fn own_files(
    clusters: &[ClusterAdoption],
    profiles: &BTreeMap<Name, ChosenProfile>,
) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for cluster in clusters {
        edits.extend(cluster.edit()?);
    }

    for (app, chosen) in profiles {
        if clusters.iter().any(|cluster| cluster.adopted.contains(app)) {
            edits.extend(chosen.new_file.clone());
        }
    }
    Ok(edits)
}

fn generated_files(adopted: &Repository, taken: &[Taken]) -> Result<Vec<Edit>> {
    let clusters: BTreeSet<_> = taken.iter().map(|taken| taken.file.cluster.to_string()).collect();
    let (drift, _) = generate::drift(adopted, &Vec::from_iter(clusters))?;

    let to_write = drift.changes.into_iter().filter(|change| !change.is_orphan());
    Ok(to_write.map(|change| Edit::overwrite(change.path, change.new)).collect())
}

impl Adopted {
    fn of(repository: &Repository, Taken { file, paths }: &Taken, strips: &[Edit]) -> Self {
        let settings = &repository.settings;
        let generated =
            source::join(&settings.output, &settings.values_file(&file.cluster, &file.app));

        let wiring = file
            .deployed
            .as_ref()
            .filter(|deployed| !deployed.is_wired)
            .map(|deployed| &deployed.wiring);
        let step = |wiring: &Wiring| {
            let place =
                wiring.span().map_or(format!("{}/{}", file.cluster, file.app), Span::to_string);
            format!("{place}: {}", wiring.instruction(&generated))
        };

        Self {
            cluster: file.cluster.to_string(),
            app: file.app.to_string(),
            file: file.path.clone(),
            keys: paths.iter().map(ToString::to_string).collect(),
            stripped: strips.iter().any(|strip| strip.path == file.path),
            wiring: wiring.map(step),
        }
    }
}
