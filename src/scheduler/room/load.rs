//! What is asked of each pool, against what it has.

use serde::Serialize;

use super::together::Measure;
use crate::k8s::resources::{Resource, Resources};
use crate::scheduler::Schedule;
use crate::scheduler::selection::{self, NO_LIMIT};

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolLoad {
    #[serde(skip)]
    pub cluster: String,
    #[serde(skip)]
    pub pool: String,
    /// What its largest node has.
    pub node: Resources,
    /// What the DaemonSets take of that node.
    pub daemon_sets: Resources,
    /// The most that all its nodes can have beside the DaemonSets. A resource without a limit is
    /// left out.
    pub available: Resources,
    /// By the workloads that have no other pool.
    pub asked: Resources,
    /// By those that may go to another.
    pub may_be_asked: Resources,
}

/// One for each pool whose size is known.
pub fn loads(schedule: &Schedule) -> Vec<PoolLoad> {
    let groups = &schedule.inventory.groups;
    let mut loads: Vec<_> = (0..groups.len()).map(|index| empty_load(index, schedule)).collect();

    for landing in &schedule.landings {
        let Some(pod) = landing.running().filter(|pod| !pod.declared.is_daemon_set) else {
            continue;
        };
        let requests = pod.requests.times(landing.replicas());

        for place in &pod.places {
            if let Some(Some(load)) = loads.get_mut(place.group) {
                let sum =
                    if pod.places.len() == 1 { &mut load.asked } else { &mut load.may_be_asked };
                sum.add(&requests);
            }
        }
    }
    loads.into_iter().flatten().collect()
}

fn empty_load(index: usize, schedule: &Schedule) -> Option<PoolLoad> {
    let group = &schedule.inventory.groups[index];
    let types = selection::all_types(group);
    let nodes = types.ones().map(|type_index| schedule.room.node(index, type_index));
    let largest = nodes
        .filter(|node| node.size.is_known())
        .max_by_key(|node| node.size.amount(&Resource::Memory))?;

    let mut available = Resources::default();
    for resource in largest.size.allocatable.keys() {
        let total = Measure::Amount(resource.clone()).supply(index, schedule).total();
        if total != NO_LIMIT {
            available.insert(resource.clone(), Measure::unit(resource).times(total));
        }
    }

    Some(PoolLoad {
        cluster: schedule.cluster.name.clone(),
        pool: group.name.clone(),
        node: largest.size.allocatable.clone(),
        daemon_sets: largest.taken.clone(),
        available,
        ..PoolLoad::default()
    })
}

impl PoolLoad {
    /// A line for CPU, memory and each device: `cpu 1500m of 7840m`.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (resource, of_node) in self.node.iter() {
            if !matches!(resource, Resource::Cpu | Resource::Memory | Resource::Extended(_)) {
                continue;
            }

            let asked = resource.show(self.asked.amount(resource));
            let mut line = match self.available.get(resource) {
                Some(available) => format!("{resource} {asked} of {}", resource.show(*available)),
                None => format!("{resource} {asked}, on nodes of {}", resource.show(*of_node)),
            };
            if let Some(more) = self.may_be_asked.get(resource) {
                line += &format!(" (and up to {})", resource.show(*more));
            }
            lines.push(line);
        }
        lines
    }
}
