//! Karpenter NodePools, GKE ComputeClasses, RuntimeClasses and metal-operator Servers.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::pick;
use super::draft::{NodeCount, PoolDraft, invent_name};
use super::fragment::{ClusterRef, Fragment};
use super::input::InputLocation;
use super::taint::DraftTaint;
use crate::config::topology::Provisioner;
use crate::diagnostic::Result;
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal::{self, ServerEffect};
use crate::k8s::resources::{Quantity, Resource};
use crate::yaml::{self, Node};

pub const NODE_POOL_LABELS: &str = "spec.template.metadata.labels";
pub const NODE_POOL_TAINTS: &str = "spec.template.spec.taints";
pub const NODE_POOL_STARTUP_TAINTS: &str = "spec.template.spec.startupTaints";
pub const NODE_POOL_REQUIREMENTS: &str = "spec.template.spec.requirements";

/// The kinds of manifest that are imported.
pub enum ImportedKind {
    NodePool,
    ComputeClass,
    RuntimeClass,
    Server,
}

impl ImportedKind {
    pub fn of(manifest: &Manifest) -> Option<Self> {
        let resource = manifest.resource_type();
        match (resource.group(), resource.kind) {
            ("karpenter.sh", "NodePool") => Some(Self::NodePool),
            ("cloud.google.com", "ComputeClass") => Some(Self::ComputeClass),
            ("node.k8s.io", "RuntimeClass") => Some(Self::RuntimeClass),
            (metal::GROUP, "Server") => Some(Self::Server),
            _ => None,
        }
    }
}

pub fn read(input: InputLocation) -> Result<Vec<Fragment>> {
    let mut manifests = Vec::new();
    input.each_manifest(|manifest| {
        if ImportedKind::of(&manifest).is_some() {
            manifests.push(manifest);
        }
    })?;

    Ok(fragments(&manifests, &ClusterRef::default()))
}

pub fn fragments(manifests: &[Manifest], cluster: &ClusterRef) -> Vec<Fragment> {
    let mut fragments = Vec::new();
    let mut servers = Vec::new();

    for manifest in manifests {
        let Some(kind) = ImportedKind::of(manifest) else { continue };
        let entry = |section, entry| Fragment::entry(cluster, section, manifest.name(), entry);

        match kind {
            ImportedKind::NodePool => fragments.push(entry("pools", node_pool(manifest))),
            ImportedKind::ComputeClass => {
                fragments.push(entry("computeClasses", compute_class(manifest)));
            }
            ImportedKind::RuntimeClass => {
                fragments.push(entry("runtimeClasses", runtime_class(manifest)));
            }
            ImportedKind::Server => servers.push(manifest),
        }
    }

    fragments.extend(server_pools(&servers, cluster));
    fragments
}

fn node_pool(manifest: &Manifest) -> Node {
    let labels = manifest.entries_at(NODE_POOL_LABELS);
    let taints_at = |path| manifest.items_at(path).iter().map(DraftTaint::read).collect();

    let draft = PoolDraft {
        labels: labels.filter_map(|(key, value)| Some((key.as_str(), value.text()?))).collect(),
        taints: taints_at(NODE_POOL_TAINTS),
        startup_taints: taints_at(NODE_POOL_STARTUP_TAINTS),
        requirements: Some(requirements(manifest.items_at(NODE_POOL_REQUIREMENTS))),
        ..node_pool_machines(manifest)
    };
    draft.to_node()
}

/// A draft with what a NodePool says of its provisioner and its size, as far as that is known.
pub fn node_pool_machines(manifest: &Manifest) -> PoolDraft {
    let mut limits = Node::empty_map();
    for (name, amount) in manifest.entries_at("spec.limits") {
        if Resource::named(name).is_some() && Quantity::read(amount).is_ok() {
            limits.set([name.as_str()], amount.clone());
        }
    }

    let is_of_auto_mode =
        manifest.text_at("spec.template.spec.nodeClassRef.group") == Some("eks.amazonaws.com");
    let counts =
        ["spec.replicas", "spec.limits.nodes"].map(|path| manifest.text_at(path)?.parse().ok());
    PoolDraft {
        nodes: NodeCount::between(None, counts.into_iter().flatten().min()),
        max_pods: manifest.int_at("spec.template.spec.kubelet.maxPods"),
        provisioner: is_of_auto_mode.then_some(Provisioner::AutoMode),
        limits: Some(limits).filter(|limits| !limits.is_empty()),
        ..PoolDraft::default()
    }
}

/// A NodePool's requirements as the topology has them, sorted.
pub fn requirements<'a>(written: impl IntoIterator<Item = &'a Node>) -> Node {
    let mut requirements: Vec<_> = written
        .into_iter()
        .map(|requirement| pick(requirement, &["key", "operator", "values"]))
        .collect();

    requirements.sort_by_cached_key(yaml::emit_inline);
    requirements.into_iter().collect()
}

/// The class, marked `external` since whatever it was imported from goes on applying it.
fn compute_class(manifest: &Manifest) -> Node {
    let mut spec = Node::empty_map();

    let priorities = manifest.items_at("spec.priorities");
    if !priorities.is_empty() {
        spec.set(["priorities"], priorities.iter().map(node_settings).collect());
    }
    if let Some(config) = manifest.dig("spec.nodePoolConfig").map(node_settings)
        && !config.is_empty()
    {
        spec.set(["nodePoolConfig"], config);
    }

    spec.set(
        ["nodePoolAutoCreation", "enabled"],
        Node::bare(manifest.is_true_at("spec.nodePoolAutoCreation.enabled")),
    );
    if manifest.is_true_at("spec.autopilot.enabled") {
        spec.set(["autopilot", "enabled"], Node::bare(true));
    }

    Node::map([("external", Node::bare(true)), ("spec", spec)])
}

/// What bears on scheduling in a class's `nodePoolConfig`, or in one of its `priorities`.
pub fn node_settings(config: &Node) -> Node {
    pick(
        config,
        &[
            "machineFamily",
            "machineType",
            "podFamily",
            "spot",
            "gpu",
            "tpu",
            "nodeLabels",
            "taints",
        ],
    )
}

fn runtime_class(manifest: &Manifest) -> Node {
    let scheduling = manifest.get("scheduling").cloned().unwrap_or_default();
    let mut class = pick(&scheduling, &["nodeSelector", "tolerations"]);
    if let Some(overhead) = manifest.dig("overhead.podFixed") {
        class.set(["overhead"], overhead.clone());
    }
    class
}

/// What the Servers of one pool agree in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ServerPoolKey {
    labels: Labels,
    taints: BTreeSet<DraftTaint<ServerEffect>>,
    is_unclaimable: bool,
}

impl ServerPoolKey {
    fn of(server: &Manifest) -> Self {
        // A label that repeats the server's name or its UUID would make it a pool of its own.
        let uuid = server.text_at("spec.systemUUID").filter(|uuid| !uuid.is_empty());
        let identities = [Some(server.name()), uuid];
        let labels = server
            .entries_at("metadata.labels")
            .filter(|(_, value)| !identities.contains(&value.text()))
            .map(|(key, value)| (key.as_str(), value.text().unwrap_or_default()))
            .collect();

        let taints = server.items_at("spec.taints").iter().map(server_taint).collect();
        Self { labels, taints, is_unclaimable: server.is_true_at("spec.unclaimable") }
    }

    fn to_pool(&self, servers: &BTreeSet<&str>) -> Node {
        let mut pool = Node::map([
            ("labels", Node::of(&self.labels)),
            ("taints", Node::of(&self.taints)),
            ("servers", Node::of(servers)),
        ]);
        pool.map_mut().retain(|_, value| !value.is_empty());
        if self.is_unclaimable {
            pool.set(["unclaimable"], Node::bare(true));
        }
        pool
    }
}

/// A Server's taint is written like a node's, and has other effects.
fn server_taint(taint: &Node) -> DraftTaint<ServerEffect> {
    DraftTaint::parse(&DraftTaint::read(taint).to_string())
}

fn server_pools(servers: &[&Manifest], cluster: &ClusterRef) -> Vec<Fragment> {
    let mut servers_by_pool = BTreeMap::<ServerPoolKey, BTreeSet<&str>>::new();
    for server in servers {
        servers_by_pool.entry(ServerPoolKey::of(server)).or_default().insert(server.name());
    }

    let mut fragments = Vec::new();
    let mut taken_names = BTreeSet::new();
    for (key, servers) in servers_by_pool {
        let name = invent_name(&key.labels, &key.taints, "servers", &mut taken_names);
        fragments.push(Fragment::entry(cluster, "serverPools", &name, key.to_pool(&servers)));
    }
    fragments
}
