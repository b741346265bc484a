//! Notes, once for a cluster, the pools on which room is not judged.
//!
//! Example: a pool with `machineType: bespoke-large`, which is in no table.

use std::collections::BTreeSet;

use super::ClusterContext;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::k8s::label;
use crate::k8s::resources::Resource;

pub fn run(context: &ClusterContext) -> Option<Finding> {
    let mut unsized_groups = BTreeSet::new();
    for check in &context.checks {
        let Some(pod) = check.admitted() else { continue };
        let asks_for_any = pod.requests.keys().any(|resource| *resource != Resource::Pods);

        for place in pod
            .places
            .iter()
            .filter(|place| !place.types.is_clear() && !context.schedule.room.is_sized(place))
        {
            let group = pod.group_of(place);
            let names_a_type = group.nodes.label(label::INSTANCE_TYPE).values().is_some();
            if group.machines.is_some() && !group.is_inferred && (asks_for_any || names_a_type) {
                unsized_groups.insert(place.group);
            }
        }
    }

    let groups: Vec<_> =
        unsized_groups.into_iter().map(|index| &context.plan.inventory.groups[index]).collect();
    let names = groups.iter().map(|group| &group.name);
    let finding = Rule::RoomUnknown.finding(format!(
        "room is not judged on {}, whose size is not known",
        ticked(names.clone())
    ));
    Some(
        finding
            .at(groups.first()?.span.as_ref())
            .pools(names)
            .help("give a pool its `allocatable`, or a `machineType` of AWS, GCP or Azure"),
    )
}
