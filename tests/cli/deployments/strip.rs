//! `adopt --strip` edits a file only where every reader of it is proven.

use super::*;

const STRIP: &str = "adopt --offline --write --strip";
const ASSUME: &str = "adopt --offline --write --strip --assume-no-other-readers";

const SHARED: &str = "replicas: 2\nnodeSelector: {pool: b}\n";

const FROM_HELM_RELEASE: &str = r#"releases:
  - name: base
    values: [{{ (readFile (printf "./%s/web.yaml" "base") | fromYaml).spec.values | toJson }}]
"#;

fn reading(name: &str, files: Value) -> Value {
    application(name, json!({"helm": {"valueFiles": files}}))
}

fn for_staging(mut application: Value) -> Value {
    application["spec"]["destination"] = json!({"name": "staging"});
    application
}

fn set_of(generator: Value, files: Value) -> Value {
    let mut template = reading("all-{{name}}", files);
    template["spec"]["destination"] = json!({"name": "{{name}}"});
    let spec = json!({"generators": [generator], "template": template});
    object("argoproj.io/v1alpha1", "ApplicationSet", "argocd/all", spec)
}

/// `web` reads `shared.yaml`, and `own` reads a file of its own.
fn fleet_with(others: &[Value]) -> Repo {
    argo_cd(&[reading("web", json!(["/shared.yaml"])), reading("own", json!(["/own.yaml"]))])
        .with("argocd/others.yaml", stream(others))
        .with("shared.yaml", SHARED)
        .with("own.yaml", SHARED)
}

#[track_caller]
fn assert_only_shared_stays(repo: &Repo, command: &str, why: &str) {
    repo.run(command).ok().stdout_has("`shared.yaml` is not stripped").stdout_has(why);
    assert_eq!(repo.read("shared.yaml"), SHARED);
    assert_eq!(repo.read("own.yaml"), "replicas: 2\n");
}

#[test]
fn a_reader_that_is_unchecked_or_fails_keeps_the_file_whatever_is_assumed() {
    needs!("helm");
    let plugin = json!({"plugin": {"env": [{"name": "ARGS", "value": "-f ../../shared.yaml"}]}});
    let mut remote = application("api", json!({}));
    remote["spec"]["sources"] = json!([
        {"repoURL": "https://charts.example.org", "chart": "api", "helm": {"valueFiles": ["$git/shared.yaml"]}},
        {"repoURL": THIS_REPOSITORY, "ref": "git"},
    ]);

    for (reader, why) in [
        (
            reading("api", json!(["https://example.org/a.yaml", "/shared.yaml"])),
            "not in git as plain text",
        ),
        (reading("api", json!(["/missing.yaml", "/shared.yaml"])), "there is no values file"),
        (reading("api", json!(["/missing.yaml", "/sha*.yaml"])), "there is no values file"),
        (reading("api", json!(["/missing.yaml", "/link.yaml"])), "there is no values file"),
        (application("api", plugin), "it uses a plugin"),
        (remote, "is not at hand"),
        (
            application(
                "api",
                json!({"path": "charts/bad", "helm": {"valueFiles": ["/shared.yaml"]}}),
            ),
            "Helm can't render `charts/bad`",
        ),
    ] {
        let repo = fleet_with(&[reader]).with_chart("bad", "", "{{ fail \"never\" }}");
        repo.sh("ln -s shared.yaml link.yaml").ok();

        assert_only_shared_stays(&repo, ASSUME, why);
        assert_eq!(Vec::from_iter(repo.files("generated/c").into_keys()), ["own/values.yaml"]);
    }
}

#[test]
fn a_reader_for_another_cluster_keeps_the_file_unless_none_is_assumed() {
    needs!("helm");
    let shared = || json!(["/shared.yaml"]);
    let only_staging = json!({"clusters": {"selector": {"matchLabels": {"env": "staging"}}}});

    for (path, reader, why) in [
        ("argocd/others.yaml", for_staging(reading("api", shared())), "outside the topology"),
        ("argocd/others.yaml", for_staging(reading("web", shared())), "outside the topology"),
        (
            "argocd/others.yaml",
            for_staging(reading("api", json!(["/gone.yaml", "/shared.yaml"]))),
            "is not proven",
        ),
        ("argocd/others.yaml", set_of(json!({"clusters": {}}), shared()), "`clusters` generator"),
        ("argocd/others.yaml", set_of(only_staging, shared()), "`clusters` generator"),
        ("staging/web.yaml", reading("web", shared()), "`staging/web.yaml:2` may read it"),
    ] {
        let repo = fleet_with(&[]).with(path, stream(&[reader]));

        assert_only_shared_stays(&repo, STRIP, why);
        repo.run(ASSUME).ok();
        assert_eq!(repo.read("shared.yaml"), "replicas: 2\n", "{why}");
    }
}

#[test]
fn a_helmfile_a_script_or_terraform_that_names_the_file_keeps_it() {
    needs!("helm");

    for (path, text) in [
        ("bootstrap/helmfile.yaml", "releases: [{name: web, values: [../shared.yaml]}]"),
        ("install.sh", "cat own.yaml\nhelm install web charts/app -f \"$ROOT/shared.yaml\""),
        (
            "infra/main.tf",
            "resource \"helm_release\" \"web\" { values = [file(\"${path.module}/../shared.yaml\")] }",
        ),
    ] {
        let repo = fleet_with(&[]).with(path, text).with("README.md", "helm install -f own.yaml");

        assert_only_shared_stays(&repo, STRIP, &format!("`{path}` may read it"));
    }
}

#[test]
fn a_file_that_a_template_reads_for_itself_stays() {
    needs!("helm");
    let repo = argo_cd(&[reading("web", json!(["values-c.yaml"]))])
        .with("charts/app/values-c.yaml", SHARED)
        .with("charts/app/templates/own.yaml", "# {{ .Files.Get \"values-c.yaml\" | sha256sum }}");

    repo.run(ASSUME).ok().stdout_has("through `.Files`");
    assert_eq!(repo.read("charts/app/values-c.yaml"), SHARED);
}

#[test]
fn a_clusters_own_root_and_a_file_with_its_name_are_no_other_readers() {
    needs!("helm");
    let root = application("root", json!({"path": "argocd"}));
    let repo = fleet_with(&[set_of(json!({"clusters": {}}), json!(["/{{name}}.yaml"]))])
        .with("bootstrap/root.yaml", stream(&[root]))
        .with("bootstrap/kustomization.yaml", "resources: [root.yaml]")
        .with("in-cluster.yaml", SHARED);

    repo.run(STRIP).ok().never_says("not stripped");

    for file in ["shared.yaml", "own.yaml", "in-cluster.yaml"] {
        assert_eq!(repo.read(file), "replicas: 2\n");
    }
}

#[test]
fn what_could_lead_to_any_release_keeps_every_file() {
    needs!("helm");
    let broken_topology = fleet_with(&[]).with("topology/staging.yaml", "pools: {");
    let broken_app_of_apps = fleet_with(&[application("apps", json!({"path": "charts/apps"}))])
        .with_chart(
            "apps",
            "",
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\n{{ fail \"never\" }}",
        );

    for repo in [broken_topology, broken_app_of_apps] {
        repo.run(&format!("{ASSUME} --cluster c")).ok().stdout_has("may read it");
        assert_eq!([repo.read("shared.yaml"), repo.read("own.yaml")], [SHARED; 2]);
    }
}

#[test]
fn an_application_that_is_no_valid_yaml_keeps_just_the_files_that_it_names() {
    needs!("helm");

    for name in ["/shared.yaml", "../../shared.yaml", "$git/shared.yaml"] {
        let broken = application_text(&format!(" {{valueFiles: [{name}\n"));
        let repo = fleet_with(&[]).with("argocd/draft.yaml", broken);

        assert_only_shared_stays(&repo, ASSUME, "`draft.yaml` in `c` may read it");
    }
}

#[test]
fn an_encrypted_file_is_never_edited() {
    needs!("helm");
    let encrypted = format!("{SHARED}sops:\n  mac: ENC[AES256_GCM,data:bWFj,type:str]\n");

    for files in [json!(["/sops.yaml"]), json!(["/sops.yaml", "/own.yaml"])] {
        let repo = fleet_with(&[reading("api", files)]).with("sops.yaml", &encrypted);

        repo.run(STRIP).ok().stdout_has("encrypted");
        assert_eq!(repo.read("sops.yaml"), encrypted);
    }
}

#[test]
fn a_json_file_stays_json() {
    needs!("helm");
    let repo = fleet_with(&[reading("api", json!(["/api.json"]))]).with(
        "api.json",
        "{\n  \"replicas\": 2,\n  \"nodeSelector\": {\"pool\": \"b\"},\n  \"tolerations\": [{\"operator\": \"Exists\"}]\n}\n",
    );

    repo.run(STRIP).ok();

    assert_eq!(repo.read("api.json"), "{\n  \"replicas\": 2\n}\n");
}

#[test]
fn a_templates_parameter_is_not_frozen() {
    needs!("helm");
    let mut set =
        set_of(json!({"list": {"elements": [{"name": "in-cluster", "pool": "b"}]}}), json!([]));
    set["spec"]["template"]["spec"]["source"]["helm"]["valuesObject"] = on("{{pool}}");
    let repo = argo_cd(&[set]);

    repo.run_read_only(STRIP).ok().stdout_has("a template makes part of its block");
}

#[test]
fn nothing_is_written_where_generate_would_refuse() {
    needs!("helm");
    let repo = fleet_with(&[]).with("generated/c/web/values.yaml", "mine: true\n");

    repo.run_read_only(STRIP).exits(2);
}

/// The HelmRelease `web` is in `base/`, and the cluster builds the overlay `apps/`.
fn overlay(options: Value, patch: Value) -> Repo {
    let tolerations =
        json!([{"key": "a", "operator": "Exists"}, {"key": "b", "operator": "Exists"}]);
    let values = json!({"nodeSelector": {"pool": "b"}, "tolerations": tolerations});

    let mut kustomization = json!({"resources": ["../base"]});
    if !patch.is_null() {
        kustomization["patches"] =
            json!([{"target": {"kind": "HelmRelease"}, "patch": patch.to_string()}]);
    }
    flux(options, &[])
        .with("base/web.yaml", stream(&[helm_release("web", json!({"values": values}))]))
        .with("base/kustomization.yaml", "resources: [web.yaml]")
        .with("apps/kustomization.yaml", kustomization.to_string())
}

#[test]
fn a_block_that_a_patch_or_a_variable_bears_on_is_not_adopted() {
    needs!("helm", "kustomize");
    let appended = json!([{"op": "add", "path": "/spec/values/tolerations/-", "value": {"operator": "Exists"}}]);
    let shortened = json!([{"op": "remove", "path": "/spec/values/tolerations/1"}]);
    let with_variable = overlay(json!({"postBuild": {"substitute": {"POOL": "b"}}}), Value::Null);
    with_variable.replace("base/web.yaml", "\"pool\": \"b\"", "\"pool\": \"${POOL}\"");

    for repo in [overlay(json!({}), appended), overlay(json!({}), shortened), with_variable] {
        repo.run_read_only(STRIP).ok().stdout_has("nothing to adopt");
    }
}

#[test]
fn a_base_stays_while_another_overlay_or_object_needs_it() {
    needs!("helm", "kustomize");
    let for_another = kustomization(
        "remote",
        json!({"path": "./base", "kubeConfig": {"secretRef": {"name": "x"}}}),
    );
    let resources =
        json!({"resources": [kustomization("x", json!({"path": "./<< inputs.name >>"}))]});
    let set = object("fluxcd.controlplane.io/v1", "ResourceSet", "flux-system/set", resources);
    let copied = json!({
        "resources": ["../base"],
        "configMapGenerator": [{"name": "copy", "files": ["../base/web.yaml"]}],
    });

    for (path, text, why) in [
        (
            "staging/kustomization.yaml",
            "resources: [../base]".into(),
            "`staging/kustomization.yaml` may read it",
        ),
        (
            "clusters/staging/apps.yaml",
            stream(&[kustomization("apps", json!({}))]),
            "`clusters/staging/apps.yaml:2`",
        ),
        ("clusters/c/remote.yaml", stream(&[for_another]), "`kubeConfig`"),
        ("helmfile.yaml.gotmpl", FROM_HELM_RELEASE.into(), "`helmfile.yaml.gotmpl` may read it"),
        ("clusters/c/set.yaml", stream(&[set]), "`set` in `c` may read it"),
        ("apps/kustomization.yaml", copied.to_string(), "`apps` in `c` reads it"),
    ] {
        let repo = overlay(json!({}), Value::Null).with(path, text);
        let base = repo.read("base/web.yaml");

        repo.run(STRIP).ok().stdout_has(why);
        assert_eq!(repo.read("base/web.yaml"), base);
    }
}

#[test]
fn an_unchecked_neighbour_that_the_strip_does_not_touch_keeps_nothing() {
    needs!("helm", "kustomize");
    let unchecked =
        helm_release("api", json!({"valuesFrom": [{"kind": "Secret", "name": "absent"}]}));
    let repo = overlay(json!({}), Value::Null)
        .with("base/api.yaml", stream(&[unchecked]))
        .with("base/kustomization.yaml", "resources: [web.yaml, api.yaml]");

    repo.run(STRIP).ok();

    assert!(!repo.read("base/web.yaml").contains("nodeSelector"));
}
