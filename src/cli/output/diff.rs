//! Unified diffs that `git apply` takes.

use crate::generate::drift::{FileChange, FileStatus};

pub fn unified(change: &FileChange) -> String {
    let side = |is_absent: bool, prefix: &str| {
        if is_absent { "/dev/null".into() } else { format!("{prefix}/{}", change.path) }
    };
    let (old, new) = (
        side(change.status == FileStatus::Missing, "a"),
        side(change.status == FileStatus::Orphaned, "b"),
    );
    similar::TextDiff::from_lines(&change.old, &change.new)
        .unified_diff()
        .header(&old, &new)
        .to_string()
}
