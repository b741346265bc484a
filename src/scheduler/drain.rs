//! What a cluster's PodDisruptionBudgets let a drain do with each workload, while all pods are healthy.

use std::collections::HashMap;

use super::landing::Landing;
use super::selected::{PodsByLabel, Selected};
use crate::k8s::budget::Budget;
use crate::workload::SharedObjects;

/// What the budgets of one workload come to.
pub struct Guarded<'a> {
    /// The name of the last, and that budget.
    pub name: &'a str,
    pub budget: &'a Budget,
    pub block: Option<Block<'a>>,
}

/// Why no eviction of its pods can succeed.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    /// The budget needs every one of the pods that it covers, which are so many.
    NeedsAll(u64),
    /// The budget also covers this DaemonSet, and the controller then gives up.
    CoversDaemonSet(&'a Landing<'a>),
    /// The API server evicts no pod with two budgets. This is the other's name.
    SecondBudget(&'a str),
}

/// By the index of each landing that a drain has to evict, and that has a budget.
pub fn guarded<'a>(
    objects: &'a SharedObjects,
    pods: &PodsByLabel<'a>,
) -> HashMap<usize, Guarded<'a>> {
    let mut guarded = HashMap::<usize, Guarded>::new();

    for (namespace, budgets) in &objects.budgets {
        for (name, budget) in budgets {
            let Some(selector) = &budget.selector else { continue };
            let mut selected = pods.select(namespace, selector);
            selected.surely.retain(|landing| landing.is_counted && landing.replicas() > 0);

            let own_block = block_of(budget, &selected);
            for landing in selected.surely.iter().filter(|landing| !landing.is_daemon_set()) {
                let earlier =
                    guarded.get(&landing.index).map(|other| Block::SecondBudget(other.name));
                guarded
                    .insert(landing.index, Guarded { name, budget, block: earlier.or(own_block) });
            }
        }
    }
    guarded
}

fn block_of<'a>(budget: &Budget, selected: &Selected<'a>) -> Option<Block<'a>> {
    const MANY_PODS: u64 = 1_000_000;

    let daemon_set = selected.surely.iter().find(|landing| landing.is_daemon_set());
    if let Some(daemon_set) = daemon_set.filter(|_| budget.needs_scale()) {
        return daemon_set.running().map(|_| Block::CoversDaemonSet(daemon_set));
    }

    let pods =
        selected.surely.iter().map(|landing| landing.replicas()).fold(0, u64::saturating_add);
    let may_have_more = selected.maybe_more || daemon_set.is_some();
    let most = if may_have_more { MANY_PODS } else { pods };

    (budget.allowed_of(pods) == 0 && budget.allowed_of(most) == 0).then_some(Block::NeedsAll(pods))
}
