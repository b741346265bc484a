//! What every function is given.

use std::sync::Arc;

use crate::diagnostic::limits;
use crate::hcl::fault::{Fault, Outcome};
use crate::hcl::value::Value;

pub type Function = fn(Arguments) -> Outcome<Value>;

#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn get(self, index: usize) -> Outcome<&'a Value> {
        self.0.get(index).ok_or_else(|| Fault::invalid("an argument is missing"))
    }

    pub fn after(self, index: usize) -> &'a [Value] {
        self.0.get(index + 1..).unwrap_or_default()
    }

    pub fn text(self, index: usize) -> Outcome<Arc<str>> {
        self.get(index)?.text()
    }

    pub fn number(self, index: usize) -> Outcome<f64> {
        self.get(index)?.number()
    }

    pub fn items(self, index: usize) -> Outcome<&'a [Value]> {
        self.get(index)?.items()
    }
}

/// Refuses a value of this size. A function that can make one far larger than its arguments asks first.
pub fn check_size(bytes: u64) -> Outcome<()> {
    if bytes > limits::FILE_BYTES {
        return Err(Fault::past_limit(&format!(
            "{} in one value",
            limits::in_mib(limits::FILE_BYTES)
        )));
    }
    Ok(())
}

/// Maps each item, and stops at the first fault.
pub fn each<'a, T>(
    items: impl IntoIterator<Item = &'a Value>,
    change: impl FnMut(&'a Value) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    items.into_iter().map(change).collect()
}
