//! What happens to a workload that is on both sides of a change.

use std::collections::BTreeSet;

use super::change::{ChangeEffect, Drain};
use super::compare::{self, Verified};
use super::nodes::{Drained, NodeChanges, ResourceChanges};
use crate::config::topology::Cluster;
use crate::config::waiver;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Rule, Severity};
use crate::pools::terraform::replacement::Replacement;
use crate::verify::{PodFacts, Status, Verdict};

pub struct Comparer<'a> {
    pub nodes: NodeChanges<'a>,
    /// As it is after the change.
    cluster: &'a Cluster,
    /// The apps whose profile's template gives other values, which may restart any of their pods.
    retemplated: BTreeSet<&'a str>,
}

impl<'a> Comparer<'a> {
    pub fn new(before: Verified<'a>, after: Verified<'a>, resources: &ResourceChanges) -> Self {
        let mut retemplated = BTreeSet::new();
        for app in &after.verification.coverage {
            if let Some(entry) = &app.entry
                && compare::template_output_differs(entry, before.side, after.side)
            {
                retemplated.insert(app.app.as_str());
            }
        }

        Self {
            nodes: NodeChanges::new(before, after, resources),
            cluster: &after.side.plan.cluster,
            retemplated,
        }
    }

    pub fn effects(&self, old: &Verdict, new: &Verdict) -> BTreeSet<ChangeEffect> {
        let mut effects = BTreeSet::from_iter(effect_on_status(old.status(), new.status()));

        // The rest happens only to pods that last.
        if [old, new].iter().any(|side| side.pod.as_ref().is_some_and(|pod| pod.is_short_lived)) {
            return effects;
        }
        if self.restarts(old, new) {
            effects.insert(ChangeEffect::Restarts);
        }

        let Some(pod) = &old.pod else { return effects };
        effects.extend(self.drain(pod, new).map(ChangeEffect::Replaced));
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

    /// The pools that the pods may be on, and whose nodes all go. A drain leaves a DaemonSet alone.
    fn drained_under<'s>(
        &'s self,
        pod: &'s PodFacts,
    ) -> impl Iterator<Item = (&'s String, &'s Drained)> {
        let is_drained = !pod.is_daemon_set && !pod.is_short_lived && pod.replicas != Some(0);
        let pools = pod.possible_pools.iter().filter(move |_| is_drained);
        pools.filter_map(|pool| Some((pool, self.nodes.drained.get(pool.as_str())?)))
    }

    fn drain(&self, pod: &PodFacts, new: &Verdict) -> Option<Drain> {
        let replaced = self.drained_under(pod).filter(|(_, drained)| drained.replacement.is_some());
        let pools: Vec<_> = replaced.map(|(pool, _)| pool.clone()).collect();

        let later = new
            .pod
            .as_ref()
            .filter(|later| !pools.is_empty() && !later.possible_pools.is_empty())?;
        let is_gone_meanwhile = |pool: &String| {
            let drained = self.nodes.drained.get(pool.as_str());
            drained.is_some_and(|drained| drained.replacement == Some(Replacement::DeleteFirst))
        };
        Some(Drain {
            has_a_pool_meanwhile: !later.possible_pools.iter().all(is_gone_meanwhile),
            may_have_more_replicas: pod.replicas != Some(1),
            pools,
        })
    }

    /// The error where a budget blocks the drain of its pods, or the warning where the cloud passes
    /// over that budget.
    pub fn drain_finding(&self, old: &Verdict, new: &Verdict) -> Option<Finding> {
        let (pod, later) = (old.pod.as_ref()?, new.pod.as_ref()?);
        let on = |honours: bool| {
            self.drained_under(pod).find(|(_, drained)| drained.honours_budgets == honours)
        };

        let (pool, finding) = match (on(true), &later.blocked_drain) {
            (Some((pool, _)), Some(blocked)) => {
                let message = format!("it blocks the drain of `{pool}`: {}", blocked.message);
                (pool, Finding { message, ..blocked.clone() }.severity(Severity::Error))
            }
            _ => {
                let ((pool, _), budget) = (on(false)?, later.budget.as_ref()?);
                let message = format!(
                    "GKE deletes `{pool}` without regard to the budget `{budget}`, so its pods there go all at once"
                );
                let help = "drain the pool first, or set `respect_pdb_during_node_pool_deletion` on it in an earlier change";
                (pool, Rule::DrainBlocked.finding(message).at(&new.span).help(help))
            }
        };

        let finding = finding.cluster(&new.cluster).workload(new.id()).pools([pool]);
        let mut left = Findings::from(Finding { app: new.app.clone(), ..finding });
        waiver::apply(self.cluster, &mut left);
        left.into_iter().next()
    }

    fn restarts(&self, old: &Verdict, new: &Verdict) -> bool {
        let pods = old.pod.as_ref().zip(new.pod.as_ref());
        let has_other_resources = pods.is_some_and(|(old, new)| old.resources != new.resources);
        let is_retemplated = new.app.as_deref().is_some_and(|app| self.retemplated.contains(app));

        old.fields != new.fields || has_other_resources || is_retemplated
    }

    fn evicts(&self, pool: &str, pod: &PodFacts) -> bool {
        let groups = self.nodes.old.get(pool).zip(self.nodes.new.get(pool));
        groups.is_some_and(|(old, new)| compare::evicts(old, new, &pod.tolerations))
    }

    /// An agent loses a pool that goes on without it. Any other pod loses one that goes away.
    fn is_loss(&self, pool: &str, pod: &PodFacts) -> bool {
        let has_nodes = self.nodes.new.get(pool).is_some_and(|group| group.can_have_nodes());
        self.nodes.old.contains_key(pool) && has_nodes == pod.is_daemon_set
    }
}

fn effect_on_status(old: Status, new: Status) -> Option<ChangeEffect> {
    match (old, new) {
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
