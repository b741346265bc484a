//! One pod's verdict: what the cluster adds to it, and what can't be known.

use crate::support::*;

/// Asserts the status of the only workload in `manifest`, and the pools that it fits.
#[track_caller]
fn assert_verdict(topology: &str, manifest: &str, status: &str, pools: &[&str]) {
    let run = Repo::of(topology).with("m.yaml", manifest).json("verify --manifests m.yaml");
    assert_eq!(run.column("workloads", "status"), json!([status]), "{run}");
    assert_eq!(run.column("workloads", "pools"), json!([pools]), "{run}");
}

#[track_caller]
fn assert_fits(topology: &str, manifest: &str, pools: &[&str]) {
    assert_verdict(topology, manifest, "ok", pools);
}

#[track_caller]
fn assert_fails(topology: &str, manifest: &str) {
    assert_verdict(topology, manifest, "failed", &[]);
}

#[track_caller]
fn assert_unchecked(topology: &str, manifest: &str) {
    assert_verdict(topology, manifest, "unchecked", &[]);
}

#[test]
fn a_daemonset_gets_its_controllers_tolerations() {
    let cordoned = "pools: {p: {taints: ['node.kubernetes.io/unschedulable:NoSchedule']}}";
    assert_fits(cordoned, &workload("DaemonSet", "d", ""), &["p"]);
    assert_fails(cordoned, &deployment(""));
}

#[test]
fn only_a_cloud_adds_a_toleration_for_the_gpu_that_a_pod_requests() {
    let job = workload("Job", "j", "");
    let gpu_job = with_container_fields(&job, "resources: {limits: {nvidia.com/gpu: 1}}");

    let gke = "platform: gke\npools: {g: {gpu: nvidia-l4}, p: {}}";
    assert_fits(gke, &gpu_job, &["g", "p"]);
    assert_fits(gke, &deployment(""), &["p"]);
    assert_fails("pools: {g: {taints: ['nvidia.com/gpu=present:NoSchedule']}}", &gpu_job);
}

#[test]
fn gke_adds_tolerations_for_arm_and_for_gvisor() {
    let arm = "platform: gke\npools: {arm: {arch: arm64}, p: {}}";
    assert_fits(arm, &deployment("nodeSelector: {kubernetes.io/arch: arm64}"), &["arm"]);

    let gvisor = "platform: gke\npools: {s: {sandbox: gvisor}, p: {}}";
    assert_fits(gvisor, &deployment("runtimeClassName: gvisor"), &["s"]);
    assert_fails(gvisor, &workload("DaemonSet", "d", "runtimeClassName: gvisor"));
}

#[test]
fn only_autopilot_makes_nodes_for_a_built_in_class_or_a_label_of_the_users() {
    let default_class = "platform: gke-autopilot\nnamespaces: {default: {computeClass: Balanced}}";
    assert_fits(default_class, &deployment(""), &["Balanced"]);

    let separated = deployment("nodeSelector: {team: a}\ntolerations: [{key: team, value: a}]");
    assert_fits("platform: gke-autopilot", &separated, &["team=a"]);

    let balanced = deployment("nodeSelector: {cloud.google.com/compute-class: Balanced}");
    assert_fails("platform: gke\npools: {p: {}}", &balanced);
}

#[test]
fn karpenter_makes_a_node_with_one_value_for_each_requirement() {
    let karpenter = "\
platform: eks
pools:
  k:
    startupTaints: ['s:NoSchedule']
    requirements:
      - {key: size, operator: In, values: [s, m]}
      - {key: gen, operator: Gt, values: ['4']}";
    assert_fits(karpenter, &deployment("nodeSelector: {size: m, gen: '7'}"), &["k"]);
    assert_fails(karpenter, &deployment("nodeSelector: {gen: '4'}"));

    let small = required_affinity(json!([{"matchExpressions": [label_in("size", &["s"])]}]));
    assert_fails(karpenter, &deployment(&format!("nodeSelector: {{size: m}}\naffinity: {small}")));
}

#[test]
fn a_verdict_that_hangs_on_an_unknown_label_is_unchecked() {
    let zonal = deployment("nodeSelector: {topology.kubernetes.io/zone: z}");
    assert_fails("pools: {p: {}}", &zonal);
    assert_unchecked("platform: gke\npools: {p: {}}", &zonal);
    assert_unchecked("pools: {p: {unknown: [labels]}}", &zonal);

    assert_unchecked("pools: {p: {}}", &deployment("nodeSelector: {kubernetes.io/hostname: n1}"));
}

#[test]
fn a_verdict_that_hangs_on_an_unknown_taint_or_an_inferred_pool_is_unchecked() {
    let unknown_taints = "pools: {p: {unknown: [taints]}}";
    assert_unchecked(unknown_taints, &deployment(""));
    assert_fits(unknown_taints, &deployment("tolerations: [{operator: Exists}]"), &["p"]);

    let matching = deployment("nodeSelector: {k: v}\ntolerations: [{operator: Exists}]");
    assert_unchecked("pools: {p: {labels: {k: v}, inferred: true}}", &matching);
}

#[test]
fn a_named_node_an_unknown_runtime_class_and_an_unknown_kind_are_unchecked() {
    let topology = "pools: {p: {}}";
    assert_unchecked(topology, &deployment("nodeName: n1"));
    assert_unchecked(topology, &deployment("runtimeClassName: kata"));

    let nameless = "apiVersion: example.com/v1\nkind: Widget\nspec: {groups: [{containers: [{}]}]}";
    assert_unchecked(topology, nameless);
    let tolerating = resource("example.com/v1", "Widget", "{deep: {tolerations: [{key: k}]}}");
    assert_unchecked(topology, &tolerating);
}

#[test]
fn an_app_without_a_chart_is_unchecked() {
    let repo = Repo::of("pools: {p: {}}\napps: {x: {profile: plain}}");

    repo.run("verify").ok().stdout_has("no `helm.chart`").stdout_has("0 ok, 0 failed, 1 unchecked");
    repo.run("verify --strict").exits(1);
}
