//! Charts that Helm downloads from a chart repository, which is a folder served on loopback.

use crate::support::file_server::FileServer;
use crate::support::*;

/// Two versions of the chart `shop`. 1.0.0 reads its scheduling fields at `web`, and 2.0.0 at
/// `server`.
struct ChartRepository {
    server: FileServer,
    _files: Repo,
}

impl ChartRepository {
    fn serve() -> Self {
        let mut files = Repo::new();
        for (version, key) in [("1.0.0", "web"), ("2.0.0", "server")] {
            let values = format!("{key}: {{nodeSelector: {{}}, tolerations: []}}");
            let template = placed("Deployment", "shop", &format!(".Values.{key}"));
            files = files.with_chart("shop", &values, &template);
            files.sh(&format!("helm package charts/shop --version {version} -d site")).ok();
        }
        files.sh("helm repo index site").ok();

        Self { server: FileServer::serve(files.path("site")), _files: files }
    }

    fn downloads(&self, version: &str) -> usize {
        self.server.requests(&format!("/shop-{version}.tgz"))
    }

    /// A repository whose app is this version of the chart, with a profile that fits 1.0.0.
    fn deployed_at(&self, version: &str) -> Repo {
        let helm = json!({"chart": "shop", "repo": self.server.url(), "version": version});
        let app = json!({"profile": "shop", "pool": "a", "helm": helm});
        let profile = "components:\n  web:\n    path: web\n    workloads: [Deployment/shop]\n";
        Repo::of(&format!("{POOLS}apps: {{shop: {app}}}"))
            .with("templates/profiles/shop.yaml", profile)
    }
}

#[test]
fn verify_judges_the_version_that_the_app_names() {
    needs!("helm");
    let charts = ChartRepository::serve();

    for helm in helms() {
        let run = charts
            .deployed_at("1.0.0")
            .run_read_only(&format!("verify --strict --format json --helm {helm}"))
            .ok();
        assert_eq!(run.column("workloads", "pools"), json!([["a"]]));
    }
    assert!(charts.downloads("1.0.0") > 0);
    assert_eq!(charts.downloads("2.0.0"), 0);

    let run = charts.deployed_at("2.0.0").json("verify").exits(1).stdout_has("wrong-pool");
    assert_eq!(run.column("workloads", "pools"), json!([["general"]]));
}

#[test]
fn learn_downloads_its_chart_once_for_all_of_its_renders() {
    needs!("helm");
    for helm in helms() {
        let charts = ChartRepository::serve();
        let source = format!("--repo {} --version 1.0.0", charts.server.url());
        let repo = Repo::new();

        let run = repo.json(&format!("learn shop --name shop {source} --helm {helm}")).ok();

        assert!(run.value()["profiles"][0]["renders"].as_u64().unwrap() > 1, "{run}");
        assert_eq!(charts.downloads("1.0.0"), 1);
        assert_eq!(repo.yaml("templates/profiles/shop.yaml")["components"]["web"]["path"], "web");
        assert_eq!(repo.files(".").len(), 1, "only the profile is kept");
    }
}

#[test]
fn learn_follows_an_app_to_its_new_version() {
    needs!("helm");
    let charts = ChartRepository::serve();
    charts.deployed_at("1.0.0").run_read_only("learn --check").ok();

    let repo = charts.deployed_at("2.0.0");
    repo.run_read_only("learn --check --format json").exits(1).finds(&["stale-profile"]);

    repo.run("learn").ok();
    assert_eq!(repo.json("verify --strict").ok().column("workloads", "pools"), json!([["a"]]));
}

#[test]
fn a_version_that_the_repository_lacks_is_a_failed_render() {
    needs!("helm");
    let charts = ChartRepository::serve();
    let repo = charts.deployed_at("3.0.0");

    for command in ["verify", "learn"] {
        repo.run_read_only(&format!("{command} --format json"))
            .exits(2)
            .finds(&["render-failed"])
            .stdout_has("3.0.0");
    }
}
