//! Finds claims that their namespace refuses. A pod whose claim is never made never starts. These are
//! findings of `admission-rejects`.
//!
//! Example: three replicas that each claim 10Gi, under a ResourceQuota of 20Gi.

use std::collections::{BTreeMap, BTreeSet};

use super::{ClusterContext, SharedFault, WorkloadCheck};
use crate::diagnostic::{Finding, Rule};
use crate::k8s::resources::Quantity;
use crate::k8s::resources::quota::StorageLimit;
use crate::k8s::storage::VolumeClaim;
use crate::workload::PodVolume;

/// A claim or a template of claims, and the workloads that need it.
struct Claims<'a> {
    claim: &'a VolumeClaim,
    count: u64,
    users: Vec<&'a WorkloadCheck<'a>>,
}

pub fn run(context: &ClusterContext) -> Vec<SharedFault> {
    let objects = context.schedule.admitter.objects;
    let mut faults = Vec::new();

    for (namespace, claims) in claims_by_namespace(context) {
        for (name, range) in objects.limit_ranges.get(namespace).into_iter().flatten() {
            for Claims { claim, users, .. } in &claims {
                if let Some(reason) = claim.size.and_then(|size| range.refusal_of_claim(size)) {
                    let message =
                        format!("the LimitRange `{name}` of `{namespace}` refuses {reason}");
                    let finding = Rule::AdmissionRejects.finding(message);
                    faults.push(SharedFault::among(
                        users,
                        finding.help("resize the claim, or change the range"),
                    ));
                }
            }
        }

        for (name, (quota, span)) in objects.quotas.get(namespace).into_iter().flatten() {
            let exceeded =
                quota.of_storage.iter().find_map(|limit| over(name, limit, &claims, context));
            if let Some((users, finding)) = exceeded {
                let span = span.as_ref().filter(|span| !span.is_in_render());
                faults.push(SharedFault::among(&users, finding.at(span)));
            }
        }
    }
    faults
}

/// For each namespace that has rules.
fn claims_by_namespace<'a>(context: &'a ClusterContext) -> BTreeMap<&'a str, Vec<Claims<'a>>> {
    let objects = context.schedule.admitter.objects;
    let namespaces: BTreeSet<_> =
        objects.quotas.keys().chain(objects.limit_ranges.keys()).collect();

    let mut users_of_shared = BTreeMap::<_, Vec<_>>::new();
    let mut by_namespace = BTreeMap::<&str, Vec<Claims>>::new();
    for check in
        context.checks.iter().filter(|check| namespaces.contains(&check.workload.id.namespace))
    {
        let Some(pod) = check.running() else { continue };
        let id = &check.workload.id;

        for volume in &pod.declared.volumes {
            match volume {
                PodVolume::Shared { claim, .. } => {
                    users_of_shared.entry((&id.namespace, claim)).or_default().push(check)
                }
                PodVolume::OfReplica { name, claim } | PodVolume::Ephemeral { name, claim } => {
                    // A StatefulSet takes a claim that is there already, which is counted by itself.
                    let start = format!("{name}-{}-", id.name);
                    let made = objects.claims.get(&id.namespace).into_iter().flatten();
                    let made = made.filter(|(name, _)| name.starts_with(&start)).count();

                    let count = check.replicas().saturating_sub(made as u64);
                    by_namespace.entry(&id.namespace).or_default().push(Claims {
                        claim,
                        count,
                        users: vec![check],
                    });
                }
            }
        }
    }

    for namespace in namespaces {
        for (name, claim) in objects.claims.get(namespace).into_iter().flatten() {
            let users = users_of_shared.remove(&(namespace, name)).unwrap_or_default();
            by_namespace.entry(namespace).or_default().push(Claims { claim, count: 1, users });
        }
    }
    by_namespace
}

fn over<'a>(
    quota: &str,
    limit: &StorageLimit,
    all: &[Claims<'a>],
    context: &ClusterContext,
) -> Option<(Vec<&'a WorkloadCheck<'a>>, Finding)> {
    let mut users = Vec::new();
    let mut total = Quantity::ZERO;

    for claims in all {
        let class = context.schedule.admitter.storage.class_of(claims.claim);
        let used = limit.used_by(claims.claim.size, class).times(claims.count);
        if used > Quantity::ZERO {
            users.extend(&claims.users);
            total = total.plus(used);
        }
    }
    if total <= limit.amount {
        return None;
    }

    users.sort_by_key(|check: &&WorkloadCheck| check.index);
    users.dedup_by_key(|check| check.index);
    let message = format!(
        "exceeded quota: `{quota}` allows {} {}, and the namespace's claims take {}",
        limit.name,
        limit.show(limit.amount),
        limit.show(total)
    );
    Some((users, Rule::AdmissionRejects.finding(message).help("raise the quota, or claim less")))
}
