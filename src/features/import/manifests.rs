//! Karpenter NodePools, GKE ComputeClasses, RuntimeClasses and metal-operator Servers.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Draft, known, read_taints};
use super::nodes::unique_name;
use super::{Item, Owner};
use crate::config::topology::Unknown;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal;
use crate::yaml::{self, Node};

pub fn is_wanted(manifest: &Manifest) -> bool {
    let wanted = [
        ("karpenter.sh", "NodePool"),
        ("cloud.google.com", "ComputeClass"),
        ("node.k8s.io", "RuntimeClass"),
        (metal::GROUP, "Server"),
    ];
    wanted.iter().any(|(group, kind)| manifest.resource_type().is(group, kind))
}

pub fn items(manifests: &[Manifest], owner: &Owner) -> Vec<Item> {
    let (servers, others): (Vec<_>, Vec<_>) =
        manifests.iter().filter(|m| is_wanted(m)).partition(|m| m.resource_type().kind == "Server");
    let one = |manifest: &Manifest| match manifest.resource_type().kind {
        "NodePool" => node_pool(manifest).into_item(owner, manifest.name()),
        "ComputeClass" => {
            Item::entry(owner, "computeClasses", manifest.name(), compute_class(manifest))
        }
        _ => {
            let scheduling = manifest.get("scheduling").cloned().unwrap_or_default();
            Item::entry(
                owner,
                "runtimeClasses",
                manifest.name(),
                picked(&scheduling, &["nodeSelector", "tolerations"]),
            )
        }
    };
    others.into_iter().map(one).chain(server_pools(&servers, owner)).collect()
}

fn picked(node: &Node, keys: &[&str]) -> Node {
    Node::map(
        keys.iter().filter_map(|key| {
            Some((*key, node.get(key).filter(|value| !value.is_empty())?.clone()))
        }),
    )
}

fn node_pool(manifest: &Manifest) -> Draft {
    let mut pool = Draft::default();
    pool.add_labels(manifest.dig("spec.template.metadata.labels"));
    pool.add_taints(manifest.dig("spec.template.spec.taints"));
    pool.startup_taints = read_taints(manifest.dig("spec.template.spec.startupTaints")).0;
    let (open, settled): (Vec<_>, Vec<_>) =
        manifest.items_at("spec.template.spec.requirements").iter().partition(|r| has_unknown(r));
    let mut requirements: Vec<_> = settled
        .into_iter()
        .map(|requirement| picked(requirement, &["key", "operator", "values"]))
        .collect();
    requirements.sort_by_cached_key(yaml::emit_inline);
    pool.requirements = Some(requirements.into_iter().collect());
    pool.unknown.extend((!open.is_empty()).then_some(Unknown::Labels));
    pool
}

fn has_unknown(node: &Node) -> bool {
    super::draft::is_unknown(node)
        || node.items().iter().any(has_unknown)
        || node.entries().any(|(_, inner)| has_unknown(inner))
}

/// Marked `external`, since whatever it was imported from goes on applying it.
fn compute_class(manifest: &Manifest) -> Node {
    let keys = ["machineFamily", "machineType", "spot", "gpu", "nodeLabels", "taints"];
    let priorities: Node = manifest
        .items_at("spec.priorities")
        .iter()
        .map(|priority| picked(priority, &keys))
        .filter(|p| !has_unknown(p))
        .collect();
    let config =
        manifest.dig("spec.nodePoolConfig").map(|config| picked(config, &keys)).unwrap_or_default();
    let spec = Node::map([("priorities", priorities), ("nodePoolConfig", config)]);
    Node::map([
        ("external", Node::bare(true)),
        ("spec", picked(&spec, &["priorities", "nodePoolConfig"])),
    ])
}

/// Servers with the same labels and taints are one pool.
fn server_pools(servers: &[&Manifest], owner: &Owner) -> Vec<Item> {
    let mut pools = BTreeMap::<_, BTreeSet<&str>>::new();
    for server in servers {
        let own = [Some(server.name()), known(server, "spec.systemUUID")];
        let labels =
            server.entries_at("metadata.labels").filter(|(_, value)| !own.contains(&value.text()));
        let labels: BTreeMap<_, _> = labels
            .map(|(key, value)| (key.to_string(), value.text().unwrap_or_default().to_owned()))
            .collect();
        let with_effect = |taint: String| {
            taint.parse::<metal::ServerTaint>().map_or(taint, |taint| taint.to_string())
        };
        let taints: BTreeSet<_> =
            read_taints(server.dig("spec.taints")).0.into_iter().map(with_effect).collect();
        pools.entry((labels, taints)).or_default().insert(server.name());
    }
    let mut taken = BTreeSet::new();
    let item = |((labels, taints), servers): (_, BTreeSet<&str>)| {
        let draft = Draft { labels, taints, ..Draft::default() };
        let mut pool = draft.to_node();
        pool.set(["servers"], Node::of(&servers));
        Item::entry(owner, "serverPools", &unique_name(&draft, "servers", &mut taken), pool)
    };
    pools.into_iter().map(item).collect()
}
