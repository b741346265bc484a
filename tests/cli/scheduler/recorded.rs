//! The cases in `tests/data/scheduler-cases.jsonl`.

use super::{Prediction, names, predict};
use crate::support::*;

/// The summary at the start of the scheduler's message, with pools for its nodes.
fn summary_for_pools(message: &str) -> String {
    let summary = message.split(" no new claims").next().unwrap();
    summary.replace("nodes are", "pools are").replace("node(s)", "pool(s)")
}

fn assert_agrees(case: &Value) {
    let specs = [case["pod"].clone()];
    let Prediction { pools, errors } = predict(&case["pools"], &specs).remove(0);
    assert_eq!(pools, names(&case["feasible"]), "{case}");

    if !case["rejected"].is_null() {
        let rules: Vec<_> = errors.iter().map(|error| &error["rule"]).collect();
        assert_eq!(rules, ["invalid-scheduling"], "{case}");
    } else if let Some(message) = case["message"].as_str() {
        let first_line = text(&errors[0]["message"]).lines().next().unwrap();
        assert_eq!(first_line, summary_for_pools(message), "{case}");
    } else {
        assert!(errors.is_empty(), "{case}\n{errors:?}");
    }
}

#[test]
fn every_recorded_case_agrees() {
    let cases = recorded_cases("scheduler-cases.jsonl");
    assert!(cases.len() >= 500);

    for case in &cases {
        assert_agrees(case);
    }
}
