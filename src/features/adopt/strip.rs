//! Removes adopted keys from a hand-written file.

use super::block::HandWritten;
use crate::diagnostic::{Finding, Result, Rule, Severity};
use crate::generate::drift;
use crate::source::{Edit, Entry, Source};
use crate::yaml::edit::Splices;
use crate::yaml::{KeyPath, Node};

pub enum Strip {
    Proven(Edit),
    /// With the warning that says why.
    LeftAlone(Finding),
}

/// The values that `file` has without the keys at `paths`.
pub fn remaining(file: &HandWritten, paths: &[KeyPath]) -> Node {
    Splices::new(&file.file).remove(&file.values, paths)
}

pub fn strip(source: &Source, file: &HandWritten, paths: &[KeyPath]) -> Result<Strip> {
    let path = &file.file.path;
    if source.entry(path)? == Some(Entry::Link) || drift::obstacle_above(source, path)?.is_some() {
        return Ok(Strip::LeftAlone(not_stripped(file, "it is reached through a symbolic link")));
    }

    let mut splices = Splices::new(&file.file);
    let remaining = splices.remove(&file.values, paths);
    let Some(text) = splices.prove(&remaining) else {
        let why = "removing the keys would change other values too, as through an anchor";
        return Ok(Strip::LeftAlone(not_stripped(file, why)));
    };

    match Edit::of(&file.file, &text) {
        Ok(edit) => Ok(Strip::Proven(edit)),
        Err(_) => Ok(Strip::LeftAlone(not_stripped(file, "it is not saved as UTF-8"))),
    }
}

fn not_stripped(file: &HandWritten, why: &str) -> Finding {
    file.finding(Rule::LeftAlone, format!("`{}` is not stripped: {why}", file.file.path))
        .severity(Severity::Warning)
        .help("its blocks are adopted, and do no harm where they are; remove them by hand")
}
