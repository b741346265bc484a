//! Policies that change a pod on its way.

use super::{SELECTOR, TOLERATION, both_ways, both_ways_on, object};
use crate::support::*;

const FOR_PODS: &str = "match: {any: [{resources: {kinds: [Pod]}}]}";

fn kyverno(name: &str, scope: &str, mutate: &str) -> String {
    let spec = format!("spec: {{rules: [{{{scope}, mutate: {{{mutate}}}}}]}}");
    object("kyverno.io/v1", "ClusterPolicy", name, &spec)
}

fn merging(spec: &str) -> String {
    format!("patchStrategicMerge: {{spec: {{{spec}}}}}")
}

/// What becomes of a Deployment that selects the pool `a` and does not tolerate it.
#[track_caller]
fn outcome(policies: &str) -> String {
    both_ways(&(deployment(SELECTOR) + policies))[0].replace("Deployment/web ", "")
}

#[test]
fn a_plain_patch_of_kyvernos_is_applied() {
    needs!("helm");
    let json_patch = |entry: &str| format!("patchesJson6902: '[{{{entry}}}]'");

    for (mutate, expected) in [
        (merging(TOLERATION), "ok a"),
        (merging("nodeSelector: {dedicated: b}, tolerations: [{operator: Exists}]"), "ok b"),
        (merging("nodeSelector: {+(dedicated): b}, +(tolerations): [{operator: Exists}]"), "ok a"),
        (json_patch("op: add, path: /spec/tolerations/-, value: {operator: Exists}"), "ok a"),
        (merging("priorityClassName: high"), "failed"),
        (merging("containers: [{(name): '*', imagePullPolicy: Always}]"), "failed"),
        (merging(&format!("containers: [{{<(image): 'ci/*'}}], {TOLERATION}")), "unchecked"),
        (merging("tolerations: [{key: '{{ request.namespace }}'}]"), "unchecked"),
        (merging("runtimeClassName: kata"), "unchecked"),
        (json_patch("op: remove, path: /spec/nodeSelector"), "unchecked"),
    ] {
        assert_eq!(outcome(&kyverno("p", FOR_PODS, &mutate)), expected, "{mutate}");
    }
}

#[test]
fn a_policy_counts_only_for_the_pods_that_it_can_match() {
    needs!("helm");
    let matching =
        |resources: &str| format!("match: {{resources: {{kinds: [v1/Pod], {resources}}}}}");

    for (scope, expected) in [
        (matching("namespaces: ['def*']"), "ok a"),
        (matching("namespaces: [other]"), "failed"),
        (matching("selector: {matchLabels: {app: web}}"), "ok a"),
        (matching("selector: {matchLabels: {app: other}}"), "failed"),
        (matching("names: ['other-*']"), "failed"),
        (matching("names: ['web-*']"), "unchecked"),
        (
            matching("namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}"),
            "ok a",
        ),
        (matching("namespaceSelector: {matchLabels: {team: blue}}"), "unchecked"),
        ("match: {any: [{resources: {kinds: [StatefulSet]}}]}".into(), "failed"),
        (
            format!("{FOR_PODS}, exclude: {{any: [{{resources: {{namespaces: [default]}}}}]}}"),
            "failed",
        ),
        (format!("{FOR_PODS}, preconditions: {{all: [{{key: a}}]}}"), "unchecked"),
    ] {
        assert_eq!(outcome(&kyverno("p", &scope, &merging(TOLERATION))), expected, "{scope}");
    }
}

#[test]
fn policies_that_disagree_are_a_doubt() {
    needs!("helm");
    let tolerating = kyverno("p", FOR_PODS, &merging(TOLERATION));

    assert_eq!(outcome(&(kyverno("q", FOR_PODS, &merging(SELECTOR)) + &tolerating)), "ok a");
    let other = kyverno("q", FOR_PODS, &merging("tolerations: [{key: spot}]"));
    assert_eq!(outcome(&(other + &tolerating)), "unchecked");
}

#[test]
fn gatekeepers_mutators_are_applied_and_cel_is_a_doubt() {
    needs!("helm");
    let mutator = |kind, keys: &str| {
        object(
            "mutations.gatekeeper.sh/v1",
            kind,
            "m",
            &format!("spec: {{applyTo: [{{kinds: [Pod]}}], {keys}}}"),
        )
    };
    let adding =
        "location: spec.tolerations, parameters: {values: {fromList: [{operator: Exists}]}}";

    assert_eq!(outcome(&mutator("ModifySet", adding)), "ok a");
    assert_eq!(
        outcome(&mutator("ModifySet", &format!("{adding}, match: {{excludedNamespaces: ['d*']}}"))),
        "failed"
    );
    let assigning = "location: spec.nodeSelector, parameters: {assign: {value: {role: general}}}";
    assert_eq!(outcome(&mutator("Assign", assigning)), "ok general");

    for (field, expected) in [("tolerations", "unchecked"), ("initContainers", "failed")] {
        let spec = format!(
            "spec: {{matchConstraints: {{resourceRules: [{{resources: [pods]}}]}}, mutations: [{{applyConfiguration: {{expression: 'Object.spec{{{field}: []}}'}}}}]}}"
        );
        let policy =
            object("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", "m", &spec);
        assert_eq!(outcome(&policy), expected);
    }

    // A DaemonSet's controller picks nodes by its template, which a mutator for pods does not change.
    let agent = workload("DaemonSet", "agent", "") + &mutator("ModifySet", adding);
    assert_eq!(both_ways(&agent), ["DaemonSet/agent ok general"]);
}

#[test]
fn an_error_names_the_policy_that_caused_it() {
    needs!("helm");
    let manifests = deployment("") + &kyverno("builds", FOR_PODS, &merging(SELECTOR));
    both_ways_on(POOLS, &manifests)
        .exits(1)
        .stdout_has("the ClusterPolicy `builds` changes its scheduling");
}
