//! What each placement key writes.

use crate::support::*;

/// The app `x`, with the profile `plain` and these placement keys.
fn app_with(placement: &str) -> Repo {
    Repo::of(&format!("{POOLS}apps:\n  x: {{profile: plain, {placement}}}\n"))
}

fn values_for(placement: &str) -> Value {
    app_with(placement).values("x")
}

/// The values of an app on the only pool of a cluster, `p`.
fn values_on(platform: &str, pool: &str) -> Value {
    let apps = "apps: {x: {profile: plain, pool: p}}";
    Repo::of(&format!("platform: {platform}\npools:\n  p: {pool}\n{apps}")).values("x")
}

#[test]
fn a_pool_gives_its_selector_and_tolerations() {
    assert_eq!(
        values_for("pool: a"),
        json!({"nodeSelector": {"dedicated": "a"}, "tolerations": [toleration("dedicated", "a")]})
    );
    assert_eq!(values_for("pool: general"), json!({"nodeSelector": {"role": "general"}}));
}

#[test]
fn a_selector_is_its_keys_then_tainted_labels_then_the_only_label_then_the_name() {
    for (platform, pool, expected) in [
        (
            "gke",
            "{labels: {x: '1', y: '2'}, taints: ['x=1:NoSchedule'], selector: [y]}",
            json!({"y": "2"}),
        ),
        (
            "gke",
            "{labels: {x: '1', y: '2'}, taints: ['x=1:NoSchedule', 'y=3:NoSchedule']}",
            json!({"x": "1"}),
        ),
        ("gke", "{labels: {y: '2'}}", json!({"y": "2"})),
        ("gke", "{labels: {x: '1', y: '2'}}", json!({"cloud.google.com/gke-nodepool": "p"})),
        ("eks", "{}", json!({"eks.amazonaws.com/nodegroup": "p"})),
        ("eks", "{requirements: []}", json!({"karpenter.sh/nodepool": "p"})),
        ("aks", "", json!({"kubernetes.azure.com/agentpool": "p"})),
    ] {
        assert_eq!(values_on(platform, pool)["nodeSelector"], expected, "{pool}");
    }
}

#[test]
fn a_pool_needs_a_selector_only_once_an_app_is_on_it() {
    let repo = Repo::of("pools:\n  p: {labels: {x: '1', y: '2'}}\n");
    repo.run("generate").ok();

    repo.write("topology/c/apps.yaml", "apps: {x: {profile: plain, pool: p}}");
    repo.run_read_only("generate").exits(2).stderr_has("`selector: [KEY]`");
}

#[test]
fn several_pools_become_one_list_or_a_term_each() {
    let one_list = json!([{"matchExpressions": [label_in("dedicated", &["a", "b"])]}]);
    let expected = json!({
        "tolerations": [toleration("dedicated", "a"), toleration("dedicated", "b")],
        "affinity": required_affinity(one_list),
    });
    assert_eq!(values_for("pool: [b, a]"), expected);

    let a_term_each = json!([
        {"matchExpressions": [label_in("dedicated", &["a"])]},
        {"matchExpressions": [label_in("role", &["general"])]},
    ]);
    assert_eq!(values_for("pool: [general, a]")["affinity"], required_affinity(a_term_each));
}

#[test]
fn pools_with_the_same_labels_can_only_be_selected_together() {
    let repo = Repo::of(
        "pools: {p: {labels: {x: y}}, q: {labels: {x: y}}}
apps: {x: {profile: plain, pool: [p, q]}, z: {profile: plain, pool: p}}",
    );
    assert_eq!(repo.values("x"), json!({"nodeSelector": {"x": "y"}}));

    let run = repo.json("generate").ok().finds(&["wrong-pool"]);
    assert_eq!(run.column("findings", "app"), json!(["z"]));
}

#[test]
fn modes_write_less() {
    let tolerations = json!([toleration("dedicated", "a")]);
    let preference = json!({"matchExpressions": [label_in("dedicated", &["a"])]});
    let preferred = json!([{"weight": 100, "preference": preference}]);
    let affinity =
        json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}});

    assert_eq!(
        values_for("pool: a, mode: prefer"),
        json!({"tolerations": tolerations, "affinity": affinity})
    );
    assert_eq!(values_for("pool: a, mode: tolerate"), json!({"tolerations": tolerations}));
    assert_eq!(values_for("pool: a, mode: verify"), json!({}));
}

#[test]
fn literals_are_kept_as_written() {
    assert_eq!(
        values_for("tolerations: [{key: k, value: 010}]"),
        json!({"tolerations": [{"key": "k", "value": "010"}]})
    );

    let literals = json!([{"key": "k", "operator": "Exists"}, {"key": "dedicated", "value": "b"}]);
    assert_eq!(
        values_for(&format!("pool: [a, b], tolerations: {literals}"))["tolerations"],
        json!([toleration("dedicated", "a"), literals[0], literals[1]])
    );
}

#[test]
fn literals_narrow_the_target_and_cannot_contradict_it() {
    let linux = label_in("kubernetes.io/os", &["linux"]);
    let literal = required_affinity(json!([{"matchExpressions": [linux]}]));
    let narrowed = json!([
        {"matchExpressions": [label_in("dedicated", &["a"]), linux]},
        {"matchExpressions": [label_in("role", &["general"]), linux]},
    ]);
    assert_eq!(
        values_for(&format!("pool: [a, general], affinity: {literal}"))["affinity"],
        required_affinity(narrowed)
    );

    let repo = app_with("pool: a, nodeSelector: {dedicated: b}");
    repo.run_read_only("generate").exits(2).stderr_has("conflicts");
}

#[test]
fn platforms_add_their_taints_and_inject_some_tolerations() {
    let arm = toleration("kubernetes.io/arch", "arm64");
    let gpu = toleration("nvidia.com/gpu", "present");
    let aks_spot = toleration("kubernetes.azure.com/scalesetpriority", "spot");

    for (platform, pool, expected) in [
        (
            "gke",
            "{arch: arm64, gpu: nvidia-l4, taints: ['z=1:NO_SCHEDULE']}",
            json!([toleration("z", "1"), gpu, arm]),
        ),
        ("gke", "{arch: arm64, platformTaints: false}", Value::Null),
        ("gke", "{labels: {kubernetes.io/arch: arm64}}", Value::Null),
        ("gke", "{spot: true}", Value::Null),
        ("eks", "{spot: true, arch: arm64, gpu: true}", Value::Null),
        ("aks", "{spot: true}", json!([aks_spot])),
    ] {
        assert_eq!(values_on(platform, pool)["tolerations"], expected, "{platform}: {pool}");
    }
}

#[test]
fn an_agent_covers_every_pool_of_its_system_and_keeps_its_defaults() {
    let repo = Repo::of(
        "platform: gke
pools:
  a: {taints: ['a=1:NoSchedule', 'e:NoExecute'], startupTaints: ['s:NoExecute']}
  win: {os: windows, taints: ['w:NoExecute']}
computeClasses: {own: {spec: {nodePoolConfig: {taints: [{key: o, effect: NoExecute}]}}}}
apps:
  x: {profile: kube-prometheus-stack, pool: a, nodeSelector: {kubernetes.io/os: linux}}
  y: {profile: kube-prometheus-stack, components: {node-exporter: {cover: [a], defaults: {}}}}",
    );
    let exists = |key| json!({"key": key, "operator": "Exists", "effect": "NoExecute"});
    let chart_default = json!({"operator": "Exists", "effect": "NoSchedule"});

    let values = repo.values("x");
    assert_eq!(
        values["prometheus-node-exporter"],
        json!({"tolerations": [chart_default, exists("e"), exists("s"), exists("o")]})
    );
    assert_eq!(values["grafana"]["tolerations"], json!([toleration("a", "1"), exists("e")]));

    assert_eq!(
        repo.values("y")["prometheus-node-exporter"]["tolerations"],
        json!([toleration("a", "1"), exists("e"), exists("s")])
    );
}
