//! One located tree for YAML, JSON and TOML: parse, decode, emit and edit.
//!
//! This is the only user of the YAML and TOML libraries.

mod decode;
pub mod edit;
mod emit;
mod located;
mod node;
mod parse;
mod path;
mod scalar;
mod toml;

pub use decode::{Dialect, decode, decode_leniently};
pub use emit::{emit, emit_compact, emit_inline};
pub(crate) use located::schema_as;
pub use located::{Located, OneOrMany, Shape};
pub use node::{Key, Map, Node, Value};
pub use parse::{parse, parse_own, parse_stream, parse_text};
pub use path::{KeyPath, Step};
