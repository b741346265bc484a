//! Chooses the edits of users' files: the strips and the wires with which every reader is proven to deploy
//! the same.

use std::collections::{BTreeMap, BTreeSet};

use super::block::{HandWritten, Refusal, Taken};
use super::cluster::Context;
use super::removal::{self, not_stripped};
use super::wire::{self, Wire};
use crate::change::proof::{AppId, Changes, Proof, Readers, Scope, ValuesStack};
use crate::config::repository::Repository;
use crate::config::topology::Deliver;
use crate::diagnostic::{Finding, Findings, Result, invalid};
use crate::source::{Edit, Source};
use crate::verify::Delivery;

/// An edit, and the first app that has keys in its file.
type Strip<'a> = (&'a HandWritten, Edit);

/// Why a file stays as it is.
#[derive(Clone)]
struct Objection {
    why: String,
    scope: Scope,
}

pub enum Verdict {
    /// The stripped files by themselves, and all the edits together.
    Proven { stripped: Vec<Edit>, edits: Vec<Edit> },
    /// These apps must be taken back first.
    Refused(BTreeMap<AppId, Refusal>),
}

impl Verdict {
    fn unwired(reasons: impl IntoIterator<Item = (AppId, String)>) -> Self {
        Self::Refused(reasons.into_iter().map(|(app, why)| (app, Refusal::Unwired(why))).collect())
    }
}

/// Wires the releases of `taken` and strips their files, and warns of each file that must stay. `adopted`
/// is the repository with the new entries.
pub fn prove(
    context: Context,
    adopted: &Repository,
    taken: &[Taken],
    findings: &mut Findings,
) -> Result<Verdict> {
    let Context { renderer, request, .. } = context;
    let mut strips = removal::edits(&adopted.source, taken, findings)?;
    let (wires, mut unwired) = wires_for(context, taken);
    if strips.is_empty() && wires.is_empty() && unwired.is_empty() {
        return Ok(Verdict::Proven { stripped: Vec::new(), edits: Vec::new() });
    }

    let readers = Readers::find(adopted, renderer);
    let scope = if request.assumes_no_other_readers { Scope::Topology } else { Scope::Outside };
    unwired.extend(shared_with_outsiders(&readers, &wires, scope));
    if !unwired.is_empty() {
        return Ok(Verdict::unwired(unwired));
    }

    let objections = of_unproven_readers(&readers, &strips, taken, scope);
    let unstripped = with_nothing_to_strip(context, taken, &objections);
    if !unstripped.is_empty() {
        return Ok(Verdict::Refused(unstripped));
    }
    keep_back(&mut strips, &objections, findings);

    compare(context, adopted, taken, Edits { strips, wires, readers, scope }, findings)
}

/// The edits that are left to prove.
struct Edits<'a> {
    strips: Vec<Strip<'a>>,
    wires: Vec<Wire>,
    readers: Readers<'a>,
    scope: Scope,
}

/// Builds the deployments with and without the edits.
fn compare(
    context: Context,
    adopted: &Repository,
    taken: &[Taken],
    edits: Edits,
    findings: &mut Findings,
) -> Result<Verdict> {
    let Context { assumed_files, renderer, request, .. } = context;
    let Edits { mut strips, wires, readers, scope } = edits;

    // To keep one file can change what the strip of another does, so the proof is repeated.
    loop {
        let stripped: Vec<_> = strips.iter().map(|(_, edit)| edit).collect();
        let edits = match wire::on_top(&stripped, &wires) {
            Ok(edits) if edits.is_empty() => {
                return Ok(Verdict::Proven { stripped: Vec::new(), edits });
            }
            Ok(edits) => edits,
            Err(wire) => {
                let why = "its line does not go with the others";
                return Ok(Verdict::unwired([(wire.app.clone(), why.into())]));
            }
        };

        let after = adopted.with_edits(&edits)?;
        let (before, delivery) = if request.wires {
            (context.repository, Delivery::AsDeployed)
        } else {
            (adopted, Delivery::Assumed)
        };
        let proof =
            Proof { before, after: &after, assumed_files, renderer: Some(renderer), delivery };
        let mut changes = proof.changes();
        renderer.was_not_interrupted()?;
        changes.elsewhere.retain(|id, _| scope == Scope::Outside && !readers.is_of_topology(id));

        let mut unwired = miswired(context.repository, &changes, &wires, taken);
        let objections = of_changes(&adopted.source, &changes, &strips);
        if unwired.is_empty() && objections.is_empty() {
            changes.elsewhere.retain(|_, (_, stack)| !is_wired_set(stack, &wires));
            unwired = changed_by_wires(&changes, &wires);
        }
        if !unwired.is_empty() {
            return Ok(Verdict::unwired(unwired));
        }

        if objections.is_empty() {
            changes.new_faults.into_result(())?;
            if changes.values.is_empty() && changes.elsewhere.is_empty() {
                return Ok(Verdict::Proven {
                    stripped: stripped.into_iter().cloned().collect(),
                    edits,
                });
            }
            return Err(invalid("the strip would change a file that topogen itself reads").into());
        }
        keep_back(&mut strips, &objections, findings);
    }
}

/// The wire of each release that needs one, and why each other has none.
fn wires_for(context: Context, taken: &[Taken]) -> (Vec<Wire>, BTreeMap<AppId, String>) {
    let (mut wires, mut unwired) = (Vec::new(), BTreeMap::new());

    for Taken { file, .. } in taken {
        let Some(release) = file.to_wire(context.request) else { continue };
        match wire::plan(context.repository, file, &release.deployed) {
            Ok(wire) => wires.push(wire),
            Err(why) => _ = unwired.insert(file.id(), why.into()),
        }
    }
    (wires, unwired)
}

/// The apps whose wire is in a file that a cluster outside the topology may read too.
fn shared_with_outsiders(
    readers: &Readers,
    wires: &[Wire],
    scope: Scope,
) -> BTreeMap<AppId, String> {
    let objection_to = |wire: &Wire| {
        let (path, why) = (&wire.file.path, readers.outsider_of(&wire.file.path)?);
        let remedy = "add `--assume-no-other-readers` if that is no cluster's";
        Some((wire.app.clone(), format!("`{path}` is not edited, since {why}; {remedy}")))
    };
    wires.iter().filter(|_| scope == Scope::Outside).filter_map(objection_to).collect()
}

/// The apps that would be wired, though each file with a block of theirs has an objection.
fn with_nothing_to_strip(
    context: Context,
    taken: &[Taken],
    objections: &BTreeMap<String, Objection>,
) -> BTreeMap<AppId, Refusal> {
    let mut refused = BTreeMap::new();

    for taken in taken.iter().filter(|taken| taken.file.to_wire(context.request).is_some()) {
        let paths = removal::files_of(taken);
        let all: Option<Vec<_>> =
            paths.iter().map(|path| objections.get_key_value(*path)).collect();

        if let Some((path, objection)) = all.unwrap_or_default().first() {
            let finding = objection.finding(taken.file, path, "the app is not adopted");
            refused.insert(taken.file.id(), Refusal::Unstripped(finding.into()));
        }
    }
    refused
}

/// The apps whose wire does not bring them their generated file, or brings it to others too.
fn miswired(
    repository: &Repository,
    changes: &Changes,
    wires: &[Wire],
    taken: &[Taken],
) -> BTreeMap<AppId, String> {
    let mut unwired = BTreeMap::new();

    for wire in wires {
        let Some(Taken { file, .. }) = taken.iter().find(|taken| taken.file.id() == wire.app)
        else {
            continue;
        };
        let generated = wire::generated_path(repository, file);
        let key = file.deployed.as_ref().map_or("", |release| &release.key);
        let own = AppId { cluster: wire.app.cluster.clone(), app: key.into() };

        // One Component has the patches of all a cluster's HelmReleases.
        let is_for_one = file.deliver() == Deliver::Values && file.resources().is_none();
        let is_stranger = |(id, [before, after]): &(&AppId, &[BTreeSet<String>; 2])| {
            (id.cluster != own.cluster || is_for_one && **id != own)
                && after.contains(&generated)
                && !before.contains(&generated)
                && after.contains(&wire.file.path)
        };

        if let Some((AppId { cluster, app }, _)) = changes.files_read.iter().find(is_stranger) {
            let why = format!(
                "`{app}` in `{cluster}` shares `{}`, and would get this placement too",
                wire.file.path
            );
            unwired.insert(wire.app.clone(), why);
        } else if !changes.files_read.get(&own).is_some_and(|[_, after]| after.contains(&generated))
        {
            let why = format!(
                "with a line in `{}`, its build fails or does not read the generated file",
                wire.file.path
            );
            unwired.insert(wire.app.clone(), why);
        }
    }
    unwired
}

/// Whether `stack` only stands for the Applications that a wired ApplicationSet may give to unknown
/// clusters. The new line names a file by the Application's name, so it brings those none.
fn is_wired_set(stack: &ValuesStack, wires: &[Wire]) -> bool {
    let [set] = stack.objects() else { return false };
    let has_set = |wire: &Wire| stack.all_files().contains(&wire.file.path);
    set.resource_type().kind == "ApplicationSet" && wires.iter().any(has_set)
}

/// Where no strip is to blame for a change, each wire that the changed release reads is.
fn changed_by_wires(changes: &Changes, wires: &[Wire]) -> BTreeMap<AppId, String> {
    let here = changes.values.values().map(|(_, after)| after);
    let changed: Vec<_> = here.chain(changes.elsewhere.values().map(|(_, stack)| stack)).collect();
    let read: BTreeSet<_> = changed.iter().flat_map(|stack| stack.all_files()).collect();

    let mut blamed: Vec<_> =
        wires.iter().filter(|wire| changes.values.contains_key(&wire.app)).collect();
    if blamed.is_empty() {
        blamed.extend(wires.iter().filter(|wire| read.contains(&wire.file.path)));
    }
    if blamed.is_empty() && !changed.is_empty() {
        blamed.extend(wires);
    }

    let why = "with its generated file listed, what is deployed would change";
    blamed.into_iter().map(|wire| (wire.app.clone(), why.into())).collect()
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
        if let Some(objection) = objections.get(&edit.path) {
            findings.push(objection.finding(owner, &edit.path, removal::STILL_ADOPTED));
        }
    }

    strips.retain(|(_, edit)| !objections.contains_key(&edit.path));
}

impl Objection {
    /// `outcome` is the help, unless there is a way round the objection.
    fn finding(&self, owner: &HandWritten, path: &str, outcome: &str) -> Finding {
        let help = match self.scope {
            Scope::Topology => outcome,
            Scope::Outside => {
                "adopt the other clusters too; if none reads it, add `--assume-no-other-readers`"
            }
        };
        not_stripped(owner, path, &self.why).in_file(path).help(help)
    }
}
