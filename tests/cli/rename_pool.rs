//! `rename-pool`: an edit of users' files that keeps every other byte.

use crate::support::*;

/// Topology files in which `NAME` is a pool's name. Each `old` only looks like one.
const FILES: [(&str, &str); 3] = [
    (
        "topology/c.yaml",
        "# the old pool\r
pools:\r
  NAME: # here\r
    labels: {k: old}\r
  older: {labels: {k: other}}\r
apps:\r
  old: {profile: plain, pool: &p \"NAME\"}\r
  y: {pool: *p, helm: {set: {pool: old}}}\r
  z:\r
    profile: contour\r
    components: {envoy: {cover: [older, NAME]}}\r
allow: [{rule: wrong-pool, pool: NAME, reason: old}]",
    ),
    (
        "topology/d.toml",
        "[pools.NAME]
zones = ['old']
[pools.NAME.labels] # [pools.old]
k = 'old'
[apps.old]
pool = 'NAME'
",
    ),
    (
        "topology/e.toml",
        "[pools]
NAME.labels.k = 'v'
NAME.zones = ['z']
[apps]
old.pool = ['NAME']
",
    ),
];

#[test]
fn the_name_and_its_references_change_and_no_other_byte() {
    let repo = Repo::new().with("topology/other.yaml", POOLS);
    for (path, topology) in FILES {
        repo.write(path, topology.replace("NAME", "old"));
    }
    repo.run("generate").ok();

    repo.run_read_only("rename-pool old older").exits(2).stderr_has("has a pool `older` already");
    repo.run_read_only("rename-pool odl new").exits(2).stderr_has("did you mean `old`?");
    repo.run_read_only("rename-pool old new --dry-run").ok();

    repo.run("rename-pool old new").ok().stdout_has("0 to restart");
    for (path, topology) in FILES {
        assert_eq!(repo.read(path), topology.replace("NAME", "new"));
    }
    repo.run("check").ok();
}

#[test]
fn labels_change_on_request() {
    let repo = Repo::of(&format!("{POOLS}apps: {{x: {{profile: plain, pool: a}}}}"));

    let run = repo.json("rename-pool a 010 --labels").ok();
    assert_eq!(run.column("changes", "restarts"), json!([true]));

    let expected = json!({
        "nodeSelector": {"dedicated": "010"},
        "tolerations": [toleration("dedicated", "010")],
    });
    assert_eq!(repo.values("x"), expected);
}

#[test]
fn an_imported_pool_is_left_to_its_source() {
    let repo = Repo::of(POOLS);
    repo.sh(r#"echo '{"c": {"pools": {"born": {}}}}' | topogen import terraform -"#).ok();

    repo.run_read_only("rename-pool born other").exits(2).stderr_has("rename it at its source");
}

#[test]
fn a_name_that_an_alias_shares_with_a_label_is_refused() {
    let repo = Repo::of("pools:\n  &p a: {labels: {dedicated: *p}}\n");
    repo.run_read_only("rename-pool a b").exits(2).stderr_has("without changing something else");
}

#[test]
fn a_rename_that_strands_a_literal_is_not_saved() {
    let literal = json!({"profile": "plain", "nodeSelector": {"dedicated": "a"}, "tolerations": [toleration("dedicated", "a")]});
    let repo = Repo::of(&format!("{POOLS}apps: {{web: {literal}}}"));

    let run = repo.run_read_only("rename-pool a z --labels --format json").exits(1);
    assert_eq!(run.finds(&["stranded"]).column("changes", "stranded"), json!([true]));

    repo.json("rename-pool a z").ok().finds(&[]);
}

#[test]
fn no_pool_becomes_the_word_for_every_pool() {
    let repo = Repo::of(&format!("{POOLS}apps: {{agent: {{profile: plain, cover: a}}}}"));

    repo.run_read_only("rename-pool a all").exits(2).stderr_has("`cover: all` means every pool");
}
