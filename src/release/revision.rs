//! Which state of a git repository a deployer asks for.

use std::fmt;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Revision {
    /// The default branch.
    Head,
    Branch(String),
    Tag(String),
    Commit(String),
    /// The highest tag in a range of versions.
    Range(String),
    /// A branch, a tag or a short commit: only the repository can tell.
    Named(String),
}

impl Revision {
    /// As Argo CD and kustomize take it.
    pub fn parse(text: &str) -> Self {
        if let Some(branch) = text.strip_prefix("refs/heads/") {
            return Self::Branch(branch.into());
        }
        if let Some(tag) = text.strip_prefix("refs/tags/") {
            return Self::Tag(tag.into());
        }

        match text {
            "" | "HEAD" => Self::Head,
            _ if text.len() == 40 && is_like_a_commit(text) => Self::Commit(text.into()),
            _ if text.contains(['*', '<', '>', '~', '^', '|']) => Self::Range(text.into()),
            _ => Self::Named(text.into()),
        }
    }
}

pub fn is_like_a_commit(name: &str) -> bool {
    name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Head => f.write_str("HEAD"),
            Self::Branch(text)
            | Self::Tag(text)
            | Self::Commit(text)
            | Self::Range(text)
            | Self::Named(text) => f.write_str(text),
        }
    }
}
