//! Which of a group's nodes a pod's selector and required affinity allow: of which types, in which
//! zones, and how many.

use crate::k8s::label;
use crate::k8s::nodes::{Label, NODE_NAME};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::selector::{Operator, RequirementRef};
use crate::platform::NodeGroup;
use crate::platform::machines::TypeSet;

/// Stands for a number of nodes or pods that nothing limits.
pub const NO_LIMIT: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub pod: &'a Scheduling,
    pub group: &'a NodeGroup,
}

/// Every type of a group. Nodes that are made to suit their pods count as one type.
pub fn all_types(group: &NodeGroup) -> TypeSet {
    group.machines.as_ref().map_or(TypeSet::from_iter([0]), |machines| machines.allowed.clone())
}

impl<'a> Selection<'a> {
    /// The alternatives that some of the group's nodes may meet.
    fn alternatives(
        self,
    ) -> impl Iterator<Item = impl Iterator<Item = RequirementRef<'a>> + Clone> {
        self.pod
            .alternatives()
            .filter(|requirements| self.group.nodes.meet(requirements.clone()).is_possible())
    }

    fn is_decided_by_type(self, key: &str) -> bool {
        self.group.machines.as_ref().is_some_and(|machines| machines.decides(key))
    }

    fn types_passing(self, requirements: impl Iterator<Item = RequirementRef<'a>>) -> TypeSet {
        match &self.group.machines {
            Some(machines) => machines.passing(requirements),
            None => all_types(self.group),
        }
    }

    /// The types of which some node may be selected, in a group whose labels allow the pod.
    pub fn types(self) -> TypeSet {
        if !self.pod.requirements().any(|requirement| self.is_decided_by_type(requirement.key)) {
            return all_types(self.group);
        }

        let mut types = TypeSet::new();
        for requirements in self.alternatives() {
            types.union_with(&self.types_passing(requirements));
        }
        types
    }

    /// The types of which every node is selected.
    pub fn whole_types(self) -> TypeSet {
        let always_holds = |requirement: RequirementRef| {
            self.is_decided_by_type(requirement.key)
                || self.group.nodes.label(requirement.key).always_passes(requirement)
        };

        let mut types = TypeSet::new();
        for requirements in
            self.alternatives().filter(|requirements| requirements.clone().all(always_holds))
        {
            types.union_with(&self.types_passing(requirements));
        }
        types
    }

    /// The requirement after which no type is left.
    pub fn unmet_by_types(self) -> Option<RequirementRef<'a>> {
        let requirements = self.alternatives().next()?;
        let mut numbered = requirements.clone().enumerate();
        let (_, unmet) = numbered.find(|(index, _)| {
            self.types_passing(requirements.clone().take(index + 1)).is_clear()
        })?;
        Some(unmet)
    }

    /// The values of a label that the selected nodes can have. `None` where those are not known.
    pub fn values(self, key: &str) -> Option<Vec<&'a str>> {
        let values = self.group.nodes.label(key).values()?.iter().map(String::as_str);

        let key = label::current_name(key);
        let is_on_key = |requirement: &RequirementRef| label::current_name(requirement.key) == key;
        if !self.pod.requirements().any(|requirement| is_on_key(&requirement)) {
            return Some(values.collect());
        }

        let alternatives: Vec<_> = self.alternatives().collect();
        let is_allowed = |value: &&str| {
            alternatives.iter().any(|requirements| {
                requirements
                    .clone()
                    .filter(is_on_key)
                    .all(|requirement| requirement.passes(Some(value)))
            })
        };
        Some(values.filter(is_allowed).collect())
    }

    /// The most nodes that can be selected.
    pub fn max_nodes(self) -> u64 {
        let count = self.group.count;
        let in_zones = count.max_per_zone.and_then(|each| {
            // A pod that names its zones has no more, even where the pool's are not known.
            let zones = self
                .values(label::ZONE)
                .map(|zones| zones.len() as u64)
                .or(named(self.pod, &[label::ZONE]))?;
            Some(each.saturating_mul(zones))
        });
        let listed = count.max.and_then(|_| match self.group.nodes.label(label::HOSTNAME) {
            Label::OneOf(hosts) if hosts.len() > 1 => {
                Some(self.values(label::HOSTNAME)?.len() as u64)
            }
            _ => None,
        });

        [count.max, in_zones, listed].into_iter().flatten().fold(named_nodes(self.pod), u64::min)
    }
}

/// How many nodes a pod asks for by name.
pub fn named_nodes(pod: &Scheduling) -> u64 {
    named(pod, &[label::HOSTNAME, NODE_NAME]).unwrap_or(NO_LIMIT)
}

/// How many values a pod lists under one of `keys`, where each of its alternatives lists some.
fn named(pod: &Scheduling, keys: &[&str]) -> Option<u64> {
    let mut values = Vec::new();
    for requirements in pod.alternatives() {
        let listings = requirements.filter(|requirement| {
            requirement.operator == Operator::In && keys.contains(&requirement.key)
        });
        values.extend(listings.min_by_key(|listing| listing.values.len())?.values);
    }

    values.sort();
    values.dedup();
    Some(values.len() as u64)
}
