//! Where a pod can go, and why not. It reads no file, and knows nothing of apps or placements.
//!
//! 1. Each pod is [admitted](admit): it gets what the API server and the platform would add.
//! 2. Each group of nodes is asked whether it takes that pod by itself ([`admitted_pod`]). The answer
//!    is yes, no or maybe, since a pool's labels may be only partly known.
//! 3. The groups are ruled out whose nodes are too small beside their DaemonSets ([`room`]), and then
//!    those that affinity to other pods forbids ([`neighbours`]).
//!
//! A pod that is not rendered gets its answer in the same way, through a [`stand_in`].

pub mod admission;
pub mod admit;
pub mod admitted_pod;
pub mod drain;
pub mod landing;
pub mod namespace_rules;
pub mod neighbours;
mod policies;
pub mod room;
pub mod selected;
pub mod selection;
pub mod stand_in;
pub mod volumes;

use std::collections::HashSet;

use admit::Admitter;
use admitted_pod::{AdmittedPod, Crowding};
use landing::Landing;
use neighbours::PodIndex;
use rayon::prelude::*;
use room::Room;
use volumes::Storage;

use crate::config::topology::Cluster;
use crate::platform::Inventory;
use crate::workload::{SharedObjects, Workload};

/// What becomes of all of one cluster's workloads.
pub struct Schedule<'a> {
    pub cluster: &'a Cluster,
    pub inventory: &'a Inventory,
    /// One for each workload, in their order.
    pub landings: Vec<Landing<'a>>,
    pub admitter: Admitter<'a>,
    pub room: Room,
    by_label: PodIndex<'a>,
}

/// A filter that looks at other pods too. It answers for each of the pod's places.
type ClusterFilter = fn(&Landing, &AdmittedPod, &Schedule) -> Vec<Option<Crowding>>;

/// Affinity is judged by where the other pods have room.
const CLUSTER_FILTERS: [ClusterFilter; 2] = [room::too_small, neighbours::obstacles];

impl<'a> Schedule<'a> {
    pub fn of(
        cluster: &'a Cluster,
        inventory: &'a Inventory,
        objects: &'a SharedObjects,
        workloads: &[&'a Workload],
    ) -> Self {
        let admitter = Admitter { cluster, inventory, objects, storage: Storage::of(objects) };
        let landings = admit_all(workloads, &admitter);

        let room = Room::of(&inventory.groups, &landings, objects);
        let by_label = PodIndex::of(&landings);
        let mut schedule = Self { cluster, inventory, landings, admitter, room, by_label };

        for filter in CLUSTER_FILTERS {
            let answer = |landing| Some(filter(landing, Landing::admitted(landing)?, &schedule));
            let answers: Vec<_> = schedule.landings.par_iter().map(answer).collect();
            for (landing, crowding) in schedule.landings.iter_mut().zip(answers) {
                landing.rule_out(crowding);
            }
        }
        schedule
    }

    /// What would become of the pods of `landing`, if they were as another `reading` has them.
    pub fn landing_of_reading(&self, landing: &Landing<'a>, reading: &'a Workload) -> Landing<'a> {
        let mut other =
            Landing { workload: reading, admission: self.admitter.admit(reading), ..*landing };

        for filter in CLUSTER_FILTERS {
            let crowding = other.admitted().map(|pod| filter(&other, pod, self));
            other.rule_out(crowding);
        }
        other
    }
}

fn admit_all<'a>(workloads: &[&'a Workload], admitter: &Admitter<'a>) -> Vec<Landing<'a>> {
    // A chart's install and its upgrade may both have a workload.
    let mut seen = HashSet::new();
    let is_counted = |workload: &&'a Workload| {
        workload.is_lasting && workload.other_readings.is_empty() && seen.insert(&workload.id)
    };
    let counted: Vec<_> = workloads.iter().map(is_counted).collect();

    let admit = |(index, &workload): (usize, &&'a Workload)| Landing {
        index,
        workload,
        admission: admitter.admit(workload),
        autoscaler: admitter.objects.autoscalers.get(&workload.id).copied(),
        is_counted: counted[index],
    };
    workloads.par_iter().enumerate().map(admit).collect()
}
