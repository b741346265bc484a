//! Pools from a cluster's Node objects.

mod pool;

use std::collections::{BTreeMap, BTreeSet};

use super::draft::invent_name;
use super::fragment::{ClusterRef, Fragment};
use super::input::InputLocation;
use super::taint::DraftTaint;
use crate::config::topology::{Platform, Provisioner};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Result, Rule};
use crate::k8s::label::{self, Labels};
use crate::k8s::manifest::Manifest;
use crate::k8s::resources::Resources;
use crate::platform::detect;
use pool::LivePool;

/// The labels that a pool has fields for.
const FIELD_LABELS: [&str; 4] = [label::OS, label::ARCH, label::ZONE, label::INSTANCE_TYPE];
/// How the keys end that often have another value on each node or in each zone. They tell no pools
/// apart, and are kept where all of a pool's nodes agree.
const VARYING_ENDINGS: [&str; 2] = ["/node", "/zone"];

pub fn read(input: InputLocation, findings: &mut Findings) -> Result<Vec<Fragment>> {
    let mut nodes = Vec::new();
    input.each_manifest(|manifest| {
        if manifest.resource_type().is("", "Node") {
            nodes.push(LiveNode::of(&manifest));
        }
    })?;
    if nodes.is_empty() {
        return Ok(Vec::new());
    }

    let platform = platform_of(&nodes);
    let mut fragments = vec![Fragment::platform(&ClusterRef::default(), platform)];

    // Autopilot's nodes are in no pool that a user can name.
    if platform != Platform::GkeAutopilot {
        fragments.extend(pools(&nodes, platform, findings));
    }
    Ok(fragments)
}

/// The first platform that any node shows.
fn platform_of(nodes: &[LiveNode]) -> Platform {
    nodes
        .iter()
        .map(|node| detect::platform(&node.name, &node.labels))
        .find(|platform| *platform != Platform::Kubernetes)
        .unwrap_or(Platform::Kubernetes)
}

fn pools(nodes: &[LiveNode], platform: Platform, findings: &mut Findings) -> Vec<Fragment> {
    let mut nodes_by_pool = BTreeMap::<PoolKey, Vec<&LiveNode>>::new();
    for node in nodes {
        nodes_by_pool.entry(node.pool_key(platform)).or_default().push(node);
    }

    let mut fragments = Vec::new();
    let mut taken_names = BTreeSet::new();
    for (key, nodes) in nodes_by_pool {
        let pool = LivePool { nodes, platform, name_label: key.name_label() };
        let mut draft = pool.draft();
        let name = match key {
            PoolKey::Named { name, .. } => name.to_owned(),
            PoolKey::Unnamed { provisioner, .. } => {
                let fallback =
                    if provisioner == Provisioner::Fargate { "fargate" } else { "default" };
                invent_name(&draft.labels, &draft.taints, fallback, &mut taken_names)
            }
        };
        pool.add_what_is_not_implied(&mut draft, &name);

        let unshared = pool.unshared();
        if !unshared.is_empty() {
            let message = format!(
                "only some nodes of `{name}` have {}, so no pod can count on that",
                ticked(unshared)
            );
            findings.push(Rule::LeftAlone.finding(message).pools([&name]));
        }

        fragments.push(draft.to_fragment(&ClusterRef::default(), &name));
        taken_names.insert(name);
    }
    fragments
}

/// What an import needs of a Node object.
struct LiveNode {
    name: String,
    labels: Labels,
    /// Without the transient ones.
    taints: BTreeSet<DraftTaint>,
    allocatable: Resources,
}

/// What the nodes of one pool agree in. Named pools sort first, so that an invented name can't take
/// a real one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum PoolKey<'a> {
    Named {
        label: &'static str,
        name: &'a str,
    },
    /// Nodes that no label groups are one pool where nothing tells them apart.
    Unnamed {
        labels: Vec<(&'a str, &'a str)>,
        taints: &'a BTreeSet<DraftTaint>,
        os: Option<&'a str>,
        arch: Option<&'a str>,
        provisioner: Provisioner,
    },
}

impl PoolKey<'_> {
    fn name_label(&self) -> Option<&'static str> {
        match self {
            Self::Named { label, .. } => Some(label),
            Self::Unnamed { .. } => None,
        }
    }
}

impl LiveNode {
    fn of(manifest: &Manifest) -> Self {
        let labels = manifest
            .entries_at("metadata.labels")
            .map(|(key, value)| (key.as_str(), value.text().unwrap_or_default()))
            .collect();
        let taints = manifest
            .items_at("spec.taints")
            .iter()
            .map(DraftTaint::read)
            .filter(|taint| !detect::is_transient_taint(taint.key()))
            .collect();

        let allocatable = Resources::known_in(manifest.dig("status.allocatable"));
        Self { name: manifest.name().into(), labels, taints, allocatable }
    }

    fn pool_key(&self, platform: Platform) -> PoolKey<'_> {
        if let Some(label) = detect::name_label(&self.labels) {
            return PoolKey::Named { label, name: &self.labels[label] };
        }

        PoolKey::Unnamed {
            labels: self.declared_labels(platform).filter(|(key, _)| !often_varies(key)).collect(),
            taints: &self.taints,
            os: self.labels.value(label::OS),
            arch: self.labels.value(label::ARCH),
            provisioner: detect::provisioner(&self.labels, platform),
        }
    }

    /// The labels that someone declared for the node's pool. The pool's name may be among them.
    fn declared_labels(&self, platform: Platform) -> impl Iterator<Item = (&str, &str)> {
        self.labels.pairs().filter(move |(key, value)| {
            !FIELD_LABELS.contains(key)
                && !label::is_deprecated(key)
                && !detect::is_platform_label(key, platform)
                && !self.is_per_node_label(key, value)
        })
    }

    fn is_per_node_label(&self, key: &str, value: &str) -> bool {
        let is_storage_drivers = key.starts_with("topology.") && often_varies(key);
        let is_agents = key.ends_with("ds-ready");

        key == label::HOSTNAME || value == self.name || is_storage_drivers || is_agents
    }
}

fn often_varies(key: &str) -> bool {
    VARYING_ENDINGS.iter().any(|ending| key.ends_with(ending))
}
