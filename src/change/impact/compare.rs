//! Compares one cluster before a change with the same cluster after it.

use std::collections::BTreeSet;

use super::change::{Change, ChangeEffect};
use super::part::{Part, PodsInPlan, parts};
use crate::config::repository::Repository;
use crate::config::topology::Mode;
use crate::generate::files;
use crate::k8s::taint::{Effect, Toleration};
use crate::placement::Plan;
use crate::platform::NodeGroup;
use crate::verify::Verification;
use crate::verify::WHOLE_DEPLOYMENT;
use crate::yaml::Node;

/// One cluster on one side of the change.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub repository: &'a Repository,
    pub plan: &'a Plan,
}

/// One cluster on one side of the change, with what `verify` says of it there.
#[derive(Clone, Copy)]
pub struct Verified<'a> {
    pub side: Side<'a>,
    pub verification: &'a Verification,
}

impl<'a> Verified<'a> {
    /// Where not even the cluster's apps were found, its deployment as a whole counts as one.
    pub fn unrendered_apps(self) -> BTreeSet<&'a str> {
        let Verification { coverage, findings, .. } = self.verification;
        if !coverage.is_empty() || !findings.has_fatal() {
            return coverage
                .iter()
                .filter(|app| !app.is_whole)
                .map(|app| app.app.as_str())
                .collect();
        }

        let Side { repository, plan } = self.side;
        let deployment =
            (!repository.deploy_of(&plan.cluster).is_empty()).then_some(WHOLE_DEPLOYMENT);
        plan.apps.iter().map(|app| app.name.as_str()).chain(deployment).collect()
    }
}

/// The components that move or are otherwise affected. A side is `None` where it lacks the cluster.
pub fn changes(cluster: &str, before: Option<Side>, after: Option<Side>) -> Vec<Change> {
    let old_parts = before.map(|side| parts(side.plan)).unwrap_or_default();
    let new_parts = after.map(|side| parts(side.plan)).unwrap_or_default();
    let ids: BTreeSet<_> = old_parts.keys().chain(new_parts.keys()).collect();

    let mut changes = Vec::new();
    for id in ids {
        let old = old_parts.get(id).copied();
        let new = new_parts.get(id).copied();
        let mut change = Change {
            cluster: cluster.into(),
            app: id.app.into(),
            component: id.component.clone(),
            workload: None,
            before: old.map(Part::pools).unwrap_or_default(),
            after: new.map(Part::pools).unwrap_or_default(),
            effects: effects(old, new),
        };

        // What a profile's template writes belongs to no component, so it may restart any.
        if !change.has(ChangeEffect::Stranded)
            && let (Some(before), Some(after)) = (before, after)
            && template_output_differs(id.app, before, after)
        {
            change.effects.insert(ChangeEffect::Restarts);
        }

        if change.before != change.after || !change.effects.is_empty() {
            changes.push(change);
        }
    }
    changes
}

fn effects(old: Option<Part>, new: Option<Part>) -> BTreeSet<ChangeEffect> {
    let Some(new) = new else { return BTreeSet::from([ChangeEffect::Removed]) };
    let mut effects = BTreeSet::new();

    let is_stranded = is_stranded(old, new);
    if is_stranded {
        effects.insert(ChangeEffect::Stranded);
    }

    match (old, new) {
        (None, _) => {
            effects.insert(ChangeEffect::Added);
        }
        (Some(Part::Pods(old)), Part::Pods(new)) => {
            effects.extend(effects_of_changed_pools(old, new));
            if !is_stranded {
                effects.extend(effects_of_new_placement(old, new));
            }
        }
        (Some(Part::Claim(_, old)), Part::Claim(_, new)) => {
            if !is_stranded && old.selector != new.selector {
                effects.insert(ChangeEffect::Recreated);
            }
        }
        // Pods have become a claim, or a claim has become pods.
        (Some(_), _) => {
            effects.insert(ChangeEffect::Recreated);
        }
    }
    effects
}

/// Whether a part loses its last pool, or is added with a target that gives it none.
fn is_stranded(old: Option<Part>, new: Part) -> bool {
    // An agent for every pool may have none, as where the cluster lacks its operating system.
    if !new.pools().is_empty() || new.covers_all() {
        return false;
    }

    match old {
        Some(old) => !old.pools().is_empty(),
        None => new.has_target(),
    }
}

/// What the change does to running pods, through the pools that they are on.
fn effects_of_changed_pools(old: PodsInPlan, new: PodsInPlan) -> Vec<ChangeEffect> {
    let is_by_hand = new.placed.placement.mode() == Mode::Verify;
    let mut effects = Vec::new();

    for old_group in old.groups() {
        let is_same =
            |group: &&NodeGroup| group.name == old_group.name && group.kind == old_group.kind;
        let Some(new_group) = new.plan.inventory.groups.iter().find(is_same) else { continue };

        if evicts(old_group, new_group, &old.placed.effective.tolerations) {
            effects.push(ChangeEffect::Evicted);
        }
        if is_by_hand && needs_other_values(old_group, new_group) {
            effects.push(ChangeEffect::NeedsReview);
        }
    }
    effects
}

/// Whether a group gains a NoExecute taint that drives pods off, at once or after
/// `tolerationSeconds`. Running pods have their old tolerations, whatever is generated next.
pub fn evicts(old: &NodeGroup, new: &NodeGroup, tolerations: &[Toleration]) -> bool {
    let mut added = new.nodes.taints.iter().filter(|taint| !old.nodes.taints.contains(taint));

    added.any(|taint| {
        // Kubernetes goes by the first toleration that matches.
        let used = tolerations.iter().find(|toleration| toleration.tolerates(taint));
        taint.effect == Effect::NoExecute
            && used.is_none_or(|used| used.toleration_seconds.is_some())
    })
}

/// Whether it takes other tolerations or another selector to reach a group.
fn needs_other_values(old: &NodeGroup, new: &NodeGroup) -> bool {
    old.nodes.taints != new.nodes.taints || old.selector.as_ref().ok() != new.selector.as_ref().ok()
}

/// What follows once the newly generated values are deployed.
fn effects_of_new_placement(old: PodsInPlan, new: PodsInPlan) -> Vec<ChangeEffect> {
    let mut effects = Vec::new();

    if old.placed.written != new.placed.written || old.values() != new.values() {
        effects.push(ChangeEffect::Restarts);
    }

    if let (Some(old_zones), Some(new_zones)) = (old.zones(), new.zones()) {
        let lost: Vec<_> = old_zones.difference(&new_zones).map(ToString::to_string).collect();
        if !lost.is_empty() {
            effects.push(ChangeEffect::LosesZones(lost));
        }
    }
    effects
}

/// Whether an app's template gives other values. One that fails on either side does not count.
pub fn template_output_differs(app: &str, before: Side, after: Side) -> bool {
    match (template_output(app, before), template_output(app, after)) {
        (Some(old), Some(new)) => old != new,
        _ => false,
    }
}

/// The values that an app's template gives, or null where it has no template.
fn template_output(app: &str, side: Side) -> Option<Node> {
    let app = side.plan.apps.iter().find(|placed| placed.name == app)?;
    let output = files::from_template(side.repository, side.plan, app).ok()?;
    let mut values = Node::null();
    if let Some(output) = output {
        values.set_path(&app.app.values_prefix, output);
    }
    Some(values)
}
