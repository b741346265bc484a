//! The output named `topogen`: clusters in the topology's own schema.

use crate::diagnostic::{Result, invalid};
use crate::pools::attributes::{add_labels, add_taints, known_taints};
use crate::pools::draft::PoolDraft;
use crate::pools::fragment::{ClusterRef, Fragment};
use crate::pools::unknown::{attribute, is_unknown};
use crate::yaml::Node;

/// A map with any of these keys is a cluster.
const CLUSTER_KEYS: [&str; 4] = ["platform", "pools", "computeClasses", "serverPools"];

/// Reads one cluster, or a map of clusters by name, which may stand under `clusters`. The whole
/// may be encoded as a string of JSON.
pub fn fragments(output: &Node) -> Result<Vec<Fragment>> {
    if is_unknown(output) {
        let help = "`jsonencode` hides the parts that are known: give the bare value, or import \
                    afterwards";
        return Err(invalid("the output `topogen` is unknown until apply").help(help).into());
    }

    let output = decoded(output);
    let clusters = match output.get("clusters") {
        Some(clusters) if !is_cluster(clusters) => clusters,
        _ => &output,
    };
    if is_cluster(clusters) {
        return Ok(vec![Fragment::new(ClusterRef::default(), topology(clusters)?)]);
    }
    named_clusters(clusters)
}

/// Undoes `jsonencode`. Any other value stands for itself.
fn decoded(output: &Node) -> Node {
    if let Some(text) = output.as_string()
        && let Ok(json) = serde_json::from_str::<serde_json::Value>(text)
    {
        return json.into();
    }
    output.clone()
}

fn is_cluster(node: &Node) -> bool {
    CLUSTER_KEYS.iter().any(|key| node.key(key).is_some())
}

fn named_clusters(clusters: &Node) -> Result<Vec<Fragment>> {
    let entries = clusters.entries().filter(|(_, cluster)| !cluster.is_empty());

    if clusters.as_map().is_none() || !entries.clone().all(|(_, cluster)| is_cluster(cluster)) {
        let message = "the input holds no resources, and no clusters in the topology's schema";
        let help =
            "an output named `topogen` maps each cluster's name to its `platform` and `pools`";
        return Err(invalid(message).help(help).into());
    }

    let mut fragments = Vec::new();
    for (name, cluster) in entries {
        let reference = ClusterRef { name: Some(name.to_string()), ..ClusterRef::default() };
        fragments.push(Fragment::new(reference, topology(cluster)?));
    }
    Ok(fragments)
}

fn topology(cluster: &Node) -> Result<Node> {
    if cluster.get("pools").is_some_and(is_unknown) {
        let message = "the pools in the output `topogen` are unknown until apply";
        return Err(invalid(message).help("import afterwards").into());
    }

    let mut topology = normalized(cluster);
    for (name, written) in cluster.entries_at("pools") {
        if !written.is_null() {
            topology.set(["pools", name], pool(written));
        }
    }
    Ok(topology)
}

/// A pool with its labels and taints as any import writes them, followed by its other fields.
fn pool(written: &Node) -> Node {
    let mut draft = PoolDraft::default();
    add_labels(&mut draft, attribute(written, "labels"));
    add_taints(&mut draft, attribute(written, "taints"));
    draft.startup_taints = known_taints(attribute(written, "startupTaints"));

    let mut pool = draft.to_node();
    for (key, value) in normalized(written).entries() {
        // A malformed field is copied, so that it is refused and not taken for an empty one.
        let is_in_draft = match key.as_str() {
            "labels" => value.as_map().is_some(),
            "taints" | "startupTaints" => value.as_list().is_some(),
            _ => false,
        };
        if !is_in_draft {
            pool.map_mut().entry(key.clone()).or_insert_with(|| value.clone());
        }
    }
    pool
}

/// A tree with each map sorted, and without the entries that are null or unknown.
fn normalized(node: &Node) -> Node {
    if let Some(items) = node.as_list() {
        return items.iter().map(normalized).collect();
    }
    let Some(map) = node.as_map() else { return node.clone() };

    let mut entries: Vec<_> = map
        .iter()
        .filter(|(_, value)| has_value(value))
        .map(|(key, value)| (key.as_str(), normalized(value)))
        .collect();
    entries.sort_by_key(|(key, _)| *key);
    Node::map(entries)
}

/// A list counts as unknown if any of its items is.
fn has_value(node: &Node) -> bool {
    !node.is_null() && !is_unknown(node) && !node.items().iter().any(is_unknown)
}
