use std::collections::BTreeSet;

use super::{ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::Rule;
use crate::diagnostic::words::{count, ticked};
use crate::features::verify::admit::AdmittedPod;
use crate::k8s::affinity::PodTerm;
use crate::k8s::label;
use crate::k8s::nodes::{Label, NODE_NAME};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::selector::{Operator, RequirementRef};
use crate::platform::NodeGroup;
use crate::workload::Pods;

/// A reason why two of a workload's pods can't share something, and how many of those there are.
struct Limit {
    cause: String,
    unit: String,
    available: i64,
    holds_across_revisions: bool,
}

pub fn check(case: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let Some((pods, offer)) = case.admitted() else { return };
    let pools = offer.sure().chain(offer.unsure()).map(|group| &group.name);
    if pools.clone().next().is_none() {
        return;
    }
    let report = |message: String, help: &str| {
        Rule::PoolTooSmall.finding(message).pools(pools.clone()).help(help)
    };
    if pods.is_daemon_set {
        let port = pods.host_ports.first().filter(|_| pods.rollout.is_some());
        let message = |port| {
            format!(
                "a rollout starts the new pod beside the old one, and both want host port {port}"
            )
        };
        return notes.findings.extend(
            port.map(|port| report(message(port), "set `maxSurge: 0` and `maxUnavailable: 1`")),
        );
    }
    let replicas = case.replicas();
    let surges = replicas > 0
        && pods.rollout.as_ref().is_some_and(|rollout| rollout.needs_a_spare_node(replicas));
    let finding = limits(case, pods, offer).into_iter().find_map(|limit| {
        let Limit { cause, unit, available, holds_across_revisions } = limit;
        let (needed, when, help) = if replicas > available {
            (replicas, "", "lower the replicas, raise `nodes.max`, or add a pool to the placement")
        } else if replicas == available && surges && holds_across_revisions {
            let help = "set `maxUnavailable: 1` and `maxSurge: 0`, or raise `nodes.max`";
            (replicas + 1, " during a rollout", help)
        } else {
            return None;
        };
        let (needed, pools) = (count(needed as usize, &unit), ticked(pools.clone()));
        let needs = format!("because of {cause} it needs {needed}{when}");
        Some(report(format!("{needs}, and can have {available} in {pools}"), help))
    });
    notes.findings.extend(finding);
}

fn limits(case: &WorkloadCheck, pods: &Pods, offer: &AdmittedPod) -> Vec<Limit> {
    let groups = || offer.sure().chain(offer.unsure());
    let by_port = pods.host_ports.first().and_then(|port| {
        let available = capacity(groups(), &offer.pod)?;
        Some(Limit {
            cause: format!("host port {port}"),
            unit: "node".into(),
            available,
            holds_across_revisions: true,
        })
    });
    let repels_itself = |term: &&PodTerm| {
        let is_here = term.namespaces.is_empty() && term.namespace_selector.is_none()
            || term.namespaces.contains(&case.workload.id.namespace)
            || term
                .namespace_selector
                .as_ref()
                .is_some_and(|selector| selector.requirements().next().is_none());
        is_here
            && term.mismatch_label_keys.is_empty()
            && term.label_selector.as_ref().is_some_and(|selector| selector.matches(&pods.labels))
    };
    let by_anti_affinity =
        offer.pod.affinity.pod_anti_affinity.required.iter().filter(repels_itself).filter_map(
            |term| {
                let key = &term.topology_key.0;
                let (unit, available) = match &**key {
                    label::HOSTNAME => ("node".into(), capacity(groups(), &offer.pod)?),
                    _ => (format!("{key} value"), domains(groups(), key, &offer.pod)?),
                };
                let holds_across_revisions =
                    !term.match_label_keys.iter().any(|key| key.0 == "pod-template-hash");
                Some(Limit {
                    cause: "required anti-affinity".into(),
                    unit,
                    available,
                    holds_across_revisions,
                })
            },
        );
    by_port.into_iter().chain(by_anti_affinity).collect()
}

/// The most nodes that the pod can have; `None` where nothing limits them.
pub fn capacity<'a>(groups: impl Iterator<Item = &'a NodeGroup>, pod: &Scheduling) -> Option<i64> {
    let pins = |test: RequirementRef| {
        (test.operator == Operator::In && [label::HOSTNAME, NODE_NAME].contains(&test.key))
            .then_some(test.values.len() as i64)
    };
    let by_selector = RequirementRef::all_of(&pod.node_selector).find_map(pins);
    let by_terms = pod
        .affinity
        .terms()
        .iter()
        .map(|term| term.requirements().find_map(pins))
        .sum::<Option<i64>>()
        .filter(|named| *named > 0);
    let by_size = groups.map(|group| group.max_nodes.map(i64::from)).sum();
    [by_selector, by_terms, by_size].into_iter().flatten().min()
}

/// How many values of `key` the pod can have. Nodes without the label restrict nothing.
fn domains<'a>(
    groups: impl Iterator<Item = &'a NodeGroup>,
    key: &str,
    pod: &Scheduling,
) -> Option<i64> {
    let mut found = BTreeSet::new();
    for group in groups {
        let Label::OneOf(values) = group.nodes.label(key) else { return None };
        found.extend(
            values
                .iter()
                .filter(|value| group.nodes.with(key, value).fit_labels(pod).is_possible()),
        );
    }
    Some(found.len() as i64)
}
