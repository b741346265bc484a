//! Steps that several commands take.

use std::collections::BTreeSet;

use crate::cli::output::Section;
use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result, invalid};
use crate::generate::drift::FileChange;
use crate::generate::write::Writer;
use crate::source::Edit;

/// Saves the edits that change anything, or with no writer shows them as diffs.
pub fn apply(
    repository: &Repository,
    edits: Vec<Edit>,
    writer: Option<&Writer>,
) -> Result<Section> {
    let mut changes = Vec::new();
    let mut to_save = Vec::new();
    for edit in edits {
        if let Some(change) = FileChange::to(&repository.source, &edit.path, &edit.text)? {
            changes.push(change);
            to_save.push(edit);
        }
    }

    let Some(writer) = writer else { return Ok(Section::Diffs(changes)) };
    writer.save(&to_save)?;
    Ok(Section::Written(changes))
}

/// Fails for each of the `wanted` names that is not `known`. A filter that matches nothing is a
/// slip, and must not pass for a clean result.
pub fn require_known<'a>(
    noun: &str,
    wanted: &[String],
    known: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let known: BTreeSet<_> = known.collect();
    let mut faults = Findings::default();

    for name in wanted {
        if !known.contains(name.as_str()) {
            faults.push(invalid(format!("unknown {noun} `{name}`")).suggest(name, &known));
        }
    }
    faults.into_result(())
}
