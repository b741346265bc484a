//! GKE Autopilot: nodes are made to suit the pod, within what admission allows.

use std::borrow::Cow;

use super::{Admission, CLASS_LABEL, GroupKind, NodeGroup, compute_class, gke, pool};
use crate::config::topology::Platform;
use crate::k8s::label;
use crate::k8s::nodes::{Label, NODE_NAME, Nodes};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::selector::Operator;
use crate::k8s::taint::Taint;

const REFUSED: [&str; 4] =
    [gke::NAME_LABEL, "beta.kubernetes.io/os", "beta.kubernetes.io/arch", label::HOSTNAME];
const SYSTEM_DOMAINS: &[&str] = &["cloud.google.com", "gke.io", "kubernetes.io", "k8s.io"];

/// Selecting one of these makes GKE provide such a node, and tolerate any taint that comes with it.
const ON_REQUEST: [&str; 8] = [
    gke::MACHINE_FAMILY,
    gke::SPOT,
    gke::ACCELERATOR,
    gke::SANDBOX,
    "cloud.google.com/gke-accelerator-count",
    "cloud.google.com/gke-placement-group",
    "cloud.google.com/gke-ephemeral-storage-local-ssd",
    "cloud.google.com/private-node",
];

pub fn nodes_on_demand() -> Nodes {
    let mut nodes = Nodes { open_domains: SYSTEM_DOMAINS, ..Nodes::default() };
    nodes.imply(label::OS, Label::is("linux"));
    nodes.imply(label::ARCH, Label::OneOf(vec!["amd64".into(), "arm64".into()]));
    // GKE names these pools itself, so no pool that a user names is one of them.
    nodes.imply(gke::NAME_LABEL, Label::Absent);
    ON_REQUEST.iter().for_each(|key| nodes.imply(key, Label::OnDemand(Vec::new())));
    pool::add_cloud_labels(&mut nodes, Platform::GkeAutopilot);
    nodes
}

pub fn general_group() -> NodeGroup {
    let mut nodes = nodes_on_demand();
    nodes.imply(CLASS_LABEL, Label::Absent);
    NodeGroup::new(compute_class::DEFAULT, GroupKind::General, nodes)
}

pub fn admit<'a>(
    mut groups: Cow<'a, [NodeGroup]>,
    pod: &Scheduling,
    requests_gpu: bool,
) -> Admission<'a> {
    let reject = |key: &str, reason: String, remedy: &str| Admission::Rejected {
        reason,
        key: key.into(),
        remedy: remedy.into(),
    };
    if !requests_gpu
        && pod.tolerations.iter().any(|t| t.key() == gke::GPU_RESOURCE && t.takes_any_value())
    {
        let reason = format!(
            "Autopilot refuses a `{}` toleration on a pod that requests no GPU",
            gke::GPU_RESOURCE
        );
        return reject(gke::GPU_RESOURCE, reason, "remove the toleration");
    }
    let use_a_class = "place the app with `computeClass`";
    let class = pod.asked_for(CLASS_LABEL).next();
    let mut separations = Vec::new();
    for test in pod.requirements().filter(|test| test.key != NODE_NAME) {
        let key = test.key;
        if REFUSED.contains(&key) {
            return reject(
                key,
                format!("Autopilot does not allow a selector on `{key}`"),
                use_a_class,
            );
        }
        let is_the_classes =
            groups.iter().any(|g| Some(&*g.name) == class && g.nodes.labels.contains_key(key));
        if is_the_classes || label::is_under(key, SYSTEM_DOMAINS) {
            continue;
        }
        if test.operator != Operator::In {
            return Admission::Unknown(format!("whether Autopilot admits `{test}` is not known"));
        }
        let taints = test.values.iter().map(|value| Taint::no_schedule(key, value));
        let mut tolerated = taints.filter(|taint| {
            taint.is_tolerated_by(pod.tolerations.iter().filter(|t| t.key() == key))
        });
        let Some(taint) = tolerated.next() else {
            let reason =
                format!("Autopilot refuses the custom selector {test} without its toleration");
            return reject(
                key,
                reason,
                &format!("{use_a_class}, or tolerate the same key and value with `NoSchedule`"),
            );
        };
        separations.push(taint);
    }
    // Workload separation: GKE makes nodes with each such label and taint.
    for taint in separations {
        for group in groups.to_mut() {
            group.nodes.imply(&taint.key, Label::is(&taint.value));
            if group.kind == GroupKind::General {
                group.name = format!("{}={}", taint.key, taint.value);
            }
        }
    }
    Admission::Admitted(groups)
}
