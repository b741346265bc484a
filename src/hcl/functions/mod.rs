//! Terraform's pure functions. Each asks its arguments for just what it needs, so an unknown leaf
//! that it only passes on leaves the rest known.

mod arguments;
mod collections;
mod encoding;
mod format;
mod numbers;
mod text;

pub use arguments::{Arguments, check_size};

use super::fault::Outcome;
use super::value::Value;

/// These take the same time on a collection of any size.
pub const LOOKUPS: [&str; 3] = ["lookup", "element", "length"];

/// `None` for a function that is not written.
pub fn call(name: &str, arguments: Arguments) -> Option<Outcome<Value>> {
    let groups = [collections::function, text::function, numbers::function, encoding::function];
    let function = groups.iter().find_map(|named| named(name))?;
    Some(function(arguments))
}
