//! Finds a selector of pods that matches none, so that what it is for does nothing.
//!
//! Example: an anti-affinity to `app: queue`, where the pods have `app: queue-store`.

use super::{ClusterContext, Notes, RenderedApp, WorkloadCheck, dead_value, spans};
use crate::diagnostic::words::join;
use crate::diagnostic::{Findings, Rule};
use crate::k8s::affinity::PodTerm;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::k8s::selector::LabelSelector;

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let workload = check.workload;
    let (Some(pod), Some(labels)) = (workload.scheduling(), workload.pod_labels()) else { return };

    let is_said_already = |field| {
        field == Field::TopologySpreadConstraints && dead_value::spread_over_no_pod(check).is_some()
    };
    let idle = selectors_of(pod).into_iter().find(|(_, field, selector)| {
        !selector.is_some_and(|selector| selector.matches(labels))
            && !is_said_already(*field)
            && selects_none(*selector, &workload.id.namespace, context)
    });
    let Some((what, field, selector)) = idle else { return };

    let key = selector.and_then(|selector| {
        selector.requirements().find(|each| !each.passes(labels.value(each.key)))
    });
    let finding = Rule::SelectsNoPod
        .finding(format!(
            "its {what} {}, so it does nothing",
            selects(selector, &workload.id.namespace)
        ))
        .at(key.and_then(|requirement| spans::of_key(check, requirement.key, &[field])));
    notes.findings.push(
        finding
            .help("give its `labelSelector` the labels of the pods that are meant, or remove it"),
    );
}

/// Each that looks only at the pod's own namespace. A required affinity that matches nothing has a
/// doubt of its own.
fn selectors_of(pod: &Scheduling) -> Vec<(&'static str, Field, Option<&LabelSelector>)> {
    let is_local =
        |term: &&PodTerm| term.namespaces.is_empty() && term.namespace_selector.is_none();
    let (attracting, repelling) = (&pod.affinity.pod_affinity, &pod.affinity.pod_anti_affinity);
    let mut selectors = Vec::new();

    let preferred = repelling.preferred.iter().map(|weighted| &weighted.pod_affinity_term);
    for term in repelling.required.iter().chain(preferred).filter(is_local) {
        selectors.push(("anti-affinity", Field::Affinity, term.label_selector.as_ref()));
    }
    for term in
        attracting.preferred.iter().map(|weighted| &weighted.pod_affinity_term).filter(is_local)
    {
        selectors.push(("preferred affinity", Field::Affinity, term.label_selector.as_ref()));
    }
    for constraint in &pod.topology_spread_constraints.0 {
        selectors.push((
            "spread constraint",
            Field::TopologySpreadConstraints,
            constraint.label_selector.as_ref(),
        ));
    }
    selectors
}

pub fn in_budgets(rendered: &RenderedApp, context: &ClusterContext, findings: &mut Findings) {
    for (namespace, budgets) in &rendered.contents.shared.budgets {
        for (name, budget) in budgets {
            let selector = budget.selector.as_ref();
            if !selects_none(selector, namespace, context) {
                continue;
            }

            let own_line = budget.span.as_ref();
            let finding = Rule::SelectsNoPod
                .finding(format!(
                    "the budget {}, so it protects nothing",
                    selects(selector, namespace)
                ))
                .workload(format!("PodDisruptionBudget/{name}"))
                .at(own_line.or(spans::of_app(rendered)));
            findings.push(
                finding.help("give it the namespace and the labels of its pods, or remove it"),
            );
        }
    }
}

fn selects_none(
    selector: Option<&LabelSelector>,
    namespace: &str,
    context: &ClusterContext,
) -> bool {
    let Some(selector) = selector else { return true };

    // The platform's own pods are in no repository.
    let is_the_platforms = namespace == "kube-system" || namespace.starts_with("openshift-");
    !is_the_platforms
        && !context.schedule.admitter.objects.unseen_pods.may_be_in(namespace)
        && context.pods_by_label.select(namespace, selector).is_surely_none()
}

fn selects(selector: Option<&LabelSelector>, namespace: &str) -> String {
    match selector {
        Some(selector) => {
            format!("selects {}, which no pod in `{namespace}` has", join(selector.requirements()))
        }
        None => "has no selector".into(),
    }
}
