//! Chooses the files to strip: those for which every reader is proven to deploy the same.

use std::collections::BTreeMap;

use super::block::HandWritten;
use super::block::Taken;
use super::cluster::Context;
use super::removal::{self, not_stripped};
use crate::change::proof::{AppId, Changes, Proof, Readers, Scope, ValuesStack};
use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result, invalid};
use crate::source::{Edit, Source};

/// An edit, and the first app that has keys in its file.
type Strip<'a> = (&'a HandWritten, Edit);

/// Why a file stays as it is.
#[derive(Clone)]
struct Objection {
    why: String,
    scope: Scope,
}

/// Strips the files of `taken`, and warns of each that must stay. `adopted` is the repository with
/// the new entries.
pub fn strip_all(
    context: Context,
    adopted: &Repository,
    taken: &[Taken],
    findings: &mut Findings,
) -> Result<Vec<Edit>> {
    let Context { assumed_files, renderer, request, .. } = context;
    let mut strips = removal::edits(&adopted.source, taken, findings)?;
    if strips.is_empty() {
        return Ok(Vec::new());
    }

    let readers = Readers::find(adopted, renderer);
    let scope = if request.assumes_no_other_readers { Scope::Topology } else { Scope::Outside };
    let objections = of_unproven_readers(&readers, &strips, taken, scope);
    keep_back(&mut strips, &objections, findings);

    // To keep one file can change what the strip of another does, so the proof is repeated.
    while !strips.is_empty() {
        let after = adopted.with_edits(strips.iter().map(|(_, edit)| edit))?;
        let proof =
            Proof { before: adopted, after: &after, assumed_files, renderer: Some(renderer) };
        let mut changes = proof.changes();
        renderer.was_not_interrupted()?;

        changes.elsewhere.retain(|id, _| scope == Scope::Outside && !readers.is_of_topology(id));
        let objections = of_changes(&adopted.source, &changes, &strips);
        if objections.is_empty() {
            changes.new_faults.into_result(())?;
            if changes.values.is_empty() && changes.elsewhere.is_empty() {
                break;
            }
            return Err(invalid("the strip would change a file that topogen itself reads").into());
        }
        keep_back(&mut strips, &objections, findings);
    }

    Ok(strips.into_iter().map(|(_, edit)| edit).collect())
}

/// For each file that has one, a reader in `scope` for which no edit can be proven.
fn of_unproven_readers(
    readers: &Readers,
    strips: &[Strip],
    taken: &[Taken],
    scope: Scope,
) -> BTreeMap<String, Objection> {
    let mut objections = BTreeMap::new();

    for (owner, edit) in strips {
        // Without a deployment, the objects that name the file are taken for the adopted apps' own.
        let unfollowed = if readers.is_deployed(&owner.cluster) {
            None
        } else {
            Some(taken.iter().filter(|taken| taken.file.path == edit.path).count())
        };

        if let Some((scope, why)) = readers.unproven_of(&edit.path, scope, unfollowed) {
            objections.insert(edit.path.clone(), Objection { why, scope });
        }
    }
    objections
}

/// Blames each change on the files that its release takes values from, or else on all that it reads.
fn of_changes(source: &Source, changes: &Changes, strips: &[Strip]) -> BTreeMap<String, Objection> {
    let mut changed: Vec<(&ValuesStack, Objection)> = Vec::new();
    for (AppId { cluster, app }, (stack, _)) in &changes.values {
        let why = format!("`{app}` in `{cluster}` reads it, and would change");
        changed.push((stack, Objection { why, scope: Scope::Topology }));
    }
    for (name, stack) in changes.elsewhere.values() {
        let why = format!("{name} reads it for a cluster outside the topology, and would change");
        changed.push((stack, Objection { why, scope: Scope::Outside }));
    }

    let mut objections = BTreeMap::new();
    for (stack, objection) in changed {
        let paths = strips.iter().map(|(_, edit)| &edit.path);
        let mut blamed: Vec<_> =
            paths.clone().filter(|path| stack.has_values_in(source, path)).collect();
        if blamed.is_empty() {
            blamed.extend(paths.filter(|path| stack.reads(source, path)));
        }

        for path in blamed {
            objections.entry(path.clone()).or_insert_with(|| objection.clone());
        }
    }
    objections
}

fn keep_back(
    strips: &mut Vec<Strip>,
    objections: &BTreeMap<String, Objection>,
    findings: &mut Findings,
) {
    for (owner, edit) in strips.iter() {
        let Some(Objection { why, scope }) = objections.get(&edit.path) else { continue };

        let mut finding = not_stripped(owner, &edit.path, why).in_file(&edit.path);
        if *scope == Scope::Outside {
            finding = finding.help(
                "adopt the other clusters too; if none reads it, add `--assume-no-other-readers`",
            );
        }
        findings.push(finding);
    }

    strips.retain(|(_, edit)| !objections.contains_key(&edit.path));
}
