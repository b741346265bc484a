//! Changes a tree. A collection that other trees share is copied on its first change.

use std::sync::Arc;

use super::{Map, Node, Value};
use crate::yaml::Step;

impl Node {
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

    /// The list item that `step` numbers, or else the value of the key `step`, made if it is
    /// missing.
    pub fn child_mut(&mut self, step: &str) -> &mut Node {
        let index = step.parse::<usize>().ok().filter(|&index| index < self.items().len());

        match (self, index) {
            (Node { value: Value::List(items), .. }, Some(index)) => {
                &mut Arc::make_mut(items)[index]
            }
            (node, _) => node.map_mut().entry(step.into()).or_default(),
        }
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

    /// Puts `value` where `steps` lead, and makes the maps on the way.
    pub fn set<S: AsRef<str>>(&mut self, steps: impl IntoIterator<Item = S>, value: Node) {
        let mut node = self;
        for step in steps {
            node = node.child_mut(step.as_ref());
        }
        *node = value;
    }

    pub fn set_path(&mut self, path: &[Step], value: Node) {
        *self.at_path_mut(path) = value;
    }

    /// Takes an entry out of a map, and keeps the order of the others.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        // Checked first, since `map_mut` would turn anything else into a map.
        self.key(key)?;
        self.map_mut().shift_remove(key)
    }

    /// Lays `over` on top: maps merge, and anything else replaces.
    pub fn merge(&mut self, over: &Node) {
        if self.as_map().is_none() || over.as_map().is_none() {
            *self = over.clone();
            return;
        }

        for (key, value) in over.entries() {
            self.map_mut().entry(key.clone()).or_default().merge(value);
        }
    }

    /// Visits the text of every key and every scalar.
    pub fn visit_strings<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        if let Some(text) = self.text() {
            visit(text);
        }
        for item in self.items() {
            item.visit_strings(visit);
        }
        for (key, value) in self.entries() {
            visit(key);
            value.visit_strings(visit);
        }
    }

    /// Applies a JSON merge patch. That is [`Self::merge`], except that a null removes its key.
    pub fn apply_merge_patch(&mut self, patch: &Node) {
        if patch.as_map().is_none() {
            *self = patch.clone();
            return;
        }

        self.map_mut();
        for (key, value) in patch.entries() {
            if value.is_null() {
                self.remove(key);
            } else {
                self.map_mut().entry(key.clone()).or_default().apply_merge_patch(value);
            }
        }
    }

    /// A copy with each string rewritten. Keys stay as they are.
    pub fn map_strings(&self, change: &impl Fn(&str) -> String) -> Node {
        let value = match &self.value {
            Value::List(items) => {
                let items = items.iter().map(|item| item.map_strings(change));
                Value::List(Arc::new(items.collect()))
            }
            Value::Map(map) => {
                let entries = map.iter().map(|(key, node)| (key.clone(), node.map_strings(change)));
                Value::Map(Arc::new(entries.collect()))
            }
            scalar => match self.as_string() {
                Some(text) => Value::Text(change(text).into()),
                None => scalar.clone(),
            },
        };
        Node { value, span: self.span.clone() }
    }
}
