//! Lets a model see the node that it is being read from.
//!
//! serde has no channel for that. So the model asks for a newtype with a reserved name, and the
//! decoder answers by leaving the node in a thread-local, from which the model takes it at once.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Visitor};

use crate::diagnostic::Span;
use crate::yaml::Node;

/// The newtype name by which a model asks for its node.
pub const REQUEST: &str = "$node";

thread_local! {
    static ANSWER: Cell<Option<(Node, Option<Span>)>> = const { Cell::new(None) };
}

/// The decoder's side: answers a [`REQUEST`].
pub fn answer(node: Node, span: Option<Span>) {
    ANSWER.set(Some((node, span)));
}

/// A model that is read with its node in view.
pub trait FromNode<'de>: Sized {
    /// `span` is the place that a report should point at, and `deserializer` reads `node`.
    fn from_node<D: Deserializer<'de>>(
        node: Node,
        span: Option<Span>,
        deserializer: D,
    ) -> Result<Self, D::Error>;
}

/// The model's side: the whole body of its `Deserialize`.
pub fn with_node<'de, T: FromNode<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    deserializer.deserialize_newtype_struct(REQUEST, NodeVisitor(PhantomData))
}

struct NodeVisitor<T>(PhantomData<T>);

impl<'de, T: FromNode<'de>> Visitor<'de> for NodeVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value from a file")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        let (node, span) = ANSWER.take().unwrap_or_default();
        T::from_node(node, span, deserializer)
    }
}

impl<'de> FromNode<'de> for Node {
    fn from_node<D: Deserializer<'de>>(
        node: Node,
        _: Option<Span>,
        _: D,
    ) -> Result<Self, D::Error> {
        Ok(node)
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        with_node(deserializer)
    }
}
