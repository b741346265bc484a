//! Unified diffs that `git apply` takes.

use crate::generate::drift::{Change, Status};

pub fn unified(change: &Change) -> String {
    let side = |is_absent: bool, prefix: &str| {
        if is_absent { "/dev/null".into() } else { format!("{prefix}/{}", change.path) }
    };
    let (old, new) =
        (side(change.status == Status::Missing, "a"), side(change.status == Status::Orphaned, "b"));
    similar::TextDiff::from_lines(&change.old, &change.new)
        .unified_diff()
        .header(&old, &new)
        .to_string()
}
