//! A taint as an input gives it, which may be malformed.

use std::cmp::Ordering;
use std::fmt;

use crate::k8s::taint::{Effect, Effects, Taint};
use crate::yaml::Node;

/// It is written, and sorted, as its text.
#[derive(Clone, PartialEq, Eq)]
pub enum DraftTaint<E = Effect> {
    Valid(Taint<E>),
    /// Written as it is, so that the check of the file refuses it, and shows its line.
    Malformed(String),
}

impl DraftTaint {
    /// Reads `key=value:Effect`, or a map with those three.
    pub fn read(taint: &Node) -> Self {
        if let Some(text) = taint.text() {
            return Self::parse(text);
        }

        let mut text = String::new();
        for (separator, field) in [("", "key"), ("=", "value"), (":", "effect")] {
            let value = taint.text_at(field).unwrap_or_default();
            if !value.is_empty() {
                text += separator;
                text += value;
            }
        }
        Self::parse(&text)
    }
}

impl<E: Effects> DraftTaint<E> {
    pub fn parse(text: &str) -> Self {
        match text.parse() {
            Ok(taint) => Self::Valid(taint),
            Err(_) => Self::Malformed(text.into()),
        }
    }

    pub fn key(&self) -> &str {
        match self {
            Self::Valid(taint) => &taint.key,
            Self::Malformed(text) => text.split(['=', ':']).next().unwrap_or_default(),
        }
    }

    pub fn value(&self) -> &str {
        match self {
            Self::Valid(taint) => &taint.value,
            Self::Malformed(text) if text.contains('=') => {
                text.split(['=', ':']).nth(1).unwrap_or_default()
            }
            Self::Malformed(_) => "",
        }
    }
}

impl<E: Effects> fmt::Display for DraftTaint<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Valid(taint) => taint.fmt(f),
            Self::Malformed(text) => f.write_str(text),
        }
    }
}

impl<E: Effects> serde::Serialize for DraftTaint<E> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<E: Effects + Eq> Ord for DraftTaint<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.to_string().cmp(&other.to_string())
    }
}

impl<E: Effects + Eq> PartialOrd for DraftTaint<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn valid_and_malformed_taints_sort_together_by_their_text() {
        let mut taints: [DraftTaint; 4] =
            ["a=x:NO_SCHEDULE", "a:Never", "a:NoSchedule", "a-b:NoExecute"].map(DraftTaint::parse);

        taints.sort();

        let written = taints.map(|taint| taint.to_string());
        assert_eq!(written, ["a-b:NoExecute", "a:Never", "a:NoSchedule", "a=x:NoSchedule"]);
    }
}
