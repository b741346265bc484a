//! What a hard spread constraint allows: no domain gets more than `maxSkew` pods above the one with
//! the fewest. A domain counts even if none of its nodes takes the pod.

use std::collections::BTreeSet;

use super::Capacity;
use crate::k8s::label;
use crate::k8s::nodes::{Fit, Label};
use crate::k8s::scheduling::{InclusionPolicy, Scheduling, SpreadConstraint};
use crate::platform::NodeGroup;
use crate::scheduler::neighbours::{self, PodSelector};
use crate::scheduler::selection::{NO_LIMIT, Selection};

/// The hard constraints that count the workload's own pods. Those on nodes come first, since what a
/// node takes bears on what a zone does.
pub(super) fn constraints<'a>(capacity: &Capacity<'a>) -> Vec<&'a SpreadConstraint> {
    let mut constraints: Vec<_> =
        capacity.pod.scheduling.topology_spread_constraints.0.iter().collect();
    constraints.retain(|constraint| {
        constraint.is_required()
            && capacity.counts_own_pods(PodSelector::of_spread(constraint, capacity.landing))
    });
    constraints.sort_by_key(|constraint| constraint.topology_key != label::HOSTNAME);
    constraints
}

/// The most pods that fit under `constraint`.
pub(super) fn apply(capacity: &mut Capacity, constraint: &SpreadConstraint) -> u64 {
    let key = constraint.topology_key.as_str();
    let any_node = Scheduling::default();
    let ignores_affinity = constraint.node_affinity_policy == Some(InclusionPolicy::Ignore);
    let selecting = if ignores_affinity { &any_node } else { &capacity.pod.scheduling };

    let counted = counted_groups(capacity, constraint, selecting);
    let has_too_few =
        count_domains(&counted, key) < constraint.min_domains.unwrap_or(1).unsigned_abs().into();
    let fewest = if has_too_few { 0 } else { fewest_pods(capacity, constraint, &counted) };
    let each = fewest.saturating_add(constraint.max_skew.unsigned_abs().into());

    if key == label::HOSTNAME {
        capacity.limit_per_node(each);
        return capacity.total();
    }
    match capacity.domains(key) {
        Some(domains) => domains.values().map(|pods| each.min(*pods)).fold(0, u64::saturating_add),
        None => NO_LIMIT,
    }
}

/// A group whose nodes may count as domains.
struct Counted<'a> {
    index: usize,
    selection: Selection<'a>,
    /// It is known to count, and to have a node in each of its zones.
    is_sure: bool,
}

fn counted_groups<'a>(
    capacity: &Capacity<'a>,
    constraint: &SpreadConstraint,
    selecting: &'a Scheduling,
) -> Vec<Counted<'a>> {
    let pod = capacity.pod;
    let keys = pod.scheduling.topology_spread_constraints.required_keys();
    let honours_taints = constraint.node_taints_policy == Some(InclusionPolicy::Honor);

    let mut counted = Vec::new();
    for (index, group) in pod.groups.iter().enumerate() {
        let by_taints =
            if honours_taints { group.nodes.fit_taints(&pod.scheduling) } else { Fit::Yes };
        let by_labels = group.nodes.fit_labels(selecting);
        let lacks_key = keys.clone().any(|key| *group.nodes.label(key) == Label::Absent);
        if lacks_key
            || !group.can_have_nodes()
            || !by_taints.is_possible()
            || !by_labels.is_possible()
        {
            continue;
        }

        let is_sure = by_taints == Fit::Yes
            && by_labels == Fit::Yes
            && keys.clone().all(|key| neighbours::has_label(group, key))
            && group.count.is_in_every_zone
            && selects_by_zone_alone(group, selecting);
        counted.push(Counted { index, selection: Selection { pod: selecting, group }, is_sure });
    }
    counted
}

/// Of a pool's several types or hosts, it is not known which are in which zone.
fn selects_by_zone_alone(group: &NodeGroup, pod: &Scheduling) -> bool {
    pod.requirements().all(|requirement| {
        let label = group.nodes.label(requirement.key);
        label::current_name(requirement.key) == label::ZONE
            || label.values().is_none_or(|values| values.len() == 1)
            || label.always_passes(requirement)
    })
}

/// The most domains that there can be.
fn count_domains(counted: &[Counted], key: &str) -> u64 {
    if key == label::HOSTNAME {
        return counted
            .iter()
            .map(|group| group.selection.max_nodes())
            .fold(0, u64::saturating_add);
    }

    let mut values = BTreeSet::new();
    for group in counted {
        let Some(of_group) = group.selection.values(key) else { return NO_LIMIT };
        values.extend(of_group);
    }
    values.len() as u64
}

/// The most pods that the emptiest domain can have.
fn fewest_pods(capacity: &Capacity, constraint: &SpreadConstraint, counted: &[Counted]) -> u64 {
    let key = constraint.topology_key.as_str();

    // Another workload's pods count too, and may fill a domain that this one can't.
    let others = PodSelector::of_spread(constraint, capacity.landing).others(capacity.schedule);
    if others.is_partial || !others.landings.is_empty() {
        return NO_LIMIT;
    }

    let sure = counted.iter().filter(|group| group.is_sure);
    if key == label::HOSTNAME {
        let per_node = |group: &Counted| {
            let mut supplies = capacity.pod.places.iter().zip(&capacity.supplies);
            supplies
                .find(|(place, _)| place.group == group.index)
                .map_or(0, |(_, supply)| supply.per_node)
        };
        return sure.map(per_node).min().unwrap_or(NO_LIMIT);
    }

    let Some(domains) = capacity.domains(key) else { return NO_LIMIT };
    let is_zone = label::current_name(key) == label::ZONE;
    let with_nodes = sure
        .filter(|group| is_zone || group.selection.group.nodes.label(key).single().is_some())
        .flat_map(|group| group.selection.values(key).unwrap_or_default());
    with_nodes.map(|value| domains.get(value).copied().unwrap_or(0)).min().unwrap_or(NO_LIMIT)
}
