//! A release is many files, and a file may have many readers.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::support::*;

const ADOPT: &str = "adopt env/{cluster}/{app}/values.yaml --write --strip";
const FILE: &str = "env/c/web/values.yaml";

fn on_pool(pool: &str) -> String {
    format!(
        "nodeSelector: {{dedicated: {pool}}}\ntolerations: [{}]\n",
        toleration("dedicated", pool)
    )
}

/// The app `web` on the pool `a`, with a second values file that the settings add to every app.
fn layered(chart_values: &str, template: &str) -> Repo {
    let settings = "[helm]
chart = 'charts/web'
values = ['env/{cluster}/{app}/values.yaml', 'env/{cluster}/{app}/later.yaml']
";
    Repo::of(&format!("{POOLS}apps: {{web: {{}}}}"))
        .with("topogen.toml", settings)
        .with(FILE, on_pool("a"))
        .with("env/c/web/later.yaml", "replicas: 2\n")
        .with_chart("web", chart_values, template)
}

fn one_deployment() -> Repo {
    layered("", &placed("Deployment", "web", ".Values"))
}

#[test]
fn a_block_that_a_later_layer_overrides_stays_hand_written() {
    needs!("helm");
    let by_file = one_deployment().with("env/c/web/later.yaml", on_pool("b"));
    let by_set = one_deployment();
    by_set.replace("topology/c.yaml", "web: {}", "web: {helm: {set: [nodeSelector.dedicated=b]}}");

    for repo in [by_file, by_set] {
        repo.run_read_only(ADOPT)
            .ok()
            .stdout_has("a later values file or `set` overrides its block");
    }
}

#[test]
fn verify_goes_on_reading_every_file_of_the_settings() {
    needs!("helm");
    let repo = one_deployment().with("env/c/web/later.yaml", "nodeSelector: {disk: ssd}\n");

    repo.run(ADOPT).ok().stdout_has("2 keys in 1 file adopted");

    repo.json("verify").exits(1).finds(&["unschedulable"]);
}

#[test]
fn a_file_that_the_release_does_not_list_is_left_alone() {
    let repo = one_deployment().with("old/c/web.yaml", on_pool("b"));

    repo.run_read_only("adopt old/{cluster}/{app}.yaml --write --strip")
        .ok()
        .stdout_has("`helm.values` lists other files");
}

#[test]
fn a_file_is_stripped_only_once_all_its_readers_are_adopted() {
    needs!("helm");
    let repo = one_deployment();
    repo.sh("cp topology/c.yaml topology/d.yaml && ln -s c env/d").ok();

    repo.run(&format!("{ADOPT} --cluster c")).ok().stdout_has("`web` in `d` reads it");
    assert_eq!(repo.read(FILE), on_pool("a"));

    repo.run(ADOPT).ok();
    assert_eq!(repo.read(FILE), "{}\n");
    assert_eq!(
        repo.json("verify --strict").ok().column("workloads", "pools"),
        json!([["a"], ["a"]])
    );
}

#[test]
fn a_workload_that_no_block_reaches_keeps_its_verdict() {
    needs!("helm");
    let template =
        placed("Deployment", "web", ".Values") + &placed("Job", "sweep", ".Values.sweep");
    let repo = layered("sweep: {nodeSelector: {}, tolerations: []}", &template);
    let before = repo.json("verify --strict").ok().value()["workloads"].clone();

    repo.run(ADOPT).ok();
    assert_eq!(
        repo.yaml("topology/c/adopted.yaml")["apps"]["web"]["components"]["main"]["pool"],
        "a"
    );
    assert_eq!(repo.json("verify --strict").ok().value()["workloads"], before);

    repo.run("learn").ok();
    assert_eq!(repo.json("verify --strict").ok().value()["workloads"], before);
}

#[test]
fn a_default_that_the_block_replaced_does_not_come_back() {
    needs!("helm");
    let chart_values = "nodeSelector: {}\ntolerations: [{key: spot, operator: Exists}]";
    let template = placed("Deployment", "web", ".Values");
    let expected = json!([toleration("dedicated", "a")]);

    let with_chart = layered(chart_values, &template);
    with_chart.run(ADOPT).ok();
    with_chart.json("verify --strict").ok().finds(&[]);
    with_chart.run("learn").ok();
    assert_eq!(with_chart.values("web")["tolerations"], expected);

    let chart_comes_later = Repo::of(POOLS).with(FILE, on_pool("a"));
    chart_comes_later.run(ADOPT).ok();
    let repo = chart_comes_later.with_chart("web", chart_values, &template);
    repo.run("learn charts/web --name web").ok();
    assert_eq!(repo.values("web")["tolerations"], expected);
}

#[test]
fn values_are_read_as_helm_reads_them() {
    for (case, values, selector) in [
        (
            "a merge overrides the keys above it",
            "nodeSelector: {k: lost, <<: {k: won}}",
            json!({"k": "won"}),
        ),
        ("and not those below it", "nodeSelector: {<<: {k: lost}, k: won}", json!({"k": "won"})),
        ("a bare key is typed", "nodeSelector: {on: a, 010: b}", json!({"true": "a", "8": "b"})),
    ] {
        let repo = Repo::of(POOLS).with(FILE, values);
        repo.run(ADOPT).ok();

        assert_eq!(repo.values("web")["nodeSelector"], selector, "{case}");
    }
}

#[test]
fn what_is_not_one_map_of_values_is_skipped() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
spec: {values: {nodeSelector: {k: v}}}";

    for (values, why) in [
        (release, "it is a Kubernetes manifest"),
        ("nodeSelector: {k: a}\n---\nnodeSelector: {k: b}", "it has several documents"),
        ("nodeSelector: {k: !!binary YWJj}", "`!!binary`"),
    ] {
        Repo::of(POOLS).with(FILE, values).run_read_only(ADOPT).ok().stdout_has(why);
    }
}

#[test]
fn a_file_that_is_saved_in_the_meantime_is_kept_and_nothing_is_written() {
    needs!("helm");
    let saves_too =
        format!("grep -q replicas {FILE} || echo 'replicas: 7' >> {FILE}\nexec helm \"$@\"");
    let repo = one_deployment().with_script("saving-helm", &saves_too);

    repo.run(&format!("{ADOPT} --helm ./saving-helm"))
        .exits(2)
        .stderr_has("was changed while topogen ran");

    assert_eq!(repo.read(FILE), on_pool("a") + "replicas: 7\n");
    assert!(!repo.path("topology/c/adopted.yaml").exists());
}

#[test]
fn a_stripped_file_keeps_its_owner_and_mode() {
    let repo = Repo::of(POOLS).with(FILE, on_pool("a"));
    std::fs::set_permissions(repo.path(FILE), PermissionsExt::from_mode(0o640)).unwrap();
    if repo.is_owned_by_root() {
        std::os::unix::fs::chown(repo.path(FILE), Some(1234), Some(4321)).unwrap();
    }
    let identity =
        || repo.path(FILE).metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = identity();

    repo.run(ADOPT).ok();

    assert_eq!(repo.read(FILE), "{}\n");
    assert_eq!(identity(), before);
}
