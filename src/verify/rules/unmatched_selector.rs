//! Finds a selector that an app reads from its configuration, and that matches no pool.
//!
//! Example: a notebook size whose `node_selector` names a machine type that the cluster lacks.

use super::{RenderedApp, WorkloadCheck};
use crate::diagnostic::{Findings, Rule};
use crate::k8s::label::Labels;
use crate::k8s::resources::Resources;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::placement::Plan;
use crate::platform::NewPod;
use crate::release::unknown;
use crate::yaml::{self, Dialect, Node};

pub fn run(rendered: &RenderedApp, checks: &[WorkloadCheck], plan: &Plan, findings: &mut Findings) {
    let Some(chart) = &rendered.chart else { return };
    if chart.lacks_baseline.is_some() {
        return;
    }

    for (index, setting) in chart.settings.iter().enumerate() {
        if setting.field != Field::NodeSelector
            || chart.dead.contains(&index)
            || chart.is_switched_off(&setting.path)
        {
            continue;
        }

        // A later layer may have replaced it.
        let Some(selector) = chart.user_values.at_path(&setting.path) else { continue };
        let Some(written) = as_pod(&setting.value) else { continue };
        if !as_pod(selector)
            .is_some_and(|merged| merged.node_selector.includes(&written.node_selector))
        {
            continue;
        }

        if !checks.iter().any(|check| has_selector(check, &written))
            && matches_no_pool(&written, plan)
        {
            let message =
                format!("`{}` selects {}, which no pool has", setting.path, written.node_selector);
            let help = "the app makes pods from it later, and they would stay Pending: correct \
                        it, or add such a pool";
            findings.push(Rule::UnmatchedSelector.finding(message).at(&setting.span).help(help));
        }
    }
}

/// `None` for anything but labels, such as a selector with a placeholder in it.
fn as_pod(selector: &Node) -> Option<Scheduling> {
    let mut labels = Node::empty_map();
    labels.apply_merge_patch(selector);

    if unknown::first_in(&yaml::emit_inline(&labels)).is_some() {
        return None;
    }

    yaml::decode(&Node::map([("nodeSelector", labels)]), Dialect::Kubernetes).ok()
}

/// Such a workload has a verdict of its own.
fn has_selector(check: &WorkloadCheck, pod: &Scheduling) -> bool {
    check.workload.scheduling().is_some_and(|own| own.node_selector.includes(&pod.node_selector))
}

fn matches_no_pool(pod: &Scheduling, plan: &Plan) -> bool {
    let new_pod = NewPod {
        scheduling: pod,
        requests: &Resources::default(),
        namespace: "",
        labels: &Labels::default(),
        is_daemon_set: false,
        host_field: None,
    };
    let Ok(groups) = plan.inventory.admit(&new_pod) else { return false };

    !groups.is_empty()
        && groups
            .iter()
            .all(|group| !group.is_inferred && !group.nodes.fit_labels(pod).is_possible())
}
