//! Compares each planned file with the one at its path.

use rayon::prelude::*;

use super::change::{FileChange, FileStatus};
use super::output::OutputFolder;
use crate::diagnostic::{Finding, Findings, Result, invalid};
use crate::generate::files::{GeneratedFile, mark};
use crate::source::Entry;

/// Few enough that no core waits long for the last task.
const FILES_IN_A_TASK: usize = 64;

#[derive(Default)]
pub struct Compared {
    /// The files that are stale or missing.
    pub changes: Vec<FileChange>,
    pub unchanged: usize,
}

/// For each file, whether its path has just its bytes. Most do, and need no closer look.
pub fn current_ones(output: &OutputFolder, files: &[GeneratedFile]) -> Vec<bool> {
    let is_current = |file: &GeneratedFile| {
        output.entries.get(&file.path) == Some(&Entry::File)
            && output
                .repository
                .source
                .has_bytes(&output.full_path(&file.path), file.text.as_bytes())
    };
    files.par_iter().with_max_len(FILES_IN_A_TASK).map(is_current).collect()
}

pub fn compare(
    output: &OutputFolder,
    files: Vec<GeneratedFile>,
    is_current: Vec<bool>,
) -> Result<Compared> {
    let compare = |(file, is_current)| if is_current { Ok(None) } else { change_for(output, file) };
    let results: Vec<_> = files.into_par_iter().zip(is_current).map(compare).collect();

    let mut compared = Compared::default();
    let mut faults = Findings::default();
    for result in results {
        match result {
            Ok(Some(change)) => compared.changes.push(change),
            Ok(None) => compared.unchanged += 1,
            Err(more) => faults.extend(more),
        }
    }
    faults.into_result(compared)
}

/// What writing `file` would change, if anything.
fn change_for(output: &OutputFolder, file: GeneratedFile) -> Result<Option<FileChange>> {
    if !output.entries.contains_key(&file.path) {
        return Ok(Some(change(output, file, FileStatus::Missing, String::new())));
    }

    let old = output.read(&file.path)?;
    if old == file.text {
        return Ok(None);
    }

    if let Some(finding) = refuse_to_overwrite(output, &file, &old) {
        return Err(finding.in_file(output.full_path(&file.path)).cluster(&file.cluster).into());
    }
    Ok(Some(change(output, file, FileStatus::Stale, old)))
}

/// The error for overwriting `old`, if it is a user's file or that of another cluster that is still
/// there.
fn refuse_to_overwrite(output: &OutputFolder, file: &GeneratedFile, old: &str) -> Option<Finding> {
    let Some(mark) = mark::read(old) else {
        let path = output.full_path(&file.path);
        let message = format!("`{path}` was not written by topogen, and would be overwritten");
        let help = "move or delete it, or choose another `valuesFile` in topogen.toml";
        return Some(invalid(message).help(help));
    };

    let is_of_other_cluster = mark.path == file.path
        && mark.cluster != file.cluster
        && output.repository.clusters.contains_key(&mark.cluster);
    if !is_of_other_cluster {
        return None;
    }

    let path = output.full_path(&file.path);
    let message = format!("`{path}` belongs to the cluster `{}`", mark.cluster);
    Some(invalid(message).help("change `valuesFile`"))
}

fn change(
    output: &OutputFolder,
    file: GeneratedFile,
    status: FileStatus,
    old: String,
) -> FileChange {
    let path = output.full_path(&file.path);
    FileChange { path, status, cluster: Some(file.cluster), old, new: file.text }
}
