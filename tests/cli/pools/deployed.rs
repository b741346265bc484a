//! Pools that the deployment applies.

use super::*;

fn fleet() -> Repo {
    Repo::of("platform: eks\npools: {system: {}}\ndeploy: [{manifests: 'apps/{app}'}]\n")
        .with("apps/nodes/batch.yaml", node_pool("batch", "ml"))
        .with("apps/web/web.yaml", deployment(&on_node_pool("batch", "ml")))
}

#[test]
fn they_count_with_no_key_and_before_their_imported_copy() {
    let repo = fleet();
    assert_eq!(repo.json("verify --strict").ok().column("workloads", "pools"), json!([["batch"]]));

    repo.write("topology/c/apps.yaml", "apps: {web: {profile: plain, pool: batch, mode: verify}}");
    repo.run("generate").exits(2);
    repo.run("import deployment --generate").ok();
    repo.run("verify").ok();

    repo.replace("apps/nodes/batch.yaml", "key: only", "key: other");
    repo.json("verify").exits(1).finds(&["drift", "unschedulable"]);
    repo.run("import deployment --check").exits(1);
}

#[test]
fn an_imported_pool_that_is_no_longer_deployed_takes_no_pod() {
    let repo = fleet();
    repo.run("import deployment").ok();
    repo.sh("rm -r apps/nodes").ok();

    repo.json("verify").exits(1).finds(&["drift", "unschedulable"]);
    repo.run("import deployment").ok().stdout_has("removes `batch`");
    repo.json("verify").exits(1).finds(&["unschedulable"]);
}

#[test]
fn an_agent_for_all_pools_must_reach_them() {
    let repo = fleet()
        .with("topology/c/apps.yaml", "apps: {agent: {profile: plain, cover: all, mode: verify}}")
        .with("apps/agent/agent.yaml", workload("DaemonSet", "agent", ""));

    repo.run("verify").exits(1).stdout_has("misses `batch`").stdout_has("import deployment");
}

#[test]
fn a_release_that_can_not_be_read_may_hold_them() {
    let application = |name: &str, more: &str| {
        format!(
            "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}
spec: {{destination: {{name: in-cluster}}, source: {{repoURL: 'https://example.org/fleet', path: apps/{name}{more}}}}}\n"
        )
    };
    let repo = fleet()
        .with("topology/c.yaml", "pools: {system: {}}\ndeploy: [{argocd: argocd.yaml}]")
        .with("topogen.toml", "[sources]\n'https://example.org/fleet' = '.'")
        .with(
            "argocd.yaml",
            application("nodes", ", plugin: {name: other}") + &application("web", ""),
        );

    assert_eq!(
        repo.json("verify").ok().column("workloads", "status"),
        json!(["unchecked", "unchecked"])
    );
}

#[test]
fn a_node_class_of_a_chart_leaves_its_boot_script_out_of_the_cache() {
    needs!("helm");
    let class = "---\napiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: main}\nspec:\n  userData: {{ .Values.script }}";
    let templates = node_pool("batch", "ml") + class;
    let repo = Repo::of("platform: eks\napps: {nodes: {helm: {chart: charts/chart}}}").with_chart(
        "chart",
        "script: planted",
        &format!("{templates}\n---\n{}", deployment(&on_node_pool("batch", "ml"))),
    );

    repo.sh("export TOPOGEN_CACHE=$PWD/cache; topogen verify --strict && grep -rq batch cache && ! grep -r planted cache").ok();
}

#[test]
fn node_pools_are_never_all_the_nodes_that_a_cluster_has() {
    let repo =
        fleet().with("topology/c.yaml", "platform: eks\ndeploy: [{manifests: 'apps/{app}'}]");

    for (pod, status, severities) in [
        (on_node_pool("batch", "ml").as_str(), "ok", json!([])),
        ("nodeSelector: {role: system}", "unchecked", json!([])),
        ("nodeSelector: {kubernetes.io/os: linux}", "unchecked", json!([])),
        ("nodeSelector: {team: ml}", "unchecked", json!(["warning"])),
        ("nodeSelector: {Team: ml}", "unchecked", json!(["warning"])),
        ("nodeSelector: {karpenter.sh/nodepool: gone}", "failed", json!(["error"])),
    ] {
        repo.write("apps/web/web.yaml", deployment(pod));
        let run = repo.json("verify");
        assert_eq!(run.column("workloads", "status"), json!([status]), "{run}");
        assert_eq!(run.column("findings", "severity"), severities, "{run}");
    }
}

#[test]
fn a_node_group_and_a_node_pool_of_one_name_are_two_pools() {
    let by_name = "nodeSelector: {karpenter.sh/nodepool: batch}\ntolerations: [{operator: Exists}]";
    let repo = fleet()
        .with(
            "topology/c.yaml",
            "poolsFrom: [{terraform: infra}]\ndeploy: [{manifests: 'apps/{app}'}]",
        )
        .with("infra/main.tf", node_group("batch", ""))
        .with("apps/web/web.yaml", deployment(by_name) + &workload("Deployment", "plain", ""));

    let run = repo.json("verify --strict").ok();
    assert_eq!(run.column("workloads", "pools"), json!([["batch-karpenter"], ["batch"]]));
}

#[test]
fn neither_are_compute_classes() {
    let repo = Repo::of("deploy: [{manifests: 'apps/{app}'}]")
        .with(
            "apps/nodes/class.yaml",
            resource("cloud.google.com/v1", "ComputeClass", "{priorities: [{machineFamily: n2}]}"),
        )
        .with("apps/web/web.yaml", deployment(""));

    assert_eq!(repo.json("verify").ok().column("workloads", "status"), json!(["unchecked"]));
}

#[test]
fn a_cluster_that_installs_karpenter_has_node_pools_though_none_is_in_sight() {
    let release = r#"resource "helm_release" "karpenter" {
  name       = "karpenter"
  repository = "oci://registry.example/karpenter"
  chart      = "karpenter"
}"#;
    let topology =
        "poolsFrom: [{terraform: infra}]\ndeploy: [{manifests: 'apps/{app}'}, {terraform: infra}]";
    let repo = Repo::of(topology).with("infra/main.tf", node_group("core", "") + release);

    let off_karpenter = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: \
        {nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/nodepool, operator: DoesNotExist}]}]}}}";
    for (affinity, code) in [("", 0), (off_karpenter, 1)] {
        repo.write(
            "apps/web/web.yaml",
            deployment(&format!("nodeSelector: {{role: x}}\n{affinity}")),
        );
        repo.run("verify --offline").exits(code);
    }
}
