//! What the commands do beyond `generate`. Each gives back data or edits, and prints nothing.

pub mod adopt;

pub mod import;
pub mod learn;

pub mod query;
pub mod rename;
pub mod report;
pub mod scaffold;
