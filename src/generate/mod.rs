//! The flow: load, resolve, render, compare, write.

pub mod drift;
pub mod files;
pub mod write;

use drift::{Drift, FileChange, FileStatus};
use rayon::prelude::*;

use crate::config::repository::Repository;
use crate::config::waiver;
use crate::diagnostic::{Findings, Result, Rule};
use crate::generate::write::Writer;
use crate::placement::{self, Plan};

/// Loads and resolves each cluster, in parallel, and keeps only what `work` makes of it.
/// So memory holds one cluster for each core, and not the fleet.
pub fn each_cluster<T: Send>(
    repository: &Repository,
    clusters: &[&str],
    findings: &mut Findings,
    work: impl Fn(Plan, &mut Findings) -> T + Sync,
) -> Vec<T> {
    let one = |name: &&str| {
        let mut own = Findings::default();
        let cluster = repository.load(name, &mut own);
        let plan = cluster.map(|cluster| placement::resolve(repository, cluster, &mut own));
        (plan.map(|plan| work(plan, &mut own)), own)
    };
    let (results, found): (Vec<_>, Vec<_>) = clusters.par_iter().map(one).unzip();
    findings.extend(found.into_iter().flatten());
    results.into_iter().flatten().collect()
}

/// For commands that only describe the selected clusters: input that can't be read is their one
/// error.
pub fn describe<T: Send>(
    repository: &Repository,
    wanted: &[String],
    work: impl Fn(Plan) -> T + Sync,
) -> Result<Vec<T>> {
    let mut findings = Findings::default();
    let described =
        each_cluster(repository, &repository.select(wanted)?, &mut findings, |plan, _| work(plan));
    findings.retain(|finding| finding.rule.is_fatal());
    findings.into_result(described)
}

/// How the output folder differs from what the topology gives. Any error in the input stops it
/// here.
pub fn drift(repository: &Repository, wanted: &[String]) -> Result<(Drift, Findings)> {
    let mut findings = Findings::default();
    let files =
        each_cluster(repository, &repository.select(wanted)?, &mut findings, |plan, findings| {
            for app in &plan.apps {
                findings.extend(placement::predict(&plan, app));
                for resource in &app.resources {
                    let missing = files::check_against_crd(&plan, resource);
                    findings.extend(
                        missing.map(|finding| finding.cluster(&plan.cluster.name).app(&app.name)),
                    );
                }
            }
            let files = files::render(repository, &plan, findings);
            waiver::apply(&plan.cluster, findings);
            files
        });
    if findings.has_errors() {
        return Err(findings);
    }
    let drift =
        drift::compare(repository, wanted, files.into_iter().flatten().collect(), &mut findings)?;
    Ok((drift, findings))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Prune {
    WholeClusters,
    SingleFiles,
}

/// Brings the output folder up to date. The drift that it gives back is what it changed.
pub fn generate(
    repository: &Repository,
    wanted: &[String],
    prune: Prune,
    writer: &Writer,
) -> Result<(Drift, Findings)> {
    let (mut drift, mut findings) = drift(repository, wanted)?;
    let output = &repository.settings.output;
    if prune == Prune::SingleFiles {
        drift.changes.retain(|change| !drift.emptied.contains(&change.cluster));
        findings.extend(drift.emptied.iter().map(|cluster| {
            let message = format!(
                "the topology gives nothing for the cluster \
             `{cluster}` any more, and its output was kept"
            );
            Rule::NeedsPrune
                .finding(message)
                .cluster(cluster)
                .help("if that is meant, run `topogen generate --prune`")
        }));
    }
    drift.leftovers.iter().try_for_each(|path| writer.delete(path, output))?;
    let is_orphan = |change: &FileChange| change.status == FileStatus::Orphaned;
    let files: Vec<_> = drift
        .changes
        .iter()
        .filter(|change| !is_orphan(change))
        .map(|change| (&*change.path, &*change.new))
        .collect();
    writer.write_generated(&files)?;
    drift.changes.retain(|change| {
        !is_orphan(change) || findings.record(writer.delete(&change.path, output)).is_some()
    });
    Ok((drift, findings))
}
