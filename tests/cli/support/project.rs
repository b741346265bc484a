//! This project's own files, and the lists that tests compare them with.

use std::path::Path;

use super::{Repo, Value, files_under, list, read_text, text};

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

#[track_caller]
pub fn project_file(path: &str) -> String {
    read_text(&Path::new(PROJECT).join(path))
}

/// The paths of all files in a folder of the project, from that folder.
pub fn project_files(folder: &str) -> Vec<String> {
    files_under(&Path::new(PROJECT).join(folder)).into_keys().collect()
}

/// The cases of a file in `tests/data/`.
pub fn recorded_cases(file: &str) -> Vec<Value> {
    let lines = project_file(&format!("tests/data/{file}"));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn built_in_profiles() -> Vec<String> {
    project_files("templates/profiles").iter().map(|file| file.replace(".yaml", "")).collect()
}

/// The id of every rule, as `topogen schema` lists them.
pub fn rule_ids() -> Vec<String> {
    let schema = Repo::new().run("schema").ok().value();
    let rules = list(&schema["definitions"]["Rule"]["oneOf"]);
    assert!(!rules.is_empty(), "the schema lists no rules");
    rules.iter().map(|rule| text(&rule["const"]).to_owned()).collect()
}
