//! Takes over hand-written values files, without changing a pod.
//!
//! 1. Find the files, and in each the *blocks*: the scheduling keys of one map.
//! 2. Give each app a profile, with a component for each block.
//! 3. Give each cluster an entry for each app, and prove that it generates the blocks again.
//! 4. Where there is a chart, have Helm render both versions, and compare the pods.
//! 5. With `--strip`, remove the adopted keys from the files.

mod block;
mod cluster;
mod draft;
mod files;
mod infer;
mod pattern;
mod placement;
mod profile;
mod renders;
mod strip;

use std::collections::BTreeMap;

use block::HandWritten;
use cluster::{Adopter, Taken};
pub use pattern::Pattern;
use profile::ChosenProfile;
use rayon::prelude::*;
use serde::Serialize;
use strip::Strip;

use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result};
use crate::platform::OtherClusters;
use crate::release::helm::HelmCli;
use crate::source::Edit;

pub struct Request<'a> {
    pub pattern: &'a Pattern,
    pub clusters: &'a [String],
    pub apps: &'a [String],
    pub chart: Option<&'a str>,
    pub strips: bool,
}

#[derive(Default)]
pub struct Adoption {
    /// Topologies and profiles.
    pub own_files: Vec<Edit>,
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
}

impl Request<'_> {
    fn selects(&self, cluster: &str, app: &str) -> bool {
        is_selected(self.clusters, cluster) && is_selected(self.apps, app)
    }
}

pub fn adopt(
    repository: &Repository,
    helm: &HelmCli,
    request: &Request,
    findings: &mut Findings,
) -> Result<Adoption> {
    let mut all = files::read(&repository.source, request, findings)?;
    all.retain(|file| !file.blocks.is_empty());
    let selected = all.iter().filter(|file| request.selects(&file.cluster, &file.app));

    let profiles = choose_profiles(repository, request, &all)?;
    let new_profiles = profiles.values().filter_map(|chosen| chosen.new_file.as_ref());
    let adopter = Adopter {
        repository: &repository.with_edits(new_profiles)?,
        request,
        profiles: &profiles,
        other_clusters: &OtherClusters::new(repository),
    };

    let mut adoption = Adoption::default();
    let mut taken = Vec::new();
    for (name, files) in grouped(selected, |file| &file.cluster) {
        let (edit, of_cluster) = adopter.cluster(name, &files, findings)?;
        adoption.own_files.extend(edit);
        taken.extend(of_cluster);
    }

    let after = adopter.repository.with_edits(&adoption.own_files)?;
    adoption.own_files.extend(new_profiles_in_use(&after, &profiles));

    let finished: Vec<_> =
        taken.par_iter().map(|taken| finish(repository, helm, request, taken)).collect();
    for (taken, finished) in taken.iter().zip(finished) {
        let (stripped, warnings) = finished?;
        findings.extend(warnings);
        adoption.add(taken, stripped);
    }

    helm.was_not_interrupted()?;
    Ok(adoption)
}

/// A profile covers every cluster's file, so that the next cluster can use it as it is.
fn choose_profiles(
    repository: &Repository,
    request: &Request,
    all: &[HandWritten],
) -> Result<BTreeMap<Name, ChosenProfile>> {
    let mut profiles = BTreeMap::new();
    for (app, files) in grouped(all, |file| &file.app) {
        if files.iter().any(|file| request.selects(&file.cluster, app)) {
            profiles.insert(app.clone(), profile::choose(&repository.library, app, &files)?);
        }
    }
    Ok(profiles)
}

fn new_profiles_in_use(after: &Repository, profiles: &BTreeMap<Name, ChosenProfile>) -> Vec<Edit> {
    let mut used = Vec::new();
    for name in after.clusters.keys() {
        if let Some(cluster) = after.load(name, &mut Findings::default()) {
            used.extend(cluster.apps.values().filter_map(|app| app.profile.as_deref().cloned()));
        }
    }

    let in_use = profiles.values().filter(|chosen| used.contains(&chosen.name));
    in_use.filter_map(|chosen| chosen.new_file.clone()).collect()
}

/// Steps 4 and 5 for one file: its stripped text, if any, and the warnings.
fn finish(
    repository: &Repository,
    helm: &HelmCli,
    request: &Request,
    taken: &Taken,
) -> Result<(Option<Edit>, Findings)> {
    let mut warnings = Findings::default();

    if let Some(chart) = renders::chart_pattern(repository, request, taken.file) {
        let remaining = strip::remaining(taken.file, &taken.paths);
        renders::compare(repository, helm, &chart, taken, &remaining, &mut warnings)?;
    }

    let mut stripped = None;
    if request.strips {
        match strip::strip(&repository.source, taken.file, &taken.paths)? {
            Strip::Proven(edit) => stripped = Some(edit),
            Strip::LeftAlone(warning) => warnings.push(warning),
        }
    }
    Ok((stripped, warnings))
}

impl Adoption {
    fn add(&mut self, taken: &Taken, stripped: Option<Edit>) {
        self.adopted.push(Adopted {
            cluster: taken.file.cluster.to_string(),
            app: taken.file.app.to_string(),
            file: taken.file.file.path.clone(),
            keys: taken.paths.iter().map(ToString::to_string).collect(),
            stripped: stripped.is_some(),
        });
        self.stripped.extend(stripped);
    }
}

fn grouped<'a>(
    files: impl IntoIterator<Item = &'a HandWritten>,
    key: fn(&HandWritten) -> &Name,
) -> BTreeMap<&'a Name, Vec<&'a HandWritten>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        groups.entry(key(file)).or_default().push(file);
    }
    groups
}
