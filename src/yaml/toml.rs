//! TOML text to the same tree as YAML.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Key, Node, Value};
use crate::diagnostic::{File, Findings, Result, invalid};

pub fn parse(file: &Arc<File>) -> Result<Node> {
    let (root, errors) = DeTable::parse_recoverable(&file.text);
    let mut findings: Findings = errors
        .iter()
        .map(|error| {
            let place = file.place(error.span().unwrap_or_default());
            let message = match error.message() {
                "duplicate key" => format!("duplicate key `{}`", place.text()),
                other => format!("not valid TOML: {other}"),
            };
            invalid(message).at(&place)
        })
        .collect();
    // One slip can fail in several ways.
    findings.sort_by_key(|finding| finding.place.as_ref().map(|place| place.line()));
    findings.dedup_by_key(|finding| finding.place.as_ref().map(|place| place.line()));
    findings.or(Node { value: table(file, root.get_ref()), place: Some(file.place(0..0)) })
}

fn table(file: &Arc<File>, table: &DeTable) -> Value {
    let entries = table.iter().map(|(key, value)| {
        let place = Some(file.place(key.span()));
        (Key { place, ..Key::from(key.get_ref().as_ref()) }, node(file, value))
    });
    Value::Map(Arc::new(entries.collect()))
}

fn node(file: &Arc<File>, spanned: &Spanned<DeValue>) -> Node {
    let place = file.place(spanned.span());
    let value = match spanned.get_ref() {
        DeValue::String(text) => Value::Text(text.as_ref().into()),
        DeValue::Array(items) => {
            Value::List(Arc::new(items.iter().map(|item| node(file, item)).collect()))
        }
        DeValue::Table(entries) => table(file, entries),
        _ => Value::Bare(place.text().into()),
    };
    Node { value, place: Some(place) }
}
