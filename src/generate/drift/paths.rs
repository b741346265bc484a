//! Checks that every planned file can have its path, on any file system.

use foldhash::{HashMap, HashMapExt};

use super::obstacle::{folders_above, obstacle};
use super::output::OutputFolder;
use crate::diagnostic::{Finding, Findings, Result, invalid};
use crate::generate::files::GeneratedFile;
use crate::source::Entry;

/// Refuses paths that collide with one another, or with what the output folder holds.
pub fn check(output: &OutputFolder, files: &[GeneratedFile]) -> Result<()> {
    // Most files have a folder of their own.
    let mut planned =
        PlannedPaths { output, by_lowercase: HashMap::with_capacity(files.len() * 2) };
    let mut faults = Findings::default();

    for file in files {
        for folder in folders_above(&file.path) {
            faults.extend(planned.add(folder, Entry::Folder, &file.cluster));
        }
        faults.extend(planned.add(&file.path, Entry::File, &file.cluster));
    }

    for existing in output.entries.keys() {
        faults.extend(planned.check_case_of(existing));
    }
    faults.distinct().into_result(())
}

/// The files that are to be written, and the folders that lead to them.
struct PlannedPaths<'a> {
    output: &'a OutputFolder<'a>,
    by_lowercase: HashMap<String, PlannedPath<'a>>,
}

struct PlannedPath<'a> {
    path: &'a str,
    entry: Entry,
}

impl<'a> PlannedPaths<'a> {
    /// Adds a path that `cluster` needs, and gives the error if it can't have it.
    fn add(&mut self, path: &'a str, entry: Entry, cluster: &str) -> Option<Finding> {
        let earlier =
            self.by_lowercase.insert(path.to_ascii_lowercase(), PlannedPath { path, entry });

        let Some(earlier) = earlier else {
            let existing = self.output.entries.get(path)?;
            let obstacle = obstacle(&self.output.full_path(path), *existing, entry)?;
            return Some(obstacle.cluster(cluster));
        };
        if earlier.path != path {
            return Some(self.differ_only_in_case(path, earlier.path));
        }
        if earlier.entry == Entry::Folder && entry == Entry::Folder {
            return None;
        }

        let message = format!("two things would be written to `{}`", self.output.full_path(path));
        Some(invalid(message).cluster(cluster).help("rename an app, or change `valuesFile`"))
    }

    /// The error for an existing path that is a planned one in another case.
    fn check_case_of(&self, existing: &str) -> Option<Finding> {
        let planned = self.by_lowercase.get(&existing.to_ascii_lowercase())?;
        if planned.path == existing {
            return None;
        }
        Some(self.differ_only_in_case(planned.path, existing))
    }

    fn differ_only_in_case(&self, path: &str, other: &str) -> Finding {
        let first = self.output.full_path(path.min(other));
        let second = self.output.full_path(path.max(other));

        invalid(format!("`{first}` and `{second}` differ only in case"))
            .help("on macOS and Windows they are one path: rename or delete one of them")
    }
}
