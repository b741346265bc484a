//! Sentinels: well-formed scheduling values that can be told apart wherever a chart puts them.

use std::collections::BTreeSet;

use serde_json::json;

use crate::k8s::scheduling::Field;
use crate::yaml::Node;

const OPENING: &str = "topogen-probe-";
const CLOSING: &str = "-x";

pub fn sentinel(field: Field, number: usize) -> Node {
    let token = format!("{OPENING}{number}{CLOSING}");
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

/// `value` with a sentinel beside what it holds, where that changes nothing else about it.
pub fn beside(value: &Node, field: Field, number: usize) -> Option<Node> {
    let sentinel = sentinel(field, number);
    match field {
        Field::NodeSelector => value.as_map().map(|_| sentinel),
        Field::Tolerations | Field::TopologySpreadConstraints => {
            Some(value.as_list()?.iter().chain(sentinel.items()).cloned().collect())
        }
        Field::Affinity | Field::NodeAffinity => {
            let token = format!("{OPENING}{number}{CLOSING}");
            let term = json!({"weight": 1, "preference": {"matchExpressions": [{"key": token, "operator": "Exists"}]}});
            let path = ["nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution"];
            let path = &path[usize::from(field == Field::NodeAffinity)..];
            let mut probed = value.as_map().map(|_| value.clone())?;
            probed.set(
                path,
                value
                    .at(path)
                    .map_or(&[][..], Node::items)
                    .iter()
                    .cloned()
                    .chain([term.into()])
                    .collect(),
            );
            Some(probed)
        }
    }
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
