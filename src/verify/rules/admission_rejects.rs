//! Finds pods that a rule of their namespace refuses.
//!
//! Example: four replicas of 1 CPU each, under a ResourceQuota of 3.

use std::collections::HashMap;

use super::{AdmittedPod, ClusterContext, Notes, SharedFault, WorkloadCheck};
use crate::diagnostic::words::count;
use crate::diagnostic::{Finding, Rule, Severity};
use crate::k8s::resources::Quantity;
use crate::k8s::resources::quota::{HardLimit, Quota};
use crate::scheduler::admission::NotAdmitted;
use crate::scheduler::namespace_rules::{self};
use crate::scheduler::selection;

const HELP: &str = "raise the quota, or lower the requests or the replicas";

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let pod = match &check.admission {
        Ok(pod) => pod,
        Err(NotAdmitted::Refused { reason, remedy }) => {
            return notes.findings.push(Rule::AdmissionRejects.finding(reason).help(remedy));
        }
        Err(_) => return,
    };

    let namespace = context.schedule.admitter.rules_of(&check.workload.id.namespace);
    if let Some(class) = &pod.declared.priority_class
        && context.plan.inventory.needs_quota_for(class, namespace.name)
        && !namespace.has_quota_for(class)
    {
        notes.doubt(format!(
            "GKE admits `{class}` in `{}` only under a ResourceQuota that is scoped to it, and \
             the input has none",
            namespace.name
        ));
    }

    notes.findings.extend(over_quota_alone(check, pod, context));
}

fn over_quota_alone(
    check: &WorkloadCheck,
    pod: &AdmittedPod,
    context: &ClusterContext,
) -> Option<Finding> {
    let quotas = context.schedule.admitter.objects.quotas.get(&check.workload.id.namespace)?;
    let exceeded = |pods: u64, when: &str| {
        for (name, (quota, _)) in quotas.iter().filter(|(_, (quota, _))| covers(quota, pod)) {
            for limit in &quota.hard {
                let used = limit.used_by(&pod.resources).times(pods);
                if used > limit.amount {
                    let user = format!("{}{when}", count(pods as usize, "pod"));
                    return Some(
                        Rule::AdmissionRejects
                            .finding(message(name, limit, &user, used))
                            .help(HELP),
                    );
                }
            }
        }
        None
    };

    let pods = fewest_pods(check, pod);
    let rollout = pod.declared.rollout.as_ref().filter(|_| !pod.declared.is_daemon_set);
    let in_rollout = || {
        let finding =
            exceeded(pods.saturating_add(rollout?.spare_pods(pods)), " during a rollout")?;
        Some(finding.help(format!("{}, or raise the quota", rollout?.remedy())))
    };
    let scaled_up = || {
        let finding = exceeded(
            check.autoscaler?.max_replicas?.try_into().ok()?,
            " at the autoscaler's maximum",
        )?;
        Some(finding.severity(Severity::Warning))
    };
    exceeded(pods, "").or_else(in_rollout).or_else(scaled_up)
}

/// The quotas that each workload keeps to, and all of them together do not.
pub fn together(context: &ClusterContext) -> Vec<SharedFault> {
    let mut by_namespace = HashMap::<&str, Vec<_>>::new();
    for check in &context.checks {
        if let Some(pod) = check.running()
            && context.schedule.admitter.objects.quotas.contains_key(&check.workload.id.namespace)
        {
            by_namespace.entry(&check.workload.id.namespace).or_default().push((check, pod));
        }
    }

    let mut faults = Vec::new();
    for (namespace, quotas) in &context.schedule.admitter.objects.quotas {
        let workloads = by_namespace.get(namespace.as_str()).map(Vec::as_slice).unwrap_or_default();
        for (name, (quota, span)) in quotas {
            let Some((users, message)) = quota
                .hard
                .iter()
                .find_map(|limit| exceeded_together(name, quota, limit, workloads))
            else {
                continue;
            };
            let span = span.as_ref().filter(|span| !span.is_in_render());
            faults.push(SharedFault::among(
                &users,
                Rule::AdmissionRejects.finding(message).at(span).help(HELP),
            ));
        }
    }
    faults
}

fn exceeded_together<'a>(
    name: &str,
    quota: &Quota,
    limit: &HardLimit,
    workloads: &[(&'a WorkloadCheck<'a>, &AdmittedPod)],
) -> Option<(Vec<&'a WorkloadCheck<'a>>, String)> {
    let mut users = Vec::new();
    let mut total = Quantity::ZERO;
    for &(check, pod) in workloads.iter().filter(|(_, pod)| covers(quota, pod)) {
        let used = limit.used_by(&pod.resources).times(fewest_pods(check, pod));
        if used > Quantity::ZERO && used <= limit.amount {
            users.push(check);
            total = total.plus(used);
        }
    }

    let user =
        format!("{} in `{}`", count(users.len(), "workload"), users.first()?.workload.id.namespace);
    (total > limit.amount).then(|| (users, message(name, limit, &user, total)))
}

fn covers(quota: &Quota, pod: &AdmittedPod) -> bool {
    // What an operator adds may take its pod out of a scope.
    let is_known = pod.declared.requests.is_whole() || !quota.has_scopes();
    is_known && quota.covers(&namespace_rules::scoped(pod.declared, &pod.resources))
}

/// A DaemonSet has a pod on each node that is sure to be there.
fn fewest_pods(check: &WorkloadCheck, pod: &AdmittedPod) -> u64 {
    if !pod.declared.is_daemon_set {
        return check.replicas();
    }

    let covered = pod.places.iter().filter(|place| {
        let group = pod.group_of(place);
        place.is_sure && pod.selection(group).whole_types() == selection::all_types(group)
    });
    covered.map(|place| pod.group_of(place).count.min).sum::<u64>().max(1)
}

fn message(quota: &str, limit: &HardLimit, user: &str, used: Quantity) -> String {
    let show = |amount| limit.resource.show(amount);
    format!(
        "exceeded quota: `{quota}` allows {} {}, and it takes {} for {user}",
        limit.name,
        show(limit.amount),
        show(used)
    )
}
