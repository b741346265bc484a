//! An object with templates in its strings. Each string and each key is expanded by itself, so that
//! every value keeps its line.

use std::collections::BTreeMap;

use crate::release::RenderError;
use crate::yaml::{Key, Map, Node};

/// Each string and key of `node` that has `opening` in it, once.
pub fn texts_in<'n>(node: &'n Node, opening: &str) -> Vec<&'n str> {
    let mut texts = Vec::new();
    node.visit_strings(&mut |text| texts.push(text));

    texts.retain(|text| text.contains(opening));
    texts.sort_unstable();
    texts.dedup();
    texts
}

/// `node` with each of its templates replaced.
pub fn with_results(node: &Node, results: &BTreeMap<&str, Node>) -> Node {
    let value = if let Some(items) = node.as_list() {
        Node::from_iter(items.iter().map(|item| with_results(item, results))).value
    } else if let Some(entries) = node.as_map() {
        let mut map = Map::default();
        for (key, value) in entries {
            let key = match results.get(key.as_str()).and_then(Node::text) {
                Some(text) => Key { span: key.span.clone(), ..Key::from(text) },
                None => key.clone(),
            };
            map.insert(key, with_results(value, results));
        }
        Node::from(map).value
    } else {
        match node.text().and_then(|text| results.get(text)) {
            Some(result) => result.all_at(node.span.as_ref()).value,
            None => node.value.clone(),
        }
    };
    Node { value, span: node.span.clone() }
}

/// Helm refuses a little more than the deployers do, such as `.missing.deeper`. So its refusal proves
/// nothing.
pub fn not_proven(error: RenderError) -> RenderError {
    match error {
        RenderError::Refused { .. } => {
            let said = error.said().join(" ");
            let cause =
                said.rsplit("gotpl").next().unwrap_or_default().trim_start_matches([':', '"', ' ']);
            RenderError::unchecked(format!("Helm can't expand its Go template: {cause:.300}"))
        }
        other => other,
    }
}
