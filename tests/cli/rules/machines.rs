//! Rules about servers, and about machines that are slow to start.

use super::{Fault, MANIFESTS, TOPOLOGY};
use crate::support::*;

const MACHINE_POOLS: &str = "\
pools:
  metal: {provisionTime: 60m, machineLabels: {fleet: metal}}
  quick: {provisionTime: 1m, machineLabels: {fleet: quick}}
";

const HEALTH_CHECK: &str = "\
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineHealthCheck
metadata: {name: h}
spec: {selector: {matchLabels: {fleet: metal}}, nodeStartupTimeout: 30m}";

#[test]
fn claim_unbindable() {
    let topology = "\
serverPools:
  gpu: {labels: {rack: gpu}, taints: [dedicated=gpu, 'old:Evict'], servers: [s1]}";
    let spec = "{serverRef: {name: s1}, tolerations: [{key: dedicated, value: cpu}]}";

    Fault::in_manifests(topology, &resource("metal.ironcore.dev/v1alpha1", "ServerClaim", spec))
        .fires(&["claim-unbindable"])
        .saying("gpu has the untolerated taint dedicated=gpu:NoBind")
        .repaired_by(MANIFESTS, "cpu", "gpu");
}

#[test]
fn startup_window() {
    Fault::in_manifests(MACHINE_POOLS, HEALTH_CHECK)
        .fires(&["startup-window"])
        .saying("after 30m")
        .saying("up to 60m")
        .saying("allow 90m")
        .repaired_by(MANIFESTS, "30m", "90m");

    let with_default_timeout = HEALTH_CHECK.replace(", nodeStartupTimeout: 30m", "");
    Fault::in_manifests(MACHINE_POOLS, &with_default_timeout)
        .fires(&["startup-window"])
        .saying("after 10m")
        .repaired_by(MANIFESTS, "{fleet: metal}", "{fleet: quick}");
}

#[test]
fn wait_timeout() {
    needs!("helm");
    let apps = "apps: {x: {helm: {chart: charts/x, wait: true, timeout: 1h}}}";
    let template = HEALTH_CHECK.replace("30m", "90m");
    let repo = Repo::of(&format!("{MACHINE_POOLS}{apps}")).with_chart("x", "", &template);

    Fault::in_apps(repo)
        .fires(&["wait-timeout"])
        .saying("waits 60m")
        .saying("window is 90m")
        .repaired_by(TOPOLOGY, "1h", "90m");
}
