//! Paths into values and manifests.

use std::sync::Arc;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{Node, Shape};
use crate::diagnostic::limits;

const EACH_ITEM: &str = "[]";

/// One step down from a map or a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(Arc<str>),
    Index(usize),
    /// `[]`: it stands for every index, and so leads to no single node.
    EachItem,
}

impl Step {
    pub fn as_key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Index(_) | Self::EachItem => None,
        }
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

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Key(key) => f.write_str(key),
            Self::Index(index) => index.fmt(f),
            Self::EachItem => f.write_str(EACH_ITEM),
        }
    }
}

/// `a.b`, or `[a, b.c]` where a key holds a dot. `.` is the top level, and `a[]` each item of a
/// list.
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

    /// Every choice of list indices in `root` for this path's `[]` steps.
    pub fn indices_in(&self, root: &Node) -> Vec<Vec<usize>> {
        let mut reached = vec![(Some(root), Vec::new())];

        for step in self {
            let mut deeper = Vec::new();
            for (node, indices) in reached {
                if *step != Step::EachItem {
                    deeper.push((node.and_then(|node| node.child(step)), indices));
                    continue;
                }
                for (index, item) in node.map(Node::items).unwrap_or_default().iter().enumerate() {
                    deeper.push((Some(item), [&indices[..], &[index]].concat()));
                }
            }
            reached = deeper;
        }

        reached.into_iter().map(|(_, indices)| indices).collect()
    }

    /// This path with its `[]` steps replaced by `indices`.
    pub fn with_indices(&self, indices: &[usize]) -> Self {
        let mut path = self.clone();
        let open_steps = path.0.iter_mut().filter(|step| **step == Step::EachItem);

        for (step, index) in open_steps.zip(indices) {
            *step = Step::Index(*index);
        }
        path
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

        let step =
            |word: &&str| if *word == EACH_ITEM { Step::EachItem } else { Step::from(*word) };
        Ok(Self::new(words.iter().map(step)))
    }

    fn words(&self) -> Vec<String> {
        self.iter().map(Step::to_string).collect()
    }
}

impl std::str::FromStr for KeyPath {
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
        Self::from_words(&words)
    }
}

impl std::fmt::Display for KeyPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_empty() {
            return f.write_str(".");
        }
        f.write_str(&self.words().join(".").replace(".[]", EACH_ITEM))
    }
}

impl std::ops::Deref for KeyPath {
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
                Self::from_words(&words.iter().map(String::as_str).collect::<Vec<_>>())
            }
        };
        path.map_err(D::Error::custom)
    }
}

impl serde::Serialize for KeyPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let dotted = self.to_string();
        let reads_back = dotted.parse::<Self>().is_ok_and(|read| read.words() == self.words());

        if reads_back { dotted.serialize(serializer) } else { self.words().serialize(serializer) }
    }
}

super::schema_as!(KeyPath, Shape<String, Vec<String>>);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Dialect, decode};

    #[test]
    fn any_path_survives_being_written_and_read() {
        let mut rng = fastrand::Rng::with_seed(2);
        let steps = ["a", "b.c", "[]", "x[0]", "010", "true", ".", "é"];
        for _ in 0..2000 {
            let path = KeyPath::from_words(
                &(0..rng.usize(..5)).map(|_| steps[rng.usize(..steps.len())]).collect::<Vec<_>>(),
            )
            .unwrap();
            assert_eq!(decode::<KeyPath>(&Node::of(&path), Dialect::AsTyped).ok(), Some(path));
        }
    }
}
