//! Removes adopted keys from the files that have them: values files, and deployers' objects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::block::{HandWritten, Subject, Taken};
use crate::diagnostic::{File, Finding, Findings, Result, Rule, Severity, Span};
use crate::generate::drift;
use crate::release::values_file::Setting;
use crate::source::{Edit, Entry, Source};
use crate::yaml::edit::Splices;
use crate::yaml::{self, KeyPath, Node, Step};

pub const STILL_ADOPTED: &str =
    "its blocks are adopted all the same, so change them in the topology from now on";

/// The keys to remove from one file.
struct Removals<'a> {
    file: &'a Arc<File>,
    /// The first app that has keys there.
    owner: &'a HandWritten,
    /// Each key's place, and its path in the values.
    keys: Vec<(&'a Span, &'a [Step])>,
}

/// An edit of each file that can be stripped, with one of its apps. The others get a warning.
pub fn edits<'a>(
    source: &Source,
    taken: &'a [Taken],
    findings: &mut Findings,
) -> Result<Vec<(&'a HandWritten, Edit)>> {
    let mut by_file = BTreeMap::<&str, Removals>::new();

    for Taken { file: owner, paths } in taken {
        for (key, path) in keys_to_remove(owner, paths) {
            let Some(span) = key.span.as_ref().filter(|span| !span.is_in_render()) else {
                findings.push(not_stripped(
                    owner,
                    &key.path.to_string(),
                    "a chart, a variable or a patch makes it",
                ));
                continue;
            };

            let removals = by_file.entry(&span.file.path).or_insert(Removals {
                file: &span.file,
                owner,
                keys: Vec::new(),
            });
            removals.keys.push((span, path));
        }
    }

    let mut edits = Vec::new();
    for (path, removals) in by_file {
        let edit = obstacle(source, path)?.map_or_else(|| removals.edit(), Err);

        match edit {
            Ok(edit) => edits.push((removals.owner, edit)),
            Err(why) => findings.push(not_stripped(removals.owner, path, why).in_file(path)),
        }
    }
    Ok(edits)
}

/// The files that have the taken keys.
pub fn files_of<'a>(taken: &Taken<'a>) -> BTreeSet<&'a str> {
    let keys = keys_to_remove(taken.file, &taken.paths);
    let spans = keys.into_iter().filter_map(|(key, _)| key.span.as_ref());
    spans.filter(|span| !span.is_in_render()).map(|span| span.file.path.as_str()).collect()
}

/// Why the file at `path` is not this repository's to edit.
pub fn obstacle(source: &Source, path: &str) -> Result<Option<&'static str>> {
    if path.starts_with(['/', '<']) || path.starts_with("../") || source.is_mounted(path) {
        return Ok(Some("it lies outside the repository"));
    }

    let is_linked =
        source.entry(path)? == Some(Entry::Link) || drift::obstacle_above(source, path)?.is_some();
    Ok(is_linked.then_some("it is reached through a symbolic link"))
}

/// Each key, with the end of its path in its file.
fn keys_to_remove<'a>(owner: &'a HandWritten, paths: &[KeyPath]) -> Vec<(&'a Setting, &'a [Step])> {
    let taken = owner.written_keys.iter().filter(|key| paths.contains(&key.path));
    let Some(Subject::Workloads { chart_keys, .. }) =
        owner.deployed.as_ref().map(|deployed| &deployed.subject)
    else {
        return taken.map(|key| (key, &key.path[..])).collect();
    };

    // What a chart has made goes with the chart's own keys.
    let is_written = |key: &&Setting| {
        chart_keys.is_empty() || key.span.as_ref().is_some_and(|span| !span.is_in_render())
    };
    let of_workloads = taken.filter(is_written).map(|key| (key, &key.path[1..]));
    of_workloads.chain(chart_keys.iter().map(|key| (key, &key.path[..]))).collect()
}

impl Removals<'_> {
    fn edit(&self) -> std::result::Result<Edit, &'static str> {
        let documents = unfolded_documents(self.file).ok_or("it can't be read as Helm reads it")?;

        let mut splices = Splices::new(self.file);
        let mut remaining = Vec::new();
        for document in &documents {
            let mut paths: Vec<_> =
                self.keys.iter().filter_map(|(span, path)| path_in(document, span, path)).collect();
            paths.sort();
            paths.dedup();
            remaining.push(splices.remove(document, &paths));
        }

        if remaining == documents {
            return Err("its keys are not written out there");
        }
        let text = splices
            .prove_by(|edited| unfolded_documents(edited) == Some(remaining))
            .ok_or("removing the keys would change other values too, as through an anchor")?;
        Edit::of(self.file, &text).map_err(|_| Edit::obstacle(self.file, &text).unwrap_or_default())
    }
}

/// The path from the top of a document to the key at `span`, whose path in the values is
/// `in_values`.
fn path_in(document: &Node, span: &Span, in_values: &[Step]) -> Option<KeyPath> {
    let mut found = Vec::new();
    document.walk(&mut |path, key, _| {
        if key.span.as_ref() == Some(span) && path.ends_with(in_values) {
            found.push(KeyPath::new(path));
        }
        true
    });

    // An alias leads to the same key by another path.
    found.into_iter().min_by_key(|path| path.len())
}

/// A file's documents, with each block of text that is a map of YAML read as that map.
fn unfolded_documents(file: &Arc<File>) -> Option<Vec<Node>> {
    let mut documents = yaml::parse_values(file).ok()?;

    for document in &mut documents {
        let mut unfolded = Vec::new();
        document.walk(&mut |path, key, value| {
            let may_hold_values =
                matches!(key.as_str(), "values" | "patch") || key.ends_with(".yaml");
            if may_hold_values
                && value.as_string().is_some()
                && let Some(inner) = value.span.as_ref().and_then(yaml::parse_in_place)
                && inner.as_map().is_some()
            {
                unfolded.push((KeyPath::new(path), inner));
            }
            true
        });

        for (path, inner) in unfolded {
            document.set_path(&path, inner);
        }
    }
    Some(documents)
}

pub fn not_stripped(owner: &HandWritten, what: &str, why: &str) -> Finding {
    owner
        .finding(Rule::LeftAlone, format!("`{what}` is not stripped: {why}"))
        .severity(Severity::Warning)
        .help(STILL_ADOPTED)
}
