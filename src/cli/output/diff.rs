//! Unified diffs that `git apply` takes.

use similar::TextDiff;

use crate::generate::drift::{FileChange, FileStatus};

const NO_FILE: &str = "/dev/null";

pub fn unified(change: &FileChange) -> String {
    let old_name = match change.status {
        FileStatus::Missing => NO_FILE.into(),
        _ => format!("a/{}", change.path),
    };
    let new_name = match change.status {
        FileStatus::Orphaned => NO_FILE.into(),
        _ => format!("b/{}", change.path),
    };

    let diff = TextDiff::from_lines(&change.old, &change.new);
    diff.unified_diff().header(&old_name, &new_name).to_string()
}
