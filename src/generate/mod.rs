//! The flow: load, resolve, render, compare, write.

mod clusters;
pub mod drift;
pub mod files;
mod update;
pub mod write;

pub use clusters::{describe, each_cluster};
use drift::{Drift, OutputFolder};
pub use update::Prune;
use write::Writer;

use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result};

/// Brings the output folder up to date. The drift that it gives back is what it changed.
pub fn generate(
    repository: &Repository,
    wanted: &[String],
    prune: Prune,
    writer: &Writer,
) -> Result<(Drift, Findings)> {
    run(repository, wanted, Goal::Write { writer, prune })
}

/// How the output folder differs from what the topology gives.
pub fn drift(repository: &Repository, wanted: &[String]) -> Result<(Drift, Findings)> {
    run(repository, wanted, Goal::Compare)
}

/// The step that a run ends with.
enum Goal<'a> {
    Compare,
    Write { writer: &'a Writer, prune: Prune },
}

/// The flow, for the clusters that `wanted` selects.
fn run(repository: &Repository, wanted: &[String], goal: Goal) -> Result<(Drift, Findings)> {
    let names = repository.select(wanted)?;
    let mut findings = Findings::default();

    // Read each cluster's files into one model.
    let loaded = clusters::load(repository, &names);

    // Work out the scheduling fields of each component.
    let plans = clusters::resolve(repository, loaded);

    // Make every file in memory, so that an error anywhere leaves the output as it is.
    let (output, files) = rayon::join(
        || OutputFolder::scan(repository),
        || clusters::render(repository, plans, &mut findings),
    );
    if findings.has_errors() {
        return Err(findings);
    }

    // Find the files that are stale, missing or orphaned.
    let mut drift = drift::compare(&output?, wanted, files, &mut findings)?;
    repository.source.check_all_supplied()?;

    // Write and delete just those.
    if let Goal::Write { writer, prune } = goal {
        update::write(repository, writer, prune, &mut drift, &mut findings)?;
    }

    Ok((drift, findings))
}
