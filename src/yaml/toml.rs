//! TOML text to the same tree as YAML.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Key, Node, Value};
use crate::diagnostic::{File, Findings, Result, invalid};

pub fn parse(file: &Arc<File>) -> Result<Node> {
    let (root, errors) = DeTable::parse_recoverable(&file.text);
    let mut findings: Vec<_> = errors
        .iter()
        .map(|error| {
            let span = file.span(error.span().unwrap_or_default());
            let message = match error.message() {
                "duplicate key" => format!("duplicate key `{}`", span.text()),
                other => format!("not valid TOML: {other}"),
            };
            invalid(message).at(&span)
        })
        .collect();
    // One slip can fail in several ways.
    findings.sort_by_key(|finding| finding.span.as_ref().map(|span| span.line()));
    findings.dedup_by_key(|finding| finding.span.as_ref().map(|span| span.line()));
    Findings::from_iter(findings)
        .into_result(Node { value: table(file, root.get_ref()), span: Some(file.span(0..0)) })
}

fn table(file: &Arc<File>, table: &DeTable) -> Value {
    let entries = table.iter().map(|(key, value)| {
        let span = Some(file.span(key.span()));
        (Key { span, ..Key::from(key.get_ref().as_ref()) }, node(file, value))
    });
    Value::Map(Arc::new(entries.collect()))
}

fn node(file: &Arc<File>, spanned: &Spanned<DeValue>) -> Node {
    let span = file.span(spanned.span());
    let value = match spanned.get_ref() {
        DeValue::String(text) => Value::Text(text.as_ref().into()),
        DeValue::Array(items) => {
            Value::List(Arc::new(items.iter().map(|item| node(file, item)).collect()))
        }
        DeValue::Table(entries) => table(file, entries),
        _ => Value::Bare(span.text().into()),
    };
    Node { value, span: Some(span) }
}
