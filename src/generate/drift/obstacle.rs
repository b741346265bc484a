//! What stands in the way of writing a file: a link, or a file where a folder is needed.

use crate::diagnostic::{Finding, Result, invalid};
use crate::source::{Entry, Source};

/// Why no file can be written at `path`, judged by the folders that lead to it.
pub fn obstacle_above(source: &Source, path: &str) -> Result<Option<Finding>> {
    for folder in folders_above(path) {
        if let Some(existing) = source.entry(folder)?
            && let Some(finding) = obstacle(folder, existing, Entry::Folder)
        {
            return Ok(Some(finding));
        }
    }
    Ok(None)
}

/// The error for a path that holds something other than what is needed there.
pub fn obstacle(path: &str, existing: Entry, needed: Entry) -> Option<Finding> {
    if existing == needed {
        return None;
    }

    let problem = match existing {
        Entry::Link => "is a symbolic link, and topogen never writes through one",
        Entry::Folder => "is a folder, where a file is to be written",
        Entry::File => "is a file, where a folder is needed",
        Entry::Special => "is neither a file nor a folder",
    };
    Some(invalid(format!("`{path}` {problem}")).in_file(path).help("move it out of the way"))
}

/// `a` and `a/b`, for `a/b/c`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}
