//! Removes adopted keys from a hand-written file.

use std::collections::BTreeMap;

use super::block::HandWritten;
use super::cluster::Taken;
use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Findings, Result, Rule, Severity, invalid};
use crate::features::proof::{AppId, Proof};
use crate::generate::drift;
use crate::source::{Edit, Entry, Source};
use crate::yaml::edit::Splices;
use crate::yaml::{self, KeyPath};

pub enum Strip {
    Proven(Edit),
    /// With the warning that says why.
    LeftAlone(Finding),
}

pub fn strip(source: &Source, file: &HandWritten, paths: &[KeyPath]) -> Result<Strip> {
    let path = &file.file.path;
    if source.entry(path)? == Some(Entry::Link) || drift::obstacle_above(source, path)?.is_some() {
        return Ok(Strip::LeftAlone(not_stripped(file, "it is reached through a symbolic link")));
    }

    let mut splices = Splices::new(&file.file);
    let remaining = splices.remove(&file.values, paths);
    let reads_as_remaining =
        |edited: &_| yaml::parse_values(edited).is_ok_and(|documents| documents == [remaining]);
    let Some(text) = splices.prove_by(reads_as_remaining) else {
        let why = "removing the keys would change other values too, as through an anchor";
        return Ok(Strip::LeftAlone(not_stripped(file, why)));
    };

    match Edit::of(&file.file, &text) {
        Ok(edit) => Ok(Strip::Proven(edit)),
        Err(_) => Ok(Strip::LeftAlone(not_stripped(file, "it is not saved as UTF-8"))),
    }
}

/// Strips the files of `taken`, except where that would change the values of any release in the
/// fleet. `adopted` is the repository with the new entries.
pub fn strip_all(
    adopted: &Repository,
    assumed_files: &BTreeMap<AppId, String>,
    taken: &[Taken],
    findings: &mut Findings,
) -> Result<Vec<Edit>> {
    let source = &adopted.source;
    let mut strips = Vec::new();
    for Taken { file, paths } in taken {
        match strip(source, file, paths)? {
            Strip::Proven(edit) => strips.push((*file, edit)),
            Strip::LeftAlone(warning) => findings.push(warning),
        }
    }

    // To keep one file can change what the strip of another does, so the proof is repeated.
    while !strips.is_empty() {
        let after = adopted.with_edits(strips.iter().map(|(_, edit)| edit))?;
        let changes = Proof { before: adopted, after: &after, assumed_files }.changes();
        changes.new_faults.into_result(())?;
        if changes.values.is_empty() {
            break;
        }

        let count_before = strips.len();
        strips.retain(|(file, _)| {
            let reader =
                changes.values.iter().find(|(_, (stack, _))| stack.reads(source, &file.file.path));
            if let Some((AppId { cluster, app }, _)) = reader {
                let why = format!("`{app}` in `{cluster}` reads it, and its values would change");
                findings.push(not_stripped(file, &why));
            }
            reader.is_none()
        });
        if strips.len() == count_before {
            return Err(invalid("the strip would change a file that topogen itself reads").into());
        }
    }
    Ok(strips.into_iter().map(|(_, edit)| edit).collect())
}

fn not_stripped(file: &HandWritten, why: &str) -> Finding {
    file.finding(Rule::LeftAlone, format!("`{}` is not stripped: {why}", file.file.path))
        .severity(Severity::Warning)
        .help("its blocks are adopted, and do no harm where they are; remove them by hand")
}
