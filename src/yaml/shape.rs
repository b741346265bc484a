//! A model's value that may be written as a scalar or as a collection.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

use super::Node;
use super::decode::{FromNode, with_node};
use crate::diagnostic::Span;

/// A value with a short spelling and a long one. Unlike an untagged enum, it keeps precise errors.
#[derive(Clone, Debug)]
pub enum Shape<S, C> {
    Scalar(S),
    Collection(C),
}

pub type OneOrMany<T> = Shape<T, Vec<T>>;

impl<T> OneOrMany<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::Scalar(item) => std::slice::from_ref(item),
            Self::Collection(items) => items,
        }
    }
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self::Collection(Vec::new())
    }
}

impl<'de, S: Deserialize<'de>, C: Deserialize<'de>> FromNode<'de> for Shape<S, C> {
    fn from_node<D: Deserializer<'de>>(
        node: Node,
        _: Option<Span>,
        deserializer: D,
    ) -> Result<Self, D::Error> {
        if node.is_collection() {
            C::deserialize(deserializer).map(Self::Collection)
        } else {
            S::deserialize(deserializer).map(Self::Scalar)
        }
    }
}

impl<'de, S: Deserialize<'de>, C: Deserialize<'de>> Deserialize<'de> for Shape<S, C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        with_node(deserializer)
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
