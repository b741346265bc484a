//! Finds a scheduling setting that a release has without the generated values, and loses with them;
//! and a chart's toleration that the user's own values drop.
//!
//! Example: a placement on two pools writes `affinity`, which replaces the chart's anti-affinity.

use super::{ClusterContext, Notes, RenderedApp, WorkloadCheck, spans};
use crate::diagnostic::words::join;
use crate::diagnostic::{Findings, Rule};
use crate::k8s::affinity::PodAffinity;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::k8s::selector::RequirementRef;
use crate::k8s::taint::{Taint, Toleration};
use crate::release::probe::is_sentinel;
use crate::yaml::{self, Dialect, KeyPath, Node};

struct Loss<'a> {
    /// The key by which a values file would show it.
    key: &'a str,
    description: String,
}

pub fn run(check: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let Some(before) = without_generated_values(check) else { return };
    let Some(after) = check.workload.scheduling() else { return };

    // Whoever writes `defaults` in the topology has said what to keep.
    if check.intent.placements.iter().all(|placed| placed.placement.defaults.is_some()) {
        return;
    }

    let losses = losses(before, after);
    let Some(first) = losses.first() else { return };

    let lost = join(losses.iter().map(|loss| &loss.description));
    notes.findings.push(
        Rule::LostDefault
            .finding(format!("the generated values remove {lost}"))
            .at(spans::of_key(check, first.key, &Field::ALL))
            .help(
                "to keep it, record it under `defaults` in the profile; to drop it, remove it at \
                 its source or write `defaults: {}` in the topology",
            ),
    );
}

/// Warns where the user's list replaces a toleration of the chart's that the cluster has a taint
/// for.
pub fn by_own_values(rendered: &RenderedApp, checks: &[WorkloadCheck], findings: &mut Findings) {
    let Some(chart) = &rendered.chart else { return };
    let decode = |list: &Node| {
        yaml::decode::<Vec<Toleration>>(list, Dialect::Kubernetes).unwrap_or_default()
    };

    chart.chart_defaults.walk(&mut |path, key, defaults| {
        if Field::named(key) == Some(Field::Tolerations)
            && let Some(list) = chart.user_values.at_path(path)
            && !chart.is_switched_off(path)
        {
            let (own, defaults) = (decode(list), decode(defaults));

            // An empty list does not show which of several workloads it went to.
            let has_list = |check: &&WorkloadCheck| {
                check.workload.scheduling().is_some_and(|pod| {
                    own.iter().all(|toleration| pod.tolerations.contains(toleration))
                }) && (!own.is_empty() || checks.len() == 1)
            };
            let lost: Option<Vec<_>> = checks
                .iter()
                .filter(has_list)
                .map(|check| taint_no_longer_tolerated(check, &defaults))
                .collect();

            if let Some((pool, taint)) = lost.unwrap_or_default().first() {
                let message = format!(
                    "`{}` replaces the chart's own, which tolerate the taint {taint} of `{pool}`",
                    KeyPath::new(path)
                );
                let help = "if the pods need that, repeat the chart's toleration in this list";
                findings.push(
                    Rule::LostDefault.finding(message).at(&list.span).pools([pool]).help(help),
                );
            }
        }
        true
    });
}

/// A taint that only `defaults` tolerate, on a group that the pod selects.
fn taint_no_longer_tolerated<'a>(
    check: &'a WorkloadCheck,
    defaults: &[Toleration],
) -> Option<(&'a str, &'a Taint)> {
    let pod = check.admitted()?;

    for group in
        pod.groups.iter().filter(|group| group.nodes.fit_labels(&pod.scheduling).is_possible())
    {
        let is_lost = |taint: &&Taint| {
            taint.blocks()
                && taint.is_tolerated_by(defaults)
                && !taint.is_tolerated_by(&pod.scheduling.tolerations)
        };
        if let Some(taint) = group.all_taints().find(is_lost) {
            return Some((&group.name, taint));
        }
    }
    None
}

fn without_generated_values<'a>(check: &WorkloadCheck<'a>) -> Option<&'a Scheduling> {
    let baseline = &check.rendered.chart.as_ref()?.baseline;
    baseline.iter().find(|workload| workload.id == check.workload.id)?.scheduling()
}

fn losses<'a>(before: &'a Scheduling, after: &Scheduling) -> Vec<Loss<'a>> {
    let mut losses = Vec::new();
    let mut lose = |key, description| losses.push(Loss { key, description });

    for old in &before.tolerations {
        if !after.tolerations.iter().any(|new| new.covers(old)) {
            lose(old.key(), format!("the toleration {old}"));
        }
    }

    // A key that now has another value was moved on purpose.
    for old in before.requirements() {
        if !after.requirements().any(|new| new.key == old.key) {
            lose(old.key, format!("the node requirement {old}"));
        }
    }
    for old in node_preferences(before) {
        if !node_preferences(after).any(|new| new.key == old.key) {
            lose(old.key, format!("the node preference {old}"));
        }
    }

    for old in lost_terms(&before.affinity.pod_affinity, &after.affinity.pod_affinity) {
        lose(old.key, format!("the {} pod affinity over {}", old.strength, old.key));
    }
    for old in lost_terms(&before.affinity.pod_anti_affinity, &after.affinity.pod_anti_affinity) {
        lose(old.key, format!("the {} pod anti-affinity over {}", old.strength, old.key));
    }

    for old in &before.topology_spread_constraints.0 {
        if !after.topology_spread_constraints.0.iter().any(|new| new.identity() == old.identity()) {
            lose(&old.topology_key, format!("the spread constraint over {}", old.topology_key));
        }
    }

    // The baseline has sentinels beside the user's own settings.
    losses.retain(|loss| !is_sentinel(loss.key));
    losses
}

fn node_preferences(pod: &Scheduling) -> impl Iterator<Item = RequirementRef<'_>> {
    pod.affinity.node_affinity.preferred.iter().flat_map(|term| term.preference.requirements())
}

/// As much of a pod affinity's term as has to stay the same for it to count as kept.
#[derive(PartialEq)]
struct TermOutline<'a> {
    /// Its `topologyKey`.
    key: &'a str,
    strength: &'static str,
}

fn lost_terms<'a>(before: &'a PodAffinity, after: &PodAffinity) -> Vec<TermOutline<'a>> {
    let kept = outlines(after);
    outlines(before).into_iter().filter(|term| !kept.contains(term)).collect()
}

fn outlines(affinity: &PodAffinity) -> Vec<TermOutline<'_>> {
    let mut outlines = Vec::new();

    for term in &affinity.required {
        outlines.push(TermOutline { key: &term.topology_key.0, strength: "required" });
    }
    for term in affinity.preferred.iter().map(|weighted| &weighted.pod_affinity_term) {
        outlines.push(TermOutline { key: &term.topology_key.0, strength: "preferred" });
    }
    outlines
}
