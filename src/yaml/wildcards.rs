//! What the wildcards of a path stand for in one tree.

use std::fmt;

use super::{KeyPath, Node, Step};

/// The steps that take the place of each of a path's wildcards.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Match(Vec<KeyPath>);

impl Match {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether both have the same steps for their first wildcard.
    pub fn starts_like(&self, other: &Self) -> bool {
        self.0.first() == other.0.first()
    }
}

/// `[0][main]`
impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for steps in self.0.iter().filter(|steps| !steps.is_empty()) {
            write!(f, "[{steps}]")?;
        }
        Ok(())
    }
}

impl KeyPath {
    /// Every match of this path's wildcards in `root`. What follows the last one need not be there,
    /// except for the step after `**`. A path without a wildcard has one match, which is empty.
    pub fn matches_in(&self, root: &Node) -> Vec<Match> {
        let Some(position) = self.iter().position(Step::is_wildcard) else {
            return vec![Match::default()];
        };
        let Some(node) = root.at_path(&self[..position]) else { return Vec::new() };
        let rest = Self::new(&self[position + 1..]);

        let mut matches = Vec::new();
        for (steps, inner) in nodes_for(&self[position], node, rest.first()) {
            for mut found in rest.matches_in(inner) {
                found.0.insert(0, steps.clone());
                matches.push(found);
            }
        }
        matches
    }

    /// This path with its wildcards replaced, as far as `found` goes.
    pub fn with(&self, found: &Match) -> Self {
        let mut replacements = found.0.iter();
        let mut steps = Vec::new();

        for step in self {
            if step.is_wildcard()
                && let Some(replacement) = replacements.next()
            {
                steps.extend(replacement);
            } else {
                steps.push(step);
            }
        }
        Self::new(steps)
    }
}

/// The nodes that one wildcard stands for, each with the steps from `node` to it.
fn nodes_for<'a>(wildcard: &Step, node: &'a Node, next: Option<&Step>) -> Vec<(KeyPath, &'a Node)> {
    let mut nodes = Vec::new();

    if *wildcard == Step::AnyDepth {
        add_descendants(&mut Vec::new(), node, next, &mut nodes);
    } else if *wildcard == Step::EachItem {
        for (index, item) in node.items().iter().enumerate() {
            nodes.push((KeyPath::new([index]), item));
        }
    } else {
        for (key, value) in node.entries().filter(|(_, value)| !value.is_null()) {
            nodes.push((KeyPath::new([key.as_str()]), value));
        }
    }
    nodes
}

/// Adds `node` and everything below it, where that has the step `next`.
fn add_descendants<'a>(
    path: &mut Vec<Step>,
    node: &'a Node,
    next: Option<&Step>,
    nodes: &mut Vec<(KeyPath, &'a Node)>,
) {
    if next.is_none_or(|next| next.is_wildcard() || node.child(next).is_some()) {
        nodes.push((KeyPath::new(path.iter()), node));
    }

    let items = node.items().iter().enumerate().map(|(index, item)| (Step::from(index), item));
    let entries = node.entries().map(|(key, value)| (Step::from(key.as_str()), value));
    for (step, child) in items.chain(entries) {
        path.push(step);
        add_descendants(path, child, next, nodes);
        path.pop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse_text;

    #[test]
    fn wildcards_stand_for_what_the_tree_has() {
        let root = parse_text("{a: [{b: [x, x]}, {c: {b: 1}}], m: {k: {}, gone: null}}").unwrap();

        for (pattern, expected) in [
            ("a[].b[].c", "a.0.b.0.c a.0.b.1.c"),
            ("a[].missing", "a.0.missing a.1.missing"),
            ("missing", "missing"),
            ("missing[]", ""),
            ("m.*.x", "m.k.x"),
            ("a.*", ""),
            ("a[].**.b", "a.0.b a.1.c.b"),
        ] {
            let path: KeyPath = pattern.parse().unwrap();
            let found: Vec<_> =
                path.matches_in(&root).iter().map(|found| path.with(found).to_string()).collect();

            assert_eq!(found.join(" "), expected, "{pattern}");
        }
    }
}
