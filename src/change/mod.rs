//! What a change does, as the difference between the repository before it and after it.

pub mod impact;
pub mod proof;
