//! One located tree for YAML, JSON and TOML: parse, decode, emit and edit.
//!
//! This is the only user of the YAML and TOML libraries.
//!
//! Each node keeps its span and its text as typed. That gives both formats the same errors, all in one
//! run, and lets an edit keep every other byte. serde_yaml would not do: it is archived, and keeps the
//! last of two duplicate keys in silence.

mod decode;
pub mod edit;
mod emit;
mod located;
pub mod marker;
mod node;
mod parse;
mod path;
mod scalar;
mod schema;
mod shape;
mod step;
mod wildcards;

pub use decode::{Dialect, decode, decode_leniently};
pub use emit::{emit, emit_compact, emit_inline};
pub use located::Located;
pub use node::{Key, Map, Node, Repeat, Value};
pub use parse::{
    is_toml, parse, parse_in_place, parse_own, parse_stream, parse_string, parse_text,
    parse_toml_text, parse_values,
};
pub use path::KeyPath;
pub(crate) use schema::schema_as;
pub use shape::{OneOrMany, Shape};
pub use step::Step;
pub use wildcards::Match;

/// Settings for a property test that tries the same `cases` on every run, and writes no file.
#[cfg(test)]
fn repeatable(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};

    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A table that is compiled into topogen. One that can't be read is empty, which the tests would show.
pub fn built_in<T: serde::de::DeserializeOwned + Default>(text: &str) -> T {
    let tree = parse_text(text).unwrap_or_default();
    decode(&tree, Dialect::AsTyped).unwrap_or_default()
}
