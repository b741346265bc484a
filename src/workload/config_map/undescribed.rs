//! Scheduling keys in a text that no description fits. Some app may make pods from them.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Form, Template};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::{self, Dialect, Node};

pub const DOUBT: &str = "it has scheduling keys, and nothing says which pods are made from them: \
                         give the app a profile with a `runtime` component, or waive it";

/// A line that sets such a key, in a template, a script or a file of properties.
static SETTING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let assigned = r#"^[ \t-]*["']?[\w.]*(nodeSelector|node_selector|tolerations)["']?[ \t]*[:=]"#;
    Regex::new(&format!(r"(?m){assigned}|^[\w.]*\.node\.selector\.")).ok()
});

/// Such as `CSI_PLUGIN_TOLERATIONS` or `scanJob.nodeSelector`.
pub fn is_named_like_a_field(key: &str) -> bool {
    Field::named_at_end_of(key)
        .is_some_and(|field| field.is_selector_or_tolerations() || field == Field::NodeAffinity)
}

/// `document` is what `value` holds as YAML, or null.
pub fn template(key: &str, value: &Node, document: &Node) -> Option<Template> {
    // A chart's values are judged by its render.
    if key.to_ascii_lowercase().contains("values") {
        return None;
    }

    let text = value.text().unwrap_or_default();
    let sets = if is_named_like_a_field(key) {
        let own = sets_in(&Node::map([(key, document.clone())]));
        let is_blank = text.trim().is_empty() || document.is_collection() && document.is_empty();
        if own.is_empty() && !is_blank { vec![Node::null()] } else { own }
    } else if document.is_collection() {
        sets_in(document)
    } else {
        Vec::from_iter(SETTING.as_ref()?.is_match(text).then(Node::null))
    };

    (!sets.is_empty()).then(|| Template::new(key, Form::Undescribed, Node::from_iter(sets)))
}

/// The selector, the tolerations and the node affinity of each map that has any. A set that is not
/// well-formed is null, since it may hold anything.
fn sets_in(node: &Node) -> Vec<Node> {
    let mut sets = Vec::new();
    let mut own = Node::empty_map();

    for item in node.items() {
        sets.extend(sets_in(item));
    }
    for (key, value) in node.entries() {
        match Field::named_at_end_of(key) {
            Some(field) if has_shape_of(field, value) => own.set([field.name()], value.clone()),
            _ => sets.extend(sets_in(value)),
        }
    }

    if !own.is_empty() {
        let is_well_formed = yaml::decode::<Scheduling>(&own, Dialect::Kubernetes).is_ok();
        sets.push(if is_well_formed { own } else { Node::null() });
    }
    sets
}

fn has_shape_of(field: Field, value: &Node) -> bool {
    match field {
        Field::NodeSelector => {
            value.entries().next().is_some() && value.children().all(|label| label.text().is_some())
        }
        Field::Tolerations => {
            value.items().iter().any(|item| item.get("key").or(item.get("operator")).is_some())
        }
        Field::Affinity => value.get("nodeAffinity").is_some_and(|inner| !inner.is_empty()),
        Field::NodeAffinity | Field::TopologySpreadConstraints => false,
    }
}
