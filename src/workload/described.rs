//! The workloads of an object whose kind has a file.

use super::Carried;
use std::collections::BTreeSet;

use super::classify::scheduling_fields;
use super::{Identity, Parent, Pods, Reader, Workload, layering, repeats, spark};
use crate::config::library::{KindComponent, KindSpec};
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Match, Node, Step};

/// Under these keys, any word can be a key.
const FREE_MAPS: [&str; 7] =
    ["selector", "matchLabels", "labels", "annotations", "volumes", "config", "parameters"];

/// A workload for each group of pods that the kind file finds in `manifest`.
pub fn workloads(manifest: &Manifest, kind: &KindSpec, reader: Reader) -> Vec<Workload> {
    let mut workloads = Vec::new();
    let mut read_paths = BTreeSet::new();
    let repeats = repeats::of(manifest);

    for (name, component, found) in kind.groups_in(manifest) {
        let paths = paths_read(component, &found);
        let mut pods = Pods::read(manifest, kind, component, &found);
        repeats::report(&repeats, &paths, &mut pods);
        if let Some(fields) = spark::with_selectors(manifest, name, &pods.fields) {
            pods = pods.with_fields(fields);
        }

        let mut workload = Workload::new(manifest, reader.namespace, Ok(pods));
        workload.id.part = kind.part_name(name, &found);
        workload.is_lasting = !workload.is_hook() && is_lasting(manifest, component);
        workload.parent = parent(manifest, component, &found, &workload.id);
        add_further_maps(&mut workload, manifest, component, &found);

        read_paths.extend(paths);
        workloads.push(workload);
    }

    // An object is looked over once, however many workloads it has.
    if let Some(first) = workloads.first_mut() {
        let fields = scheduling_fields(manifest);
        first.unread = unread(&fields, &read_paths);
        first.carried.extend(Carried::by(manifest, fields));
    }
    workloads
}

/// An object that has an owner was read from a cluster, and its pods are counted with that owner's.
fn is_lasting(manifest: &Manifest, component: &KindComponent) -> bool {
    if !manifest.items_at("metadata.ownerReferences").is_empty() {
        return false;
    }
    if manifest.resource_type().is("", "Pod") {
        return manifest.text_at("spec.restartPolicy").is_none_or(|policy| policy == "Always");
    }
    !component.runs_to_completion && (component.replicas.is_some() || component.common.daemon_set)
}

/// The path of each field that reaches one group of pods.
pub fn paths_read(component: &KindComponent, found: &Match) -> Vec<KeyPath> {
    let mut paths: Vec<_> = component.common.paths().map(|(_, path)| path.with(found)).collect();

    for map in &component.common.also_reads {
        paths.extend(Field::OF_POD.map(|field| map.with(found).child(field.name())));
    }
    paths
}

/// Those of `fields` that are at none of the `read` paths, and hold none.
fn unread(fields: &[(KeyPath, Node)], read: &BTreeSet<KeyPath>) -> Vec<(KeyPath, Node)> {
    let is_read = |path: &KeyPath| {
        let holds_one = read.range(path..).next().is_some_and(|next| next.starts_with(path));
        holds_one || (1..path.len()).any(|depth| read.contains(&KeyPath::new(&path[..depth])))
    };
    let is_free = |step: &Step| step.is_any_of(&FREE_MAPS);

    let mut unread = fields.to_vec();
    unread.retain(|(path, value)| {
        value.is_collection() && !path.iter().any(is_free) && !is_read(path)
    });
    unread
}

/// Adds the fields of the maps under `alsoReads`. Whether a list there adds or replaces is not
/// known.
fn add_further_maps(
    workload: &mut Workload,
    manifest: &Manifest,
    component: &KindComponent,
    found: &Match,
) {
    let Ok(pods) = &workload.pods else { return };
    let (mut added, mut replaced) = (pods.fields.clone(), pods.fields.clone());

    for map in
        component.common.also_reads.iter().filter_map(|path| manifest.at_path(&path.with(found)))
    {
        let further = layering::fields_of(map);
        added = layering::adding(&added, &further);
        replaced.merge(&further);
    }

    if added != pods.fields || replaced != pods.fields {
        workload.pods = Ok(pods.with_fields(added));
        workload.add_readings([replaced]);
    }
}

fn parent(
    manifest: &Manifest,
    component: &KindComponent,
    found: &Match,
    id: &Identity,
) -> Option<Parent> {
    let link = component.parent.as_ref()?;
    let name = manifest.at(["metadata", "labels", &link.label])?.text()?;

    let has_own_fields = component
        .common
        .path
        .as_ref()
        .is_some_and(|path| manifest.at_path(&path.with(found)).is_some());
    let id = Identity {
        kind: link.kind.clone(),
        namespace: id.namespace.clone(),
        name: name.into(),
        part: Some(link.component.clone()),
    };
    Some(Parent { id, gives_fields: !has_own_fields })
}
