//! What the API server and its plugins add and refuse.

use super::{assert_verdicts, pod, verify};
use crate::support::control_plane::ControlPlane;
use crate::support::*;

#[test]
fn namespace_annotations_count_where_their_plugin_runs() {
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {scheduler.alpha.kubernetes.io/node-selector: dedicated=a}}}";
    let cases = [
        ("platform: aks", "failed"),
        ("platform: eks", "ok"),
        ("", "unchecked"),
        ("admissionPlugins: []", "ok"),
        ("admissionPlugins: [PodNodeSelector]", "failed"),
    ];

    for (setting, status) in cases {
        let run = verify(
            &Repo::of(&format!("{POOLS}{setting}")),
            format!("{namespace}\n---\n{}", pod("")),
        );
        assert_eq!(run.column("workloads", "status"), json!([status]), "{setting}");
    }
}

#[test]
fn a_topology_can_say_what_a_namespace_adds() {
    let namespaces = "namespaces: {default: {nodeSelector: {dedicated: a}, tolerations: [{key: dedicated, value: a}]}}";
    assert_verdicts(
        &Repo::of(&format!("{POOLS}{namespaces}")),
        &[("", "a"), ("nodeSelector: {dedicated: b}", "failed")],
    );
}

#[test]
fn a_pod_is_invalid_exactly_where_a_real_api_server_refuses_it() {
    needs!("etcd", "kube-apiserver", "openssl");
    let plane = ControlPlane::take();
    let repo = Repo::of("pools: {p: {zones: [a]}}");

    let term = |rest: &str| {
        format!(
            "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: k, {rest}}}]}}}}"
        )
    };
    let container = |fields: &str| format!("containers: [{{name: c, {fields}}}]");
    let specs = [
        term("matchLabelKeys: [h]"),
        term("labelSelector: {matchLabels: {app: p}}, matchLabelKeys: [app]"),
        term("labelSelector: {matchLabels: {other: p}}, matchLabelKeys: [other]"),
        term("labelSelector: {}, matchLabelKeys: [h], mismatchLabelKeys: [h]"),
        term("labelSelector: {}, namespaces: [a.b]"),
        term("labelSelector: {}, namespaces: [a-b]"),
        container("ports: [{containerPort: 80, hostPort: 81}]") + ", hostNetwork: true",
        container("ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81, hostPort: 80}]"),
        container(
            "ports: [{containerPort: 80, hostPort: 80}, {containerPort: 80, hostPort: 80, protocol: UDP}]",
        ),
        container("ports: [{containerPort: 80, hostPort: 70000}]"),
        container("resources: {requests: {cpu: 2}, limits: {cpu: 1}}"),
        container("resources: {requests: {example.com/card: 1}}"),
        container("resources: {limits: {example.com/card: 1}}"),
        container("resources: {limits: {memory: 1GB}}"),
        container("resources: {requests: {cpu: 2}}") + ", resources: {requests: {cpu: 1}}",
    ];

    let mut refused = 0;
    for (number, spec) in specs.iter().enumerate() {
        let mut pod = pod(spec);
        pod["metadata"]["name"] = json!(format!("p{number}"));
        pod["spec"]["containers"][0]["image"] = json!("main");

        let is_refused = plane.submit_pod(&pod).status != Some(201);
        verify(&repo, &pod).exits(is_refused.into());
        refused += usize::from(is_refused);
    }
    assert_eq!(refused, 11);
}
