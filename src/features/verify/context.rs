//! Everything that the rules may look at, for one cluster.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::admit::{self, RuntimeClasses};
use super::check::WorkloadCheck;
use super::intent::Intent;
use super::rendered_app::RenderedApp;
use crate::k8s::crd::Crds;
use crate::placement::Plan;
use crate::platform::{NodeGroup, OtherClusters};
use crate::workload::Workload;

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
    runtime_classes: RuntimeClasses<'a>,
    /// Indices into `checks`, by the number of each host port that they take.
    by_host_port: HashMap<i64, Vec<usize>>,
}

impl<'a> ClusterContext<'a> {
    pub fn new(
        plan: &'a Plan,
        other_clusters: &'a OtherClusters<'a>,
        apps: &'a [RenderedApp<'a>],
        apps_without_entry: &'a [String],
        crds: Crds,
    ) -> Self {
        let runtime_classes = runtime_classes(plan, apps);
        let checks = checks(plan, apps, &runtime_classes);
        let by_host_port = index_by_host_port(&checks);
        Self {
            plan,
            other_clusters,
            apps,
            apps_without_entry,
            crds,
            checks,
            runtime_classes,
            by_host_port,
        }
    }

    /// The check of another reading of the same pods.
    pub fn check_of_reading(
        &self,
        check: &WorkloadCheck<'a>,
        reading: &'a Workload,
    ) -> WorkloadCheck<'a> {
        let admission = admit::admit(reading, self.plan, &self.runtime_classes);
        WorkloadCheck { workload: reading, intent: check.intent.clone(), admission, ..*check }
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

    /// The groups that a workload's placements name.
    pub fn targets(&self, check: &WorkloadCheck) -> Vec<&'a NodeGroup> {
        let indices: BTreeSet<_> =
            check.intent.placements.iter().flat_map(|placed| &placed.groups).collect();
        indices.into_iter().map(|&index| &self.plan.inventory.groups[index]).collect()
    }
}

fn checks<'a>(
    plan: &'a Plan,
    apps: &'a [RenderedApp<'a>],
    runtime_classes: &RuntimeClasses,
) -> Vec<WorkloadCheck<'a>> {
    let mut workloads = Vec::new();
    for (app_index, rendered) in apps.iter().enumerate() {
        workloads.extend(rendered.contents.workloads.iter().map(|workload| (app_index, workload)));
    }

    workloads
        .into_par_iter()
        .enumerate()
        .map(|(index, (app_index, workload))| {
            let rendered = &apps[app_index];
            let intent = Intent::find(workload, rendered, plan);
            let admission = admit::admit(workload, plan, runtime_classes);
            WorkloadCheck { index, app_index, rendered, workload, intent, admission }
        })
        .collect()
}

/// The topology's RuntimeClasses, and over them those that are rendered.
fn runtime_classes<'a>(plan: &'a Plan, apps: &'a [RenderedApp]) -> RuntimeClasses<'a> {
    let mut classes = RuntimeClasses::new();

    for (name, class) in &plan.cluster.runtime_classes {
        classes.insert(name.as_str(), class);
    }
    for (name, class) in apps.iter().flat_map(|rendered| &rendered.contents.runtime_classes) {
        classes.insert(name.as_str(), class);
    }
    classes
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
