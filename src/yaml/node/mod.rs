//! The tree. Cloning a node is cheap, and equality compares meaning, not spelling or place.
//!
//! This file makes nodes and says what one holds. `lookup` finds the nodes below it, `change`
//! alters them, and `json` converts them.

mod change;
mod json;
mod key;
mod lookup;
mod spans;

use std::sync::Arc;

use indexmap::IndexMap;
pub use key::{Key, Repeat};

use super::scalar;
use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// `None` for a node that topogen made.
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// An unquoted scalar, as typed. Its reader decides whether `010` is a string or a number.
    Bare(Arc<str>),
    /// A scalar that is a string to every reader.
    Text(Arc<str>),
    List(Arc<Vec<Node>>),
    Map(Arc<Map>),
}

pub type Map = IndexMap<Key, Node, foldhash::fast::RandomState>;

type Entries<'a> = indexmap::map::Iter<'a, Key, Node>;

impl Node {
    pub fn bare(text: impl ToString) -> Self {
        Value::Bare(text.to_string().into()).into()
    }

    pub fn null() -> Self {
        Self::bare("null")
    }

    pub fn empty_map() -> Self {
        Map::default().into()
    }

    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        let map: Map = entries.into_iter().map(|(key, node)| (key.into(), node)).collect();
        map.into()
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Bare(text) if scalar::is_null(text))
    }

    /// Whether it is null, `""`, `[]` or `{}`.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Bare(text) => scalar::is_null(text),
            Value::Text(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(map) => map.is_empty(),
        }
    }

    /// Whether it is a list or a map.
    pub fn is_collection(&self) -> bool {
        matches!(self.value, Value::List(_) | Value::Map(_))
    }

    /// The text of any scalar but null.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Bare(text) if !scalar::is_null(text) => Some(text),
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar that Helm and Kubernetes take for a string.
    pub fn as_string(&self) -> Option<&str> {
        match &self.value {
            Value::Bare(text) if scalar::is_string(text) => Some(text),
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match &self.value {
            Value::Bare(text) => scalar::boolean(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match &self.value {
            Value::Bare(text) => scalar::number(text)?.as_i64(),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    /// The items of a list; anything else stands for a list of itself.
    pub fn one_or_many(&self) -> &[Node] {
        self.as_list().unwrap_or(std::slice::from_ref(self))
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Node] {
        self.as_list().unwrap_or_default()
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> Entries<'_> {
        self.as_map().map(Map::iter).unwrap_or_default()
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.entries().map(|(_, value)| value))
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::List(left), Value::List(right)) => left == right,
            (Value::Map(left), Value::Map(right)) => left == right,
            _ if self.is_collection() || other.is_collection() => false,
            _ => self.to_json() == other.to_json(),
        }
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::null()
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, span: None }
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Value::Text(text.into()).into()
    }
}

impl From<Map> for Node {
    fn from(map: Map) -> Self {
        Value::Map(Arc::new(map)).into()
    }
}

impl FromIterator<Node> for Node {
    fn from_iter<I: IntoIterator<Item = Node>>(items: I) -> Self {
        Value::List(Arc::new(items.into_iter().collect())).into()
    }
}
