//! Drift, in the working tree and in a commit.

use crate::support::*;

fn generated() -> Repo {
    let apps = "apps:\n  x: {profile: plain, pool: a}\n  y: {profile: plain}\n";
    let repo = Repo::of(&format!("{POOLS}{apps}"));
    repo.run("generate").ok();
    repo
}

#[test]
fn stale_missing_and_orphaned_files_are_one_patch() {
    let repo = generated();
    repo.replace("topology/c.yaml", "pool: a}\n  y", "pool: b}\n  z");

    let run = repo.run_read_only("check --format json").exits(1);
    assert_eq!(run.column("files", "status"), json!(["stale", "orphaned", "missing"]));
    assert_eq!(run.value()["files"][0]["path"], "generated/c/x/values.yaml");
    repo.run("check --format github")
        .exits(1)
        .stdout_has("::error file=generated/c/x/values.yaml,title=drift::");

    let run = repo.run("check").exits(1).stdout_has("-  dedicated: a\n+  dedicated: b\n");
    repo.write("drift.patch", run.stdout);
    repo.sh("git apply drift.patch && topogen check").ok();
}

#[test]
fn crlf_in_a_checkout_is_not_drift() {
    let repo = generated();
    repo.replace("generated/c/x/values.yaml", "\n", "\r\n");

    repo.run("check").ok();
    repo.run_read_only("generate").ok();
}

#[test]
fn a_revision_is_read_whole_from_git() {
    // The root is a subfolder of the checkout, and its topology is a link to a file outside it.
    let repo = generated();
    repo.sh("mkdir sub && mv topology generated sub").ok();
    repo.sh("mv sub/topology/c.yaml real.yaml && ln -s ../../real.yaml sub/topology/c.yaml").ok();
    repo.commit();

    // The last commit has drift. The working tree has other output and other settings.
    repo.replace("real.yaml", "pool: a", "pool: b");
    repo.commit();
    repo.run("-C sub generate").ok();
    repo.write("sub/topogen.toml", "output = \"other\"\n");

    repo.run("-C sub check --rev HEAD~1").ok();
    repo.run("-C sub/topology check --rev HEAD")
        .exits(1)
        .stdout_has("stale: generated/c/x/values.yaml");
    repo.run("-C sub check --rev nothing").exits(2).stderr_has("can't read the revision `nothing`");
}

#[test]
fn a_repository_that_libgit2_cannot_open_says_so() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let repo = generated();
        let init = repo.exec("git", &["init", "-q", format]);
        if init.code != Some(0) {
            skip(&format!("this git is too old for {format}"));
            continue;
        }
        repo.commit();

        repo.run("check --rev HEAD")
            .exits(2)
            .stderr_has("reftable and SHA-256 repositories are not supported");
        repo.run("check").ok();
    }
}
