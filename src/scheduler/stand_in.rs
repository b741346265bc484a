//! Where pods can go of which only the scheduling fields are known, since nothing is rendered.

use super::Schedule;
use super::admission::NotAdmitted;
use super::admitted_pod::{AdmittedPod, Obstacle};
use crate::config::topology::Cluster;
use crate::platform::{Inventory, NodeGroup};
use crate::workload::{SharedObjects, Workload};

pub enum PoolFit {
    Yes,
    Maybe,
    /// With the rest of a sentence about the pool.
    No(String),
}

/// The answer for each of the inventory's groups.
pub fn fits(cluster: &Cluster, inventory: &Inventory, stand_in: &Workload) -> Vec<PoolFit> {
    let objects = SharedObjects::default();
    let schedule = Schedule::of(cluster, inventory, &objects, &[stand_in]);

    let fit = |group| match &schedule.landings[0].admission {
        Ok(pod) => fit_of(pod, group),
        Err(NotAdmitted::Refused { reason, .. }) => {
            PoolFit::No(format!("never gets the pod: {reason}"))
        }
        Err(NotAdmitted::Rejected(rejection)) => {
            PoolFit::No(format!("never gets the pod: {}", rejection.reason))
        }
        Err(_) => PoolFit::Maybe,
    };
    inventory.groups.iter().map(fit).collect()
}

fn fit_of(pod: &AdmittedPod, group: &NodeGroup) -> PoolFit {
    let is_it = |other: &NodeGroup| other.is(group.kind, &group.name);
    if pod.sure_groups().any(is_it) {
        return PoolFit::Yes;
    }
    if pod.unsure_groups().any(is_it) {
        return PoolFit::Maybe;
    }

    let as_offered = pod.groups.iter().find(|other| is_it(other)).unwrap_or(group);
    PoolFit::No(match pod.obstacle(as_offered) {
        Some(Obstacle::Filter(refusal)) => as_offered.nodes.explain(refusal),
        Some(Obstacle::NoNodes) => "can have no nodes".into(),
        Some(Obstacle::Closed(reason)) => format!("is closed to it: {reason}"),
        Some(Obstacle::Crowded(..)) => "has no room for it".into(),
        Some(Obstacle::ReservedPort(_) | Obstacle::Volume(_)) | None => {
            "is not offered to such a pod".into()
        }
    })
}
