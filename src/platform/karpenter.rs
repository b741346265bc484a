//! Karpenter NodePools, whose requirements give each label a set of values.

use std::collections::BTreeMap;

use crate::config::topology::Pool;
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::selector::{Operator, Requirement};

pub const NAME_LABEL: &str = "karpenter.sh/nodepool";
const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";

pub fn manages(pool: &Pool) -> bool {
    pool.requirements.is_some()
        || pool.labels.contains_key(NAME_LABEL)
        || pool.name_label.as_ref().is_some_and(|key| key.0 == NAME_LABEL)
}

pub fn add(nodes: &mut Nodes, pool: &Pool) {
    nodes.open_domains = &["karpenter.sh", "k8s.aws", "aws.com", "azure.com"];
    let mut by_key = BTreeMap::<&str, Vec<Requirement>>::new();
    for entry in pool.requirements.iter().flatten() {
        by_key.entry(&entry.requirement.key).or_default().push(entry.requirement.clone());
    }
    for (key, requirements) in by_key {
        let allows = |value: &&String| {
            requirements.iter().all(|requirement| requirement.as_ref().passes(Some(value)))
        };
        let label = match requirements
            .iter()
            .find(|requirement| requirement.operator == Operator::In)
        {
            Some(listing) => Label::OneOf(listing.values.iter().filter(allows).cloned().collect()),
            None if requirements.iter().any(|r| r.operator == Operator::DoesNotExist) => {
                Label::Absent
            }
            None => Label::OnDemand(requirements),
        };
        nodes.imply(key, label);
    }
    nodes.imply(CAPACITY_TYPE, if pool.spot { Label::is("spot") } else { Label::Present });
    for key in ["karpenter.sh/registered", "karpenter.sh/initialized"] {
        nodes.imply(key, Label::is("true"));
    }
}
