//! Paths into values and manifests.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::step::EACH_ITEM;
use super::{Shape, Step, schema_as};
use crate::diagnostic::limits;

/// `a.b`, or `[a, b.c]` where a key holds a dot or is a number. `.` is the top level, `a[]` each
/// item of a list, and `a.0` its first. `a.*` is each key of a map, and `a.**.b` a `b` at any
/// depth.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KeyPath(Vec<Step>);

impl KeyPath {
    pub fn new<S: Into<Step>>(steps: impl IntoIterator<Item = S>) -> Self {
        Self(steps.into_iter().map(Into::into).collect())
    }

    pub fn child(&self, step: impl Into<Step>) -> Self {
        self.join(&[step.into()])
    }

    pub fn join(&self, further: &[Step]) -> Self {
        Self([&self.0, further].concat())
    }

    /// The path without its last step. The top level is its own parent.
    pub fn parent(&self) -> Self {
        Self::new(&self[..self.len().saturating_sub(1)])
    }

    /// The key that the path ends in; `""` where it ends in none.
    pub fn last_key(&self) -> &str {
        self.last().and_then(Step::as_key).unwrap_or_default()
    }

    pub fn crosses_list(&self) -> bool {
        self.iter().any(|step| step.as_key().is_none())
    }

    /// This path with `[]` in place of each index.
    pub fn without_indices(&self) -> Self {
        Self::new(self.iter().map(|step| match step {
            Step::Index(_) => &Step::EachItem,
            other => other,
        }))
    }

    /// A path from the words that a user wrote for its steps.
    fn from_words(words: &[&str]) -> Result<Self, String> {
        if words.len() > limits::NESTING {
            return Err(format!("a path has at most {} steps", limits::NESTING));
        }
        if words.contains(&"") {
            return Err("a path has an empty step; write `.` for the top level".into());
        }

        if words.iter().filter(|word| **word == "**").count() > 1 {
            return Err("a path has at most one `**`".into());
        }

        Ok(Self::new(words.iter().map(|&word| match word {
            EACH_ITEM => Step::EachItem,
            "*" => Step::EachKey,
            "**" => Step::AnyDepth,
            key => Step::from(key),
        })))
    }

    fn words(&self) -> Vec<String> {
        self.iter().map(Step::to_string).collect()
    }
}

impl FromStr for KeyPath {
    type Err = String;

    fn from_str(dotted: &str) -> Result<Self, String> {
        if dotted == "." {
            return Ok(Self::default());
        }

        let mut words = Vec::new();
        for part in dotted.split('.') {
            let key = part.trim_end_matches(EACH_ITEM);
            if key.contains(['[', ']']) {
                return Err(format!("`{part}` picks one item of a list; write `[]` for each item"));
            }
            words.push(key);
            words.extend(part.matches(EACH_ITEM));
        }
        let mut path = Self::from_words(&words)?;
        for step in &mut path.0 {
            if let Some(index) = step.as_key().and_then(as_index) {
                *step = Step::Index(index);
            }
        }
        Ok(path)
    }
}

fn as_index(word: &str) -> Option<usize> {
    word.parse().ok().filter(|index: &usize| index.to_string() == word)
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str(".");
        }
        f.write_str(&self.words().join(".").replace(".[]", EACH_ITEM))
    }
}

impl Deref for KeyPath {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a KeyPath {
    type Item = &'a Step;
    type IntoIter = std::slice::Iter<'a, Step>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'de> Deserialize<'de> for KeyPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let path = match Shape::<String, Vec<String>>::deserialize(deserializer)? {
            Shape::Scalar(dotted) => dotted.parse(),
            Shape::Collection(words) => {
                let words: Vec<_> = words.iter().map(String::as_str).collect();
                Self::from_words(&words)
            }
        };
        path.map_err(D::Error::custom)
    }
}

/// Dotted where that reads back as the same path, and otherwise as a list.
impl Serialize for KeyPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let dotted = self.to_string();
        let reads_back = dotted.parse::<Self>().is_ok_and(|read| read == *self);

        if reads_back { dotted.serialize(serializer) } else { self.words().serialize(serializer) }
    }
}

schema_as!(KeyPath, Shape<String, Vec<String>>);

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::yaml::{Dialect, Node, decode, repeatable};

    const AWKWARD_WORDS: &[&str] = &["a", "b.c", "[]", "*", "x[0]", "010", "true", ".", "é"];

    proptest! {
        #![proptest_config(repeatable(1000))]

        #[test]
        fn any_path_survives_being_written_and_read(words in vec(select(AWKWARD_WORDS), 0..5)) {
            let path = KeyPath::from_words(&words).unwrap();
            let read = decode::<KeyPath>(&Node::of(&path), Dialect::AsTyped);

            prop_assert_eq!(read.ok(), Some(path));
        }
    }
}
