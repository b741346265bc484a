//! What an import does to a topology that is there already.

use crate::support::terraform::{Resource, gke_pool, state};
use crate::support::*;

fn pool_names(repo: &Repo) -> Value {
    repo.json("list pools").ok().column("pools", "name")
}

#[test]
fn bad_input_leaves_the_topology_as_it_was() {
    let good = state("one", &[gke_pool("p")]);
    let repo =
        Repo::of("pools: {own: {}}").with("state.json", &good).with("topology/c/mine.yaml", "");
    repo.run("import terraform state.json").ok();

    for (input, flags, words) in [
        (&good[..good.len() - 20], "", "cut short"),
        ("", "", "is empty"),
        ("{}", "", "no pools and no clusters"),
        (r#"{"format_version": "1.0"}"#, "", "no pools and no clusters"),
        (r#"{"version": 4, "resources": "hunter2"}"#, "", "not in a shape that Terraform writes"),
        (
            r#"{"topogen": {"value": {"c": {"pools": {"p": {"taints": "a"}}}}}}"#,
            "",
            "expected a list",
        ),
        (r#"{"topogen": {"value": {"../c": {"pools": {}}}}}"#, "", "one plain path segment"),
        (&good, "--name mine", "is hand-written"),
        (&good, "--cluster other", "the input has no cluster `other`"),
        (&state("one", &[gke_pool("own")]), "", "defined twice"),
        (&state("two", &[gke_pool("q")]), "", "another Terraform state"),
    ] {
        repo.write("input.json", input);
        repo.run_read_only(&format!("import terraform input.json {flags}"))
            .exits(2)
            .stderr_has(words)
            .never_says("hunter2");
    }
}

/// A cluster with a hand-written pool, and the pool `p` from `one.json`. `two.json` is another
/// state, with the pool `q`.
fn with_two_states() -> Repo {
    let repo = Repo::of("pools: {own: {}}")
        .with("one.json", state("one", &[gke_pool("p")]))
        .with("two.json", state("two", &[gke_pool("q")]));
    repo.run("import terraform one.json").ok();
    repo
}

#[test]
fn a_second_state_can_have_a_file_of_its_own() {
    let repo = with_two_states();

    repo.run("import terraform two.json --name second").ok();
    assert_eq!(pool_names(&repo), json!(["own", "p", "q"]));
}

#[test]
fn replace_hands_the_file_over_to_another_state() {
    let repo = with_two_states();
    repo.run_read_only("import terraform two.json").exits(2).stderr_has("`--replace`");

    repo.json("import terraform two.json --replace").ok().finds(&["pool-removed"]);
    assert_eq!(pool_names(&repo), json!(["own", "q"]));

    repo.run_read_only("import terraform two.json").ok();
    repo.run_read_only("import terraform one.json").exits(2).stderr_has("another Terraform state");
}

#[test]
fn replace_never_overwrites_a_hand_written_file() {
    let repo = with_two_states().with("topology/c/mine.yaml", "pools: {mine: {}}");

    repo.run_read_only("import terraform two.json --name mine --replace")
        .exits(2)
        .stderr_has("is hand-written");
}

#[test]
fn a_pool_that_is_gone_is_saved_and_its_apps_are_named() {
    let repo = Repo::of("apps: {shop: {profile: plain, pool: p}}")
        .with("state.json", state("l", &[gke_pool("p")]));
    repo.run("import terraform state.json --generate").ok();
    let generated = repo.files("generated");
    assert_eq!(generated.len(), 1);

    repo.write("state.json", state("l", &[gke_pool("q")]));
    repo.run_read_only("import terraform state.json --check").exits(1).stdout_has("\n-  p:");

    repo.sh("STATE=$(cat state.json) topogen import terraform --env STATE --generate")
        .exits(2)
        .stderr_has("c/shop: unknown pool `p`")
        .stdout_has("this import removes `p`");
    assert!(repo.read("topology/c/terraform.yaml").contains("  q:"));
    assert!(generated == repo.files("generated"));
}

fn node_group(cluster: &str, name: &str) -> Resource {
    Resource::new("aws_eks_node_group", json!({"cluster_name": cluster, "node_group_name": name}))
}

#[test]
fn a_cluster_that_has_left_its_state_is_reported() {
    let repo = Repo::new()
        .with("both.json", state("one", &[node_group("prod", "db"), node_group("test", "db")]))
        .with("less.json", state("one", &[node_group("test", "db")]))
        .with("other.json", state("two", &[node_group("lab", "db")]));
    repo.run("import terraform both.json").ok();

    repo.json("import terraform less.json --check").exits(1).finds(&["drift"]).stdout_has("prod");
    repo.json("import terraform less.json").ok().finds(&["pool-removed"]);
    repo.json("import terraform less.json --check --cluster test").ok();
    repo.json("import terraform other.json").ok().finds(&[]);
}

#[test]
fn a_stranded_app_holds_back_only_its_own_cluster() {
    let repo = Repo::new()
        .with("state.json", state("one", &[node_group("prod", "new"), node_group("test", "db")]))
        .with("topology/prod/apps.yaml", "apps: {web: {profile: plain, pool: db}}")
        .with("topology/test/apps.yaml", "apps: {web: {profile: plain, pool: db}}");

    repo.json("import terraform state.json --generate").exits(2).finds(&["unknown-pool"]);

    assert_eq!(Vec::from_iter(repo.files("generated").into_keys()), ["test/web/values.yaml"]);
}
