//! JSON Schemas for types that are written as some other type.

use super::Node;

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

schema_as!(Node, serde_json::Value);
