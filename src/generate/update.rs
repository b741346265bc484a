//! The last step: makes the changes that bring the output folder up to date.

use std::collections::HashSet;

use super::drift::{Drift, FileChange};
use super::write::{NewFile, Writer};
use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result, Rule};

/// Which orphans may be deleted.
#[derive(Clone, Copy, PartialEq)]
pub enum Prune {
    /// All of them, even where nothing is then left of a cluster.
    WholeClusters,
    /// Only those of clusters that still have other files.
    SingleFiles,
}

/// Writes the stale and missing files, and deletes the orphans. Afterwards `drift` holds only the
/// changes that were made.
pub fn write(
    repository: &Repository,
    writer: &Writer,
    prune: Prune,
    drift: &mut Drift,
    findings: &mut Findings,
) -> Result<()> {
    let output = repository.settings.output.as_str();

    if prune == Prune::SingleFiles {
        keep_emptied_clusters(drift, findings);
    }

    for path in &drift.leftovers {
        writer.delete(path, output)?;
    }

    // Orphans go last, so that a failure to write leaves no app without its file.
    writer.write_generated(output, &files_to_write(&drift.changes))?;
    delete_orphans(writer, output, &mut drift.changes, findings);
    Ok(())
}

/// Takes back the changes that would delete all of a cluster's output, and asks for `--prune`.
fn keep_emptied_clusters(drift: &mut Drift, findings: &mut Findings) {
    for cluster in &drift.emptied {
        drift.changes.retain(|change| !change.belongs_to(cluster));

        let message = format!(
            "the topology gives nothing for the cluster `{cluster}` any more, and its output was \
             kept"
        );
        let help = "if that is meant, run `topogen generate --prune`";
        findings.push(Rule::NeedsPrune.finding(message).cluster(cluster).help(help));
    }
}

fn files_to_write(changes: &[FileChange]) -> Vec<NewFile<'_>> {
    let stale_or_missing = changes.iter().filter(|change| !change.is_orphan());
    stale_or_missing.map(|change| NewFile { path: &change.path, text: &change.new }).collect()
}

/// Deletes each orphan. One that can't be deleted is reported, and taken out of `changes`.
fn delete_orphans(
    writer: &Writer,
    output: &str,
    changes: &mut Vec<FileChange>,
    findings: &mut Findings,
) {
    let mut failed = HashSet::new();

    for orphan in changes.iter().filter(|change| change.is_orphan()) {
        if let Err(failure) = writer.delete(&orphan.path, output) {
            findings.extend(failure);
            failed.insert(orphan.path.clone());
        }
    }
    changes.retain(|change| !failed.contains(&change.path));
}
