//! A model's value that remembers where it was written.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use super::decode::{FromNode, with_node};
use super::{Node, schema_as};
use crate::diagnostic::Span;

/// A value, the tree it was read from, and the place that a report should point at. Cheap to clone.
#[derive(Debug)]
pub struct Located<T>(Arc<Inner<T>>);

#[derive(Debug)]
struct Inner<T> {
    value: T,
    node: Node,
    span: Option<Span>,
}

impl<T> Located<T> {
    fn new(value: T, node: Node, span: Option<Span>) -> Self {
        Self(Arc::new(Inner { value, node, span }))
    }

    /// Another value, that was read from the same tree.
    pub fn with_value<U>(&self, value: U) -> Located<U> {
        Located::new(value, self.node().clone(), self.span().cloned())
    }

    pub fn node(&self) -> &Node {
        &self.0.node
    }

    pub fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    /// The place of the key that `steps` lead to, or of the nearest one above it.
    pub fn span_of(&self, steps: &[&str]) -> Option<&Span> {
        let Some((name, above)) = steps.split_last() else { return self.span() };

        let key = self.node().at(above).and_then(|parent| parent.key(name));
        key.and_then(|key| key.span.as_ref()).or_else(|| self.span_of(above))
    }
}

/// A value that topogen made, and that is written nowhere.
impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self::new(value, Node::null(), None)
    }
}

impl<T> Clone for Located<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T: fmt::Display> fmt::Display for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.value.fmt(f)
    }
}

impl<'de, T: Deserialize<'de>> FromNode<'de> for Located<T> {
    fn from_node<D: Deserializer<'de>>(
        node: Node,
        span: Option<Span>,
        deserializer: D,
    ) -> Result<Self, D::Error> {
        Ok(Self::new(T::deserialize(deserializer)?, node, span))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        with_node(deserializer)
    }
}

schema_as!(<T> Located<T>, T);
