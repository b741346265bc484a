//! Finds a workload whose pods must keep apart, and have too few nodes or zones for that.
//!
//! Example: two host-network replicas on a pool of two nodes, whose rollout starts a third pod.

use std::collections::BTreeSet;

use super::{AdmittedPod, ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::words::{count, ticked};
use crate::diagnostic::{Finding, Rule};
use crate::k8s::affinity::PodTerm;
use crate::k8s::label;
use crate::k8s::nodes::Label;

/// A reason why no two of a workload's pods can share something, and how many of those there are.
struct Limit {
    cause: String,
    /// What they can't share, such as "node".
    noun: String,
    available: i64,
    /// Whether it also keeps a new pod from an old one, in a rollout.
    holds_across_revisions: bool,
}

pub fn run(check: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.admitted() else { return };
    if pod.fits_nowhere() {
        return;
    }

    let shortage = if pod.declared.is_daemon_set {
        surge_on_one_node(pod)
    } else {
        let limits = limits(pod, &check.workload.id.namespace);
        limits.iter().find_map(|limit| exceeded(limit, check.replicas(), pod))
    };

    if let Some(finding) = shortage {
        notes.findings.push(finding.pools(pool_names(pod)));
    }
}

/// A DaemonSet's new pod has only the node that its old one is on.
fn surge_on_one_node(pod: &AdmittedPod) -> Option<Finding> {
    let port = pod.declared.host_ports.first()?;
    let surges = pod.declared.rollout.is_some();
    if !surges {
        return None;
    }

    let message =
        format!("a rollout starts the new pod beside the old one, and both want host port {port}");
    Some(Rule::PoolTooSmall.finding(message).help("set `maxSurge: 0` and `maxUnavailable: 1`"))
}

fn exceeded(limit: &Limit, replicas: i64, pod: &AdmittedPod) -> Option<Finding> {
    let finding = |needed: i64, when: &str| {
        Rule::PoolTooSmall.finding(format!(
            "because of {} it needs {}{when}, and can have {} in {}",
            limit.cause,
            count(needed as usize, &limit.noun),
            limit.available,
            ticked(pool_names(pod))
        ))
    };

    if replicas > limit.available {
        let help = "lower the replicas, raise `nodes.max`, or add a pool to the placement";
        return Some(finding(replicas, "").help(help));
    }

    let surges = replicas > 0
        && pod
            .declared
            .rollout
            .as_ref()
            .is_some_and(|rollout| rollout.needs_a_spare_node(replicas));
    if replicas == limit.available && surges && limit.holds_across_revisions {
        let help = "set `maxUnavailable: 1` and `maxSurge: 0`, or raise `nodes.max`";
        return Some(finding(replicas + 1, " during a rollout").help(help));
    }
    None
}

fn pool_names<'a>(pod: &'a AdmittedPod) -> impl Iterator<Item = &'a str> {
    pod.possible_groups().map(|group| group.name.as_str())
}

fn limits(pod: &AdmittedPod, namespace: &str) -> Vec<Limit> {
    let mut limits = Vec::new();

    if let Some(port) = pod.declared.host_ports.first()
        && let Some(available) = pod.max_nodes_in(pod.possible_groups())
    {
        limits.push(Limit {
            cause: format!("host port {port}"),
            noun: "node".into(),
            available,
            holds_across_revisions: true,
        });
    }

    for term in &pod.scheduling.affinity.pod_anti_affinity.required {
        if matches_own_pods(term, pod, namespace)
            && let Some(limit) = anti_affinity_limit(term, pod)
        {
            limits.push(limit);
        }
    }
    limits
}

fn matches_own_pods(term: &PodTerm, pod: &AdmittedPod, namespace: &str) -> bool {
    let lists_namespace = term.namespaces.iter().any(|listed| listed == namespace);
    let implies_namespace = match &term.namespace_selector {
        // An empty selector is for every namespace.
        Some(selector) => selector.requirements().next().is_none(),
        None => term.namespaces.is_empty(),
    };

    (lists_namespace || implies_namespace)
        && term.mismatch_label_keys.is_empty()
        && term
            .label_selector
            .as_ref()
            .is_some_and(|selector| selector.matches(&pod.declared.labels))
}

fn anti_affinity_limit(term: &PodTerm, pod: &AdmittedPod) -> Option<Limit> {
    let (noun, available) = match term.topology_key.0.as_str() {
        label::HOSTNAME => ("node".into(), pod.max_nodes_in(pod.possible_groups())?),
        key => (format!("{key} value"), topology_domains(pod, key)?),
    };
    let is_per_revision = term.match_label_keys.iter().any(|key| key.0 == "pod-template-hash");

    Some(Limit {
        cause: "required anti-affinity".into(),
        noun,
        available,
        holds_across_revisions: !is_per_revision,
    })
}

/// How many values of `key` the pod's nodes can have. `None` where some lack the label, and so
/// restrict nothing, or where its values are not known.
fn topology_domains(pod: &AdmittedPod, key: &str) -> Option<i64> {
    let mut domains = BTreeSet::new();

    for group in pod.possible_groups() {
        let Label::OneOf(values) = group.nodes.label(key) else { return None };
        for value in values {
            if group.nodes.with(key, value).fit_labels(&pod.scheduling).is_possible() {
                domains.insert(value);
            }
        }
    }
    Some(domains.len() as i64)
}
