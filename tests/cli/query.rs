//! `list` and `explain`.

use crate::support::*;

#[test]
fn list_answers_what_runs_on_a_pool() {
    let repo = Repo::example();

    let run = repo.json("list --cluster gke-europe --pool spot").ok();
    assert_eq!(run.column("placements", "component"), json!(["grafana", "node-exporter", "main"]));
    repo.run("list --pool sopt").exits(2).stderr_has("did you mean `spot`?");
}

#[test]
fn list_answers_which_pools_are_unused() {
    let report = Repo::example().json("list pools --cluster gke-asia").ok().value();

    let unused = list(&report["pools"]).iter().filter(|pool| pool["unused"] == true);
    let names: Vec<_> = unused.map(|pool| &pool["name"]).collect();
    assert_eq!(names, ["general"]);
}

#[test]
fn list_names_the_clusters_and_compares_an_app_across_them() {
    let repo = Repo::example();
    assert_eq!(
        repo.json("list clusters").value()["clusters"],
        json!(["aks-flux", "autopilot", "bare-metal", "eks-argocd", "gke-asia", "gke-europe"])
    );

    let cell =
        "contour-external<br>selects ingress=external<br>tolerates ingress=external:NoExecute |";
    repo.run("list matrix --app contour-external --format markdown")
        .ok()
        .stdout_has("| App | gke-asia | gke-europe |")
        .stdout_has(cell);
}

#[test]
fn cells_stay_text() {
    let repo = Repo::of(
        "pools: {'010': {labels: {k: v}}}
apps:
  1e3:
    pool: '010'
    resources: [{apiVersion: apps/v1, kind: Deployment, name: 'a|<b>,@c'}]",
    );

    repo.run("list --format csv").ok().stdout_has("c,'1e3,\"Deployment/a|<b>,@c\",'010,k=v,\n");
    repo.run("list --format markdown").ok().stdout_has(r"Deployment/a\|&lt;b&gt;,@<!-- -->c");
}

#[test]
fn explain_gives_each_settings_line_and_each_other_pools_reason() {
    let repo = Repo::of(&format!(
        "platform: gke
{POOLS}  arm:
    arch: arm64
    labels:
      k: v
    taints:
      - t:NoSchedule
apps:
  x:
    profile: plain
    pool: arm
    tolerations:
      - key: own
"
    ));

    let report = repo.json("explain c x").ok().value();
    let settings = list(&report["components"][0]["settings"]);
    let lines: Value =
        settings.iter().map(|setting| json!([setting["value"], setting["line"]])).collect();
    let expected = json!([
        ["k=v", 9],
        ["t:NoSchedule", 11],
        ["kubernetes.io/arch=arm64:NoSchedule", 6],
        ["own=", 17],
    ]);
    assert_eq!(lines, expected);

    repo.run("explain c x")
        .stdout_has("it has the untolerated taint dedicated=b:NoSchedule")
        .stdout_has("it has no label k")
        .stdout_has("topology/c.yaml:9");
}
