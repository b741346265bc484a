//! TOML text to the same tree as YAML.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

use crate::diagnostic::{File, Finding, Findings, Result, Span, invalid};
use crate::yaml::{Key, Map, Node, Value};

pub fn parse(file: &Arc<File>) -> Result<Node> {
    let (root, errors) = DeTable::parse_recoverable(&file.text);
    if !errors.is_empty() {
        return Err(first_of_each_line(file, &errors));
    }

    Ok(Node { value: table(file, root.get_ref()), span: Some(file.span(0..0)) })
}

/// One finding for each line that has errors, since one slip can fail in several ways.
fn first_of_each_line(file: &Arc<File>, errors: &[Error]) -> Findings {
    let mut findings: Vec<_> = errors.iter().map(|error| finding(file, error)).collect();
    let line = |finding: &Finding| finding.span.as_ref().map(Span::line);

    findings.sort_by_key(line);
    findings.dedup_by_key(|finding| line(finding));
    Findings::from_iter(findings)
}

fn finding(file: &Arc<File>, error: &Error) -> Finding {
    let span = file.span(error.span().unwrap_or_default());
    let message = match error.message() {
        "duplicate key" => format!("duplicate key `{}`", span.text()),
        other => format!("not valid TOML: {other}"),
    };
    invalid(message).at(&span)
}

fn table(file: &Arc<File>, table: &DeTable) -> Value {
    let mut map = Map::default();

    for (name, value) in table {
        let key = Key { span: Some(file.span(name.span())), ..Key::from(name.get_ref().as_ref()) };
        map.insert(key, node(file, value));
    }
    Value::Map(Arc::new(map))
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
