//! Other git repositories, and tags of this one.

use std::net::TcpStream;
use std::process::{Child, Stdio};

use super::*;
use crate::support::port::ReservedPort;

/// Its `charts/app` selects `b` at the tag `v1.0.0`, `c` at `v1.1.0`, and `d` on the branch `main`.
fn upstream() -> Repo {
    let repo = fleet("");
    repo.sh("git init -q -b main").ok();

    for (pool, tag) in [("b", "git tag v1.0.0"), ("c", "git tag -am second v1.1.0"), ("d", "true")]
    {
        select(&repo, pool);
        repo.sh(&format!(
            "git config user.name a && git config user.email a@example.invalid && {tag}"
        ))
        .ok();
    }
    repo
}

fn select(repo: &Repo, pool: &str) {
    repo.write("charts/app/values.yaml", on(pool).to_string());
    repo.write("base/kustomization.yaml", "resources: [plain.yaml]");
    repo.write("base/plain.yaml", deployment_on("plain", pool));
    repo.commit();
}

fn address(repo: &Repo) -> String {
    format!("file://{}", repo.path("").display())
}

fn at(name: &str, url: &str, revision: &str) -> Value {
    application(name, json!({"repoURL": url, "targetRevision": revision}))
}

#[track_caller]
fn assert_fetches(repo: &Repo, expected: &Value) -> Run {
    let run = repo.run_read_only("verify --format json").ok();
    assert_eq!(&outcomes(&run), expected, "{run}");
    run
}

#[test]
fn each_kind_of_revision_is_fetched_and_then_at_hand_offline() {
    needs!("helm");
    let upstream = upstream();
    let (url, commit) = (&address(&upstream), upstream.sh("git rev-parse v1.0.0").ok().stdout);
    let repo = argo_cd(&[
        at("tag", url, "v1.0.0"),
        at("annotated", url, "v1.1.0"),
        at("commit", url, commit.trim()),
        at("range", url, "1.*"),
        at("branch", url, "main"),
        at("head", url, "HEAD"),
        at("absent", url, "v9"),
    ]);
    let mut expected = json!({"tag": "b", "annotated": "c", "commit": "b", "range": "c", "branch": "d", "head": "d", "absent": "unchecked"});

    let before = repo.json("verify --offline").ok();
    assert!(reason_of(&before, "tag").contains("leave out `--offline`"));

    let run = assert_fetches(&repo, &expected);
    assert!(reason_of(&run, "absent").contains("no such branch or tag"));

    select(&upstream, "e");
    assert_lands(&repo, expected.clone());
    merge(&mut expected, &json!({"branch": "e", "head": "e"}));
    assert_fetches(&repo, &expected);
}

struct Daemon(Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn a_server_is_asked_once_for_a_tag_by_flux_and_by_kustomize() {
    needs!("helm", "kustomize");
    let (upstream, port) = (upstream(), ReservedPort::new());
    upstream.sh("git clone -q --bare . served/charts.git").ok();

    let program = format!("{}/git-daemon", upstream.sh("git --exec-path").ok().stdout.trim());
    let options = ["--reuseaddr", "--export-all", "--listen=127.0.0.1", "--base-path=served"];
    let mut command = upstream.command(&program);
    command.args(options).arg(format!("--port={}", port.address.port())).stderr(Stdio::null());
    let daemon = Daemon(command.spawn().unwrap());
    wait_until("git serves", || TcpStream::connect(port.address).is_ok());

    let url = format!("git://{}/charts.git", port.address);
    let source = object(
        "source.toolkit.fluxcd.io/v1",
        "GitRepository",
        "flux-system/charts",
        json!({"url": url, "ref": {"branch": "main", "tag": "v1.0.0"}}),
    );
    let release =
        helm_release("web", json!({"chart": {"spec": {"sourceRef": {"name": "charts"}}}}));
    let repo = flux(json!({}), &[source, release]).with(
        "apps/kustomization.yaml",
        format!("resources: [all.yaml, '{url}//base?ref=v1.1.0']"),
    );

    let expected = json!({"web": "b", "plain": "c"});
    assert_fetches(&repo, &expected);
    drop(daemon);
    assert_fetches(&repo, &expected);
}

#[test]
fn an_address_runs_nothing_and_nor_does_what_it_holds() {
    needs!("helm");
    let upstream = upstream().with(".gitattributes", "* filter=mark").with("hooks/README", "");
    upstream.commit();

    let repo = fleet("deploy: [{argocd: argocd}]\n");
    let mark = format!("touch {}", repo.path("ran").display());
    let repo = repo
        .with("gitconfig", format!("[filter \"mark\"]\nsmudge = {mark}\n[core]\nhooksPath = {}\n[protocol]\nallow = always\n", upstream.path("hooks").display()))
        .with("argocd/all.yaml", stream(&[
            at("plain", &address(&upstream), "main"),
            at("option", &format!("--upload-pack={mark}"), "main"),
            at("helper", &format!("ext::{}", mark.replace(' ', "% ")), "main"),
            at("revision", &address(&upstream), &format!("--upload-pack={mark}")),
        ]));
    let _upstream = upstream
        .with_script("hooks/reference-transaction", &mark)
        .with_script("hooks/post-checkout", &mark);

    let run = repo.sh("unset GIT_ALLOW_PROTOCOL; GIT_CONFIG_GLOBAL=$PWD/gitconfig topogen verify --format json").ok();
    assert_eq!(
        outcomes(&run),
        json!({"plain": "d", "option": "unchecked", "helper": "unchecked", "revision": "unchecked"})
    );
    assert!(!repo.path("ran").exists());
}

#[test]
fn a_tag_of_this_repository_is_read_from_git_and_a_branch_from_the_working_tree() {
    needs!("helm");
    let own = |name, revision| at(name, THIS_REPOSITORY, revision);
    let applications = [
        own("tag", "v1.0.0"),
        own("range", "^1.0.0"),
        own("branch", "main"),
        own("other", "release-2"),
        own("absent", "v3.0.0"),
    ];
    let repo = upstream()
        .with("topology/c/deploy.yaml", "deploy: [{argocd: argocd}]")
        .with("argocd/all.yaml", stream(&applications))
        .with("charts/app/values.yaml", on("f").to_string());

    assert_lands(
        &repo,
        json!({"tag": "b", "range": "c", "branch": "f", "other": "f", "absent": "unchecked"}),
    );
}

#[test]
fn a_file_that_a_pinned_release_will_come_to_read_is_not_stripped() {
    needs!("helm");
    let reading = |name, revision| {
        application(
            name,
            json!({"targetRevision": revision, "helm": {"valueFiles": ["/shared.yaml"]}}),
        )
    };
    let repo = argo_cd(&[reading("web", "HEAD"), reading("pinned", "v1")])
        .with("shared.yaml", "nodeSelector: {pool: b}\n");
    repo.commit();
    repo.sh("git tag v1").ok();

    repo.run("adopt --write --strip --app web").ok().stdout_has("another revision");
    assert_eq!(repo.yaml("shared.yaml"), on("b"));
}
