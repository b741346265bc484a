//! Rules about which pools a pod can land on.

use super::{Fault, MANIFESTS, OWN_VALUES, app};
use crate::support::*;

#[test]
fn unschedulable_gives_the_schedulers_summary_and_each_pools_reason() {
    let summary = "0/3 pools are available: 1 pool(s) didn't match Pod's node affinity/selector, \
                   2 pool(s) had untolerated taint(s).";
    let tolerating = "{dedicated: a}\n      tolerations: [{key: dedicated, value: a}]";

    Fault::in_manifests(POOLS, &deployment("nodeSelector: {dedicated: a}"))
        .fires(&["unschedulable"])
        .saying(summary)
        .saying("a has the untolerated taint dedicated=a:NoSchedule")
        .saying("general has no label dedicated")
        .saying("`pool: a`")
        .repaired_by(MANIFESTS, "{dedicated: a}", tolerating);
}

#[test]
fn unschedulable_daemonsets_spreads_and_preferences() {
    Fault::in_manifests(POOLS, &workload("DaemonSet", "d", "nodeSelector: {role: gone}"))
        .fires(&["unschedulable"])
        .saying("gets no pods")
        .repaired_by(MANIFESTS, "gone", "general");

    let spread = "\
topologySpreadConstraints:
  - {maxSkew: 1, labelSelector: {}, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}";
    Fault::in_manifests(POOLS, &deployment(spread))
        .fires(&["unschedulable"])
        .saying("no label rack to spread over")
        .repaired_by(MANIFESTS, "DoNotSchedule", "ScheduleAnyway");

    let preference = "\
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: k, operator: Gt, values: [x]}]}}";
    Fault::in_manifests(POOLS, &deployment(preference))
        .fires(&["unschedulable"])
        .saying("can't rank nodes")
        .repaired_by(MANIFESTS, "[x]", "['1']");
}

#[test]
fn unschedulable_once_helm_has_merged_two_selectors() {
    needs!("helm");
    let own_values = "replicas: 1\nnodeSelector:\n  role: general\n";

    Fault::in_apps(app("profile: plain, pool: a,", own_values))
        .fires(&["unschedulable"])
        .saying("Helm merges selectors")
        .at(OWN_VALUES, 3)
        .repaired_by(OWN_VALUES, "  role: general\n", "");
}

#[test]
fn wrong_pool_on_windows() {
    Fault::in_manifests("pools: {linux: {}, win: {os: windows}}", &deployment("# anywhere"))
        .fires(&["wrong-pool"])
        .saying("Windows nodes of `win`")
        .repaired_by(MANIFESTS, "# anywhere", "nodeSelector: {kubernetes.io/os: linux}");
}

#[test]
fn wrong_pool_from_hand_written_values() {
    needs!("helm");
    let own_values =
        "nodeSelector: {dedicated: b}\ntolerations: [{key: dedicated, operator: Exists}]";

    Fault::in_apps(app("profile: plain, pool: a, mode: verify,", own_values))
        .fires(&["wrong-pool"])
        .saying("can land on `b`, outside its placement on `a`")
        .at(OWN_VALUES, 1)
        .repaired_by(OWN_VALUES, ": b", ": a");
}

#[test]
fn wrong_pool_for_an_upgrade_hook_that_takes_no_values() {
    needs!("helm");
    let path = "charts/x/templates/hook.yaml";
    let hook = workload("Job", "migrate", "# no knob")
        .replace("  name: migrate", "  name: migrate\n  annotations: {helm.sh/hook: pre-upgrade}");
    let repo = app("profile: plain, pool: a,", "").with(path, only_if(".Release.IsUpgrade", &hook));

    Fault::in_apps(repo)
        .fires(&["wrong-pool"])
        .saying("Job/migrate")
        .saying("no value that topogen writes reaches this pod")
        .repaired_by(path, "# no knob", "{{- include \"place\" .Values | nindent 6 }}");
}

#[test]
fn foreign_selector() {
    needs!("helm");
    let asia =
        "pools: {a-asia: {labels: {dedicated: a-asia}, taints: ['dedicated=a-asia:NoSchedule']}}";
    let selector = "nodeSelector: {dedicated: a-asia}";
    let tolerations = "tolerations: [{key: dedicated, value: a-asia}]";

    Fault::in_apps(app("", &format!("{selector}\n{tolerations}")).with("topology/asia.yaml", asia))
        .fires(&["unschedulable", "foreign-selector"])
        .saying("matches `a-asia` in the cluster `asia`")
        .saying("the nearest here is `a`")
        .at(OWN_VALUES, 1)
        .repaired_by(OWN_VALUES, "a-asia", "a");

    Fault::in_apps(app("", tolerations).with("topology/asia.yaml", asia))
        .fires(&["foreign-selector"])
        .saying("the toleration dedicated=a-asia")
        .repaired_by(OWN_VALUES, "a-asia", "b");
}

/// A DaemonSet that should run on every pool, with hand-written values.
fn agent(own_values: &str) -> Repo {
    app("cover: all,", own_values)
        .with("charts/x/templates/all.yaml", placed("DaemonSet", "agent", ".Values"))
}

#[test]
fn daemonset_gap_of_a_whole_pool() {
    needs!("helm");
    Fault::in_apps(agent("tolerations: [{key: dedicated, value: a}]"))
        .fires(&["daemonset-gap"])
        .saying("misses `b`")
        .saying("dedicated=b:NoSchedule")
        .repaired_by(OWN_VALUES, "value: a", "operator: Exists");
}

#[test]
fn daemonset_gap_of_part_of_a_pool() {
    needs!("helm");
    let own_values = "\
nodeSelector: {kubernetes.io/arch: amd64}
tolerations: [{key: dedicated, operator: Exists}]";
    let mixed_pool = "\
pools:
  mixed: {requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]}";

    Fault::in_apps(agent(own_values).with("topology/c/more.yaml", mixed_pool))
        .fires(&["daemonset-gap"])
        .saying("kubernetes.io/arch=arm64")
        .repaired_by(OWN_VALUES, "arch: amd64", "os: linux");
}
