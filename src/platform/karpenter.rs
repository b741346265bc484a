//! Karpenter NodePools, whose requirements give each label a set of values.

use std::collections::BTreeMap;

use super::machines::Machines;
use crate::config::topology::Pool;
use crate::k8s::label;
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::selector::{Operator, Requirement};

pub fn add_required_labels(nodes: &mut Nodes, pool: &Pool, machines: &Machines) {
    for (key, requirements) in requirements_by_key(pool) {
        nodes.imply(key, label_meeting(requirements));
    }
    machines.add_labels(nodes);

    // Karpenter leaves open what a NodePool does not restrict.
    if pool.requirements.is_some() {
        nodes.imply(label::ARCH, Label::Present);
    }
}

fn requirements_by_key(pool: &Pool) -> BTreeMap<&str, Vec<Requirement>> {
    let mut by_key = BTreeMap::<&str, Vec<Requirement>>::new();
    for entry in pool.requirements.as_deref().unwrap_or_default() {
        by_key.entry(&entry.requirement.key).or_default().push(entry.requirement.clone());
    }
    by_key
}

/// What a label can be, given all the requirements on it.
fn label_meeting(requirements: Vec<Requirement>) -> Label {
    let with_operator =
        |operator| requirements.iter().find(|requirement| requirement.operator == operator);
    let passes_all = |value: &&String| {
        requirements.iter().all(|requirement| requirement.as_ref().passes(Some(value)))
    };

    if let Some(listing) = with_operator(Operator::In) {
        Label::OneOf(listing.values.iter().filter(passes_all).cloned().collect())
    } else if with_operator(Operator::DoesNotExist).is_some() {
        Label::Absent
    } else {
        Label::OnDemand(requirements)
    }
}
