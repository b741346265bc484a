//! What happens to a workload that is on both sides of a change.

use std::collections::{BTreeSet, HashMap};

use super::change::ChangeEffect;
use super::compare;
use super::compare::Verified;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::platform::NodeGroup;
use crate::verify::{PodFacts, Status, Verdict};

pub struct Comparer<'a> {
    old_groups: HashMap<&'a str, &'a NodeGroup>,
    new_groups: HashMap<&'a str, &'a NodeGroup>,
    /// The apps whose profile's template gives other values, which may restart any of their pods.
    retemplated: BTreeSet<&'a str>,
}

impl<'a> Comparer<'a> {
    pub fn new(before: Verified<'a>, after: Verified<'a>) -> Self {
        let mut retemplated = BTreeSet::new();
        for app in &after.verification.coverage {
            if let Some(entry) = &app.entry
                && compare::template_output_differs(entry, before.side, after.side)
            {
                retemplated.insert(app.app.as_str());
            }
        }

        Self { old_groups: groups_by_name(before), new_groups: groups_by_name(after), retemplated }
    }

    pub fn effects(&self, old: &Verdict, new: &Verdict) -> BTreeSet<ChangeEffect> {
        let mut effects = BTreeSet::from_iter(effect_on_status(old.status(), new.status()));
        if self.restarts(old, new) {
            effects.insert(ChangeEffect::Restarts);
        }

        // The rest happens only to pods that are running.
        let Some(pod) = old.pod.as_ref().filter(|pod| !pod.is_short_lived) else { return effects };
        if old.pools.iter().any(|pool| self.evicts(pool, pod)) {
            effects.insert(ChangeEffect::Evicted);
        }

        let is_lost = |pool: &&String| !new.pools.contains(pool) && self.is_loss(pool, pod);
        let lost: Vec<_> = old.pools.iter().filter(is_lost).cloned().collect();
        if !lost.is_empty() && !new.pools.is_empty() {
            effects.insert(ChangeEffect::LosesPools(lost));
        }

        effects.extend(lost_zones(old, new).map(ChangeEffect::LosesZones));
        effects
    }

    fn restarts(&self, old: &Verdict, new: &Verdict) -> bool {
        let pods = old.pod.as_ref().zip(new.pod.as_ref());
        let has_other_resources = pods.is_some_and(|(old, new)| old.resources != new.resources);
        let is_retemplated = new.app.as_deref().is_some_and(|app| self.retemplated.contains(app));

        old.fields != new.fields || has_other_resources || is_retemplated
    }

    fn evicts(&self, pool: &str, pod: &PodFacts) -> bool {
        let groups = self.old_groups.get(pool).zip(self.new_groups.get(pool));
        groups.is_some_and(|(old, new)| compare::evicts(old, new, &pod.tolerations))
    }

    /// An agent loses a pool that goes on without it. Any other pod loses one that goes away.
    fn is_loss(&self, pool: &str, pod: &PodFacts) -> bool {
        let has_nodes = self.new_groups.get(pool).is_some_and(|group| group.can_have_nodes());
        self.old_groups.contains_key(pool) && has_nodes == pod.is_daemon_set
    }
}

fn groups_by_name(verified: Verified<'_>) -> HashMap<&str, &NodeGroup> {
    let groups = &verified.side.plan.inventory.groups;
    groups.iter().map(|group| (group.name.as_str(), group)).collect()
}

fn effect_on_status(old: Status, new: Status) -> Option<ChangeEffect> {
    match (old, new) {
        (Status::Ok | Status::Unchecked, Status::Failed) => Some(ChangeEffect::Stranded),
        (Status::Ok | Status::Failed, Status::Unchecked) => Some(ChangeEffect::Unchecked),
        (Status::Failed, Status::Ok) => Some(ChangeEffect::Mended),
        _ => None,
    }
}

fn lost_zones(old: &Verdict, new: &Verdict) -> Option<Vec<String>> {
    let (old_zones, new_zones) =
        (old.pod.as_ref()?.zones.as_ref()?, new.pod.as_ref()?.zones.as_ref()?);
    let lost: Vec<_> = old_zones.difference(new_zones).cloned().collect();
    (!lost.is_empty() && !new_zones.is_empty()).then_some(lost)
}

pub fn lost_volume(old: &Verdict, new: &Verdict) -> Option<Finding> {
    let claim = old.pod.as_ref()?.zonal_claim.as_ref()?;
    let message = format!(
        "it can no longer run in {}, where the volume of `{claim}` may be",
        ticked(lost_zones(old, new)?)
    );

    let finding =
        Rule::VolumeRisk.finding(message).cluster(&new.cluster).workload(new.id()).at(&new.span);
    let help = "a disk stays in its zone: give the new pool those zones, or move the data first";
    Some(Finding { app: new.app.clone(), ..finding.pools(&new.pools).help(help) })
}
