//! What every importer gives: pieces of topology, each for some cluster.

use std::collections::BTreeMap;

use crate::config::topology::Platform;
use crate::diagnostic::Doubt;
use crate::yaml::{Key, Map, Node};

/// Something that an input says about a cluster.
#[derive(Clone)]
pub struct Fragment {
    pub cluster: ClusterRef,
    /// The part of a topology that says it.
    pub topology: Node,
    /// Why part of its pool is unknown, where the input tells.
    pub doubt: Option<Doubt>,
    pub resource: Option<PoolResource>,
}

/// The Terraform resource, or the block of a cluster's, that makes a pool.
#[derive(Clone)]
pub struct PoolResource {
    pub resource_type: String,
    pub values: Node,
    /// Such as `delete` and `create`. Only a plan has any.
    pub planned_actions: Vec<String>,
}

/// By the name of each one's pool.
pub type PoolResources = BTreeMap<String, PoolResource>;

/// What an input tells of the cluster that a fragment is for. It may be nothing.
#[derive(Clone, Default)]
pub struct ClusterRef {
    pub name: Option<String>,
    /// The Terraform address of the cluster, else of the resource that gave the fragment.
    pub address: Option<String>,
    /// Tells two clusters of one name apart.
    pub location: Option<String>,
    /// What has this may be for no cluster of the input, so it is left out unless one is named.
    pub is_optional: bool,
}

impl ClusterRef {
    /// A cluster that the input declares goes by its address, and one that it only names by that name.
    pub fn identity(&self) -> Option<String> {
        if self.location.is_some() { self.address.clone() } else { self.name.clone() }
    }
}

impl Fragment {
    pub fn new(cluster: ClusterRef, topology: Node) -> Self {
        Self { cluster, topology, doubt: None, resource: None }
    }

    /// One named entry of a section, such as a pool under `pools`.
    pub fn entry(cluster: &ClusterRef, section: &str, name: &str, entry: Node) -> Self {
        let key = Key { span: entry.span.clone(), ..name.into() };
        Self::new(cluster.clone(), Node::map([(section, Map::from_iter([(key, entry)]).into())]))
    }

    pub fn platform(cluster: &ClusterRef, platform: Platform) -> Self {
        Self::new(cluster.clone(), Node::map([("platform", Node::of(&platform))]))
    }

    pub fn named_resource(&self) -> Option<(String, PoolResource)> {
        Some((self.pool()?.0.into(), self.resource.clone()?))
    }

    /// Its pool, if it has just one.
    pub fn pool(&self) -> Option<(&str, &Node)> {
        let mut pools = self.topology.entries_at("pools");
        pools.next().filter(|_| pools.next().is_none()).map(|(name, pool)| (name.as_str(), pool))
    }
}
