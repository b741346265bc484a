//! The format for scripts: one object. Fields may be added, and are never renamed.

use std::io::{self, Write};

use serde::ser::{SerializeMap, Serializer};
use serde_json::json;

use super::{Outcome, Section};
use crate::diagnostic::{Finding, Rule, Severity, Span};
use crate::generate::drift::FileChange;

#[derive(serde::Serialize)]
pub struct JsonFinding<'a> {
    rule: Rule,
    severity: Severity,
    message: String,
    help: Option<&'a str>,
    cluster: Option<&'a str>,
    app: Option<&'a str>,
    workload: Option<&'a str>,
    pools: &'a [String],
    file: Option<&'a str>,
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    related: Option<serde_json::Value>,
}

impl<'a> From<&'a Finding> for JsonFinding<'a> {
    fn from(finding: &'a Finding) -> Self {
        let related = |(span, caption): &(Span, _)| json!({"message": caption, "file": span.file.path, "line": span.line()});
        Self {
            rule: finding.rule,
            severity: finding.severity,
            message: finding.full_message(),
            help: finding.help.as_deref(),
            cluster: finding.cluster.as_deref(),
            app: finding.app.as_deref(),
            workload: finding.workload.as_deref(),
            pools: &finding.pools,
            file: finding.file.as_deref(),
            line: finding.span.as_ref().map(Span::line),
            related: finding.related.as_ref().map(related),
        }
    }
}

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::new(&mut *out);
    let mut object = serializer.serialize_map(None)?;
    object.serialize_entry("version", &1)?;
    object.serialize_entry(
        "findings",
        &outcome.findings.iter().map(JsonFinding::from).collect::<Vec<_>>(),
    )?;
    let mut files = None::<Vec<&FileChange>>;
    for section in &outcome.sections {
        match section {
            Section::Written(changes) | Section::Diffs(changes) => {
                files.get_or_insert_default().extend(changes)
            }
            Section::Data(field, value) => object.serialize_entry(field, value)?,
            Section::Line(_) | Section::Document(_) | Section::Table(_) => {}
        }
    }
    files.map_or(Ok(()), |files| object.serialize_entry("files", &files))?;
    object.end()?;
    writeln!(out)
}
