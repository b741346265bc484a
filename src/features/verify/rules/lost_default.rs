use super::{ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::Rule;
use crate::diagnostic::words::join;
use crate::k8s::affinity::PodAffinity;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::release::probe::is_sentinel;

pub fn check(case: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let Some(chart) = &case.unit.chart else { return };
    let before = chart
        .baseline
        .iter()
        .find(|before| before.id == case.workload.id)
        .and_then(|before| before.scheduling());
    let (Some(before), Some(now)) = (before, case.workload.scheduling()) else { return };
    // Whoever writes `defaults` in the topology has said what to keep.
    if case.intent.placements.iter().all(|placed| placed.placement.defaults.is_some()) {
        return;
    }
    let lost = lost(before, now);
    let Some((key, _)) = lost.first() else { return };
    let message =
        format!("the generated values remove {}", join(lost.iter().map(|(_, what)| what)));
    let help = "to keep it, record it under `defaults` in the profile; to drop it, remove \
     it at its source or write `defaults: {}` in the topology";
    notes.findings.push(case.blame(
        Rule::LostDefault.finding(message).help(help),
        &Field::ALL,
        key,
    ));
}

/// Each loss in words, with the key by which a values file would show it.
fn lost<'a>(before: &'a Scheduling, now: &Scheduling) -> Vec<(&'a str, String)> {
    let mut lost = Vec::new();
    for toleration in
        before.tolerations.iter().filter(|old| !now.tolerations.iter().any(|new| new.covers(old)))
    {
        lost.push((toleration.key(), format!("the toleration {toleration}")));
    }
    // A key that now has another value was moved on purpose.
    for test in
        before.requirements().filter(|old| !now.requirements().any(|new| new.key == old.key))
    {
        lost.push((test.key, format!("the node requirement {test}")));
    }
    let preferred = |pod: &Scheduling| -> Vec<String> {
        pod.affinity
            .node_affinity
            .preferred
            .iter()
            .flat_map(|term| term.preference.requirements())
            .map(|test| test.key.to_owned())
            .collect()
    };
    let still_preferred = preferred(now);
    let preferences = before
        .affinity
        .node_affinity
        .preferred
        .iter()
        .flat_map(|term| term.preference.requirements());
    for test in preferences.filter(|test| !still_preferred.iter().any(|key| key == test.key)) {
        lost.push((test.key, format!("the node preference {test}")));
    }
    let (old, new) = (&before.affinity, &now.affinity);
    for (noun, old, new) in [
        ("affinity", &old.pod_affinity, &new.pod_affinity),
        ("anti-affinity", &old.pod_anti_affinity, &new.pod_anti_affinity),
    ] {
        for (key, strength) in terms(old).filter(|term| !terms(new).any(|kept| kept == *term)) {
            lost.push((key, format!("the {strength} pod {noun} over {key}")));
        }
    }
    let spread = &now.topology_spread_constraints.0;
    for old in before
        .topology_spread_constraints
        .0
        .iter()
        .filter(|old| !spread.iter().any(|new| new.identity() == old.identity()))
    {
        lost.push((&old.topology_key, format!("the spread constraint over {}", old.topology_key)));
    }
    lost.retain(|(key, _)| !is_sentinel(key));
    lost
}

fn terms(affinity: &PodAffinity) -> impl Iterator<Item = (&str, &'static str)> {
    let required = affinity.required.iter().map(|term| (&*term.topology_key.0, "required"));
    required.chain(
        affinity
            .preferred
            .iter()
            .map(|term| (&*term.pod_affinity_term.topology_key.0, "preferred")),
    )
}
