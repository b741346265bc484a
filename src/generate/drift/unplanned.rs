//! Sorts out the files in the output folder that the topology does not give. One without a mark is
//! the user's, and is left alone.

use foldhash::HashSet;
use rayon::prelude::*;

use super::change::{FileChange, FileStatus};
use super::output::OutputFolder;
use crate::config::repository::is_selected;
use crate::diagnostic::{Finding, Findings, Result, Rule};
use crate::generate::files::GeneratedFile;
use crate::generate::files::mark::Mark;
use crate::source::Entry;

/// The end of the name of a file or a folder that is being written.
pub const TEMPORARY_SUFFIX: &str = ".topogen-tmp";

/// The unplanned files that are topogen's to delete.
pub struct Unplanned {
    pub orphans: Vec<FileChange>,
    /// Temporary files of a run that was killed, from the repository's root.
    pub leftovers: Vec<String>,
}

/// Finds the leftovers, and the orphans of the `wanted` clusters. A copy of a generated file is no
/// orphan, and gets a warning.
pub fn find(
    output: &OutputFolder,
    planned: &[GeneratedFile],
    wanted: &[String],
    findings: &mut Findings,
) -> Result<Unplanned> {
    let (temporary, others): (Vec<_>, Vec<_>) = unplanned_paths(output, planned)
        .partition(|path| path.split('/').any(|step| step.ends_with(TEMPORARY_SUFFIX)));

    let marked: Vec<_> =
        others.into_par_iter().filter_map(|path| Some((path, output.read_mark(path)?))).collect();

    let mut orphans = Vec::new();
    for (path, mark) in marked {
        if !is_selected(wanted, &mark.cluster) {
            continue;
        }

        if mark.path == path {
            orphans.push(orphan(output, mark)?);
        } else {
            findings.push(stray_copy(output, path, &mark));
        }
    }

    let leftovers = temporary.into_iter().map(|path| output.full_path(path)).collect();
    Ok(Unplanned { orphans, leftovers })
}

fn unplanned_paths<'a>(
    output: &'a OutputFolder,
    planned: &[GeneratedFile],
) -> impl Iterator<Item = &'a str> {
    let planned: HashSet<_> = planned.iter().map(|file| file.path.as_str()).collect();

    let files = output.entries.iter().filter(|(_, entry)| **entry == Entry::File);
    files.map(|(path, _)| path.as_str()).filter(move |path| !planned.contains(path))
}

fn orphan(output: &OutputFolder, mark: Mark) -> Result<FileChange> {
    // A mark that was edited by hand may name no cluster.
    let cluster = if mark.cluster.is_empty() { None } else { Some(mark.cluster) };

    Ok(FileChange {
        path: output.full_path(&mark.path),
        status: FileStatus::Orphaned,
        cluster,
        old: output.read(&mark.path)?,
        new: String::new(),
    })
}

fn stray_copy(output: &OutputFolder, path: &str, mark: &Mark) -> Finding {
    let copy = output.full_path(path);
    let original = output.full_path(&mark.path);

    Rule::StrayCopy
        .finding(format!("`{copy}` is a copy of the generated file `{original}`"))
        .in_file(copy)
        .cluster(&mark.cluster)
        .help("it is never updated: delete it, or remove its first line to make it your own")
}
