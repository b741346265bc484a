//! The types of the facts that verdicts read, so that nothing else of an object is ever cached.

use super::requests::is_left_to_fill_in;
use crate::k8s::label;
use crate::k8s::manifest::Manifest;
use crate::k8s::resources::Quantity;
use crate::k8s::scheduling::Field;
use crate::yaml::{self, Map, Node};

/// The dotted path of each scalar that is kept. `*` is any key, `""` is the value itself, and a
/// list has the shape of its items.
pub type Shape = &'static [&'static str];

pub const SCALAR: Shape = &[""];
pub const NAMED: Shape = &["", "name"];
pub const LABELS: Shape = &["*"];
pub const PORTS: Shape = &["containerPort", "hostPort", "hostIP", "protocol"];
pub const RESOURCES: Shape = &["requests.*", "limits.*"];
pub const VOLUME_SOURCE: Shape = &["claimName", "readOnly", "path"];
pub const CHECKS: Shape = &["nodeStartupTimeoutSeconds"];

pub const HEALTH_CHECK: Shape =
    &["enable", "enabled", "nodeStartupTimeout", "checks.nodeStartupTimeoutSeconds"];

pub const CLAIM: Shape = &[
    "metadata.name",
    "spec.accessModes",
    "spec.storageClassName",
    "spec.volumeName",
    "spec.resources.requests.storage",
];

pub const LABEL_SELECTOR: Shape = &[
    "matchLabels.*",
    "matchExpressions.key",
    "matchExpressions.operator",
    "matchExpressions.values",
];

pub const STRATEGY: Shape = &[
    "type",
    "rollingUpdate.maxSurge",
    "rollingUpdate.maxUnavailable",
    "rollingParams.maxSurge",
    "rollingParams.maxUnavailable",
    "blueGreen",
    "canary.maxSurge",
    "canary.maxUnavailable",
    "canary.dynamicStableScale",
    "canary.trafficRouting",
];

/// The keys that have a word or a number under them, anywhere in a scheduling field.
const SCHEDULING_WORDS: [&str; 18] = [
    "effect",
    "key",
    "matchLabelKeys",
    "maxSkew",
    "minDomains",
    "mismatchLabelKeys",
    "namespaces",
    "nodeAffinityPolicy",
    "nodeTaintsPolicy",
    "operator",
    "podAntiAffinityType",
    "tolerationSeconds",
    "topologyKey",
    "type",
    "value",
    "values",
    "weight",
    "whenUnsatisfiable",
];

/// `value` with only what `shape` has. A map at the end of a path stays, and is emptied.
pub fn cut(value: &Node, shape: &[&str]) -> Node {
    if let Some(items) = value.as_list() {
        return items.iter().map(|item| cut(item, shape)).collect();
    }
    if value.as_map().is_none() {
        return if shape.contains(&"") || value.is_null() { value.clone() } else { "".into() };
    }

    let mut kept = Map::default();
    for (key, inner) in value.entries() {
        let mut inner_shape = Vec::new();
        for path in shape {
            let (first, rest) = path.split_once('.').unwrap_or((path, ""));
            if first == "*" || first == key.as_str() {
                inner_shape.push(rest);
            }
        }

        if !inner_shape.is_empty() {
            kept.insert(key.clone(), cut(inner, &inner_shape));
        }
    }
    kept.into()
}

/// Whether it is a map of labels, or the YAML of one.
pub fn holds_labels(value: &Node) -> bool {
    let parsed = value.as_string().and_then(yaml::parse_text);
    let labels = parsed.as_ref().unwrap_or(value);

    labels.as_map().is_some() && labels.children().all(is_label_value)
}

fn is_label_value(value: &Node) -> bool {
    !value.is_collection() && label::check_value(value.text().unwrap_or_default()).is_ok()
}

/// Whether each value in an object's essentials has the type of the fact that it stands for. One
/// that has not may be a password that was indented by mistake.
pub fn holds_only_facts(essentials: &Manifest) -> bool {
    let is_amount = |value: &Node| {
        value.is_null() || Quantity::read(value).is_ok() || is_left_to_fill_in(value)
    };

    let mut is_typed = true;
    essentials.walk(&mut |path, key, value| {
        let is_in_schema = path.iter().any(|step| step.is("openAPIV3Schema"));
        if matches!(key.as_str(), "requests" | "limits") && value.as_map().is_some() {
            is_typed &= is_in_schema || value.children().all(is_amount);
        } else if let Some(field) = field_named(key) {
            is_typed &= is_in_schema || is_scheduling(value, field == Field::NodeSelector);
        }
        !is_in_schema
    });
    is_typed
}

fn field_named(key: &str) -> Option<Field> {
    Field::named_at_end_of(key).or_else(|| Field::named_roughly(key))
}

/// `has_labels` says that any key may stand directly in `value`.
fn is_scheduling(value: &Node, has_labels: bool) -> bool {
    let is_well_placed = |(key, inner): (&yaml::Key, &Node)| {
        let inner_has_labels =
            key.as_str() == "matchLabels" || field_named(key) == Some(Field::NodeSelector);

        if inner.is_collection() {
            is_scheduling(inner, inner_has_labels)
        } else {
            inner.is_empty()
                || inner.as_bool().is_some()
                || SCHEDULING_WORDS.contains(&key.as_str())
                || has_labels && is_label_value(inner)
        }
    };

    value.items().iter().all(|item| is_scheduling(item, has_labels))
        && value.entries().all(is_well_placed)
}
