//! Whole outputs beside their input: one for each rule, and one for each format.
//!
//! A snapshot holds no temporary path, no version, and none of Helm's own words.

mod commands;
mod formats;
mod verify;

use crate::support::*;

/// An untainted pool, and a dedicated one.
const GENERAL_AND_DB: &str = "\
pools:
  general: {labels: {role: general}}
  db: {labels: {dedicated: db}, taints: ['dedicated=db:NoSchedule']}
";

/// A repository whose cluster has the pools `general` and `db`, and these lines after them.
fn cluster_with(lines: &str) -> Repo {
    Repo::of(&format!("{GENERAL_AND_DB}{lines}"))
}

/// Whether a line of a snapshot is the first line of a finding of this rule.
fn starts_finding(line: &str, rule: &str) -> bool {
    let line = line.trim_start();
    let is_diagnostic = ["error", "warning", "note"]
        .iter()
        .any(|severity| line.starts_with(&format!("{severity}[{rule}]: ")));
    let is_annotation = line.starts_with("::") && line.contains(&format!("title={rule}::"));
    is_diagnostic || is_annotation
}

#[test]
fn every_rule_has_a_snapshot() {
    let mut sources = String::new();
    for file in project_files("tests/cli/snapshots") {
        if file.ends_with(".rs") {
            sources += &project_file(&format!("tests/cli/snapshots/{file}"));
        }
    }

    let mut missing = rule_ids();
    missing.retain(|rule| !sources.lines().any(|line| starts_finding(line, rule)));
    assert!(missing.is_empty(), "no snapshot in tests/cli/snapshots shows {missing:?}");
}
