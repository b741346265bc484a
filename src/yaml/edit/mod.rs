//! Edits that keep every other byte of a user's file. Each result is parsed again and compared with
//! what was meant.

mod add;
mod remove;
mod rename;
mod splices;
mod update;

pub use add::{Addition, with_addition};
pub use splices::Splices;
pub use update::updated;
