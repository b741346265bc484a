//! `adopt --write --strip` gives each release its generated file, and writes what a person would.

use super::*;

const ADOPT: &str = "adopt --offline --write --strip";

/// Asserts that the pods land as before, that a second run changes nothing, and that `web` then
/// follows a new taint on the pool `b`.
#[track_caller]
fn assert_adopts(repo: &Repo) -> Run {
    let before = outcomes(&repo.json("verify --offline").ok());

    let run = repo.run(ADOPT).ok().never_says("left alone").never_says("not stripped");

    assert_lands(repo, before.clone());
    repo.run("check").ok();
    repo.run_read_only(ADOPT).ok();

    let tainted = "{pool: b}, taints: ['new=yes:NoSchedule']}";
    repo.replace("topology/c.yaml", "{pool: b}}", tainted);
    repo.run("verify --offline").exits(1);
    repo.run("generate").ok();
    assert_lands(repo, before);
    run
}

#[test]
fn an_application_gets_one_line_and_keeps_every_other_byte() {
    needs!("helm");
    let listed = "\n      valueFiles:\n      - /web.yaml # ours\n";
    let inline = "\n      valuesObject:\n        replicas: 2\n";
    let generated = r#""/generated/c/web/values.yaml""#;

    for (helm, expected) in [
        (listed.to_owned(), format!("{listed}      - {generated}\n")),
        (
            format!("{inline}        nodeSelector: {{pool: b}}\n"),
            format!("{inline}      valueFiles: [{generated}]\n"),
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let text = |helm: &str| application_text(helm).replace('\n', line_end);
            let repo = argo_cd(&[])
                .with("argocd/web.yaml", text(&helm))
                .with("web.yaml", "nodeSelector: {pool: b}\n");

            assert_adopts(&repo);

            assert_eq!(repo.read("argocd/web.yaml"), text(&expected));
        }
    }
}

#[test]
fn a_remote_chart_gets_this_repository_as_a_second_source() {
    needs!("helm");
    let remote = application_text("\n      valuesObject: {nodeSelector: {pool: b}}\n")
        .replace(THIS_REPOSITORY, "https://charts.example.org")
        .replace("path: charts/app", "chart: app");
    let repo = argo_cd(&[]).with("argocd/web.yaml", remote);
    repo.replace("topogen.toml", "]\n", "]\n\"https://charts.example.org\" = \"charts\"\n");

    assert_adopts(&repo);

    let sources = &repo.yaml("argocd/web.yaml")["spec"]["sources"];
    assert_eq!(sources[0]["helm"]["valueFiles"], json!(["$topogen/generated/c/web/values.yaml"]));
    assert_eq!(
        sources[1],
        json!({"repoURL": THIS_REPOSITORY, "targetRevision": "HEAD", "ref": "topogen"})
    );
}

#[test]
fn one_line_serves_all_the_apps_and_clusters_of_an_application_set() {
    needs!("helm");
    let helm = json!({"helm": {"valueFiles": ["/values/{{cluster}}/{{app}}.yaml"]}});
    let mut template = application("{{cluster}}-{{app}}", helm);
    template["spec"]["destination"] = json!({"name": "{{cluster}}"});
    let pairs = [("c", "web"), ("c", "api"), ("d", "web")];
    let elements = pairs.map(|(cluster, app)| json!({"cluster": cluster, "app": app}));
    let spec = json!({"generators": [{"list": {"elements": elements}}], "template": template});

    let deploy = "deploy: [{argocd: argocd, destination: {name: '{cluster}'}}]\n";
    let set = object("argoproj.io/v1alpha1", "ApplicationSet", "argocd/all", spec);
    let repo = fleet(deploy)
        .with("topology/d.yaml", format!("{POOLS_A_TO_F}{deploy}"))
        .with("argocd/set.yaml", stream(&[set]));
    for (cluster, app) in pairs {
        repo.write(&format!("values/{cluster}/{app}.yaml"), "nodeSelector: {pool: b}\n");
    }

    assert_adopts(&repo);

    let helm = &repo.yaml("argocd/set.yaml")["spec"]["template"]["spec"]["source"]["helm"];
    let line = "/generated/{{cluster}}/{{cluster}}-{{app}}/values.yaml";
    assert_eq!(list(&helm["valueFiles"])[1..], [json!(line)]);
    assert_eq!(helm["ignoreMissingValueFiles"], true);
}

#[test]
fn helm_releases_and_manifests_of_flux_get_components() {
    needs!("helm", "kustomize");
    let repo = flux(json!({}), &[helm_release("web", json!({"values": on("b")}))])
        .with("apps/api.yaml", deployment_on("api", "b"));

    assert_adopts(&repo);

    let mut components = list(&repo.yaml("clusters/c/apps.yaml")["spec"]["components"]).to_vec();
    components.sort_by_key(ToString::to_string);
    assert_eq!(components, [json!("../generated/c"), json!("../generated/c/apps")]);
    assert!(!repo.read("apps/api.yaml").contains("pool"));
}

#[test]
fn an_overlay_builds_the_same_objects_with_the_real_kustomize() {
    needs!("helm", "kustomize");
    let repo = argo_cd(&[application("web", json!({"path": "overlay"}))])
        .with("base/web.yaml", deployment_on("web", "b"))
        .with("base/kustomization.yaml", "resources: [web.yaml]\n")
        .with("overlay/kustomization.yaml", "namePrefix: eu-\nresources:\n- ../base\n");
    let before = repo.sh("kustomize build overlay").ok().stdout;

    repo.run(ADOPT).ok();

    assert_eq!(repo.sh("kustomize build overlay").ok().stdout, before);
    assert!(!repo.read("base/web.yaml").contains("pool"));
    assert_eq!(
        repo.yaml("overlay/kustomization.yaml")["components"],
        json!(["../generated/c/web"])
    );
}

#[test]
fn a_helmfile_gives_the_same_pods_with_the_real_helmfile() {
    needs!("helm", "helmfile");
    let releases =
        "releases:\n  - name: web\n    chart: ../charts/app\n    values:\n      - web.yaml\n";
    let repo = fleet("deploy: [{helmfile: live/helmfile.yaml}]\n")
        .with("live/helmfile.yaml", releases)
        .with("live/web.yaml", "replicas: 2\nnodeSelector: {pool: b}\n");

    assert_adopts(&repo);

    let wired = format!("{releases}      - \"../generated/c/web/values.yaml\"\n");
    assert_eq!(repo.read("live/helmfile.yaml"), wired);
    let real = repo.sh("HELMFILE_CACHE_HOME=$TOPOGEN_CACHE.helmfile helmfile -f live/helmfile.yaml template --skip-deps");
    assert_eq!(selected_in(&real.ok().stdout), json!({"web": "b"}));
}

#[test]
fn terraform_is_wired_only_where_its_values_are_a_plain_list() {
    needs!("helm");
    let terraform = |values: &str| {
        let chart = "chart = \"${path.module}/../charts/app\"";
        let text = format!(
            "resource \"helm_release\" \"web\" {{\n  name = \"web\"\n  {chart}\n  values = {values}\n}}\n"
        );
        fleet("deploy: [{terraform: infra}]\n")
            .with("infra/main.tf", text)
            .with("infra/web.yaml", "nodeSelector: {pool: b}\n")
    };

    let plain = terraform("[file(\"web.yaml\")]");
    assert_adopts(&plain);
    let wired = "[file(\"web.yaml\"), file(\"${path.module}/../generated/c/web/values.yaml\")]";
    assert!(plain.read("infra/main.tf").contains(wired));

    let computed = terraform("concat([file(\"web.yaml\")], [])");
    computed.run_read_only(ADOPT).ok().stdout_has("no plain list").stdout_has("--no-wire");
}

#[test]
fn an_app_that_cannot_be_rendered_keeps_its_block_and_stops_no_other() {
    needs!("helm");
    let inline = |path: &str| json!({"path": path, "helm": {"valuesObject": on("b")}});
    let broken = stream(&[application("bad", inline("charts/bad"))]);
    let repo = argo_cd(&[application("web", inline("charts/app"))])
        .with("argocd/bad.yaml", &broken)
        .with_chart("bad", "", "{{ fail \"never\" }}");

    let run = repo.json(ADOPT).ok().stdout_has("can't be rendered");

    assert_eq!(run.column("adopted", "app"), json!(["web"]));
    assert_eq!(repo.read("argocd/bad.yaml"), broken);
    assert_eq!(repo.yaml("topology/c/adopted.yaml")["apps"].get("bad"), None);
}

#[test]
fn apps_of_one_chart_share_a_profile_and_defaults() {
    needs!("helm");
    let on_b = |name| application(name, json!({"helm": {"valuesObject": on("b")}}));
    let repo = argo_cd(&["web", "api", "mail"].map(on_b));

    assert_adopts(&repo);

    assert_eq!(Vec::from_iter(repo.files("templates/profiles").into_keys()), ["app.yaml"]);
    assert_eq!(
        repo.yaml("topology/c/adopted.yaml"),
        json!({"appDefaults": {"profile": "app", "pool": "b"}, "apps": {"api": {}, "mail": {}, "web": {}}})
    );
}

#[test]
fn a_label_that_pools_share_follows_a_new_pool() {
    needs!("helm");
    let values = json!({"nodeSelector": {"pool": null, "tier": "batch"}});
    let repo = argo_cd(&[application("web", json!({"helm": {"valuesObject": values}}))])
        .with("charts/app/values.yaml", "")
        .with(
            "topology/c/batch.yaml",
            "pools: {x: {labels: {tier: batch}}, y: {labels: {tier: batch}}}",
        );
    repo.replace("argocd/all.yaml", "\"pool\": null,", "");

    repo.run(ADOPT).ok();
    repo.write(
        "topology/c/new.yaml",
        "pools: {z: {labels: {tier: batch}, taints: ['z=z:NoSchedule']}}",
    );
    repo.run("generate").ok();

    assert_lands(&repo, json!({"web": "x y z"}));
}

#[test]
fn an_affinity_that_says_what_a_selector_would_becomes_a_pool() {
    needs!("helm");
    let affinity = required_affinity(json!([{"matchExpressions": [label_in("pool", &["b"])]}]));
    let helm = json!({"helm": {"valuesObject": {"affinity": affinity}}});
    let repo = argo_cd(&[application("web", helm)]).with("charts/app/values.yaml", "");

    assert_adopts(&repo);

    assert_eq!(
        repo.yaml("topology/c/adopted.yaml")["apps"]["web"],
        json!({"profile": "app", "pool": "b", "selectWith": "affinity"})
    );
    assert_eq!(repo.values("web")["affinity"], affinity);
}

#[test]
fn an_entry_that_gives_no_release_keeps_no_file() {
    needs!("helm");
    let repo = argo_cd(&[application("web", json!({"helm": {"valuesObject": on("b")}}))])
        .with("later/note.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: note}");
    repo.replace("topology/c.yaml", "{argocd: argocd}", "{argocd: argocd}, {argocd: later}");

    repo.run(ADOPT).ok().stdout_has("1 key in 1 file adopted").never_says("not stripped");
}

#[test]
fn learn_writes_no_profile_for_a_chart_without_a_workload() {
    needs!("helm");
    let config = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}";
    let repo = fleet("").with_chart("config", "", config);

    repo.run_read_only("learn charts/config --name config").ok().stdout_has("renders no workload");
}
