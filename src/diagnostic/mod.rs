//! What topogen has to say, where in a file it applies, and the limits that it keeps to.

mod finding;
pub mod limits;
mod span;
pub mod words;

pub use finding::{Finding, Findings, Result, Rule, Severity, invalid, nearest};
pub use span::{File, Privacy, Span};
