//! Building blocks for models: values that remember their place, and values with two spellings.

use std::borrow::Cow;
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Deserialize, Deserializer, Visitor};

use super::Node;
use crate::diagnostic::Span;

/// The newtype name by which a model asks the decoder for the node that it is reading.
pub(super) const WITH_NODE: &str = "$node";

thread_local! {
    /// serde has no channel for foreign data, so the decoder leaves its answer here.
    pub(super) static HANDED: Cell<Option<(Node, Option<Span>)>> = const { Cell::new(None) };
}

/// Reads a value with the tree behind it in view.
trait FromNode<'de>: Sized {
    fn read<D: Deserializer<'de>>(
        node: Node,
        span: Option<Span>,
        rest: D,
    ) -> Result<Self, D::Error>;
}

struct NodeVisitor<T>(PhantomData<T>);

impl<'de, T: FromNode<'de>> Visitor<'de> for NodeVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a value from a file")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, rest: D) -> Result<T, D::Error> {
        let (node, span) = HANDED.take().unwrap_or_default();
        T::read(node, span, rest)
    }
}

fn with_node<'de, T: FromNode<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_newtype_struct(WITH_NODE, NodeVisitor(PhantomData))
}

/// A value, the tree it was read from, and the place that a report should point at. Cheap to clone.
#[derive(Debug)]
pub struct Located<T>(Arc<(T, Node, Option<Span>)>);

impl<T> Located<T> {
    /// Another value, that was read from the same tree.
    pub fn with_value<U>(&self, value: U) -> Located<U> {
        Located(Arc::new((value, self.node().clone(), self.span().cloned())))
    }

    pub fn node(&self) -> &Node {
        &self.0.1
    }

    pub fn span(&self) -> Option<&Span> {
        self.0.2.as_ref()
    }

    /// The place of the key that `steps` lead to, or of the nearest one above it.
    pub fn span_of(&self, steps: &[&str]) -> Option<&Span> {
        let key = |depth: usize| self.node().at(&steps[..depth])?.key(steps[depth])?.span.as_ref();
        (0..steps.len()).rev().find_map(key).or(self.span())
    }
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self(Arc::new((value, Node::null(), None)))
    }
}

impl<T> Clone for Located<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> std::ops::Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T: std::fmt::Display> std::fmt::Display for Located<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}

impl<'de, T: Deserialize<'de>> FromNode<'de> for Located<T> {
    fn read<D: Deserializer<'de>>(
        node: Node,
        span: Option<Span>,
        rest: D,
    ) -> Result<Self, D::Error> {
        Ok(Self(Arc::new((T::deserialize(rest)?, node, span))))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        with_node(deserializer)
    }
}

impl<'de> FromNode<'de> for Node {
    fn read<D: Deserializer<'de>>(node: Node, _: Option<Span>, _: D) -> Result<Self, D::Error> {
        Ok(node)
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        with_node(deserializer)
    }
}

/// A value with a short spelling and a long one. Unlike an untagged enum, it keeps precise errors.
#[derive(Clone, Debug)]
pub enum Shape<S, C> {
    Scalar(S),
    Collection(C),
}

impl<'de, S: Deserialize<'de>, C: Deserialize<'de>> FromNode<'de> for Shape<S, C> {
    fn read<D: Deserializer<'de>>(node: Node, _: Option<Span>, rest: D) -> Result<Self, D::Error> {
        if node.as_map().is_some() || node.as_list().is_some() {
            C::deserialize(rest).map(Self::Collection)
        } else {
            S::deserialize(rest).map(Self::Scalar)
        }
    }
}

impl<'de, S: Deserialize<'de>, C: Deserialize<'de>> Deserialize<'de> for Shape<S, C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        with_node(deserializer)
    }
}

pub type OneOrMany<T> = Shape<T, Vec<T>>;

impl<T> OneOrMany<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::Scalar(one) => std::slice::from_ref(one),
            Self::Collection(many) => many,
        }
    }
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Collection(Vec::new())
    }
}

impl<S: JsonSchema, C: JsonSchema> JsonSchema for Shape<S, C> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("{}Or{}", S::schema_name(), C::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<S>(), generator.subschema_for::<C>()]})
    }
}

/// Gives a type with a `Deserialize` of its own the schema of the type that it is written as.
macro_rules! schema_as {
    ($(<$param:ident>)? $type:path, $written:ty) => {
        impl$(<$param: schemars::JsonSchema>)? schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                <$written>::schema_name()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                generator.subschema_for::<$written>()
            }
        }
    };
}
pub(crate) use schema_as;

schema_as!(<T> Located<T>, T);
schema_as!(Node, serde_json::Value);
