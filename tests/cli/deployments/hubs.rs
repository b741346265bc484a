//! What Argo CD is told outside its Applications: clusters' Secrets, and plugins.

use super::*;

pub fn cluster_secret(name: &str, pool: &str) -> Value {
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "tier": name});
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": format!("cluster-{name}"), "labels": labels, "annotations": {"pool": pool}},
        "stringData": {"name": name, "server": format!("https://{name}.example.org")},
    })
}

pub fn set_for_tier(tier: &str) -> Value {
    let mut template =
        application("web", json!({"helm": {"valuesObject": on("{{metadata.annotations.pool}}")}}));
    template["spec"]["destination"]["server"] = json!("{{server}}");
    template["metadata"]["name"] = json!("web-{{name}}");

    let generator = json!({"clusters": {"selector": {"matchLabels": {"tier": tier}}}});
    let template = json!({"metadata": template["metadata"], "spec": template["spec"]});
    object(
        "argoproj.io/v1alpha1",
        "ApplicationSet",
        &format!("argocd/{tier}"),
        json!({"generators": [generator], "template": template}),
    )
}

fn hub(destination: &str, objects: &[Value]) -> Repo {
    fleet(&format!("deploy: [{{argocd: argocd, destination: {destination}}}]\n"))
        .with("argocd/all.yaml", stream(objects))
}

#[test]
fn a_clusters_secret_gives_its_server_and_its_labels_wherever_it_is_applied() {
    needs!("helm");
    let secrets = [cluster_secret("dev", "b"), cluster_secret("prod", "c")];
    let sets = [set_for_tier("dev"), set_for_tier("prod")];

    let at_start = [sets.clone(), secrets.clone()].concat();
    assert_lands(&hub("{name: prod}", &at_start), json!({"web-prod": "c"}));
    assert_lands(&hub("{server: 'https://dev.example.org/'}", &at_start), json!({"web-dev": "b"}));
    assert_lands(&hub("{name: prod, annotations: {pool: e}}", &at_start), json!({"web-prod": "e"}));

    let in_chart = hub(
        "{name: prod}",
        &[set_for_tier("prod"), application("clusters", json!({"path": "charts/clusters"}))],
    );
    assert_lands(&in_chart.with_chart("clusters", "", &stream(&secrets)), json!({"web-prod": "c"}));

    let run = hub("{name: prod}", &sets).json("verify --offline").ok();
    assert!(reason_of(&run, "prod").contains("git has no Secret"));
}

#[test]
fn a_plugin_is_read_as_what_it_amounts_to() {
    needs!("helm", "kustomize");
    let using =
        |name, path, plugin: Value| application(name, json!({"path": path, "plugin": plugin}));
    let repo = argo_cd(&[
        using("files", "files", json!({"name": "fill"})),
        using("built", "built", json!({"name": "build"})),
        using("chart", "charts/app", json!({"name": "render"})),
        using("told", "charts/app", json!({"name": "render", "env": [{"name": "ARGS", "value": "-f x"}]})),
        using("unlisted", "files", json!({"name": "other"})),
    ])
    .with("files/deep/plain.yaml", deployment_on("plain", "b"))
    .with("files/filled.yaml", deployment_on("filled", "<path:kv/nodes#pool>"))
    .with("built/kustomization.yaml", "generators: [chart.yaml]")
    .with("built/chart.yaml", json!({"apiVersion": "builtin", "kind": "HelmChartInflationGenerator", "metadata": {"name": "a"}, "chartHome": "../charts", "name": "app", "releaseName": "inflated", "valuesInline": on("d")}).to_string());
    repo.replace(
        "topogen.toml",
        "[sources]",
        "[plugins]\nfill = 'directory'\nbuild = 'kustomize'\nrender = 'helm'\n[sources]",
    );

    let run = assert_lands(
        &repo,
        json!({"plain": "b", "filled": "unchecked", "inflated": "d", "chart": "a", "told": "unchecked", "unlisted": "unchecked"}),
    );
    assert!(reason_of(&run, "unlisted").contains("[plugins]"));
}

#[test]
fn a_chart_that_is_not_at_hand_hides_no_more_of_its_kustomization() {
    needs!("helm", "kustomize");
    let repo = argo_cd(&[application("mixed", json!({"path": "mixed"}))])
        .with(
            "mixed/kustomization.yaml",
            "resources: [web.yaml]\nhelmCharts: [{name: far, repo: 'https://example.org'}]",
        )
        .with("mixed/web.yaml", deployment_on("web", "b"));

    assert_lands(&repo, json!({"web": "b", "mixed": "unchecked"}));
}

#[test]
fn an_encrypted_values_file_is_a_doubt_only_where_it_sets_scheduling() {
    needs!("helm");
    let reading = |name: &str| {
        application(
            name,
            json!({"helm": {"valueFiles": [format!("secrets+age-import:///key.txt?/{name}.yaml")]}}),
        )
    };
    let repo = argo_cd(&[reading("web"), reading("mail")])
        .with("web.yaml", "password: ENC[AES256_GCM,data:a]\nsops: {mac: a}")
        .with("mail.yaml", "nodeSelector:\n  pool: ENC[AES256_GCM,data:a]\nsops: {mac: a}");

    assert_lands(&repo, json!({"web": "a", "mail": "unchecked"}));
}

#[test]
fn a_folder_of_values_may_be_a_source_with_no_manifests() {
    needs!("helm");
    let mut app =
        application("web", json!({"helm": {"valueFiles": ["$own/apps/web/values.yaml"]}}));
    let chart = app["spec"]["source"].take();
    let folder = |path| json!({"repoURL": THIS_REPOSITORY, "path": path, "ref": "own"});

    for (path, expected) in
        [("apps/web", json!({"web": "b"})), ("apps", json!({"web": "unchecked"}))]
    {
        app["spec"]["sources"] = json!([chart, folder(path)]);
        assert_lands(
            &argo_cd(&[app.clone()]).with("apps/web/values.yaml", on("b").to_string()),
            expected,
        );
    }
}
