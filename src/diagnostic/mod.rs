//! What topogen has to say, where in a file it applies, and the limits that it keeps to.

mod finding;
mod findings;
pub mod limits;
mod span;
pub mod words;

pub use finding::{Finding, Rule, Severity, invalid, nearest};
pub use findings::{Findings, Result};
pub use span::{Encoding, File, Origin, Span};
