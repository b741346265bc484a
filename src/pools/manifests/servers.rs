//! metal-operator's Servers, as pools of those that are alike.

use std::collections::{BTreeMap, BTreeSet};

use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal::ServerEffect;
use crate::pools::draft::invent_name;
use crate::pools::fragment::{ClusterRef, Fragment};
use crate::pools::taint::DraftTaint;
use crate::yaml::Node;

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

pub fn server_pools(servers: &[&Manifest], cluster: &ClusterRef) -> Vec<Fragment> {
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
