//! Finds workloads that each fit, and together ask for more than their pools can ever have.
//!
//! Example: three Deployments of 3 CPUs each, on a pool of two nodes with 4.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{AdmittedPod, ClusterContext, SharedFault, WorkloadCheck};
use crate::diagnostic::words::{count, ticked};
use crate::diagnostic::{Rule, Severity};
use crate::k8s::resources::{Quantity, Resource};
use crate::scheduler::landing::Landing;
use crate::scheduler::room::capacity::{self, Phase};
use crate::scheduler::room::together::{Demand, Excess, Measure};

/// How many of the largest requests for each resource are tried as a measure.
const SIZES_TRIED: usize = 8;

/// How many of the workloads a finding names.
const NAMED: usize = 5;

pub fn run(context: &ClusterContext) -> Vec<SharedFault> {
    let confined: Vec<_> =
        context.checks.par_iter().filter(|check| is_confined(check, context)).collect();
    let mut demand = Demand::of(confined.into_iter().map(|check| check.landing));

    let mut faults = Vec::new();
    for measure in measures(&demand) {
        for excess in demand.take_excesses(&measure, context.schedule) {
            faults.push(fault(&measure, excess, context));
        }
    }
    faults
}

/// Whether it has to run, has only pools that can't grow for ever, and fits there by itself.
fn is_confined(check: &WorkloadCheck, context: &ClusterContext) -> bool {
    let Some(pod) = check.running().filter(|pod| !pod.declared.is_daemon_set) else { return false };

    // A placeholder has a priority below zero, so that it gives way.
    let priorities = &context.schedule.admitter.objects.priorities;
    let gives_way = pod
        .declared
        .priority_class
        .as_ref()
        .and_then(|class| priorities.get(class))
        .is_some_and(|value| *value < 0);

    !gives_way
        && has_only_limited_pools(pod)
        && capacity::shortage(check, context.schedule, check.replicas(), Phase::AtRest).is_none()
}

fn has_only_limited_pools(pod: &AdmittedPod) -> bool {
    pod.possible_groups().all(|group| {
        group
            .machines
            .as_ref()
            .is_some_and(|machines| group.count.max.is_some() || !machines.limits.is_empty())
    })
}

/// From the plainest to the least.
fn measures(demand: &Demand) -> Vec<Measure> {
    let pods = demand.workloads().filter_map(Landing::admitted);
    let requests: BTreeSet<_> = pods.flat_map(|pod| pod.requests.iter()).collect();
    let resources: BTreeSet<_> = requests.iter().map(|(resource, _)| *resource).collect();

    let mut measures: Vec<_> =
        resources.iter().map(|&resource| Measure::Amount(resource.clone())).collect();
    for resource in resources {
        let sizes = requests
            .iter()
            .rev()
            .filter(|(other, size)| *other == resource && **size > Measure::unit(resource));
        measures.extend(
            sizes.take(SIZES_TRIED).map(|(_, size)| Measure::Pieces(resource.clone(), **size)),
        );
    }

    measures.push(Measure::UsualPods);
    measures
}

fn fault(measure: &Measure, mut excess: Excess, context: &ClusterContext) -> SharedFault {
    excess.workloads.sort_by_key(|check| (std::cmp::Reverse(measure.asked_by(check)), check.index));
    let groups: BTreeSet<_> = excess
        .workloads
        .iter()
        .filter_map(|check| check.admitted())
        .flat_map(|pod| &pod.places)
        .map(|place| place.group)
        .collect();
    let groups: Vec<_> =
        groups.into_iter().map(|index| &context.plan.inventory.groups[index]).collect();
    let pools = groups.iter().map(|group| &group.name);

    let message = format!(
        "{} that can run only on {} need {}, and the nodes that they can use have {} beside \
         their DaemonSets",
        count(excess.workloads.len(), "workload"),
        ticked(pools.clone()),
        describe(measure, excess.asked),
        describe(measure, excess.available),
    );
    let checks: Vec<_> =
        excess.workloads.iter().map(|landing| &context.checks[landing.index]).collect();
    let largest = checks.iter().take(NAMED).map(|check| {
        format!("{} needs {}", check.name(), describe(measure, measure.asked_by(check)))
    });

    let finding = Rule::Overcommitted
        .finding(message)
        .details(largest)
        .pools(pools)
        .at(groups.first().and_then(|group| group.span.as_ref()));
    let finding = match measure {
        Measure::UsualPods => finding.severity(Severity::Warning).help(
            "that is the limit with EKS's default network: let the pool grow, or state its real \
             `maxPods`",
        ),
        _ => finding.help("let the pool grow, lower the requests or the replicas, or move an app"),
    };
    SharedFault::among(&checks, finding)
}

fn describe(measure: &Measure, units: u128) -> String {
    match measure {
        Measure::Amount(Resource::Pods) | Measure::UsualPods => {
            format!("room for {}", count(units as usize, "pod"))
        }
        Measure::Amount(resource) => {
            let amount =
                Quantity::from_millis(units.saturating_mul(Measure::unit(resource).millis()));
            format!("{resource} {}", resource.show(amount))
        }
        Measure::Pieces(resource, size) => {
            format!("{units} × {resource} {}", resource.show(*size))
        }
    }
}
