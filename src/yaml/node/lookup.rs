//! Finds the nodes below a node. Null counts as absent, as it does in Kubernetes.

use std::sync::Arc;

use super::{Entries, Key, Node, Value};
use crate::yaml::Step;

impl Node {
    /// A map's value by its key, or a list's item by its index in digits.
    pub fn get(&self, step: &str) -> Option<&Node> {
        let child = match &self.value {
            Value::Map(map) => map.get(step),
            Value::List(items) => items.get(step.parse::<usize>().ok()?),
            _ => None,
        };
        child.filter(|node| !node.is_null())
    }

    /// A map's key as it was written, even where its value is null.
    pub fn key(&self, name: &str) -> Option<&Key> {
        let (key, _) = self.as_map()?.get_key_value(name)?;
        Some(key)
    }

    /// Follows `steps`, each as [`Self::get`] does.
    pub fn at<S: AsRef<str>>(&self, steps: impl IntoIterator<Item = S>) -> Option<&Node> {
        steps.into_iter().try_fold(self, |node, step| node.get(step.as_ref()))
    }

    pub fn child(&self, step: &Step) -> Option<&Node> {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(index) => self.get(&index.to_string()),
            Step::EachItem | Step::EachKey | Step::AnyDepth => None,
        }
    }

    pub fn at_path(&self, path: &[Step]) -> Option<&Node> {
        path.iter().try_fold(self, Node::child)
    }

    /// Follows a dotted path that is written in the code, such as `metadata.name`.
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
        self.dig(dotted).map(Node::items).unwrap_or_default()
    }

    pub fn entries_at(&self, dotted: &str) -> Entries<'_> {
        self.dig(dotted).map(Node::entries).unwrap_or_default()
    }

    /// Visits each map entry at any depth, null or not, with its path. It goes into an entry's
    /// value only where `visit` gives `true`.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&[Step], &'a Key, &'a Node) -> bool) {
        self.walk_from(&mut Vec::new(), visit);
    }

    fn walk_from<'a>(
        &'a self,
        path: &mut Vec<Step>,
        visit: &mut impl FnMut(&[Step], &'a Key, &'a Node) -> bool,
    ) {
        for (key, value) in self.entries() {
            path.push(Step::Key(Arc::clone(&key.text)));
            if visit(path, key, value) {
                value.walk_from(path, visit);
            }
            path.pop();
        }

        for (index, item) in self.items().iter().enumerate() {
            path.push(Step::Index(index));
            item.walk_from(path, visit);
            path.pop();
        }
    }
}
