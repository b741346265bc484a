//! Finds a workload that no drain can evict, even with all its pods healthy.
//!
//! Example: one replica, and a PodDisruptionBudget with `minAvailable: 1`.

use super::{ClusterContext, Notes, WorkloadCheck, spans};
use crate::diagnostic::words::count;
use crate::diagnostic::{Finding, Rule};
use crate::scheduler::drain::{Block, Guarded};

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    notes.findings.extend(finding(check, context));
}

pub fn finding(check: &WorkloadCheck, context: &ClusterContext) -> Option<Finding> {
    let Guarded { name, budget, block } = context.guarded.get(&check.index)?;

    let (message, help) = match (*block)? {
        Block::NeedsAll(pods) => {
            let when =
                if check.autoscaler.is_some() { ", at the autoscaler's minimum" } else { "" };
            let message = format!(
                "the budget `{name}` has {}, which allows no eviction from {}{when}",
                budget.describe(),
                count(pods as usize, "pod")
            );
            (
                message,
                "give the budget `maxUnavailable: 1`, and the workload a second replica if it must stay up",
            )
        }
        Block::CoversDaemonSet(other) => (
            format!(
                "the budget `{name}` also selects {}, which has no number of replicas, so it allows no eviction",
                other.workload.id
            ),
            "narrow the budget's selector to this workload",
        ),
        Block::SecondBudget(other) => (
            format!(
                "the budgets `{other}` and `{name}` both select its pods, so the API server evicts none"
            ),
            "narrow the selectors until each pod has one budget",
        ),
    };

    let own_line = budget.span.as_ref();
    Some(Rule::DrainBlocked.finding(message).at(own_line.or(spans::of_workload(check))).help(help))
}
