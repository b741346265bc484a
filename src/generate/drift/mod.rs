//! Compares rendered files with what the output folder holds. `generate` and `check` share this.

mod change;
mod obstacle;
mod output;
mod paths;
mod planned;
mod unplanned;

use std::collections::HashSet;

pub use change::{FileChange, FileStatus};
pub use obstacle::{obstacle, obstacle_above};
pub use output::OutputFolder;
use planned::Compared;
pub use unplanned::TEMPORARY_SUFFIX;
use unplanned::Unplanned;

use crate::diagnostic::{Findings, Result};
use crate::generate::files::GeneratedFile;

#[derive(Default)]
pub struct Drift {
    /// In the order of their paths.
    pub changes: Vec<FileChange>,
    /// How many files are up to date.
    pub unchanged: usize,
    /// Clusters that have orphans and nothing else.
    pub emptied: Vec<String>,
    /// Temporary files of a run that was killed.
    pub leftovers: Vec<String>,
}

/// How the output folder differs from `files`. `wanted` is the `--cluster` filter: the files of
/// other clusters are no orphans.
pub fn compare(
    output: &OutputFolder,
    wanted: &[String],
    files: Vec<GeneratedFile>,
    findings: &mut Findings,
) -> Result<Drift> {
    // The paths are checked on one core, while the others read files.
    let ((checked, unplanned), is_current) = rayon::join(
        || (paths::check(output, &files), unplanned::find(output, &files, wanted, findings)),
        || planned::current_ones(output, &files),
    );
    checked?;

    let Unplanned { orphans, leftovers } = unplanned?;
    let emptied = emptied_clusters(&orphans, &files);

    let Compared { mut changes, unchanged } = planned::compare(output, files, is_current)?;
    changes.extend(orphans);
    changes.sort_by(|a, b| a.path.cmp(&b.path));

    Ok(Drift { changes, unchanged, emptied, leftovers })
}

/// The clusters that have some of `orphans`, and none of `files`.
fn emptied_clusters(orphans: &[FileChange], files: &[GeneratedFile]) -> Vec<String> {
    if orphans.is_empty() {
        return Vec::new();
    }

    let with_files: HashSet<_> = files.iter().map(|file| file.cluster.as_str()).collect();
    let mut emptied = Vec::new();

    for orphan in orphans {
        let cluster = orphan.cluster.clone().unwrap_or_default();
        if !with_files.contains(cluster.as_str()) && !emptied.contains(&cluster) {
            emptied.push(cluster);
        }
    }
    emptied
}
