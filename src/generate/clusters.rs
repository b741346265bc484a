//! The steps that each cluster goes through by itself: load, resolve, and then render or a
//! command's own work.
//!
//! The steps are lazy and parallel. A core takes one cluster through all of them before it starts
//! another, so memory holds one [`Plan`] for each core, and not the fleet's.

use rayon::prelude::*;

use super::files::{self, GeneratedFile};
use crate::config::repository::Repository;
use crate::config::topology::Cluster;
use crate::config::waiver;
use crate::diagnostic::{Findings, Result};
use crate::placement::{self, Plan};
use crate::pools;

/// What the steps so far have made of one cluster, and what they have reported about it.
pub struct Partial<T> {
    /// `None` for a cluster that could not be loaded. It skips the later steps.
    value: Option<T>,
    findings: Findings,
}

impl<T> Partial<T> {
    fn then<U>(self, step: impl FnOnce(T, &mut Findings) -> U) -> Partial<U> {
        let Self { value, mut findings } = self;
        let value = value.map(|value| step(value, &mut findings));
        Partial { value, findings }
    }
}

pub fn load(
    repository: &Repository,
    names: &[&str],
) -> impl ParallelIterator<Item = Partial<Cluster>> {
    // Left to itself, rayon may give one core a long run of clusters that no other can take over.
    names.par_iter().with_max_len(1).map(move |name| {
        let mut findings = Findings::default();
        let cluster = pools::load(repository, name, &mut findings);
        Partial { value: cluster, findings }
    })
}

pub fn resolve(
    repository: &Repository,
    clusters: impl ParallelIterator<Item = Partial<Cluster>>,
) -> impl ParallelIterator<Item = Partial<Plan>> {
    clusters.map(move |loaded| {
        loaded.then(|cluster, findings| placement::resolve(repository, cluster, findings))
    })
}

/// The files of all the clusters.
pub fn render(
    repository: &Repository,
    plans: impl ParallelIterator<Item = Partial<Plan>>,
    findings: &mut Findings,
) -> Vec<GeneratedFile> {
    let files_by_cluster =
        finish(plans, findings, |plan, findings| render_cluster(repository, &plan, findings));
    files_by_cluster.into_iter().flatten().collect()
}

/// Loads and resolves each cluster, and keeps only what `work` makes of it.
pub fn each_cluster<T: Send>(
    repository: &Repository,
    names: &[&str],
    findings: &mut Findings,
    work: impl Fn(Plan, &mut Findings) -> T + Sync,
) -> Vec<T> {
    let loaded = load(repository, names);
    let plans = resolve(repository, loaded);
    finish(plans, findings, work)
}

/// [`each_cluster`], for commands that only describe the selected clusters. They fail on input that
/// can't be used, and report nothing else.
pub fn describe<T: Send>(
    repository: &Repository,
    wanted: &[String],
    work: impl Fn(Plan) -> T + Sync,
) -> Result<Vec<T>> {
    let names = repository.select(wanted)?;
    let mut findings = Findings::default();

    let descriptions = each_cluster(repository, &names, &mut findings, |plan, _| work(plan));

    findings.retain(|finding| finding.rule.is_fatal());
    findings.into_result(descriptions)
}

/// Runs all the steps, with `work` as the last. Results and findings come in the clusters' order.
fn finish<T: Send>(
    plans: impl ParallelIterator<Item = Partial<Plan>>,
    findings: &mut Findings,
    work: impl Fn(Plan, &mut Findings) -> T + Sync,
) -> Vec<T> {
    let finished: Vec<_> = plans.map(|plan| plan.then(&work)).collect();

    let mut results = Vec::new();
    for cluster in finished {
        findings.extend(cluster.findings);
        if let Some(result) = cluster.value {
            results.push(result);
        }
    }
    results
}

/// Checks one cluster as far as its topology and its CRDs allow, and makes its files.
fn render_cluster(
    repository: &Repository,
    plan: &Plan,
    findings: &mut Findings,
) -> Vec<GeneratedFile> {
    let cluster = &plan.cluster.name;

    // In a cluster with faults, a profile may be among what could not be read.
    if !findings.has_fatal() {
        findings.extend(plan.apps.iter().filter_map(|app| placement::unwritten_target(plan, app)));
    }

    for app in plan.apps.iter() {
        findings.extend(placement::predict(plan, app));

        for resource in &app.resources {
            let missing = files::check_against_crd(plan, resource);
            findings.extend(missing.map(|finding| finding.cluster(cluster).app(&app.name)));
        }
    }

    let files = files::render(repository, plan, findings);
    waiver::apply(&plan.cluster, findings);
    files
}
