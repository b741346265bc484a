//! `adopt` and `learn`, on the releases that a deployment has.

use super::*;

const ADOPT: &str = "adopt --offline --write --strip";

const RELEASES: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: NAMESPACE}
spec:
  chart:
    spec: {chart: charts/app, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}
  values:
    replicas: 2 # stays
    nodeSelector:
      pool: POOL
";

fn release_text(namespace: &str, pool: &str) -> String {
    RELEASES.replace("NAMESPACE", namespace).replace("POOL", pool)
}

#[test]
fn inline_values_of_namesakes_are_adopted_and_stripped() {
    needs!("helm", "kustomize");
    let both = format!("{}---\n{}", release_text("one", "b"), release_text("two", "c"));
    let repo = flux(json!({}), &[]).with("apps/all.yaml", &both);
    let before = repo.json("verify").ok().value()["workloads"].clone();

    repo.run(ADOPT).ok().stdout_has("4 hand-written lines removed, and 7 added");

    let stripped = both
        .replace("    nodeSelector:\n      pool: b\n", "")
        .replace("    nodeSelector:\n      pool: c\n", "");
    assert_eq!(repo.read("apps/all.yaml"), stripped);
    assert_eq!(
        repo.yaml("topology/c/adopted.yaml")["apps"]["two-web"],
        json!({"deliver": "flux", "deployedAs": "two/web", "profile": "app", "pool": "c"})
    );

    assert_eq!(repo.json("verify --strict").ok().value()["workloads"], before);
}

#[test]
fn a_file_that_a_cluster_which_is_not_adopted_reads_is_not_stripped() {
    needs!("helm", "kustomize");
    let repo = flux(json!({}), &[]).with("apps/all.yaml", release_text("apps", "b"));
    repo.write("topology/other.yaml", format!("{POOLS_A_TO_F}deploy: [{{flux: clusters/c}}]"));

    repo.run(&format!("{ADOPT} --cluster c"))
        .ok()
        .stdout_has("in `other` shares `clusters/c/apps.yaml`");

    repo.run(&format!("{ADOPT} --no-wire --cluster c"))
        .ok()
        .stdout_has("`web` in `other` reads it");

    assert_eq!(repo.read("apps/all.yaml"), release_text("apps", "b"));
}

#[test]
fn keys_are_taken_from_files_and_from_a_block_of_text_but_not_from_under_a_parameter() {
    needs!("helm");
    let web = application_text(
        "
      valueFiles: [values.yaml, /web.yaml]
      values: |
        replicas: 2
        nodeSelector: {pool: c}
",
    );
    let set = application(
        "set",
        json!({"helm": {"valuesObject": on("b"), "parameters": [{"name": "nodeSelector.pool", "value": "d"}]}}),
    );
    let repo = argo_cd(&[set])
        .with("argocd/web.yaml", &web)
        .with("web.yaml", "image: web\nnodeSelector: {pool: b}\n");
    let before = repo.files(".");

    let run = repo.json(&format!("{ADOPT} --no-wire")).ok();

    assert_eq!(run.column("adopted", "app"), json!(["web"]));
    assert_eq!(repo.read("web.yaml"), "image: web\n");
    assert_eq!(repo.read("argocd/web.yaml"), web.replace("        nodeSelector: {pool: c}\n", ""));
    assert_eq!(
        repo.changed_since(".", &before),
        [
            "argocd/web.yaml",
            "generated/c/web/values.yaml",
            "templates/profiles/app.yaml",
            "topology/c/adopted.yaml",
            "web.yaml"
        ]
    );
}

#[test]
fn learn_takes_an_apps_chart_values_and_namespace_from_its_deployment() {
    needs!("helm");
    let extra = only_if(
        "and .Values.extra.enabled (eq .Release.Namespace \"apps\")",
        &placed("Job", "extra", ".Values.extra"),
    );
    let repo = argo_cd(&[application(
        "web",
        json!({"helm": {"valuesObject": {"extra": {"enabled": true}}}}),
    )])
    .with("charts/app/values.yaml", "extra: {nodeSelector: {}, tolerations: []}")
    .with("charts/app/templates/all.yaml", extra)
    .with("on.yaml", "extra: {enabled: true}");

    repo.run("learn --app web").ok().stdout_has("web: 1 of 1 workload steered");
    repo.run("learn charts/app --name given -f on.yaml --namespace apps").ok().stdout_has("1 of 1");
    repo.run_read_only("learn --app web --namespace other").exits(2);

    assert_eq!(repo.yaml("templates/profiles/web.yaml")["components"]["extra"]["path"], "extra");
}
