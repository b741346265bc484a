//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Outcome, checkout_path, checkout_prefix};
use crate::diagnostic::Finding;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let (findings, prefix) = (outcome.annotations(), checkout_prefix());
    let rules = findings.iter().map(|finding| finding.rule).collect::<BTreeSet<_>>();
    let rules = rules
        .into_iter()
        .map(|rule| json!({"id": rule.id(), "shortDescription": {"text": rule.summary()}}));
    let log = json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": {"name": "topogen", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()}},
            "invocations": [{"executionSuccessful": !outcome.findings.has_fatal()}],
            "results": findings.iter().map(|finding| result(finding, &prefix)).collect::<Value>(),
        }],
    });
    writeln!(out, "{log:#}")
}

fn result(finding: &Finding, prefix: &str) -> Value {
    let location = checkout_path(prefix, finding).map(|path| {
        json!({"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&path, ESCAPED).to_string()},
            "region": {"startLine": finding.span.as_ref().map_or(1, |span| span.line())},
        }})
    });
    json!({
        "ruleId": finding.rule.id(),
        "level": finding.severity.word(),
        "message": {"text": finding.as_paragraph()},
        "locations": location.as_slice(),
    })
}
