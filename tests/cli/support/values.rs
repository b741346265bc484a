//! YAML and JSON as plain values, read without any of topogen's code.

use serde_json::Map;

use super::Value;

#[track_caller]
pub fn yaml(text: &str) -> Value {
    let mut options = serde_saphyr::Options::default();
    options.budget = None;
    options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;

    match serde_saphyr::from_str_with_options(text, options) {
        Ok(value) => value,
        Err(error) => panic!("{error}\n{text}"),
    }
}

/// The documents of a YAML stream, less the empty ones.
pub fn documents(text: &str) -> Vec<Value> {
    format!("\n{text}").split("\n---").map(yaml).filter(|document| !document.is_null()).collect()
}

/// The items of a list. Any other value has none.
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// The entries of a value that must be a map.
#[track_caller]
pub fn entries(value: &Value) -> &Map<String, Value> {
    match value {
        Value::Object(entries) => entries,
        _ => panic!("not a map: {value}"),
    }
}

/// The text of a value that must be a string.
#[track_caller]
pub fn text(value: &Value) -> &str {
    match value {
        Value::String(text) => text,
        _ => panic!("not a string: {value}"),
    }
}

/// Lays `over` on `base` as Helm does, for values without nulls.
pub fn merge(base: &mut Value, over: &Value) {
    let (Value::Object(base_entries), Value::Object(over_entries)) = (&mut *base, over) else {
        *base = over.clone();
        return;
    };
    for (key, value) in over_entries {
        merge(base_entries.entry(key).or_insert(Value::Null), value);
    }
}
