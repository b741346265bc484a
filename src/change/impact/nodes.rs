//! What a change does to a cluster's pools, and so to the nodes that pods are on.

use std::collections::{BTreeMap, BTreeSet};

use super::compare::Verified;
use crate::diagnostic::words::{abridged, join};
use crate::k8s::nodes::Label;
use crate::platform::{KARPENTER_LABEL, NodeGroup};
use crate::pools::terraform::replacement::{self, Replacement};
use crate::pools::{PoolResource, PoolResources};

/// The Terraform resources of one cluster's pools, before a change and after it.
#[derive(Clone, Default)]
pub struct ResourceChanges {
    pub before: PoolResources,
    pub after: PoolResources,
}

/// A pool all of whose nodes are taken away.
pub struct Drained {
    /// `None` where the pool is removed.
    pub replacement: Option<Replacement>,
    /// The argument or the key that causes it.
    pub cause: Option<&'static str>,
    /// Whether the cloud waits for PodDisruptionBudgets.
    pub honours_budgets: bool,
}

pub struct NodeChanges<'a> {
    pub old: BTreeMap<&'a str, &'a NodeGroup>,
    pub new: BTreeMap<&'a str, &'a NodeGroup>,
    pub drained: BTreeMap<&'a str, Drained>,
}

impl ResourceChanges {
    fn replacement_of(&self, pool: &str) -> Option<(Replacement, Option<&'static str>)> {
        replacement::between(self.before.get(pool)?, self.after.get(pool)?)
    }

    pub fn replaces_any(&self) -> bool {
        self.after.keys().any(|pool| self.replacement_of(pool).is_some())
    }
}

impl<'a> NodeChanges<'a> {
    pub fn new(before: Verified<'a>, after: Verified<'a>, resources: &ResourceChanges) -> Self {
        let (old, new) = (groups_by_name(before), groups_by_name(after));
        let is_gke = before.side.plan.cluster.platform.is_gke();

        let mut drained = BTreeMap::new();
        for (&name, group) in old.iter().filter(|(_, group)| is_real(group)) {
            let (replacement, cause) = match (new.get(name), resources.replacement_of(name)) {
                (Some(kept), _) if !kept.can_have_nodes() => (None, None),
                // A release that can no longer be read may still have it.
                (None, _)
                    if group.is_only_deployed
                        && new.values().any(|other| stands_for_a_release(other)) =>
                {
                    continue;
                }
                (None, _) => (None, None),
                (_, Some((how, cause))) => (Some(how), cause),
                (Some(kept), None) if has_drifted(group, kept) => (Some(Replacement::Roll), None),
                (Some(_), None) => continue,
            };

            let is_deleted = replacement != Some(Replacement::Roll);
            let is_ignored_by_gke =
                is_gke && is_deleted && !resources.before.get(name).is_some_and(waits_on_gke);
            drained
                .insert(name, Drained { replacement, cause, honours_budgets: !is_ignored_by_gke });
        }
        Self { old, new, drained }
    }

    /// A phrase for each pool that differs, such as `gains the taint spot:NoSchedule`.
    pub fn in_words(&self) -> BTreeMap<&'a str, String> {
        let names: BTreeSet<_> = self.old.keys().chain(self.new.keys()).collect();
        let mut words = BTreeMap::new();

        for &name in names {
            let mut phrases = Vec::from_iter(self.drained.get(name).map(Drained::in_words));
            match (self.old.get(name), self.new.get(name)) {
                (Some(old), Some(new)) => phrases.extend(differences(old, new)),
                (None, Some(new)) if new.nodes.taints.is_empty() => phrases.push("is new".into()),
                (None, Some(new)) => {
                    phrases.push(format!("is new, with the taint {}", join(&new.nodes.taints)))
                }
                _ => {}
            }

            if !phrases.is_empty() {
                words.insert(name, abridged(phrases, 3, ", and "));
            }
        }
        words
    }
}

impl Drained {
    fn in_words(&self) -> String {
        let what = match self.replacement {
            None => "is removed",
            Some(Replacement::DeleteFirst) => "is deleted and then made anew",
            Some(Replacement::CreateFirst) => "is replaced by a new pool",
            Some(Replacement::Roll) => "has its nodes replaced in turn",
        };
        self.cause.map_or(what.into(), |cause| format!("{what}, for a change of `{cause}`"))
    }
}

/// With those that the deployment applies.
fn groups_by_name(verified: Verified<'_>) -> BTreeMap<&str, &NodeGroup> {
    let groups =
        verified.side.plan.inventory.groups.iter().chain(&verified.verification.deployed_groups);
    groups.map(|group| (group.name.as_str(), group)).collect()
}

/// A guess, or a stand-in for pools that are not known, has no nodes to lose.
fn is_real(group: &NodeGroup) -> bool {
    group.can_have_nodes()
        && !group.is_inferred
        && !(group.nodes.more_labels && group.nodes.more_taints)
}

fn stands_for_a_release(group: &NodeGroup) -> bool {
    group.is_only_deployed && group.name.starts_with("of-") && !is_real(group)
}

/// GKE deletes a pool without regard to budgets, unless it is told otherwise. EKS and AKS evict.
fn waits_on_gke(pool: &PoolResource) -> bool {
    pool.values.is_true_at("node_drain_config.0.respect_pdb_during_node_pool_deletion")
}

/// Karpenter replaces each node that its NodePool would no longer make.
fn has_drifted(old: &NodeGroup, new: &NodeGroup) -> bool {
    old.nodes.label(KARPENTER_LABEL).single().is_some()
        && (old.nodes.taints != new.nodes.taints || changed_labels(old, new).next().is_some())
}

/// Each label that had one value or has one now, and differs.
fn changed_labels<'g>(
    old: &'g NodeGroup,
    new: &'g NodeGroup,
) -> impl Iterator<Item = (&'g str, Option<&'g str>)> {
    let keys: BTreeSet<_> = old.nodes.labels.keys().chain(new.nodes.labels.keys()).collect();

    keys.into_iter().filter_map(|key| match (old.nodes.label(key), new.nodes.label(key)) {
        (Label::Unknown, _) | (_, Label::Unknown) => None,
        (before, after) if before == after => None,
        (before, Label::Absent) => before.single().map(|_| (key.as_str(), None)),
        (_, after) => after.single().map(|value| (key.as_str(), Some(value))),
    })
}

fn differences(old: &NodeGroup, new: &NodeGroup) -> Vec<String> {
    let mut phrases = Vec::new();

    for (verb, one, other) in [("gains", new, old), ("loses", old, new)] {
        let taints = one.nodes.taints.iter().filter(|taint| !other.nodes.taints.contains(taint));
        phrases.extend(taints.map(|taint| format!("{verb} the taint {taint}")));
    }
    for (key, value) in
        changed_labels(old, new).filter(|(key, _)| !crate::k8s::label::is_deprecated(key))
    {
        phrases.push(
            value.map_or(format!("loses the label {key}"), |value| format!("gets {key}={value}")),
        );
    }
    if let Some(max) = new.count.max.filter(|max| *max > 0 && old.count.max != Some(*max)) {
        phrases.push(format!("may have up to {max} nodes"));
    }
    phrases
}
