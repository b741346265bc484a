//! What a change does to the rendered workloads, whether topogen places them or not.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, ChangeEffect, WorkloadName};
use super::compare::Verified;
use super::effects::{Comparer, lost_volume};
use crate::diagnostic::Findings;
use crate::diagnostic::{Finding, Rule};
use crate::verify::{Status, Verdict};

/// The changes to the workloads of the apps that `is_assessed`. A side is `None` where it lacks the
/// cluster.
pub fn changes(
    before: Option<Verified>,
    after: Option<Verified>,
    is_assessed: impl Fn(&str) -> bool,
    findings: &mut Findings,
) -> Vec<Change> {
    let mut pairs = BTreeMap::<_, [Option<&Verdict>; 2]>::new();
    for (index, side) in [before, after].into_iter().enumerate() {
        let Some(side) = side else { continue };
        for verdict in &side.verification.verdicts {
            if !verdict.test && verdict.app.as_deref().is_some_and(&is_assessed) {
                pairs.entry(verdict.key()).or_default()[index] = Some(verdict);
            }
        }
    }

    let comparer = before.zip(after).map(|(before, after)| Comparer::new(before, after));

    let mut changes = Vec::new();
    for [old, new] in pairs.into_values() {
        let effects = match (old, new, &comparer) {
            (Some(old), Some(new), Some(comparer)) => {
                findings.extend(lost_volume(old, new));
                comparer.effects(old, new)
            }
            (_, Some(new), _) if new.status() == Status::Failed => {
                [ChangeEffect::Added, ChangeEffect::Fails].into()
            }
            (_, Some(_), _) => [ChangeEffect::Added].into(),
            (_, None, _) => [ChangeEffect::Removed].into(),
        };

        let Some(change) = change_of(old, new, effects) else { continue };
        let cause = new.and_then(|new| cause_of(&change, new));
        findings.extend(cause.or_else(|| change.stranding()));
        changes.push(change);
    }
    changes
}

/// The error for a workload that the change makes fail.
fn cause_of(change: &Change, new: &Verdict) -> Option<Finding> {
    let cause = new.faults.first()?;
    let finding = Finding { app: new.app.clone(), ..cause.clone().workload(new.id()) };

    if change.has(ChangeEffect::Stranded) {
        let message = format!("the change makes it `{}`: {}", cause.rule.id(), cause.message);
        return Some(Finding { rule: Rule::Stranded, message, ..finding });
    }
    change.has(ChangeEffect::Fails).then_some(finding)
}

/// `None` where nothing happens to the workload.
fn change_of(
    old: Option<&Verdict>,
    new: Option<&Verdict>,
    effects: BTreeSet<ChangeEffect>,
) -> Option<Change> {
    let verdict = new.or(old)?;
    let pools =
        |side: Option<&Verdict>| side.map(|verdict| verdict.pools.clone()).unwrap_or_default();

    let of_profile = [new, old].into_iter().find_map(|side| side?.pod.as_ref()?.component.clone());
    let component = match (of_profile, &verdict.component) {
        (Some(name), _) => name,
        (None, Some(part)) => format!("{} {part}", verdict.id()),
        (None, None) => verdict.id(),
    };

    let change = Change {
        cluster: verdict.cluster.clone(),
        app: verdict.app.clone()?,
        component: Some(component),
        workload: Some(WorkloadName { namespace: verdict.namespace.clone(), id: verdict.id() }),
        before: pools(old),
        after: pools(new),
        effects,
    };
    (change.before != change.after || !change.effects.is_empty()).then_some(change)
}
