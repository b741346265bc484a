//! The tree. Cloning a node is cheap, and equality compares meaning, not spelling or place.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{Step, scalar};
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
    Text(Arc<str>),
    List(Arc<Vec<Node>>),
    Map(Arc<Map>),
}

pub type Map = IndexMap<Key, Node>;

#[derive(Clone, Debug)]
pub struct Key {
    pub text: Arc<str>,
    pub bare: bool,
    pub span: Option<Span>,
}

impl Node {
    pub fn bare(text: impl ToString) -> Self {
        Value::Bare(text.to_string().into()).into()
    }

    pub fn null() -> Self {
        Self::bare("null")
    }

    pub fn empty_map() -> Self {
        Map::new().into()
    }

    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>) -> Self {
        entries.into_iter().map(|(key, node)| (key.into(), node)).collect::<Map>().into()
    }

    /// Any of topogen's own types as a tree.
    pub fn of(value: &impl serde::Serialize) -> Self {
        serde_json::to_value(value).unwrap_or_default().into()
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Bare(text) if scalar::is_null(text))
    }

    /// Null, `""`, `[]` or `{}`.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Bare(_) => self.is_null(),
            Value::Text(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(map) => map.is_empty(),
        }
    }

    /// The text of any scalar but null.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Bare(text) | Value::Text(text) if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar that Helm and Kubernetes take for a string.
    pub fn as_string(&self) -> Option<&str> {
        match &self.value {
            Value::Bare(text) if !scalar::is_string(text) => None,
            _ => self.text(),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bare(text) = &self.value { scalar::boolean(text) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Bare(text) = &self.value { scalar::number(text)?.as_i64() } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = &self.value { Some(map) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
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
    pub fn entries(&self) -> impl Iterator<Item = (&Key, &Node)> + Clone {
        self.as_map().into_iter().flatten()
    }

    /// A map's value or a list's item. Null counts as absent, as it does in Kubernetes.
    pub fn get(&self, step: &str) -> Option<&Node> {
        match &self.value {
            Value::Map(map) => map.get(step),
            Value::List(items) => items.get(step.parse::<usize>().ok()?),
            _ => None,
        }
        .filter(|node| !node.is_null())
    }

    pub fn at<S: AsRef<str>>(&self, steps: impl IntoIterator<Item = S>) -> Option<&Node> {
        steps.into_iter().try_fold(self, |node, step| node.get(step.as_ref()))
    }

    pub fn child(&self, step: &Step) -> Option<&Node> {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(index) => self.items().get(*index).filter(|item| !item.is_null()),
            Step::EachItem => None,
        }
    }

    pub fn at_path(&self, path: &[Step]) -> Option<&Node> {
        path.iter().try_fold(self, Node::child)
    }

    /// Follows a dotted path that is written in the code.
    pub fn dig(&self, dotted: &str) -> Option<&Node> {
        self.at(dotted.split('.'))
    }

    pub fn text_at(&self, dotted: &str) -> Option<&str> {
        self.dig(dotted)?.text()
    }

    pub fn int_at(&self, dotted: &str) -> Option<i64> {
        self.dig(dotted)?.as_int()
    }

    pub fn is_true_at(&self, dotted: &str) -> bool {
        self.dig(dotted).and_then(Node::as_bool) == Some(true)
    }

    pub fn items_at(&self, dotted: &str) -> &[Node] {
        self.dig(dotted).map_or(&[], Node::items)
    }

    pub fn entries_at(&self, dotted: &str) -> impl Iterator<Item = (&Key, &Node)> + use<'_> {
        self.dig(dotted).into_iter().flat_map(Node::entries)
    }

    pub fn key(&self, name: &str) -> Option<&Key> {
        self.as_map()?.get_key_value(name).map(|(key, _)| key)
    }

    /// This node as a map to change. Anything else becomes an empty map first.
    pub fn map_mut(&mut self) -> &mut Map {
        match self.value {
            Value::Map(ref mut map) => Arc::make_mut(map),
            _ => {
                self.value = Value::Map(Arc::default());
                self.map_mut()
            }
        }
    }

    /// The child at `step`, made if it is missing.
    pub fn child_mut(&mut self, step: &str) -> &mut Node {
        let index = step.parse::<usize>().ok().filter(|&index| index < self.items().len());
        match (index, self) {
            (Some(index), Node { value: Value::List(items), .. }) => {
                &mut Arc::make_mut(items)[index]
            }
            (_, node) => node.map_mut().entry(step.into()).or_insert_with(Node::null),
        }
    }

    pub fn set<S: AsRef<str>>(&mut self, steps: impl IntoIterator<Item = S>, node: Node) {
        *steps.into_iter().fold(self, |parent, step| parent.child_mut(step.as_ref())) = node;
    }

    /// The node at `path`, made if it is missing.
    pub fn at_path_mut(&mut self, path: &[Step]) -> &mut Node {
        let mut node = self;
        for step in path {
            node = match step {
                Step::Key(key) => node.child_mut(key),
                other => node.child_mut(&other.to_string()),
            };
        }
        node
    }

    pub fn set_path(&mut self, path: &[Step], node: Node) {
        *self.at_path_mut(path) = node;
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        self.key(key)?;
        self.map_mut().shift_remove(key)
    }

    /// Lays `over` on top: maps merge, and anything else replaces.
    pub fn merge(&mut self, over: &Node) {
        if self.as_map().is_none() || over.as_map().is_none() {
            *self = over.clone();
            return;
        }
        for (key, node) in over.entries() {
            self.map_mut().entry(key.clone()).or_insert_with(Node::null).merge(node);
        }
    }

    /// Visits each map entry at any depth with its path, going deeper while `visit` says so.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&[Step], &'a Key, &'a Node) -> bool) {
        self.walk_from(&mut Vec::new(), visit);
    }

    fn walk_from<'a>(
        &'a self,
        path: &mut Vec<Step>,
        visit: &mut impl FnMut(&[Step], &'a Key, &'a Node) -> bool,
    ) {
        for (key, node) in self.entries() {
            path.push(Step::Key(Arc::clone(&key.text)));
            if visit(path, key, node) {
                node.walk_from(path, visit);
            }
            path.pop();
        }
        for (index, node) in self.items().iter().enumerate() {
            path.push(Step::Index(index));
            node.walk_from(path, visit);
            path.pop();
        }
    }

    /// A copy with each string rewritten. Keys stay as they are.
    pub fn map_strings(&self, change: &impl Fn(&str) -> String) -> Node {
        let value = match &self.value {
            Value::List(items) => {
                Value::List(Arc::new(items.iter().map(|item| item.map_strings(change)).collect()))
            }
            Value::Map(map) => Value::Map(Arc::new(
                map.iter().map(|(key, node)| (key.clone(), node.map_strings(change))).collect(),
            )),
            other => {
                self.as_string().map_or_else(|| other.clone(), |s| Value::Text(change(s).into()))
            }
        };
        Node { value, span: self.span.clone() }
    }

    /// What Helm makes of this tree.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Bare(text) if scalar::is_null(text) => Json::Null,
            Value::Bare(text) => scalar::boolean(text)
                .map(Json::Bool)
                .or_else(|| scalar::number(text).map(Json::Number))
                .unwrap_or_else(|| Json::from(&**text)),
            Value::Text(text) => Json::from(&**text),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(map) => map.iter().map(|(key, node)| (&**key, node.to_json())).collect(),
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => a == b,
            (Value::List(_) | Value::Map(_), _) | (_, Value::List(_) | Value::Map(_)) => false,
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

impl From<Json> for Node {
    fn from(json: Json) -> Self {
        match json {
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.into_iter().map(Node::from).collect(),
            Json::Object(map) => {
                map.into_iter().map(|(k, v)| (k.as_str().into(), v.into())).collect::<Map>().into()
            }
            scalar => Node::bare(scalar),
        }
    }
}

impl serde::Serialize for Node {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self { text: text.into(), bare: false, span: None }
    }
}

impl Key {
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl std::ops::Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl std::borrow::Borrow<str> for Key {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Key {}

impl std::hash::Hash for Key {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}
