//! One step down from a map or a list.

use std::fmt;
use std::sync::Arc;

/// How [`Step::EachItem`] is written.
pub(super) const EACH_ITEM: &str = "[]";

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(Arc<str>),
    Index(usize),
    /// `[]`: it stands for every index, and so leads to no single node.
    EachItem,
    /// `*`: every key of a map.
    EachKey,
    /// `**`: any number of steps, or none.
    AnyDepth,
}

impl Step {
    pub fn as_key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            _ => None,
        }
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self, Self::EachItem | Self::EachKey | Self::AnyDepth)
    }

    /// Whether this is the key `name`.
    pub fn is(&self, name: &str) -> bool {
        self.as_key() == Some(name)
    }

    pub fn is_any_of(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&Step> for Step {
    fn from(step: &Step) -> Self {
        step.clone()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => f.write_str(key),
            Self::Index(index) => index.fmt(f),
            Self::EachItem => f.write_str(EACH_ITEM),
            Self::EachKey => f.write_str("*"),
            Self::AnyDepth => f.write_str("**"),
        }
    }
}
