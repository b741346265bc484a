//! Links, submodules and partial clones: what is there is read, and what can't be is an error.

use crate::support::*;

const POOLS: &str = "pools: {a: {labels: {pool: a}}, b: {labels: {pool: b}}}";
const APPS: &str = "apps: {web: {profile: plain, pool: a}}";
const GIT: &str = "git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always";

/// The cluster `c`, with `topology/c/shared` as a link to `target`. Its apps are in `shared/`.
fn with_link_to(target: &str) -> Repo {
    let repo = Repo::new().with("topology/c/pools.yaml", POOLS).with("shared/apps.yaml", APPS);
    repo.sh(&format!("ln -s {target} topology/c/shared")).ok();
    repo
}

#[test]
fn a_linked_folder_is_followed() {
    let repo = with_link_to("../../shared");
    repo.sh("ln -s shared topology/c/again").ok();

    repo.run("generate").ok();
    assert_eq!(repo.yaml("generated/c/web/values.yaml")["nodeSelector"], json!({"pool": "a"}));

    repo.commit();
    repo.run("check --rev HEAD").ok().stdout_has("1 file up to date");
}

#[test]
fn a_link_that_dangles_or_goes_round_is_an_error() {
    for (target, words) in [
        ("../../gone", "leads to `../../gone`, which is not there"),
        (".", "leads back to a folder that holds it"),
        ("shared", "levels of symbolic links"),
    ] {
        let repo = with_link_to(target);
        repo.commit();

        repo.run_read_only("generate").exits(2).stderr_has(words);
        repo.run("check --rev HEAD").exits(2).stderr_has(words);
    }
}

#[test]
fn a_dangling_profile_does_not_give_way_to_the_built_in_one() {
    let repo = with_link_to("../../shared");
    repo.sh("ln -s gone templates").ok();

    repo.run_read_only("generate").exits(2).stderr_has("leads to `gone`");
}

#[test]
fn no_revision_holds_what_a_link_finds_outside() {
    let outside = Repo::new().with("apps.yaml", APPS);
    let repo = with_link_to(outside.path("").to_str().unwrap());
    repo.run("generate").ok();
    repo.commit();

    repo.run("check --rev HEAD").exits(2).stderr_has("leads out of the git repository");
}

#[test]
fn a_submodule_is_read_at_its_recorded_commit() {
    let upstream = Repo::new().with("apps.yaml", APPS);
    upstream.commit();
    let repo = Repo::new().with("topology/c/pools.yaml", POOLS);
    repo.commit();
    let url = upstream.path("");
    repo.sh(&format!("{GIT} submodule -q add {} topology/c/shared", url.display())).ok();
    repo.run("generate").ok();
    repo.commit();

    repo.replace("topology/c/shared/apps.yaml", "pool: a", "pool: b");
    repo.run("check --rev HEAD").ok().stdout_has("1 file up to date");
    repo.run("impact --base HEAD").ok().stdout_has("1 to restart");

    repo.sh("git submodule -q deinit -f --all").ok();
    repo.run("check --rev HEAD").exits(2).stderr_has("the submodule `shared` is not checked out");
}

#[test]
fn what_a_partial_clone_lacks_is_not_absent() {
    let repo = Repo::of(&format!("{POOLS}\n{APPS}"));
    repo.commit();
    repo.replace("topology/c.yaml", "plain, pool: a", "plain, pool: b");
    repo.commit();
    repo.sh("git config uploadpack.allowFilter true").ok();
    repo.sh("git clone -q --filter=blob:none file://$PWD partial").ok();

    repo.run("-C partial impact --base HEAD~1").exits(2).stderr_has("a partial clone lacks");
}

#[test]
fn an_extension_counts_in_any_case() {
    let repo = Repo::new().with("topology/c.TOML", "[pools.a]\nlabels = {pool = 'a'}\n");

    assert_eq!(repo.json("list pools").ok().column("pools", "name"), json!(["a"]));
}
