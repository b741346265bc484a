//! In-place edits.
