//! Applications: their sources, their values and their destinations.

use super::*;

fn with_helm(name: &str, helm: Value) -> Value {
    application(name, json!({"helm": helm}))
}

#[test]
fn values_are_layered_in_argo_cds_order() {
    needs!("helm");
    let set = |value: &str| json!([{"name": "nodeSelector.pool", "value": value}]);
    let repo = argo_cd(&[
        with_helm("files", json!({"valueFiles": ["b.yaml", "/env/c.yaml"]})),
        with_helm("text", json!({"valueFiles": ["b.yaml"], "values": "nodeSelector: {pool: d}"})),
        with_helm("object", json!({"valueFiles": ["b.yaml"], "values": "nodeSelector: {pool: d}", "valuesObject": {"x": 1}})),
        with_helm("parameter", json!({"valuesObject": on("b"), "parameters": set("e")})),
        with_helm("f", json!({"parameters": set("$ARGOCD_APP_NAME")})),
        with_helm("glob", json!({"valueFiles": ["/env/**/*.yaml"]})),
        with_helm("named-first", json!({"valueFiles": ["/env/a/d.yaml", "/env/**/*.yaml"]})),
        with_helm("file", json!({"parameters": set("b"), "fileParameters": [{"name": "nodeSelector.pool", "path": "pool"}]})),
        with_helm("lenient", json!({"valueFiles": ["b.yaml", "no.yaml", "no/*"], "ignoreMissingValueFiles": true})),
        with_helm("commas", json!({"parameters": [{"name": "note", "value": "x,nodeSelector.pool=b"}]})),
        with_helm("overridden", json!({"valueFiles": ["b.yaml"]})),
    ])
    .with("charts/app/b.yaml", on("b").to_string())
    .with("charts/app/pool", "e")
    .with("charts/app/.argocd-source-overridden.yaml", "helm: {valuefiles: [/env/c.yaml], parameters: [{name: tag, value: '1', forcestring: true}]}")
    .with("env/c.yaml", on("c").to_string())
    .with("env/a/d.yaml", on("d").to_string());

    assert_lands(
        &repo,
        json!({"files": "c", "text": "d", "object": "b", "parameter": "e", "f": "f", "glob": "d", "named-first": "c", "file": "e", "lenient": "b", "commas": "a", "overridden": "c"}),
    );
}

#[test]
fn a_finding_points_into_a_block_of_inline_values() {
    needs!("helm");
    let application = application_text(
        "
      values: |
        replicas: 2
        nodeSelector:
          pool: nowhere
",
    );
    let run = argo_cd(&[]).with("argocd/all.yaml", application).json("verify").exits(1);

    assert_eq!(run.finds(&["unschedulable"]).column("findings", "line"), json!([13]));
}

#[test]
fn several_sources_lend_files_and_the_last_copy_of_an_object_wins() {
    needs!("helm");
    let mut web = application("web", json!({"path": "hidden"}));
    web["spec"]["sources"] = json!([
        {"repoURL": THIS_REPOSITORY, "path": "plain", "ref": "own"},
        {"repoURL": THIS_REPOSITORY, "path": "charts/app", "helm": {"valueFiles": ["$own/env/b.yaml"]}},
    ]);
    let repo = argo_cd(&[web])
        .with("env/b.yaml", on("b").to_string())
        .with("plain/all.yaml", deployment_on("web", "e") + &deployment_on("extra", "d"));

    let run = assert_lands(&repo, json!({"web": "b", "extra": "d"}));
    assert_eq!(run.column("releases", "chart"), json!([null, "charts/app"]));
}

#[test]
fn folders_and_kustomizations_are_read_with_their_options() {
    needs!("kustomize");
    let patch = json!({"target": {"kind": "Deployment"}, "patch": "- {op: replace, path: /spec/template/spec/nodeSelector/pool, value: f}"});
    let repo = argo_cd(&[
        application(
            "deep",
            json!({"path": "plain", "directory": {"recurse": true, "exclude": "*/old.*"}}),
        ),
        application(
            "built",
            json!({"path": "base", "kustomize": {"namePrefix": "my-", "patches": [patch]}}),
        ),
    ])
    .with("plain/top.yaml", deployment_on("top", "a"))
    .with("plain/values.yaml", "not: a manifest")
    .with(
        "plain/skipped.yaml",
        format!("# +argocd:skip-file-rendering\n{}", deployment_on("skipped", "a")),
    )
    .with("plain/x/y/inner.yml", deployment_on("inner", "b"))
    .with("plain/x/y/old.yml", deployment_on("old", "b"))
    .with("base/kustomization.yaml", "resources: [web.yaml]")
    .with("base/web.yaml", deployment_on("web", "a"));

    assert_lands(&repo, json!({"top": "a", "inner": "b", "my-web": "f"}));
}

#[test]
fn an_app_of_apps_is_followed_through_charts_and_may_manage_itself() {
    needs!("helm");
    let child = application("child", json!({"helm": {"valuesObject": on("{{ .Values.pool }}")}}));
    let repo = argo_cd(&[
        application("root", json!({"path": "argocd"})),
        application(
            "team",
            json!({"path": "charts/team", "helm": {"valuesObject": {"pool": "d"}}}),
        ),
    ])
    .with_chart("team", "", &stream(&[child]));

    let run = assert_lands(&repo, json!({"child": "d"}));
    assert_eq!(run.column("releases", "file")[2], "charts/team/templates/all.yaml");
}

#[test]
fn a_cluster_judges_its_own_applications_and_those_of_its_own_argo_cd() {
    needs!("helm");
    let to = |destination: Value, mut application: Value| {
        application["spec"]["destination"] = destination;
        application
    };
    let repo = fleet("deploy: [{argocd: root.yaml, destination: {name: '{cluster}-1'}}]")
        .with("root.yaml", stream(&[application("root", json!({"path": "hub"}))]))
        .with(
            "hub/all.yaml",
            stream(&[
                application("of-hub", json!({})),
                to(json!({"name": "c-1"}), application("own", json!({}))),
                to(json!({"name": "c-1"}), application("own-argo-cd", json!({"path": "inner"}))),
                to(json!({"name": "other"}), application("other", json!({}))),
                to(json!({"server": "https://some.invalid"}), application("by-server", json!({}))),
            ]),
        )
        .with("inner/all.yaml", stream(&[application("inner", json!({}))]));

    assert_lands(&repo, json!({"own": "a", "inner": "a", "by-server": "unchecked"}))
        .stdout_has("give this cluster's under `destination`");
}

#[test]
fn a_cluster_that_no_application_is_for_is_not_green() {
    let repo = argo_cd(&[application("web", json!({"path": "argocd"}))]);
    repo.replace("topology/c.yaml", "argocd: argocd", "argocd: argocd, destination: {name: typo}");

    repo.run("verify --strict")
        .exits(1)
        .stdout_has("no Application has this cluster, `typo`, as its destination");
}

#[test]
fn what_cannot_be_followed_is_unchecked_and_a_failure_is_one_releases_own() {
    needs!("helm");
    let repo = argo_cd(&[
        application("web", json!({})),
        application("plugin", json!({"plugin": {}})),
        application("foreign", json!({"repoURL": "https://user:S3CR3T@git.invalid/other"})),
        with_helm("sealed", json!({"valueFiles": ["https://example.org/sealed.yaml"]})),
        with_helm("missing", json!({"valueFiles": ["gone.yaml"]})),
    ]);

    let run = repo
        .json("verify --offline")
        .exits(2)
        .finds(&["invalid-input"])
        .stdout_has("gone.yaml")
        .never_says("S3CR3T");

    assert_eq!(
        outcomes(&run),
        json!({"web": "a", "plugin": "unchecked", "foreign": "unchecked", "sealed": "unchecked"})
    );
}

#[test]
fn a_git_remote_in_any_form_is_this_repository() {
    needs!("helm");
    let repo = argo_cd(&[application(
        "web",
        json!({"repoURL": "https://git.example.org/team/Fleet.git"}),
    )]);
    repo.commit();
    assert_lands(&repo, json!({"web": "unchecked"}));

    repo.sh("git remote add origin git@git.example.org:team/fleet").ok();
    assert_lands(&repo, json!({"web": "a"}));
}

#[test]
fn since_sees_a_change_to_an_application_and_judges_its_whole_cluster() {
    needs!("helm");
    let repo = argo_cd(&[
        with_helm("web", json!({"valuesObject": on("b")})),
        application("api", json!({})),
    ]);
    repo.commit();
    repo.replace("argocd/all.yaml", "\"b\"", "\"nowhere\"");

    assert_eq!(
        outcomes(&repo.json("verify --since HEAD").exits(1)),
        json!({"web": "failed", "api": "a"})
    );
}
