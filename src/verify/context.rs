//! Everything that the rules may look at, for one cluster.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::check::WorkloadCheck;
use super::intent::Intent;
use super::rendered_app::RenderedApp;
use crate::k8s::crd::Crds;
use crate::placement::Plan;
use crate::platform::NodeGroup;
use crate::pools::OtherClusters;
use crate::scheduler::Schedule;
use crate::scheduler::admitted_pod::AdmittedPod;
use crate::scheduler::drain::{self, Guarded};
use crate::scheduler::landing::Landing;
use crate::scheduler::selected::PodsByLabel;
use crate::workload::SharedObjects;

pub struct ClusterContext<'a> {
    pub plan: &'a Plan,
    pub other_clusters: &'a OtherClusters<'a>,
    pub apps: &'a [RenderedApp<'a>],
    /// The names of the deployed apps that no entry is for, whether they are rendered or not.
    pub apps_without_entry: &'a [String],
    /// The cluster's own, and behind them those that charts carry.
    pub crds: Crds,
    /// One for each workload, in the order of `apps`.
    pub checks: Vec<WorkloadCheck<'a>>,
    pub schedule: &'a Schedule<'a>,
    pub pods_by_label: PodsByLabel<'a>,
    /// By the index of each workload that has a PodDisruptionBudget.
    pub guarded: HashMap<usize, Guarded<'a>>,
    /// Indices into `checks`, by the number of each host port that they take.
    by_host_port: HashMap<i64, Vec<usize>>,
    agents: Vec<&'a AdmittedPod<'a>>,
}

impl<'a> ClusterContext<'a> {
    pub fn new(
        plan: &'a Plan,
        other_clusters: &'a OtherClusters<'a>,
        apps: &'a [RenderedApp<'a>],
        apps_without_entry: &'a [String],
        crds: Crds,
        schedule: &'a Schedule<'a>,
    ) -> Self {
        let app_of_each = apps.iter().enumerate().flat_map(|(index, rendered)| {
            std::iter::repeat_n(index, rendered.contents.workloads.len())
        });
        let check = |(landing, app_index): (&'a Landing<'a>, usize)| {
            let rendered = &apps[app_index];
            WorkloadCheck {
                landing,
                app_index,
                rendered,
                intent: Intent::find(landing.workload, rendered, plan),
            }
        };
        let checks: Vec<_> =
            schedule.landings.par_iter().zip(Vec::from_iter(app_of_each)).map(check).collect();

        let by_host_port = index_by_host_port(&checks);
        let pods = schedule.landings.iter().filter_map(Landing::admitted);
        let pods_by_label = PodsByLabel::of(&schedule.landings);
        Self {
            guarded: drain::guarded(schedule.admitter.objects, &pods_by_label),
            pods_by_label,
            agents: pods.filter(|pod| pod.declared.agent.is_some()).collect(),
            plan,
            other_clusters,
            apps,
            apps_without_entry,
            crds,
            checks,
            schedule,
            by_host_port,
        }
    }

    pub fn checks_of_app(&self, app_index: usize) -> &[WorkloadCheck<'a>] {
        let start = self.checks.partition_point(|check| check.app_index < app_index);
        let end = self.checks.partition_point(|check| check.app_index <= app_index);
        &self.checks[start..end]
    }

    /// The workloads that take a host port with this number, Helm's test pods aside.
    pub fn checks_on_host_port(&self, number: i64) -> impl Iterator<Item = &WorkloadCheck<'a>> {
        let indices = self.by_host_port.get(&number).map(Vec::as_slice).unwrap_or_default();
        indices.iter().map(|&index| &self.checks[index])
    }

    pub fn agents(&self) -> impl Iterator<Item = &AdmittedPod<'a>> {
        self.agents.iter().copied()
    }

    /// The groups that a workload's placements name.
    pub fn targets(&self, check: &WorkloadCheck) -> Vec<&'a NodeGroup> {
        let indices: BTreeSet<_> =
            check.intent.placements.iter().flat_map(|placed| &placed.groups).collect();
        indices.into_iter().map(|&index| &self.plan.inventory.groups[index]).collect()
    }
}

/// All that the apps bring for one another.
pub fn shared_objects(apps: &[RenderedApp]) -> SharedObjects {
    let mut objects = SharedObjects::default();
    for rendered in apps {
        objects.extend(&rendered.contents.shared);
    }
    objects
}

fn index_by_host_port(checks: &[WorkloadCheck]) -> HashMap<i64, Vec<usize>> {
    let mut by_host_port = HashMap::<i64, Vec<usize>>::new();

    for check in checks.iter().filter(|check| !check.workload.is_test) {
        let Some(pod) = check.admitted() else { continue };
        for port in &pod.declared.host_ports {
            by_host_port.entry(port.number).or_default().push(check.index);
        }
    }
    by_host_port
}
