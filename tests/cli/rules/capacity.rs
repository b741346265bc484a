//! Rules about pods that can't share a node.

use super::{Fault, MANIFESTS, TOPOLOGY};
use crate::support::*;

const TWO_NODES: &str =
    "pools: {p: {labels: {kubernetes.io/hostname: n1}, zones: [x, y], nodes: {max: 2}}}";

fn with_port(manifest: &str, port: &str) -> String {
    with_container_fields(manifest, &format!("ports: [{{{port}}}]"))
}

fn with_replicas(manifest: &str, count: u32) -> String {
    let spec = format!("spec:\n  replicas: {count}\n  strategy: {{type: RollingUpdate}}\n");
    manifest.replacen("spec:\n", &spec, 1)
}

fn host_network_agent(name: &str, port: &str) -> String {
    with_port(&workload("DaemonSet", name, "hostNetwork: true"), port)
}

fn with_host_port_80(kind: &str, name: &str) -> String {
    with_port(&workload(kind, name, ""), "containerPort: 1, hostPort: 80")
}

#[test]
fn host_port_clash() {
    let two_agents = [
        host_network_agent("one", "containerPort: 9100"),
        host_network_agent("two", "containerPort: 9100, protocol: TCP"),
    ];
    Fault::in_manifests("pools: {general: {}}", &two_agents.concat())
        .fires(&["host-port-clash"])
        .saying("9100/TCP is also wanted by DaemonSet/one")
        .repaired_by(MANIFESTS, "TCP", "UDP");

    let proxy_and_agent =
        [with_host_port_80("Deployment", "web"), host_network_agent("one", "containerPort: 80")];
    Fault::in_manifests("pools: {general: {}}", &proxy_and_agent.concat())
        .fires(&["host-port-clash"])
        .saying("0 nodes of `general`")
        .repaired_by(MANIFESTS, "hostPort: 80", "hostPort: 81");

    let two_proxies = ["one", "two"].map(|name| with_host_port_80("StatefulSet", name));
    Fault::in_manifests("pools: {p: {nodes: {max: 1}}}", &two_proxies.concat())
        .fires(&["host-port-clash"])
        .saying("StatefulSet/one")
        .repaired_by(TOPOLOGY, "max: 1", "max: 2");
}

#[test]
fn pool_too_small_for_a_host_port() {
    let proxy = with_port(&deployment("hostNetwork: true"), "containerPort: 443");
    Fault::in_manifests(TWO_NODES, &with_replicas(&proxy, 3))
        .fires(&["pool-too-small"])
        .saying("needs 3 nodes, and can have 2")
        .repaired_by(MANIFESTS, "replicas: 3", "replicas: 1");

    Fault::in_manifests(TWO_NODES, &with_replicas(&proxy, 2))
        .fires(&["pool-too-small"])
        .saying("3 nodes during a rollout")
        .repaired_by(MANIFESTS, "RollingUpdate", "Recreate");

    let pinned = deployment("hostNetwork: true\nnodeSelector: {kubernetes.io/hostname: n1}");
    Fault::in_manifests(TWO_NODES, &with_replicas(&with_port(&pinned, "containerPort: 443"), 2))
        .fires(&["pool-too-small"])
        .saying("can have 1")
        .repaired_by(MANIFESTS, "hostNetwork: true", "hostNetwork: false");
}

#[test]
fn pool_too_small_for_anti_affinity() {
    let one_for_each_zone = "\
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}";

    Fault::in_manifests(TWO_NODES, &with_replicas(&deployment(one_for_each_zone), 4))
        .fires(&["pool-too-small"])
        .saying("required anti-affinity")
        .repaired_by(TOPOLOGY, "[x, y]", "[w, x, y, z]");
}

#[test]
fn pool_too_small_for_an_operators_pods() {
    let spec = "{hostNetwork: true, replicas: 3}";

    Fault::in_manifests(TWO_NODES, &resource("kura.tuist.dev/v1alpha1", "KuraGateway", spec))
        .fires(&["pool-too-small"])
        .saying("host port 80/TCP")
        .repaired_by(MANIFESTS, "replicas: 3", "replicas: 2");
}
