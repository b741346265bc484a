//! A map's key. It compares and hashes as its text alone, so that a `&str` can look it up.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Key {
    pub text: Arc<str>,
    /// It was typed without quotes.
    pub bare: bool,
    /// Its map had it more than once, and the last value counts.
    pub repeat: Option<Repeat>,
    /// `None` for a key that topogen made.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize)]
pub enum Repeat {
    SameValue,
    OtherValue,
    /// A `<<` below it gives it another value. kubectl and Helm take that one, and kustomize does not.
    ByMergeKey,
}

impl Key {
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self { text: text.into(), bare: false, repeat: None, span: None }
    }
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}
