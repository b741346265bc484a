//! The first lines of `impact`: what needs a decision, and which changes to pools lead to that.

use crate::change::impact::{Change, ChangeEffect, Impact, PoolChange};
use crate::diagnostic::words::{abridged, count};
use crate::diagnostic::{Finding, Rule, Severity};

/// How many pools get a line.
const POOLS: usize = 5;

/// None for a change that needs no decision.
pub fn lines(impact: &Impact) -> Vec<String> {
    let mut consequences = consequences(&impact.changes, &impact.findings);
    if impact.pools.iter().any(|pool| pool.drained && pool.may_have_unseen_pods) {
        consequences.push("pods that could not be checked may be drained".into());
    }
    if consequences.is_empty() {
        return Vec::new();
    }

    let heading =
        if impact.findings.has_errors() { "Not safe to merge" } else { "Needs a decision" };
    let mut lines = vec![format!("{heading}: {}.", consequences.join("; "))];

    let line = |PoolChange { cluster, pool, what, .. }: &PoolChange| {
        format!("{cluster}: the pool `{pool}` {what}.")
    };
    lines.extend(impact.pools.iter().take(POOLS).map(line));
    if impact.pools.len() > POOLS {
        lines.push(format!("{} too.", count(impact.pools.len() - POOLS, "more pool change")));
    }
    lines
}

fn consequences(changes: &[Change], findings: &[Finding]) -> Vec<String> {
    let mut phrases = Vec::new();
    let mut add = |what: &str, names: Vec<String>| {
        if !names.is_empty() {
            phrases.push(format!(
                "{} {what} ({})",
                count(names.len(), "workload"),
                abridged(names, 2, ", ")
            ));
        }
    };
    let with = |test: &dyn Fn(&ChangeEffect) -> bool| {
        let affected = changes.iter().filter(|change| change.effects.iter().any(test));
        Vec::from_iter(affected.map(name_of))
    };
    let of_rule = |rule, severity| {
        let found =
            findings.iter().filter(|finding| finding.rule == rule && finding.severity == severity);
        Vec::from_iter(found.filter_map(|finding| finding.workload.clone()))
    };

    add(
        "would fail",
        with(&|effect| matches!(effect, ChangeEffect::Stranded | ChangeEffect::Fails)),
    );
    add("would block the drain", of_rule(Rule::DrainBlocked, Severity::Error));
    add("would be evicted", with(&|effect| *effect == ChangeEffect::Evicted));
    add(
        "would be down while nodes are replaced",
        with(&|effect| matches!(effect, ChangeEffect::Replaced(drain) if drain.is_outage())),
    );
    add(
        "would be moved by a drain",
        with(&|effect| matches!(effect, ChangeEffect::Replaced(drain) if !drain.is_outage())),
    );
    add("would miss a pool", of_rule(Rule::DaemonsetGap, Severity::Warning));

    let of_no_workload =
        |finding: &&Finding| finding.severity == Severity::Error && finding.workload.is_none();
    if let others @ 1.. = findings
        .iter()
        .filter(of_no_workload)
        .filter(|finding| finding.rule != Rule::Stranded)
        .count()
    {
        phrases.push(format!("`verify` gains {}", count(others, "error")));
    }
    phrases
}

fn name_of(change: &Change) -> String {
    match (&change.workload, &change.component) {
        (Some(workload), _) => workload.id.clone(),
        (None, Some(component)) => format!("{}/{component}", change.app),
        (None, None) => change.app.clone(),
    }
}
