//! The workloads of a custom resource whose kind has no file.

use super::Carried;
use std::collections::HashMap;

use super::classify::{Classified, MakesPods, classify, scheduling_fields};
use super::runs::Surroundings;
use super::{Pods, Reader, Workload, described, layering, repeats};
use crate::config::library::{KindSpec, inferred};
use crate::diagnostic::words::ticked;
use crate::k8s::crd::Schema;
use crate::k8s::manifest::Manifest;
use crate::yaml::{KeyPath, Node};

/// One group of pods, and the part of its resource in which others may inherit from it.
struct Group {
    workload: Workload,
    fields: Node,
    scope: KeyPath,
}

/// A workload for each group of pods, and an unchecked one for all that is not understood.
pub fn workloads(manifest: &Manifest, schema: Option<Schema>, reader: Reader) -> Vec<Workload> {
    let of_runs = Surroundings::default().workloads(manifest, reader.namespace);
    of_runs.unwrap_or_else(|| by_shape(manifest, schema, reader))
}

fn by_shape(manifest: &Manifest, schema: Option<Schema>, reader: Reader) -> Vec<Workload> {
    let Classified { makes_pods, unproven } = classify(manifest, reader.kinds, schema);

    let mut groups = Vec::new();
    if let MakesPods::Yes(kind) = &makes_pods {
        groups.extend(groups_of(manifest, kind, reader));
    }
    let sure_count = groups.len();
    groups.extend(unproven.iter().flat_map(|kind| groups_of(manifest, kind, reader)));
    add_inherited_readings(&mut groups);

    let mut workloads: Vec<_> = groups.into_iter().map(|group| group.workload).collect();
    let unproven = workloads.split_off(sure_count);

    if let Some(reason) = doubt(manifest, &makes_pods, &workloads, &unproven) {
        let mut unchecked =
            Workload { unproven, ..Workload::new(manifest, reader.namespace, Err(reason)) };
        if !workloads.is_empty() {
            unchecked.id.part = Some("others".into());
        }
        workloads.push(unchecked);
    }

    // The CRD judges a resource once, however many workloads it has.
    if let Some(first) = workloads.first_mut() {
        first.carried.extend(Carried::by(manifest, scheduling_fields(manifest)));
    }
    workloads
}

/// Why the `sure` workloads may not be all that the resource makes.
fn doubt(
    manifest: &Manifest,
    makes_pods: &MakesPods,
    sure: &[Workload],
    unproven: &[Workload],
) -> Option<String> {
    let resource = manifest.resource_type();
    let name = format!("{} of {}", resource.kind, resource.api_version);

    match makes_pods {
        MakesPods::Unknown => Some(format!(
            "no kind file describes {name}, and no CRD says where it takes scheduling"
        )),
        MakesPods::Yes(_) if !unproven.is_empty() => {
            let parts =
                unproven.iter().map(|workload| workload.id.part.as_deref().unwrap_or("spec"));
            Some(format!(
                "nothing says whether {name} makes pods from {}: write a kind file",
                ticked(parts)
            ))
        }
        MakesPods::Yes(kind) if sure.is_empty() && kind.is_about_pods() => {
            Some(format!("it has none of the sections in which {name} takes scheduling"))
        }
        _ => None,
    }
}

fn groups_of(manifest: &Manifest, kind: &KindSpec, reader: Reader) -> Vec<Group> {
    let repeats = repeats::of(manifest);
    let mut groups = Vec::new();

    for (name, component, found) in kind.groups_in(manifest) {
        let mut pods = Pods::read(manifest, kind, component, &found);
        repeats::report(&repeats, &described::paths_read(component, &found), &mut pods);
        let fields = pods.fields.clone();

        let mut workload = Workload::new(manifest, reader.namespace, Ok(pods));
        workload.id.part = kind.part_name(name, &found);
        groups.push(Group { workload, fields, scope: inferred::scope(&component.common, &found) });
    }
    groups
}

/// A group may inherit from any whose scope it is in. The outer one may then be no pods at all, but
/// only defaults, so it gets each such reading too.
fn add_inherited_readings(groups: &mut [Group]) {
    let mut by_scope = HashMap::<KeyPath, Vec<usize>>::new();
    for (index, group) in groups.iter().enumerate() {
        by_scope.entry(group.scope.clone()).or_default().push(index);
    }

    let mut readings = vec![Vec::new(); groups.len()];
    for (index, inner) in groups.iter().enumerate() {
        let scopes = (0..=inner.scope.len()).map(|depth| KeyPath::new(&inner.scope[..depth]));
        let mut all_outer = Node::empty_map();

        for &outer in scopes
            .filter_map(|scope| by_scope.get(&scope))
            .flatten()
            .filter(|outer| **outer != index)
        {
            all_outer = layering::adding(&all_outer, &groups[outer].fields);

            for base in [&groups[outer].fields, &all_outer] {
                for reading in [
                    layering::replacing(base, &inner.fields),
                    layering::adding(base, &inner.fields),
                ] {
                    readings[outer].push(reading.clone());
                    readings[index].push(reading);
                }
            }
        }
    }

    for (group, readings) in groups.iter_mut().zip(readings) {
        group.workload.add_readings(readings);
    }
}
