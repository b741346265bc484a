//! Sentinels: well-formed scheduling values that can be told apart wherever a chart puts them.

use std::collections::BTreeSet;

use serde_json::json;

use super::values_file::from_base64;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::yaml::Node;

const OPENING: &str = "topogen-probe-";
const CLOSING: &str = "-x";

fn token(number: usize) -> String {
    format!("{OPENING}{number}{CLOSING}")
}

/// A value for `field` that holds the sentinel `number`, and nothing else.
pub fn sentinel(field: Field, number: usize) -> Node {
    let token = token(number);
    let term = json!({"matchExpressions": [{"key": token, "operator": "In", "values": ["probe"]}]});
    let node_affinity =
        json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}});

    Node::from(match field {
        Field::NodeSelector => json!({token: "probe"}),
        Field::Tolerations => {
            json!([{"key": token, "operator": "Equal", "value": "probe", "effect": "NoSchedule"}])
        }
        Field::Affinity => json!({"nodeAffinity": node_affinity}),
        Field::NodeAffinity => node_affinity,
        Field::TopologySpreadConstraints => json!([{
            "maxSkew": 1,
            "topologyKey": token,
            "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": {"probe": "probe"}},
        }]),
    })
}

/// What a later values file must say to put a sentinel beside what `value` holds, and change
/// nothing else about it. `None` where `value` does not have the field's shape.
pub fn beside(value: &Node, field: Field, number: usize) -> Option<Node> {
    const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

    match field {
        // Helm merges maps.
        Field::NodeSelector => value.as_map().map(|_| sentinel(field, number)),
        Field::Tolerations | Field::TopologySpreadConstraints => {
            Some(value.as_list()?.iter().chain(sentinel(field, number).items()).cloned().collect())
        }
        Field::Affinity => with_preference(value, &["nodeAffinity", PREFERRED], number),
        Field::NodeAffinity => with_preference(value, &[PREFERRED], number),
    }
}

/// `affinity` with one more term in the list of preferences at `path`.
fn with_preference(affinity: &Node, path: &[&str], number: usize) -> Option<Node> {
    affinity.as_map()?;

    let requirement = json!({"key": token(number), "operator": "Exists"});
    let mut terms = affinity.at(path).map(Node::items).unwrap_or_default().to_vec();
    terms.push(json!({"weight": 1, "preference": {"matchExpressions": [requirement]}}).into());

    let mut probed = affinity.clone();
    probed.set(path, Node::from_iter(terms));
    Some(probed)
}

pub fn is_sentinel(key: &str) -> bool {
    key.starts_with(OPENING)
}

/// The number of each sentinel that shows in `text`.
pub fn found_in(text: &str) -> BTreeSet<usize> {
    text.split(OPENING)
        .skip(1)
        .filter_map(|rest| rest.split_once(CLOSING)?.0.parse().ok())
        .collect()
}

/// Whether every word of a value is somewhere in `text`. A template in it may become anything.
pub fn shows_in(value: &Node, text: &str) -> bool {
    let words_show = |scalar: &str| {
        let mut words = scalar.split(|c: char| c.is_whitespace() || ":\"'[]{},".contains(c));
        scalar.contains("{{") || words.all(|word| text.contains(word))
    };
    !text.is_empty()
        && value.as_string().is_none_or(words_show)
        && value.items().iter().all(|item| shows_in(item, text))
        && value.entries().all(|(key, inner)| {
            inner.is_empty() || text.contains(key.as_str()) && shows_in(inner, text)
        })
}

/// What a Secret or a ConfigMap holds in base64, where a value would not show otherwise.
pub fn text_in_base64(manifest: &Manifest) -> String {
    let key = if manifest.resource_type().is("", "Secret") { "data" } else { "binaryData" };

    let decoded = manifest.entries_at(key).filter_map(|(_, value)| from_base64(value));
    decoded.filter_map(|value| Some(format!("{}\n", value.text()?))).collect()
}
