//! The output named `topogen`: clusters in the topology's own schema.

use crate::diagnostic::{Result, invalid};
use crate::features::import::draft::{self, Draft};
use crate::features::import::{Item, Owner};
use crate::yaml::Node;

pub fn items(output: &Node) -> Result<Vec<Item>> {
    if draft::is_unknown(output) {
        let finding = invalid("the output `topogen` is unknown until apply");
        return Err(finding.help("`jsonencode` hides the parts that are known: give the bare value, or import afterwards").into());
    }
    let decoded = output
        .as_string()
        .and_then(|json| serde_json::from_str::<serde_json::Value>(json).ok())
        .map(Node::from);
    let output = decoded.as_ref().unwrap_or(output);
    let clusters =
        output.get("clusters").filter(|clusters| !is_cluster(clusters)).unwrap_or(output);
    if is_cluster(clusters) {
        return Ok(vec![Item { owner: Owner::default(), part: cluster(clusters)? }]);
    }
    if clusters.as_map().is_none()
        || !clusters.entries().all(|(_, node)| is_cluster(node) || node.is_empty())
    {
        let finding =
            invalid("the input holds no resources, and no clusters in the topology's schema");
        return Err(finding
            .help(
                "an output named `topogen` maps each cluster's name to its `platform` and `pools`",
            )
            .into());
    }
    let owner = |name: &str| Owner { name: Some(name.into()), ..Owner::default() };
    clusters
        .entries()
        .filter(|(_, node)| !node.is_empty())
        .map(|(name, node)| Ok(Item { owner: owner(name), part: cluster(node)? }))
        .collect()
}

fn is_cluster(node: &Node) -> bool {
    ["platform", "pools", "computeClasses", "serverPools"].iter().any(|key| node.key(key).is_some())
}

fn cluster(node: &Node) -> Result<Node> {
    if node.get("pools").is_some_and(draft::is_unknown) {
        return Err(invalid("the pools in the output `topogen` are unknown until apply")
            .help("import afterwards")
            .into());
    }
    let mut cluster = settled(node);
    for (name, written) in node.entries_at("pools").filter(|(_, pool)| !pool.is_null()) {
        let mut draft = Draft::default();
        let field = |key| if draft::is_unknown(written) { Some(written) } else { written.get(key) };
        draft.add_labels(field("labels"));
        draft.add_taints(field("taints"));
        draft.startup_taints = draft::read_taints(field("startupTaints")).0;
        let mut pool = draft.to_node();
        // A malformed field is kept, so that it is refused and not taken for an empty one.
        let is_read = |key: &str, value: &Node| match key {
            "labels" => value.as_map().is_some(),
            "taints" | "startupTaints" => value.as_list().is_some(),
            _ => false,
        };
        for (key, value) in settled(written).entries().filter(|(key, value)| !is_read(key, value)) {
            pool.map_mut().entry(key.clone()).or_insert_with(|| value.clone());
        }
        cluster.set(["pools", name], pool);
    }
    Ok(cluster)
}

/// Sorted, and without nulls and unknowns.
fn settled(node: &Node) -> Node {
    let is_kept = |node: &Node| {
        !node.is_null() && !draft::is_unknown(node) && !node.items().iter().any(draft::is_unknown)
    };
    if let Some(items) = node.as_list() {
        return items.iter().map(settled).collect();
    }
    let Some(map) = node.as_map() else { return node.clone() };
    let mut entries: Vec<_> = map
        .iter()
        .filter(|(_, value)| is_kept(value))
        .map(|(key, value)| (&**key, settled(value)))
        .collect();
    entries.sort_by_key(|(key, _)| *key);
    Node::map(entries)
}
