//! What a change does to the rendered workloads, whether topogen places them or not.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, ChangeEffect, WorkloadName};
use super::compare::Verified;
use super::effects::{Comparer, lost_volume};
use super::gained;
use crate::diagnostic::{Finding, Findings, Rule};
use crate::verify::{Status, Verdict};

/// One workload before the change and after it.
type Pair<'a> = [Option<&'a Verdict>; 2];

/// The changes to the workloads of each app that `is_compared`. A side is `None` where it lacks the
/// cluster.
pub fn changes(
    sides: [Option<Verified>; 2],
    comparer: Option<&Comparer>,
    is_compared: impl Fn(&str) -> bool,
    findings: &mut Findings,
) -> Vec<Change> {
    let [unseen_before, unseen_after] =
        sides.map(|side| side.map(Verified::unrendered_apps).unwrap_or_default());
    let is_unseen_in = |apps: &BTreeSet<&str>, verdict: &Verdict| {
        verdict.app.as_deref().is_some_and(|app| apps.contains(app))
    };

    let mut changes = Vec::new();
    for [old, new] in pairs(sides, is_compared) {
        let mut effects = match (old, new, comparer) {
            (Some(old), Some(new), Some(comparer)) => {
                findings.extend(lost_volume(old, new));
                findings.extend(comparer.drain_finding(old, new));
                comparer.effects(old, new)
            }
            // It may have been there all along, in a release that could not be rendered.
            (_, Some(new), _) if is_unseen_in(&unseen_before, new) || new.is_of_no_pods() => {
                BTreeSet::new()
            }
            (_, Some(_), _) => [ChangeEffect::Added].into(),
            (Some(old), None, _) if is_unseen_in(&unseen_after, old) => {
                [ChangeEffect::Unchecked].into()
            }
            (Some(old), None, _) if !old.is_of_no_pods() => [ChangeEffect::Removed].into(),
            (_, None, _) => continue,
        };

        if let Some(new) = new {
            findings.extend(gained_error(old, new, &mut effects));
            findings.extend(
                new.note().filter(|_| old.is_none_or(|old| old.status() != Status::Unchecked)),
            );
        }
        if old.is_some() || !effects.is_empty() {
            changes.extend(change_of(old, new, effects));
        }
    }
    changes
}

/// How many workloads are unchecked on both sides, so that nothing is known of what happens to them.
pub fn still_unchecked(sides: [Option<Verified>; 2], is_counted: impl Fn(&str) -> bool) -> usize {
    let is_unchecked =
        |side: &Option<&Verdict>| side.is_some_and(|verdict| verdict.note().is_some());
    pairs(sides, is_counted).iter().filter(|pair| pair.iter().all(is_unchecked)).count()
}

/// A workload that has only gone to another app is the same one.
fn pairs<'a>(
    sides: [Option<Verified<'a>>; 2],
    is_compared: impl Fn(&str) -> bool,
) -> Vec<Pair<'a>> {
    let mut by_key = BTreeMap::<_, Pair>::new();
    for (index, side) in sides.into_iter().enumerate() {
        for verdict in side.iter().flat_map(|side| &side.verification.verdicts) {
            if !verdict.test && verdict.app.as_deref().is_some_and(&is_compared) {
                by_key.entry(verdict.key()).or_default()[index] = Some(verdict);
            }
        }
    }

    let without_app = |verdict: &'a Verdict| {
        (&verdict.kind, &verdict.namespace, &verdict.name, &verdict.component)
    };
    let mut pairs = Vec::new();
    let mut gone = BTreeMap::<_, Vec<_>>::new();
    for pair in by_key.into_values() {
        match pair {
            [Some(old), None] => gone.entry(without_app(old)).or_default().push(old),
            _ => pairs.push(pair),
        }
    }

    for [old, new] in &mut pairs {
        if let (None, Some(new)) = (&old, new) {
            *old = gone.get_mut(&without_app(new)).and_then(Vec::pop);
        }
    }
    pairs.extend(gone.into_values().flatten().map(|old| [Some(old), None]));
    pairs
}

/// The error that the change gives a workload. It adds the effect that goes with that.
fn gained_error(
    old: Option<&Verdict>,
    new: &Verdict,
    effects: &mut BTreeSet<ChangeEffect>,
) -> Option<Finding> {
    let cause = gained::fault(old.map_or(&[], |old| &old.faults), &new.faults)?;
    let finding = Finding { app: new.app.clone(), ..cause.clone().workload(new.id()) };

    if old.is_none_or(|old| old.status() == Status::Failed) {
        effects.insert(ChangeEffect::Fails);
        return Some(finding);
    }

    effects.insert(ChangeEffect::Stranded);
    let message = format!("the change makes it `{}`: {}", cause.rule.id(), cause.message);
    Some(Finding { rule: Rule::Stranded, message, ..finding })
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
