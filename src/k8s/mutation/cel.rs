//! Kubernetes' MutatingAdmissionPolicy, and Kyverno's MutatingPolicy. Their changes are programs in
//! CEL, so only their scope is read.

use super::{Filter, Mutation, Scope, mentions_scheduling, texts};
use crate::k8s::manifest::Manifest;

/// The kinds whose pods a policy can change, by the name of their resource.
const KINDS: [(&str, &str); 8] = [
    ("*", "*"),
    ("pods", "Pod"),
    ("deployments", "Deployment"),
    ("replicasets", "Deployment"),
    ("statefulsets", "StatefulSet"),
    ("daemonsets", "DaemonSet"),
    ("jobs", "*Job"),
    ("cronjobs", "CronJob"),
];

pub fn mutations(policy: &Manifest) -> Vec<Mutation> {
    let programs = ["spec.mutations", "spec.variables"].map(|path| policy.dig(path));
    if !programs.into_iter().flatten().any(mentions_scheduling) {
        return Vec::new();
    }

    let constraints = policy.dig("spec.matchConstraints").cloned().unwrap_or_default();
    let rules = constraints.items_at("resourceRules").iter();
    let resources: Vec<_> = rules.flat_map(|rule| texts(rule.items_at("resources"))).collect();

    let mut kinds = Vec::new();
    for (resource, kind) in KINDS {
        if resources.iter().any(|named| named == resource) {
            kinds.push(kind.to_owned());
        }
    }
    if kinds.is_empty() {
        return Vec::new();
    }

    let filter = Filter { kinds, ..Filter::unknown() }
        .with_selectors(constraints.get("objectSelector"), constraints.get("namespaceSelector"));
    let scope = Scope { all: vec![filter], ..Scope::default() };
    vec![Mutation { scope, changes: None, reaches_templates: false }]
}
