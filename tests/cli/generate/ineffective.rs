//! Placements that would not do what they say.

use crate::support::*;

fn with_profile(app: &str, components: &str) -> Repo {
    Repo::of(&format!("{POOLS}apps: {{web: {{profile: p, {app}}}}}"))
        .with("templates/profiles/p.yaml", format!("components: {components}"))
}

#[test]
fn nothing_is_written_into_a_list() {
    for (app, components) in [
        ("pool: a", "{one: {path: workers.0}}"),
        ("pool: a", "{one: {path: ., fields: {tolerations: workers.12.tolerations}}}"),
        ("pool: a, valuesPrefix: charts.0", "{one: {path: .}}"),
    ] {
        with_profile(app, components)
            .run_read_only("generate")
            .exits(2)
            .stderr_has("replaces lists whole");
    }
}

#[test]
fn a_key_that_is_a_number_is_written_in_a_list_of_steps() {
    let values = with_profile("pool: a", "{one: {path: [shards, '0']}}").values("web");

    assert_eq!(values["shards"]["0"]["nodeSelector"], json!({"dedicated": "a"}));
}

#[test]
fn a_component_that_moves_with_another_is_named() {
    let shared = "{one: {path: .}, two: {path: .}}";

    let run = with_profile("components: {one: {pool: a}}", shared).json("generate").ok();
    run.finds(&["cannot-place"]).stdout_has("`two` shares the value `nodeSelector` with `one`");

    with_profile("components: {one: {pool: a}, two: {pool: a}}", shared)
        .json("generate")
        .ok()
        .finds(&[]);
}

#[test]
fn a_target_that_no_file_carries_is_a_warning() {
    let repo = Repo::of(&format!("{POOLS}apps: {{web: {{pool: a}}}}"));
    repo.json("generate").ok().finds(&["cannot-place"]);
    repo.json("check").ok().finds(&["cannot-place"]);

    repo.replace("topology/c.yaml", "{pool: a}", "{pool: a, mode: verify}");
    repo.json("generate").ok().finds(&[]);
}
