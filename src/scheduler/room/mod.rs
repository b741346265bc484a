//! Whether there is room: for one pod on a node, for a workload's replicas, and for all workloads.
//!
//! Every figure here is an upper bound on what fits, so a shortage is proven.
//!
//! A packing that fails would prove nothing, since the scheduler may find another. So workloads together
//! are held to the smallest cut of a flow from requests to nodes.

pub mod capacity;
mod load;
mod node;

pub mod supply;
pub mod together;

use std::borrow::Cow;

use rayon::prelude::*;

use super::admitted_pod::{AdmittedPod, Crowding, Place};
use super::selection;
use crate::k8s::resources::{Resource, Resources};
use crate::platform::NodeGroup;
use crate::platform::machines::TypeSet;
use crate::scheduler::Schedule;
use crate::scheduler::landing::Landing;
use crate::workload::{Identity, SharedObjects};

pub use load::{PoolLoad, loads};
pub use node::NodeRoom;

/// The nodes of each of a cluster's groups, in the inventory's order.
pub struct Room {
    pools: Vec<PoolRoom>,
    /// For a group that the platform makes for one pod.
    unknown: NodeRoom,
}

struct PoolRoom {
    /// By the index of the type. Those that the pool does not allow are blank.
    nodes: Vec<NodeRoom>,
    daemon_sets: Vec<DaemonSet>,
    /// The DaemonSets ask for more than any of its nodes has. That is their fault alone, since it
    /// is not known which of them run.
    is_overfull: bool,
}

struct DaemonSet {
    /// Its index among the landings.
    landing: usize,
    id: Identity,
    requests: Resources,
    /// It is on every node of these.
    types: TypeSet,
}

impl Room {
    pub fn of(groups: &[NodeGroup], landings: &[Landing], objects: &SharedObjects) -> Self {
        let is_daemon_set =
            |landing: &&Landing| landing.running().is_some_and(|pod| pod.declared.is_daemon_set);
        let daemon_sets: Vec<_> = landings.iter().filter(is_daemon_set).collect();

        let pools = groups
            .par_iter()
            .enumerate()
            .map(|(index, group)| PoolRoom::of(index, group, &daemon_sets, objects));
        Self { pools: pools.collect(), unknown: NodeRoom::default() }
    }

    /// The node of one type in the group with this index, as an ordinary pod finds it.
    pub fn node(&self, group: usize, type_index: usize) -> Cow<'_, NodeRoom> {
        match self.pools.get(group) {
            Some(pool) if pool.is_overfull => Cow::Owned(NodeRoom {
                size: pool.nodes[type_index].size.clone(),
                ..NodeRoom::default()
            }),
            Some(pool) => Cow::Borrowed(&pool.nodes[type_index]),
            None => Cow::Borrowed(&self.unknown),
        }
    }

    /// The same as the pod of `landing` finds it. A DaemonSet stands beside all the others.
    pub fn node_for(
        &self,
        landing: &Landing,
        group: usize,
        type_index: usize,
    ) -> Cow<'_, NodeRoom> {
        let is_daemon_set = landing.admitted().is_some_and(|pod| pod.declared.is_daemon_set);
        let Some(pool) = self.pools.get(group).filter(|_| is_daemon_set) else {
            return self.node(group, type_index);
        };

        let mut node =
            NodeRoom { size: pool.nodes[type_index].size.clone(), ..NodeRoom::default() };
        for other in &pool.daemon_sets {
            if other.id != landing.workload.id && other.types.contains(type_index) {
                node.taken.add(&other.requests);
            }
        }
        Cow::Owned(node)
    }

    /// The DaemonSets that are on every node of a place, as indices among the landings.
    pub fn daemon_sets_on(&self, place: &Place) -> impl Iterator<Item = usize> {
        let all =
            self.pools.get(place.group).map(|pool| pool.daemon_sets.as_slice()).unwrap_or_default();
        let is_there = |daemon_set: &&DaemonSet| {
            !place.types.is_clear() && place.types.is_subset(&daemon_set.types)
        };
        all.iter().filter(is_there).map(|daemon_set| daemon_set.landing)
    }

    /// Whether a node of the place is known to be large enough for one such pod.
    pub fn is_checked(&self, landing: &Landing, pod: &AdmittedPod, place: &Place) -> bool {
        place.types.ones().any(|index| {
            let node = self.node_for(landing, place.group, index);
            node.is_known_for(&pod.requests) && node.fits(&pod.requests)
        })
    }

    /// Whether the size of any node of the place is known.
    pub fn is_sized(&self, place: &Place) -> bool {
        place.types.ones().any(|index| self.node(place.group, index).size.is_known())
    }

    /// The type that comes nearest to taking the pod, and what that lacks.
    pub fn nearest<'p>(
        &self,
        landing: &Landing,
        pod: &'p AdmittedPod,
        place: &Place,
    ) -> Option<(usize, Vec<&'p Resource>)> {
        let shortfall = |&index: &usize| {
            let node = self.node_for(landing, place.group, index);
            let lacking: Vec<_> = node.lacking(&pod.requests).collect();
            (lacking.len(), std::cmp::Reverse(lacking.first().map(|resource| node.free(resource))))
        };

        let index = place.types.ones().min_by_key(shortfall)?;
        Some((index, self.node_for(landing, place.group, index).lacking(&pod.requests).collect()))
    }
}

impl PoolRoom {
    fn of(
        index: usize,
        group: &NodeGroup,
        daemon_sets: &[&Landing],
        objects: &SharedObjects,
    ) -> Self {
        let allowed = selection::all_types(group);
        let mut nodes = vec![NodeRoom::default(); allowed.len()];
        if let Some(machines) = &group.machines {
            for type_index in allowed.ones() {
                nodes[type_index].size = machines.size(type_index);
                if objects.shares_gpus {
                    nodes[type_index].size.forget_gpu_count();
                }
            }
        }

        // One that is too large by itself stays Pending, and takes nothing.
        let mut daemon_sets: Vec<_> =
            daemon_sets.iter().filter_map(|landing| DaemonSet::on(index, landing)).collect();
        daemon_sets.retain(|daemon_set| {
            daemon_set.types.ones().any(|index| nodes[index].fits(&daemon_set.requests))
        });
        for daemon_set in &daemon_sets {
            for type_index in daemon_set.types.ones() {
                nodes[type_index].taken.add(&daemon_set.requests);
            }
        }

        let is_overfull = |node: &NodeRoom| {
            node.taken.iter().any(|(resource, taken)| {
                node.size.amount(resource).is_some_and(|amount| amount < *taken)
            })
        };
        Self {
            is_overfull: allowed.ones().all(|index| is_overfull(&nodes[index])),
            nodes,
            daemon_sets,
        }
    }
}

impl DaemonSet {
    fn on(group: usize, landing: &Landing) -> Option<Self> {
        let pod = landing.admitted()?;
        let place = pod.place_in(group).filter(|place| place.is_sure)?;

        Some(Self {
            landing: landing.index,
            id: landing.workload.id.clone(),
            requests: pod.requests.clone(),
            types: pod.selection(pod.group_of(place)).whole_types(),
        })
    }
}

/// For each of the pod's places, whether all its nodes are too small.
pub fn too_small(
    landing: &Landing,
    pod: &AdmittedPod,
    schedule: &Schedule,
) -> Vec<Option<Crowding>> {
    let is_too_small = |place: &Place| {
        let fits = |index| schedule.room.node_for(landing, place.group, index).fits(&pod.requests);
        !place.types.is_clear() && !place.types.ones().any(fits)
    };
    pod.places.iter().map(|place| is_too_small(place).then_some(Crowding::Size)).collect()
}
