//! What topogen has to say, where in a file it applies, and the limits that it keeps to.

pub mod address;
mod doubt;
mod file;
mod finding;
mod findings;
pub mod limits;
mod rule;
mod span;
mod spelling;
pub mod words;

pub use doubt::Doubt;
pub use file::{Encoding, File, Origin};
pub use finding::{Finding, invalid, too_many_faults};
pub use findings::{Findings, Result};
pub use rule::{Rule, Severity};
pub use span::Span;
pub use spelling::nearest;
