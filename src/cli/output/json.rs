//! The format for scripts: one object. Fields may be added, and are never renamed.

use std::io::{self, Write};

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};

use super::outcome::{Outcome, Section};
use crate::diagnostic::{Finding, Rule, Severity, Span};

const VERSION: u32 = 1;

#[derive(Serialize)]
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
    related: Option<JsonRelated<'a>>,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    message: &'a str,
    file: &'a str,
    line: usize,
}

impl<'a> From<&'a Finding> for JsonFinding<'a> {
    fn from(finding: &'a Finding) -> Self {
        let related = finding.related.as_ref().map(|(span, caption)| JsonRelated {
            message: caption,
            file: &span.file.path,
            line: span.line(),
        });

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
            related,
        }
    }
}

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let findings: Vec<_> = outcome.findings.iter().map(JsonFinding::from).collect();

    let mut serializer = serde_json::Serializer::new(&mut *out);
    let mut object = serializer.serialize_map(None)?;
    object.serialize_entry("version", &VERSION)?;
    object.serialize_entry("findings", &findings)?;

    let mut file_lists = Vec::new();
    for section in &outcome.sections {
        match section {
            Section::Data(field, value) => object.serialize_entry(field, value)?,
            Section::Written(changes) | Section::Diffs(changes) => file_lists.push(changes),
            Section::Lead(_)
            | Section::Line(_)
            | Section::Document(_)
            | Section::Table(_)
            | Section::Unchecked(_) => {}
        }
    }

    // A command that deals in files has this field, even where none changed.
    if !file_lists.is_empty() {
        let files: Vec<_> = file_lists.into_iter().flatten().collect();
        object.serialize_entry("files", &files)?;
    }

    object.end()?;
    writeln!(out)
}
