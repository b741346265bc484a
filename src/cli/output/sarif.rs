//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::finding::{checkout_path, paragraph};
use super::outcome::Outcome;
use crate::diagnostic::{Finding, Rule, Span};

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(outcome: &Outcome, checkout_prefix: &str, out: &mut impl Write) -> io::Result<()> {
    let findings = outcome.annotations();
    let results: Value = findings.iter().map(|finding| result(finding, checkout_prefix)).collect();

    let log = json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": driver(&findings)},
            "invocations": [{"executionSuccessful": !outcome.findings.has_fatal()}],
            "results": results,
        }],
    });
    writeln!(out, "{log:#}")
}

/// topogen itself, with the rules that `findings` belong to.
fn driver(findings: &[Finding]) -> Value {
    let rules: BTreeSet<_> = findings.iter().map(|finding| finding.rule).collect();
    let rules: Value = rules.into_iter().map(rule).collect();

    json!({"name": "topogen", "version": env!("CARGO_PKG_VERSION"), "rules": rules})
}

fn rule(rule: Rule) -> Value {
    json!({"id": rule.id(), "shortDescription": {"text": rule.summary()}})
}

fn result(finding: &Finding, checkout_prefix: &str) -> Value {
    json!({
        "ruleId": finding.rule.id(),
        "level": finding.severity,
        "message": {"text": paragraph(finding)},
        "locations": locations(finding, checkout_prefix),
    })
}

fn locations(finding: &Finding, checkout_prefix: &str) -> Value {
    let Some(path) = checkout_path(finding, checkout_prefix) else { return json!([]) };

    json!([{
        "physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&path, ESCAPED_IN_URI).to_string()},
            "region": {"startLine": finding.span.as_ref().map_or(1, Span::line)},
        },
    }])
}
