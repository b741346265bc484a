//! Kustomizations, HelmReleases, and their sources.

use super::*;

fn data(kind: &str, name: &str, section: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "apps"}, section: data})
}

fn flux_source(kind: &str, name: &str, spec: Value) -> Value {
    object("source.toolkit.fluxcd.io/v1", kind, &format!("flux-system/{name}"), spec)
}

const ENCRYPTED: &str = "ENC[AES256_GCM,data:eA==,type:str]";

#[test]
fn values_are_layered_in_fluxs_order() {
    needs!("helm", "kustomize");
    let map = json!({"kind": "ConfigMap", "name": "map"});
    let one = |name: &str, key: &str, path: &str| json!({"kind": "Secret", "name": name, "valuesKey": key, "targetPath": path});
    let patch = json!({"target": {"kind": "Deployment"}, "patch": "- {op: replace, path: /spec/template/spec/nodeSelector/pool, value: f}"});

    let repo = flux(json!({}), &[
        data("ConfigMap", "map", "data", json!({"values.yaml": on("b").to_string()})),
        data("Secret", "clear", "data", json!({"pool": "ZA=="})),
        data("Secret", "sealed", "stringData", json!({"values.yaml": ENCRYPTED})),
        helm_release("from", json!({"valuesFrom": [map]})),
        helm_release("inline", json!({"valuesFrom": [map], "values": on("c")})),
        helm_release("targeted", json!({"valuesFrom": [one("clear", "pool", "nodeSelector.pool")], "values": on("c")})),
        helm_release("post-rendered", json!({"values": on("c"), "postRenderers": [{"kustomize": {"patches": [patch]}}]})),
        helm_release("no-defaults", json!({"chart": {"spec": {"valuesFiles": ["./other.yaml"]}}})),
        helm_release("password", json!({"valuesFrom": [one("sealed", "values.yaml", "auth.password")]})),
        helm_release("hidden-pool", json!({"valuesFrom": [one("sealed", "values.yaml", "nodeSelector.pool")]})),
        helm_release("hidden-all", json!({"valuesFrom": [{"kind": "Secret", "name": "sealed"}]})),
        helm_release("moved", json!({"targetNamespace": "shop"})),
    ])
    .with("other.yaml", "replicas: 1");

    assert_lands(&repo, json!({
        "from": "b", "inline": "c", "targeted": "d", "post-rendered": "f", "no-defaults": "a b c d e f",
        "password": "a", "hidden-pool": "unchecked", "hidden-all": "unchecked", "shop-moved": "a",
    })).never_says("AES256");
}

#[test]
fn variables_come_from_any_kustomization_and_unknown_ones_matter_only_to_scheduling() {
    needs!("helm", "kustomize");
    let from = json!([{"kind": "Secret", "name": "not-in-git"}, {"kind": "ConfigMap", "name": "settings"}]);
    let mut settings = data("ConfigMap", "settings", "data", json!({"KNOWN": "b"}));
    settings["metadata"]["namespace"] = json!("flux-system");

    let repo = flux(
        json!({"postBuild": {"substituteFrom": from}}),
        &[
            helm_release(
                "known",
                json!({"values": {"nodeSelector": {"pool": "${KNOWN}"}, "host": "${DOMAIN}"}}),
            ),
            helm_release("unknown", json!({"values": on("${POOL:=c}")})),
        ],
    )
    .with("clusters/c/later.yaml", stream(&[kustomization("later", json!({}))]))
    .with("later/deeper.yaml", stream(&[kustomization("deeper", json!({}))]))
    .with("deeper/settings.yaml", stream(&[settings]));
    assert_lands(&repo, json!({"known": "b", "unknown": "unchecked"})).stdout_has("${POOL}");

    repo.replace("topology/c.yaml", "{flux:", "{substitute: {POOL: d, KNOWN: e}, flux:");
    assert_lands(&repo, json!({"known": "b", "unknown": "d"}));
}

#[test]
fn a_folder_without_a_kustomization_is_scanned_as_the_controller_does() {
    needs!("kustomize");
    let repo = flux(json!({}), &[])
        .with(".sourceignore", "/*\n!/clusters/\n!/apps/\ndraft-*\n")
        .with("apps/.sops.yaml", "creation_rules: []")
        .with("apps/draft-1.yaml", deployment_on("draft", "a"))
        .with("apps/x/.sourceignore", "old/")
        .with("apps/x/old/web.yaml", deployment_on("old", "a"))
        .with("apps/x/y/web.yml", deployment_on("deep", "b"))
        .with("apps/own/kustomization.yaml", "resources: [listed.yaml]")
        .with("apps/own/listed.yaml", deployment_on("listed", "c"))
        .with("apps/own/unlisted.yaml", deployment_on("unlisted", "a"));

    let run = assert_lands(&repo, json!({"deep": "b", "listed": "c"}));
    assert_eq!(run.column("releases", "app"), json!(["apps"]));
}

#[test]
fn an_artifact_generator_puts_folders_and_charts_together() {
    needs!("helm", "kustomize");
    let copy = |from: &str, to: &str| json!({"from": format!("@git/{from}"), "to": format!("@artifact/{to}")});
    let mut merged = copy("prod.yaml", "app/values.yaml");
    merged["strategy"] = json!("Merge");
    let generator = object(
        "source.extensions.fluxcd.io/v1beta1",
        "ArtifactGenerator",
        "flux-system/all",
        json!({
            "sources": [{"alias": "git", "kind": "GitRepository", "name": "flux-system"}],
            "artifacts": [
                {"name": "apps", "copy": [copy("apps/**", "c/"), copy("shared/", "c/")]},
                {"name": "chart", "copy": [copy("charts/app/", ""), merged]},
            ],
        }),
    );
    let mut release = helm_release(
        "web",
        json!({"chartRef": {"kind": "ExternalArtifact", "name": "chart", "namespace": "flux-system"}}),
    );
    release["spec"]["chart"] = Value::Null;

    let repo = flux(
        json!({"path": "./c", "sourceRef": {"kind": "ExternalArtifact", "name": "apps"}}),
        &[release],
    )
    .with("clusters/c/artifacts.yaml", stream(&[generator]))
    .with("shared/agent.yaml", deployment_on("agent", "b"))
    .with("prod.yaml", on("e").to_string());

    let run = assert_lands(&repo, json!({"agent": "b", "web": "e"}));
    assert_eq!(run.column("releases", "file"), json!(["clusters/c/apps.yaml", "apps/all.yaml"]));
}

#[test]
fn what_is_elsewhere_is_unchecked_and_names_what_would_supply_it() {
    needs!("helm", "kustomize");
    let from = |kind: &str, name: &str| json!({"chart": {"spec": {"sourceRef": {"kind": kind, "name": name}}}});
    let repo = flux(
        json!({}),
        &[
            flux_source("GitRepository", "other", json!({"url": "https://git.invalid/other"})),
            helm_release("foreign", from("GitRepository", "other")),
            helm_release("sourceless", from("HelmRepository", "gone")),
            helm_release("remote-cluster", json!({"kubeConfig": {"secretRef": {"name": "edge"}}})),
            helm_release("suspended", json!({"suspend": true})),
        ],
    )
    .with("apps/kustomization.yaml", "resources: [all.yaml, 'https://git.invalid/base//x?ref=v1']");

    assert_lands(&repo, json!({"apps": "unchecked", "foreign": "unchecked", "sourceless": "unchecked", "remote-cluster": "unchecked", "suspended": "a"}))
        .stdout_has("give its folder under `[sources]`");
}

#[test]
fn no_plugin_of_a_kustomization_is_run() {
    needs!("kustomize");
    let plugin = json!({"apiVersion": "x/v1", "kind": "Maker", "metadata": {"name": "m", "annotations": {"config.kubernetes.io/function": "exec: {path: ./make}"}}});
    let repo = flux(json!({}), &[])
        .with("apps/kustomization.yaml", "generators: [plugin.yaml]\nresources: [web.yaml]")
        .with("apps/plugin.yaml", plugin.to_string())
        .with("apps/web.yaml", deployment_on("web", "b"));
    let script = format!("touch {}", repo.path("was-run").display());

    assert_lands(&repo.with_script("apps/make", &script), json!({"web": "b", "apps": "unchecked"}));
}

#[test]
fn a_kustomization_that_fails_leaves_the_others_their_verdicts() {
    needs!("helm", "kustomize");
    let repo = flux(json!({}), &[helm_release("web", json!({}))])
        .with(
            "clusters/c/broken.yaml",
            stream(&[kustomization("broken", json!({})), kustomization("gone", json!({}))]),
        )
        .with("broken/kustomization.yaml", "resources: [nowhere.yaml]");

    let run = repo
        .json("verify")
        .exits(2)
        .finds(&["render-failed", "invalid-input"])
        .stdout_has("nowhere.yaml");
    assert_eq!(outcomes(&run), json!({"web": "a"}));
}
