//! Functions between values and text. An unknown leaf goes through as a marker, in both directions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::arguments::{Arguments, Function};
use crate::hcl::data_sources::documents_in;
use crate::hcl::fault::{Fault, Outcome};
use crate::hcl::value::{Hint, Kind, Value};
use crate::yaml::{self, Node};

pub fn function(name: &str) -> Option<Function> {
    Some(match name {
        "base64decode" => base64_decode,
        "base64encode" => base64_encode,
        "csvdecode" => csv_decode,
        "jsondecode" => |given| {
            decode(given, |text| Some(serde_json::from_str::<serde_json::Value>(text).ok()?.into()))
        },
        "jsonencode" => |given| encode(given, to_json),
        "nonsensitive" => |given| given.get(0).cloned(),
        "sensitive" => |_| Err(Fault::Unknown("the value is marked as sensitive".into())),
        "yamldecode" | "provider::kubernetes::manifest_decode" => {
            |given| decode(given, yaml::parse_text)
        }
        "provider::kubernetes::manifest_decode_multi" => |given| {
            let documents = documents_in(given.get(0)?)?;
            let decoded = documents.chunks(1).map(|one| decode(Arguments(one), yaml::parse_text));
            Ok(Value::tuple(decoded.collect::<Outcome<Vec<_>>>()?))
        },
        "yamlencode" => |given| encode(given, to_yaml),
        _ => return None,
    })
}

fn base64_encode(given: Arguments) -> Outcome<Value> {
    Ok(match given.get(0)?.outline()? {
        (text, None) => STANDARD.encode(&*text).into(),
        (text, Some(doubt)) => Value::unknown(doubt, Hint::Base64(text)),
    })
}

fn base64_decode(given: Arguments) -> Outcome<Value> {
    let bytes = STANDARD.decode(given.text(0)?.replace(['\r', '\n'], "")).ok();
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    text.map(Value::from).ok_or_else(|| Fault::invalid("the text is no Base64 of a string"))
}

fn csv_decode(given: Arguments) -> Outcome<Value> {
    let text = given.text(0)?;
    let mut reader = csv::Reader::from_reader(text.as_bytes());

    let not_csv = |_| Fault::invalid("the text is not valid CSV");
    let header = reader.headers().map_err(not_csv)?.clone();
    let mut rows = Vec::new();
    for record in reader.records() {
        rows.push(Value::object(
            header.iter().zip(record.map_err(not_csv)?.iter().map(Value::from)),
        ));
    }
    Ok(Value::list(rows))
}

fn decode(given: Arguments, parse: fn(&str) -> Option<Node>) -> Outcome<Value> {
    let written = given.get(0)?;
    let (text, doubt) = written.outline()?;

    // The whole of a file is parsed where it stands, so that each value has its own line.
    let file = written.span.as_ref().map(|span| &span.file).filter(|file| file.text == *text);
    let in_place = file.and_then(|file| yaml::parse(file).ok());

    match (parse(&text), doubt) {
        (Some(node), doubt) => {
            Ok(Value::of_node(&in_place.unwrap_or_else(|| node.all_at(None)), doubt.as_ref()))
        }
        (None, Some(doubt)) => Err(Fault::Unknown(doubt)),
        (None, None) => Err(Fault::invalid("the text can't be parsed")),
    }
}

fn encode(given: Arguments, write: fn(&Value) -> String) -> Outcome<Value> {
    let value = given.get(0)?;
    Ok(Value::text_with(&write(value), value.doubt().cloned()))
}

/// As Go writes it, with the characters of HTML escaped.
pub fn to_json(value: &Value) -> String {
    let quoted = |text: &str| {
        quoted(text).replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026")
    };

    match &value.kind {
        Kind::Sequence(_, items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(to_json)).join(","))
        }
        Kind::Mapping(_, entries) => {
            let entries =
                entries.iter().map(|(key, value)| format!("{}:{}", quoted(key), to_json(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(","))
        }
        _ => scalar(value, quoted),
    }
}

/// In Terraform's layout, since a template may put the lines among its own.
fn to_yaml(value: &Value) -> String {
    let indented = |value: &Value| to_yaml(value).trim_end().replace('\n', "\n  ");

    match &value.kind {
        Kind::Sequence(_, items) if !items.is_empty() => {
            items.iter().map(|item| format!("- {}\n", indented(item))).collect()
        }
        Kind::Mapping(_, entries) if !entries.is_empty() => {
            let line = |(key, value): (&String, &Value)| match &value.kind {
                Kind::Sequence(_, items) if !items.is_empty() => {
                    format!("{}:\n{}", quoted(key), to_yaml(value))
                }
                Kind::Mapping(_, inner) if !inner.is_empty() => {
                    format!("{}:\n  {}\n", quoted(key), indented(value))
                }
                _ => format!("{}: {}", quoted(key), to_yaml(value)),
            };
            entries.iter().map(line).collect()
        }
        Kind::Sequence(..) | Kind::Mapping(..) => to_json(value) + "\n",
        _ => scalar(value, quoted) + "\n",
    }
}

fn scalar(value: &Value, quoted: impl Fn(&str) -> String) -> String {
    match (&value.kind, value.outline()) {
        (Kind::Text(_) | Kind::Unknown(..), Ok((text, _))) => quoted(&text),
        (_, Ok((text, _))) => text.to_string(),
        (_, Err(_)) => "null".into(),
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
