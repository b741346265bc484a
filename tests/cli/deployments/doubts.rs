//! What topogen can't read is a doubt, and what the deployers really do is followed.

use super::*;

/// Asserts that `--strict` fails for one unchecked app, with this in its reason.
#[track_caller]
fn assert_doubt(repo: &Repo, app: &str, words: &str) {
    let run = repo.json("verify --offline --strict").exits(1).finds(&[]);
    let workloads = run.value()["workloads"].clone();

    let unchecked: Vec<_> =
        list(&workloads).iter().filter(|workload| workload["status"] != "ok").collect();
    assert!(
        matches!(unchecked[..], [only] if only["app"] == app && text(&only["reason"]).contains(words)),
        "no {words:?} for {app} in {run}"
    );
    assert!(unchecked[0]["line"].is_number(), "{run}");
}

#[test]
fn a_field_of_an_application_that_is_unknown_or_misshapen() {
    needs!("helm");
    for (source, words) in [
        (json!({"helm": {"valuesFiles": ["a.yaml"]}}), "did you mean `valueFiles`?"),
        (json!({"helm": {"valueFiles": "a.yaml"}}), "a list at `spec.source.helm.valueFiles`"),
        (json!({"helm": {"values": {"a": 1}}}), "a string at `spec.source.helm.values`"),
        (
            json!({"helm": {"parameters": [{"name": "a", "valeu": "b"}]}}),
            "`spec.source.helm.parameters[].valeu`",
        ),
        (json!({"valueFiles": ["a.yaml"]}), "the field `spec.source.valueFiles`"),
        (json!({"directory": {"disableExtensionFilter": true}}), "files of any name"),
        (json!({"path": "empty"}), "it gives no object"),
    ] {
        let repo = argo_cd(&[application("web", source), application("api", json!({}))])
            .with("empty/a/b.yaml", "");
        assert_doubt(&repo, "web", words);
    }
}

#[test]
fn a_field_of_fluxs_that_is_unknown_or_misshapen() {
    needs!("helm", "kustomize");
    for (spec, words) in [
        (json!({"podOverlay": {}}), "the field `spec.podOverlay`"),
        (json!({"valuesFrom": {"kind": "Secret"}}), "a list at `spec.valuesFrom`"),
        (
            json!({"valuesFrom": [{"kind": "Configmap", "name": "a", "optional": true}]}),
            "one of Secret, ConfigMap",
        ),
        (json!({"upgrade": {"preserveValues": true}}), "git no longer has"),
    ] {
        assert_doubt(
            &flux(json!({}), &[helm_release("web", spec), helm_release("api", json!({}))]),
            "web",
            words,
        );
    }

    let releases = [helm_release("web", json!({}))];
    assert_doubt(
        &flux(json!({"patches": {"patch": "a"}}), &releases),
        "apps",
        "a list at `spec.patches`",
    );
    assert_doubt(&flux(json!({}), &[]), "apps", "it gives no object");

    let charts = flux(json!({}), &[])
        .with("apps/kustomization.yaml", "helmCharts: [{name: app, valuesInlne: {}}]");
    assert_doubt(&charts, "apps", "did you mean `valuesInline`?");
}

#[test]
fn a_field_with_no_bearing_is_no_doubt() {
    needs!("helm", "kustomize");
    let spec = json!({
        "dependsOn": [{"name": "db"}], "maxHistory": 3, "driftDetection": {"mode": "warn"},
        "install": {"createNamespace": true, "remediation": {"retries": 3}}, "upgrade": {"preserveValues": false},
    });

    assert_lands(
        &flux(json!({"wait": true, "timeout": "5m"}), &[helm_release("web", spec)]),
        json!({"web": "a"}),
    );
}

#[test]
fn a_kustomization_that_kustomize_refuses_is_not_mended() {
    needs!("helm", "kustomize");
    for text in ["resources: all.yaml", "resources: [all.yaml]\ncomponents: part"] {
        let repo = flux(json!({"components": ["../part"]}), &[helm_release("web", json!({}))])
            .with(
                "part/kustomization.yaml",
                "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component}",
            )
            .with("apps/kustomization.yaml", text);

        repo.json("verify").exits(2).finds(&["render-failed"]);
    }
}

fn go_template(options: &[&str], file: &str) -> Repo {
    let template = application("{{ .name }}", json!({"helm": {"valueFiles": [file]}}));
    let spec = json!({
        "goTemplate": true, "goTemplateOptions": options, "template": template,
        "generators": [{"list": {"elements": [{"name": "web"}]}}],
    });
    argo_cd(&[object("argoproj.io/v1alpha1", "ApplicationSet", "argocd/set", spec)])
        .with("web.yaml", on("b").to_string())
}

#[test]
fn a_missing_key_of_a_go_template_is_not_empty() {
    needs!("helm");
    let refusing = ["missingkey=error"];

    go_template(&[], "/web{{ .suffix }}.yaml")
        .run("verify")
        .exits(2)
        .stderr_has("/web<no value>.yaml");
    assert_doubt(&go_template(&refusing, "/web{{ .suffix }}.yaml"), "set", "`.suffix`");
    assert_doubt(&go_template(&refusing, "/{{ .file | default \"web\" }}.yaml"), "set", "`.file`");

    assert_lands(&go_template(&[], "/{{ .file | default \"web\" }}.yaml"), json!({"web": "b"}));
    let guarded = "/{{ if hasKey . \"file\" }}{{ .file }}{{ else }}web{{ end }}.yaml";
    assert_lands(&go_template(&refusing, guarded), json!({"web": "b"}));
}

#[test]
fn two_objects_of_one_name_are_a_doubt_where_they_differ() {
    needs!("helm", "kustomize");
    let twice = |pool| {
        let on_argo_cd = argo_cd(&[application("web", json!({"helm": {"valuesObject": on("b")}}))])
            .with(
                "argocd/more.yaml",
                stream(&[application("web", json!({"helm": {"valuesObject": on(pool)}}))]),
            );
        let on_flux = flux(json!({}), &[helm_release("web", json!({"values": on("b")}))]).with(
            "clusters/c/web.yaml",
            stream(&[helm_release("web", json!({"values": on(pool)}))]),
        );
        [on_argo_cd, on_flux]
    };

    for repo in twice("b") {
        assert_lands(&repo, json!({"web": "b"}));
    }
    for repo in twice("c") {
        assert_doubt(&repo, "web", "has its name and differs");
    }
}

#[test]
fn an_entry_that_gives_nothing() {
    needs!("kustomize");
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}";

    for (entry, words) in [
        ("{argocd: some}", "gives no Application"),
        ("{flux: some}", "leads to no release"),
        ("{manifests: none}", "it gives no object"),
    ] {
        let repo = fleet(&format!("deploy: [{entry}]"))
            .with("some/a.yaml", namespace)
            .with("none/a.txt", "");
        repo.run("verify").ok().stdout_has(words);
        repo.run("verify --strict").exits(1);
    }
}

#[test]
fn only_what_may_be_the_hubs_is_a_doubt_for_other_clusters() {
    needs!("helm", "kustomize");
    let broken = |namespace| {
        let mut other = application("other", json!({"path": "gone"}));
        other["spec"]["destination"] = json!({"name": "hub", "namespace": namespace});
        argo_cd(&[application("web", json!({})), other])
    };

    assert_doubt(&broken("argocd"), "other", "may hold Applications");
    assert_lands(&broken("shop"), json!({"web": "a"}));
}

#[test]
fn a_managed_namespace_and_common_metadata_bear_on_admission() {
    needs!("helm", "kustomize");
    let labels = json!({"labels": {"pod-security.kubernetes.io/enforce": "baseline"}});
    let on_host = workload("Deployment", "web", "hostNetwork: true");

    let mut managed = application("web", json!({"path": "web"}));
    managed["spec"]["syncPolicy"] =
        json!({"syncOptions": ["CreateNamespace=true"], "managedNamespaceMetadata": labels});
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}});

    for repo in [
        argo_cd(&[managed]).with("web/web.yaml", &on_host),
        flux(json!({"commonMetadata": labels}), &[namespace]).with("apps/web.yaml", &on_host),
    ] {
        repo.json("verify").exits(1).finds(&["admission-rejects"]);
    }
}

/// A release whose hook `migrate` selects no pool, in a cluster with this helm-controller.
fn with_hook(spec: Value, controller: Option<&str>) -> Repo {
    let hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}\n\
                spec: {template: {spec: {containers: [{name: a}], nodeSelector: {pool: gone}}}}";
    let repo =
        flux(json!({}), &[helm_release("web", spec)]).with("charts/app/templates/hook.yaml", hook);

    if let Some(version) = controller {
        let pod = json!({"spec": {"containers": [{"name": "a", "image": format!("example.org/helm-controller:{version}")}]}});
        let deployment = object(
            "apps/v1",
            "Deployment",
            "flux-system/helm-controller",
            json!({"template": pod}),
        );
        repo.write("clusters/c/flux.yaml", stream(&[deployment]));
    }
    repo
}

#[test]
fn hooks_are_post_rendered_by_the_strategy_and_the_controllers_version() {
    needs!("helm", "kustomize");
    let patch =
        json!([{"op": "replace", "path": "/spec/template/spec/nodeSelector/pool", "value": "b"}]);
    let renderers = json!([{"kustomize": {"patches": [{"target": {"kind": "Job"}, "patch": patch.to_string()}]}}]);

    for (strategy, controller, expected) in [
        (Some("combined"), None, "b"),
        (Some("nohooks"), Some("v1.6.0"), "failed"),
        (None, Some("v1.6.0"), "b"),
        (None, Some("v1.5.3"), "b"),
        (None, Some("v1.5.4"), "failed"),
        (Some("combined"), Some("v1.4.5"), "failed"),
        (None, None, "unchecked"),
    ] {
        let repo = with_hook(
            json!({"postRenderers": renderers, "postRenderStrategy": strategy}),
            controller,
        );
        assert_eq!(
            outcomes(&repo.json("verify"))["migrate"],
            expected,
            "{strategy:?} on {controller:?}"
        );
    }
}

#[test]
fn a_hook_that_never_runs_is_not_judged() {
    needs!("helm", "kustomize");
    let off = json!({"disableHooks": true});

    assert_lands(&with_hook(json!({"install": off, "upgrade": off}), None), json!({"web": "a"}));
    with_hook(json!({"install": off}), None).run("verify").exits(1);

    let inflated = with_hook(json!({}), None).with(
        "apps/kustomization.yaml",
        "helmGlobals: {chartHome: ../charts}\nhelmCharts: [{name: app, releaseName: web, skipHooks: true}]",
    );
    assert_lands(&inflated, json!({"web": "a"}));
}

#[test]
fn a_literal_value_stays_a_string_and_an_undefined_variable_is_a_doubt() {
    needs!("helm", "kustomize");
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "m", "namespace": "apps"}, "data": {"k": "true"}});
    let from = json!({"kind": "ConfigMap", "name": "m", "valuesKey": "k", "targetPath": "nodeSelector.pool", "literal": true});
    flux(json!({}), &[map, helm_release("web", json!({"valuesFrom": [from]}))])
        .json("verify")
        .finds(&["unschedulable"]);

    let release = helm_release("web", json!({"values": on("${POOL}")}));
    assert_doubt(
        &flux(json!({"postBuild": {"substitute": {"OTHER": "x"}}}), &[release]),
        "web",
        "`${POOL}`",
    );
}

#[test]
fn a_path_outside_a_sparse_checkout_is_not_there() {
    needs!("helm", "kustomize");
    let with_folders = |folders: Value| {
        let spec = json!({"url": THIS_REPOSITORY, "sparseCheckout": folders});
        let source =
            object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/part", spec);
        flux(json!({"sourceRef": {"name": "part"}}), &[helm_release("web", json!({}))])
            .with("clusters/c/source.yaml", stream(&[source]))
    };

    assert_lands(&with_folders(json!(["apps"])), json!({"web": "a"}));
    with_folders(json!(["charts"])).run("verify").exits(2).stderr_has("has no folder `apps`");
}

#[test]
fn a_pool_of_unknown_labels_has_no_default_architecture() {
    let on_arm = workload("Deployment", "web", "nodeSelector: {kubernetes.io/arch: arm64}");

    for (pool, expected) in
        [("{labels: {pool: a}}", "failed"), ("{labels: {pool: a}, unknown: [labels]}", "unchecked")]
    {
        let repo = Repo::of(&format!("pools: {{a: {pool}}}")).with("web.yaml", &on_arm);
        assert_eq!(outcomes(&repo.json("verify --manifests web.yaml"))["web"], expected);
    }
}

#[test]
fn a_secret_that_git_does_not_hold_may_decide_on_a_workload() {
    needs!("helm", "kustomize");
    let from = json!([{"kind": "Secret", "name": "s", "valuesKey": "k", "targetPath": "url", "optional": true}]);
    let release = helm_release("web", json!({"valuesFrom": from}));
    let supplier = object(
        "external-secrets.io/v1",
        "ExternalSecret",
        "apps/e",
        json!({"target": {"name": "s"}}),
    );

    for (condition, is_supplied, expected) in [
        (".Values.url", false, json!({"web": "a"})),
        (".Values.url", true, json!({"web": "a", "sync": "b"})),
        (r#"hasPrefix "s3://" .Values.url"#, false, json!({"web": "a"})),
        (r#"hasPrefix "s3://" .Values.url"#, true, json!({"web": "unchecked"})),
    ] {
        let objects = [release.clone(), supplier.clone()];
        let repo = flux(json!({}), &objects[..1 + usize::from(is_supplied)])
            .with("charts/app/values.yaml", "{url: '', nodeSelector: {pool: a}}")
            .with(
                "charts/app/templates/sync.yaml",
                only_if(condition, &deployment_on("sync", "b")),
            );
        assert_lands(&repo, expected);
    }
}

#[test]
fn a_config_map_of_values_is_no_text_of_unknown_meaning() {
    needs!("helm", "kustomize");
    let from = json!([{"kind": "ConfigMap", "name": "web", "valuesKey": "base.yaml"}]);
    let mut values = object("v1", "ConfigMap", "apps/web", Value::Null);
    values["data"] = json!({"base.yaml": "nodeSelector: {pool: b}"});

    let repo = flux(json!({}), &[helm_release("web", json!({"valuesFrom": from})), values]);
    assert_lands(&repo, json!({"web": "b"}));
}

#[test]
fn a_patch_for_a_base_that_is_not_at_hand_hides_only_its_own_overlay() {
    needs!("kustomize");
    let repo = flux(json!({}), &[])
        .with("apps/all.yaml", deployment_on("web", "b"))
        .with("apps/kustomization.yaml", "resources: [all.yaml, overlay]")
        .with(
            "apps/overlay/kustomization.yaml",
            "{resources: [../../base], patches: [{path: patch.yaml}]}",
        )
        .with("apps/overlay/patch.yaml", deployment_on("remote", "a"))
        .with("base/kustomization.yaml", "resources: ['https://example.org/install.yaml']");

    assert_lands(&repo, json!({"web": "b", "apps": "unchecked"}));
}
