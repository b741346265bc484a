//! Values that are known only after an apply. A [marker] stands for each in a resource's tree.
//!
//! One from a plan says no more than that. One from source has its cause after it.

use std::collections::BTreeSet;

use crate::diagnostic::Doubt;
use crate::yaml::{Node, marker};

const BEFORE_CAUSE: char = '\0';
const OF_PLAN: &str = "plan";

/// `outline` is what is known of the text, and has a marker.
pub fn with_cause(outline: &str, doubt: &Doubt) -> Node {
    Node::from(format!("{outline}{BEFORE_CAUSE}{}", doubt.cause).as_str()).all_at(doubt.at.as_ref())
}

pub fn is_unknown(node: &Node) -> bool {
    node.text().is_some_and(is_marked)
}

pub fn is_marked(text: &str) -> bool {
    marker::first_in(text).is_some()
}

/// A text as far as it is known, with a marker for each part that is not.
pub fn outline(node: &Node) -> Option<&str> {
    node.text()?.split(BEFORE_CAUSE).next()
}

/// `node` with just the outline of each text.
pub fn without_causes(node: &Node) -> Node {
    node.map_strings(&|text| text.split(BEFORE_CAUSE).next().unwrap_or_default().into())
}

/// A name as far as it is known: `web` of `web-${unknown}`.
pub fn name_from(name: &Node) -> Option<String> {
    if !is_unknown(name) {
        return name.text().map(str::to_owned);
    }
    let known = marker::remove_all(outline(name)?);
    Some(known.trim_matches(['-', '_', '.']).replace("--", "-")).filter(|name| !name.is_empty())
}

/// Why the first unknown in `node` is so. A plan gives none: it also has those that are merely unset.
pub fn doubt_in(node: &Node) -> Option<Doubt> {
    let Some(text) = node.text() else { return node.children().find_map(doubt_in) };

    let cause = match (text.split_once(BEFORE_CAUSE), marker::first_in(text)?) {
        (_, OF_PLAN) => return None,
        (Some((_, cause)), _) => cause.into(),
        (None, marker::TERRAFORM) => "only an apply knows part of its manifest".into(),
        (None, variable) => format!("git does not hold the value of `{variable}`"),
    };
    Some(Doubt::new(cause).or_at(&node.span))
}

/// Whether `node`, or anything inside it, is unknown.
pub fn has_unknown(node: &Node) -> bool {
    is_unknown(node)
        || node.items().iter().any(has_unknown)
        || node.entries().any(|(key, value)| is_marked(key) || has_unknown(value))
}

/// A block's attribute. In a block that is unknown, every attribute is.
pub fn attribute<'a>(block: &'a Node, key: &str) -> Option<&'a Node> {
    if is_unknown(block) { Some(block) } else { block.get(key) }
}

/// The attribute at the end of a dotted path, or the unknown block on the way there.
pub fn nested_attribute<'a>(block: &'a Node, dotted: &str) -> Option<&'a Node> {
    dotted.split('.').try_fold(block, attribute)
}

/// `node` without the entries and the items that are unknown.
pub fn without_unknown(node: &Node) -> Node {
    if let Some(items) = node.as_list() {
        return items.iter().filter(|item| !is_unknown(item)).map(without_unknown).collect();
    }
    let Some(map) = node.as_map() else { return node.clone() };

    let known = map.iter().filter(|(_, value)| !is_unknown(value));
    Node::map(known.map(|(key, value)| (key.as_str(), without_unknown(value))))
}

/// The text at `dotted`, unless it is empty or unknown.
pub fn known<'a>(node: &'a Node, dotted: &str) -> Option<&'a str> {
    node.text_at(dotted).filter(|text| !text.is_empty() && !is_marked(text))
}

/// The items of the list at `dotted`; none unless all are known.
pub fn known_list(node: &Node, dotted: &str) -> BTreeSet<String> {
    let mut texts = BTreeSet::new();

    for item in node.items_at(dotted) {
        match item.text().filter(|text| !is_marked(text)) {
            None => return BTreeSet::new(),
            Some(text) => texts.insert(text.to_owned()),
        };
    }
    texts
}

/// `values` with a marker wherever `mask`, a plan's `after_unknown`, has `true`.
///
/// A plan leaves unknown values out, and only its mask tells them from unset ones.
pub fn with_markers(mut values: Node, mask: Option<&Node>) -> Node {
    let Some(mask) = mask else { return values };
    if mask.as_bool() == Some(true) {
        return marker::named(OF_PLAN).as_str().into();
    }
    if !mask.items().is_empty() {
        return items_with_markers(values.items(), mask.items());
    }

    for (key, inner_mask) in mask.entries() {
        if inner_mask.as_bool() != Some(false) {
            let value = values.get(key).cloned().unwrap_or_default();
            values.set([key.as_str()], with_markers(value, Some(inner_mask)));
        }
    }
    values
}

fn items_with_markers(items: &[Node], masks: &[Node]) -> Node {
    let length = items.len().max(masks.len());
    let marked =
        |index| with_markers(items.get(index).cloned().unwrap_or_default(), masks.get(index));
    (0..length).map(marked).collect()
}
