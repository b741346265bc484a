//! `schema`, `completions` and `man`.

use crate::support::*;

#[test]
fn the_schemas_have_the_keys_of_the_files() {
    let repo = Repo::new();

    let schema = repo.run("schema").ok().value();
    let app = &schema["definitions"]["App"];
    for key in ["pool", "profile", "valuesPrefix", "extends"] {
        assert!(app["properties"].get(key).is_some(), "no {key} in {app}");
    }
    assert_eq!(app["additionalProperties"], false);

    repo.run("schema profile").ok().stdout_has("podLabels");
}

#[test]
fn the_completions_and_the_manual_have_the_commands() {
    let repo = Repo::new();
    repo.run("completions zsh").ok().stdout_has("rename-pool");
    repo.run("man").ok().stdout_has(".SH \"TOPOGEN VERIFY\"");
}
