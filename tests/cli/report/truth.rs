//! The page says what the commands say, and tells a plan from a fact.

use super::browser::{assert_has, measured, shown};
use crate::support::*;

const FROM_VALUES: &str = "nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}";

fn runs_on(repo: &Repo, app: &str) -> String {
    let cell = "document.querySelector('tbody td:nth-child(3)').textContent";
    measured(repo, &format!("location.hash = 'app/{app}'"), cell)
}

#[test]
fn an_app_whose_generated_file_is_missing_is_only_planned() {
    needs!("chromium-headless-shell", "helm");
    let apps = "apps: {x: {profile: plain, pool: a, helm: {chart: charts/x}}}";
    let repo = Repo::of(&format!("{POOLS}{apps}")).with_chart("x", "", &deployment(FROM_VALUES));

    repo.run("report --verify --output report.html").ok();
    assert_eq!(runs_on(&repo, "x"), "planned: a");
    assert_has(&shown(&repo, "#app/x/c"), &["once generate has run"]);

    repo.sh("topogen generate && topogen report --verify > report.html").ok();
    assert_eq!(runs_on(&repo, "x"), "a");

    repo.run("report --output report.html").ok();
    assert_eq!(runs_on(&repo, "x"), "planned: a");
    assert_has(&shown(&repo, "#app/x"), &["verify was not run"]);
}

#[test]
fn an_app_whose_generated_file_is_not_applied_is_shown_where_it_runs() {
    needs!("chromium-headless-shell", "helm");
    let application = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: x, namespace: argocd}
spec:
  destination: {name: in-cluster, namespace: x}
  source: {repoURL: 'https://git.example.org/fleet', path: charts/x}";
    let topology =
        "pools: {a: {labels: {dedicated: a}, taints: ['dedicated=a:NoSchedule']}, open: {}}
deploy: [{argocd: argocd}]
apps: {x: {profile: plain, pool: a}}";
    let repo = Repo::of(topology)
        .with_chart("x", "", &deployment(FROM_VALUES))
        .with("argocd/x.yaml", application)
        .with("topogen.toml", "[sources]\n'https://git.example.org/fleet' = '.'\n");
    repo.sh("topogen generate && topogen report --verify > report.html").ok();

    assert_eq!(runs_on(&repo, "x"), "open");
    assert!(!shown(&repo, "#pool/c/a").contains("#app/x/c"));
}

#[test]
fn the_counts_are_those_of_verify_and_of_list_pools() {
    needs!("chromium-headless-shell", "helm");
    let apps = "appDefaults: {helm: {chart: 'charts/{app}'}}
apps: {free: {}, blind: {helm: null}}";
    let repo = Repo::of(&format!("{POOLS}{apps}")).with_chart(
        "free",
        "",
        &deployment("tolerations: [{operator: Exists}]"),
    );
    repo.run("report --verify --output report.html").ok();

    repo.run("verify").stdout_has("1 ok, 0 failed, 1 unchecked");
    assert_has(&shown(&repo, ""), &["and 1 workload in 1 cluster. Not checked: 1 workload."]);

    let unused = repo.run("list pools").ok().stdout.matches("(unused)").count();
    assert!(unused > 1);
    assert_has(&shown(&repo, "#pools/unused"), &[&format!("1 cluster, {unused} pools")]);
}

#[test]
fn a_tile_shows_just_the_apps_that_it_counts() {
    needs!("chromium-headless-shell", "helm");
    let apps =
        "apps: {webhook: {helm: {chart: charts/bad}}, failed-jobs: {helm: {chart: charts/good}}}";
    let repo = Repo::of(&format!("{POOLS}{apps}"))
        .with_chart("good", "", &deployment(""))
        .with_chart("bad", "", &deployment("nodeSelector: {role: gone}"));
    repo.run("report --verify --output report.html").ok();

    let columns = "[...document.querySelectorAll('thead a')].map((link) => link.text)";
    for (tile, app) in [(0, "webhook"), (1, "failed-jobs")] {
        let click = format!("document.querySelectorAll('.tile')[{tile}].click()");
        assert_eq!(measured(&repo, &click, columns), app);
    }
}

#[test]
fn a_pool_that_is_full_by_its_count_of_pods_has_a_bar_for_that() {
    needs!("chromium-headless-shell", "helm");
    let topology = "pools: {p: {allocatable: {cpu: 4, memory: 8Gi, pods: 1}, nodes: {max: 1}}}
apps: {x: {helm: {chart: charts/x}}}";
    let repo = Repo::of(topology).with_chart("x", "", &deployment(""));
    repo.run("report --verify --output report.html").ok();

    assert_has(&shown(&repo, "#pool/c/p"), &["pods 1 of 1", "width: 100%"]);
}

#[test]
fn an_unchecked_workload_has_the_doubt_and_the_place_that_verify_gives() {
    needs!("chromium-headless-shell");
    let repo = Repo::of(&format!("{POOLS}apps: {{blind: {{}}}}"));
    repo.run("report --verify --output report.html").ok();

    let verdict = repo.json("verify").value()["workloads"][0].clone();
    let place = format!("{}:{}", verdict["file"].as_str().unwrap(), verdict["line"]);
    for address in ["#findings", "#app/blind/c"] {
        assert_has(&shown(&repo, address), &[verdict["reason"].as_str().unwrap(), &place]);
    }
}
