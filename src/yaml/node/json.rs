//! Converts between trees and JSON values.

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::{Map, Node, Value};
use crate::yaml::scalar;

impl Node {
    /// Any of topogen's own types as a tree.
    pub fn of(value: &impl Serialize) -> Self {
        serde_json::to_value(value).unwrap_or_default().into()
    }

    /// What Helm makes of this tree.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Bare(text) => bare_to_json(text),
            Value::Text(text) => Json::from(text.as_ref()),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(map) => {
                map.iter().map(|(key, value)| (key.as_str(), value.to_json())).collect()
            }
        }
    }
}

fn bare_to_json(text: &str) -> Json {
    if scalar::is_null(text) {
        Json::Null
    } else if let Some(boolean) = scalar::boolean(text) {
        Json::Bool(boolean)
    } else if let Some(number) = scalar::number(text) {
        Json::Number(number)
    } else {
        Json::from(text)
    }
}

impl From<Json> for Node {
    fn from(json: Json) -> Self {
        match json {
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.into_iter().map(Node::from).collect(),
            Json::Object(object) => {
                let entries = object.into_iter();
                let map: Map =
                    entries.map(|(key, value)| (key.as_str().into(), value.into())).collect();
                map.into()
            }
            Json::Null | Json::Bool(_) | Json::Number(_) => Node::bare(json),
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}
