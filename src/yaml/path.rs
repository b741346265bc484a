//! Paths into values and manifests, as profiles write them.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{Node, Shape};
use crate::diagnostic::limits;

/// `a.b`, or `[a, b.c]` where a key holds a dot. `.` is the top level, and `a[]` each item of a
/// list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KeyPath(Vec<String>);

const EACH: &str = "[]";

impl KeyPath {
    pub fn new<S: Into<String>>(steps: impl IntoIterator<Item = S>) -> Self {
        Self(steps.into_iter().map(Into::into).collect())
    }

    pub fn child(&self, step: &str) -> Self {
        Self::new(self.iter().map(String::as_str).chain([step]))
    }

    pub fn each_item(&self) -> Self {
        self.child(EACH)
    }

    pub fn parent(&self) -> Self {
        Self::new(&self[..self.len().saturating_sub(1)])
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    pub fn crosses_list(&self) -> bool {
        self.iter().any(|step| step == EACH)
    }

    /// Every choice of list indices in `root` for this path's `[]` steps.
    pub fn indices_in(&self, root: &Node) -> Vec<Vec<usize>> {
        let mut found = vec![(Some(root), Vec::new())];
        for step in self.iter() {
            let mut next = Vec::new();
            for (node, indices) in found {
                if step == EACH {
                    let items = node.map_or(&[][..], Node::items).iter().enumerate();
                    next.extend(items.map(|(i, item)| (Some(item), [&indices[..], &[i]].concat())));
                } else {
                    next.push((node.and_then(|node| node.get(step)), indices));
                }
            }
            found = next;
        }
        found.into_iter().map(|(_, indices)| indices).collect()
    }

    /// This path with its `[]` steps replaced by `indices`.
    pub fn with_indices(&self, indices: &[usize]) -> Self {
        let mut indices = indices.iter().map(usize::to_string);
        let step = |step: &String| {
            (step == EACH).then(|| indices.next()).flatten().unwrap_or_else(|| step.clone())
        };
        Self::new(self.iter().map(step))
    }

    fn from_steps(steps: Vec<String>) -> Result<Self, String> {
        if steps.len() > limits::NESTING {
            return Err(format!("a path has at most {} steps", limits::NESTING));
        }
        if steps.iter().any(String::is_empty) {
            return Err("a path has an empty step; write `.` for the top level".into());
        }
        Ok(Self(steps))
    }
}

impl std::str::FromStr for KeyPath {
    type Err = String;

    fn from_str(dotted: &str) -> Result<Self, String> {
        let mut steps = Vec::new();
        for step in dotted.split('.').filter(|_| dotted != ".") {
            let key = step.trim_end_matches(EACH);
            if key.contains(['[', ']']) {
                return Err(format!("`{step}` picks one item of a list; write `[]` for each item"));
            }
            steps.push(key.to_owned());
            steps.extend(std::iter::repeat_n(
                EACH.to_owned(),
                (step.len() - key.len()) / EACH.len(),
            ));
        }
        Self::from_steps(steps)
    }
}

impl std::fmt::Display for KeyPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&if self.is_empty() { ".".into() } else { self.join(".").replace(".[]", EACH) })
    }
}

impl std::ops::Deref for KeyPath {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a KeyPath {
    type Item = &'a String;
    type IntoIter = std::slice::Iter<'a, String>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'de> Deserialize<'de> for KeyPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Shape::<String, Vec<String>>::deserialize(deserializer)? {
            Shape::Scalar(dotted) => dotted.parse(),
            Shape::Collection(steps) => Self::from_steps(steps),
        }
        .map_err(D::Error::custom)
    }
}

impl serde::Serialize for KeyPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let dotted = self.to_string();
        let reads_back = dotted.parse().as_ref() == Ok(self);
        if reads_back { dotted.serialize(serializer) } else { self.0.serialize(serializer) }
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
            let path = KeyPath::new((0..rng.usize(..5)).map(|_| steps[rng.usize(..steps.len())]));
            assert_eq!(decode::<KeyPath>(&Node::of(&path), Dialect::AsTyped).ok(), Some(path));
        }
    }
}
