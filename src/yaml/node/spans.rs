//! Changes where a tree says that it comes from.

use std::sync::Arc;

use super::{Key, Node, Value};
use crate::diagnostic::Span;

impl Node {
    /// A copy in which every key and value is at `span`, as for YAML that stood inside a string.
    pub fn all_at(&self, span: Option<&Span>) -> Node {
        let value = match &self.value {
            Value::List(items) => {
                Value::List(Arc::new(items.iter().map(|item| item.all_at(span)).collect()))
            }
            Value::Map(map) => {
                let moved = |(key, value): (&Key, &Node)| {
                    (Key { span: span.cloned(), ..key.clone() }, value.all_at(span))
                };
                Value::Map(Arc::new(map.iter().map(moved).collect()))
            }
            scalar => scalar.clone(),
        };
        Node { value, span: span.cloned() }
    }

    /// Takes the spans of `written` wherever that has the same key, or the same value, or
    /// a variable in its place.
    pub fn adopt_spans(&mut self, written: &Node) {
        if self.as_map().is_none() || written.as_map().is_none() {
            if self == written {
                *self = written.clone();
            } else if written.text().is_some_and(|text| text.contains("${"))
                && !self.is_collection()
            {
                self.span.clone_from(&written.span);
            } else if self.items().len() == written.items().len()
                && let Value::List(items) = &mut self.value
            {
                for (item, written_item) in Arc::make_mut(items).iter_mut().zip(written.items()) {
                    item.adopt_spans(written_item);
                }
            }
            return;
        }

        self.span.clone_from(&written.span);
        for (written_key, written_value) in written.entries() {
            let Some((index, _, value)) = self.map_mut().get_full_mut(written_key) else {
                continue;
            };

            value.adopt_spans(written_value);
            if value.span == written_value.span {
                // Keys are equal by their text, so this changes only the span.
                _ = self.map_mut().replace_index(index, written_key.clone());
            }
        }
    }
}
