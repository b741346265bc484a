//! Charts from repositories and registries on loopback, from `[sources]`, and with dependencies.

use std::net::TcpStream;
use std::process::{Child, Stdio};

use super::*;
use crate::support::file_server::FileServer;
use crate::support::port::ReservedPort;

/// `site/` has the chart `app`: 1.0.0 selects `b`, 1.1.0 `c` and 2.0.0 `d`.
fn packaged() -> Repo {
    let files = fleet("");
    for (version, pool) in [("1.0.0", "b"), ("1.1.0", "c"), ("2.0.0", "d")] {
        files.write("charts/app/values.yaml", on(pool).to_string());
        files.sh(&format!("helm package charts/app --version {version} -d site")).ok();
    }
    files.sh("helm repo index site").ok();
    files
}

/// `pinned` and `again` at 1.0.0, and `ranged` at 1.x.
fn deploying_from(url: &str) -> Repo {
    let at = |name, version| {
        application(name, json!({"repoURL": url, "chart": "app", "targetRevision": version}))
    };
    argo_cd(&[at("pinned", "1.0.0"), at("again", "1.0.0"), at("ranged", "1.x")])
}

fn all_found() -> Value {
    json!({"pinned": "b", "again": "b", "ranged": "c"})
}

#[test]
fn each_version_is_downloaded_once_and_then_serves_offline() {
    needs!("helm");
    let files = packaged();

    for helm in helms() {
        let server = FileServer::serve(files.path("site"));
        let repo = deploying_from(&server.url());
        let requests = || {
            ["/index.yaml", "/app-1.0.0.tgz", "/app-1.1.0.tgz"].map(|path| server.requests(path))
        };
        let verify = || outcomes(&repo.json(&format!("verify --helm {helm}")).ok());

        assert_lands(
            &repo,
            json!({"pinned": "unchecked", "again": "unchecked", "ranged": "unchecked"}),
        );
        assert_eq!(requests(), [0, 0, 0]);

        assert_eq!((verify(), requests()), (all_found(), [1, 1, 1]));
        assert_eq!((verify(), requests()), (all_found(), [2, 1, 1]), "a range is looked up again");

        assert_lands(&repo, all_found());
        assert_eq!(requests(), [2, 1, 1]);

        repo.sh("truncate -s 9 $TOPOGEN_CACHE/charts/*").ok();
        assert_eq!((verify(), requests()), (all_found(), [3, 2, 2]));
    }
}

#[test]
fn a_repository_is_asked_with_the_users_credentials_and_fails_once() {
    needs!("helm");
    let files = packaged();

    for helm in helms() {
        let server = FileServer::serve_with_password(files.path("site"));
        let repo = deploying_from(&server.url());
        let verify = format!("verify --helm {helm}");
        repo.json(&verify).exits(2).finds(&["render-failed"]).stdout_has("401");

        repo.sh(&format!(
            "{helm} repo add own {} --username user --password password",
            server.url()
        ))
        .ok();
        assert_eq!(outcomes(&repo.json(&verify).ok()), all_found());

        drop(server);
        repo.json(&verify)
            .exits(2)
            .finds(&["render-failed"])
            .stdout_has("can't reach the chart repository");
    }
}

#[test]
fn sources_give_a_folder_of_archives_or_a_mirror() {
    needs!("helm");
    let files = packaged();
    let server = FileServer::serve(files.path("site"));

    for target in [files.path("site").display().to_string(), server.url()] {
        let repo = deploying_from("https://charts.invalid/stable");
        repo.write(
            "topogen.toml",
            format!("[sources]\n\"https://charts.invalid/stable\" = \"{target}\""),
        );

        assert_eq!(outcomes(&repo.json("verify").ok()), all_found());
    }
}

#[test]
fn missing_dependencies_are_added_at_their_locked_versions_outside_the_repository() {
    needs!("helm");
    let files = packaged();
    let server = FileServer::serve(files.path("site"));
    let depending = |name: &str, on: Value| {
        json!({"apiVersion": "v2", "name": name, "version": "1.0.0", "dependencies": [on]})
            .to_string()
    };

    let repo = argo_cd(&[application("web", json!({"path": "outer"}))])
        .with(
            "outer/Chart.yaml",
            depending(
                "outer",
                json!({"name": "inner", "version": "1.0.0", "repository": "file://../inner"}),
            ),
        )
        .with(
            "inner/Chart.yaml",
            depending(
                "inner",
                json!({"name": "app", "version": "1.x", "repository": server.url()}),
            ),
        )
        .with("inner/Chart.lock", "dependencies: [{name: app, version: 1.0.0}]");

    assert_eq!(outcomes(&repo.run_read_only("verify --format json").ok()), json!({"web": "b"}));
}

#[test]
fn offline_follows_no_reference_of_a_schema_but_still_checks_a_local_one() {
    needs!("helm");
    let files = Repo::new().with("schema.json", "{}");
    let server = FileServer::serve(files.path(""));
    let repo = argo_cd(&[application("web", json!({}))]);

    repo.write(
        "charts/app/values.schema.json",
        json!({"$ref": format!("{}/schema.json", server.url())}).to_string(),
    );
    assert_lands(&repo, json!({"web": "a"}));
    assert_eq!(server.requests("/schema.json"), 0);

    repo.write("charts/app/values.schema.json", json!({"required": ["token"]}).to_string());
    repo.json("verify --offline").exits(2).finds(&["render-failed"]);
}

/// An OCI registry on loopback, until it is dropped.
struct Registry {
    address: String,
    process: Child,
    _port: ReservedPort,
}

impl Registry {
    fn start(files: &Repo) -> Self {
        let port = ReservedPort::new();
        let address = port.address.to_string();
        let settings =
            json!({"version": "0.1", "storage": {"inmemory": {}}, "http": {"addr": address}});
        files.write("registry.json", settings.to_string());

        let mut command = files.command("docker-registry");
        let process = command
            .args(["serve", "registry.json"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the registry listens", || TcpStream::connect(&address).is_ok());
        Self { address, process, _port: port }
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn an_oci_registry_serves_versions_and_ranges_and_fails_once() {
    needs!("helm", "docker-registry");
    let files = packaged();

    for helm in helms() {
        let registry = Registry::start(&files);
        let url = format!("{}/charts", registry.address);
        files
            .sh(&format!(
                "for chart in site/*.tgz; do helm push $chart oci://{url} --plain-http; done"
            ))
            .ok();
        let verify = format!("verify --helm {helm}");

        let repo = deploying_from(&url);
        assert_eq!(outcomes(&repo.json(&verify).ok()), all_found());

        drop(registry);
        assert_lands(&repo, all_found());
        deploying_from(&url).json(&verify).exits(2).finds(&["render-failed"]);
    }
}

#[test]
fn a_chart_in_a_submodule_that_is_not_checked_out_is_unchecked() {
    needs!("helm");
    let repo = fleet("deploy: [{terraform: .}]")
        .with(
            "main.tf",
            "resource \"helm_release\" \"web\" {\nname = \"web\"\nchart = \"./vendored\"\n}\n",
        )
        .with(".gitmodules", "[submodule \"it\"]\n\tpath = vendored\n");
    repo.sh("mkdir vendored").ok();

    assert!(
        reason_of(&assert_lands(&repo, json!({"web": "unchecked"})), "web").contains("submodule")
    );
}
