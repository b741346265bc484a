//! Applies a cluster's mutating policies to a pod.

use super::admission::NotAdmitted;
use crate::k8s::mutation::{Applies, Change, Subject};
use crate::k8s::scheduling::Scheduling;
use crate::workload::{Pods, SharedObjects, Workload};
use crate::yaml::Node;

/// A pod that some policy has changed.
pub struct Mutated {
    pub scheduling: Scheduling,
    /// The same with only the changes that its workload's template gets.
    pub of_template: Scheduling,
    /// Each such policy, for a sentence.
    pub by: Vec<String>,
}

/// `None` where no policy is for these pods.
pub fn apply(
    objects: &SharedObjects,
    workload: &Workload,
    pods: &Pods,
) -> Result<Option<Mutated>, NotAdmitted> {
    let id = &workload.id;
    let subject = Subject {
        kind: &id.kind,
        name: &id.name,
        namespace: &id.namespace,
        pod_labels: workload.pod_labels(),
        namespace_labels: objects.namespaces.get(&id.namespace).map(|namespace| &namespace.labels),
    };

    let (mut of_pods, mut of_template, mut by) = (Vec::new(), Vec::new(), Vec::new());
    for (policy, mutations) in &objects.mutations {
        if !policy.namespace.is_empty() && policy.namespace != id.namespace {
            continue;
        }

        let title = format!("the {} `{}`", policy.kind, policy.name);
        for mutation in mutations {
            let changes = match (mutation.scope.covers(&subject), &mutation.changes) {
                (Applies::No, _) => continue,
                (Applies::Yes, Some(changes)) => changes.as_slice(),
                (Applies::Maybe, Some(_)) => {
                    return Err(doubt(&title, "under a condition that git does not settle"));
                }
                (_, None) => return Err(doubt(&title, "by more than a plain patch")),
            };

            of_pods.push(changes);
            of_template.extend(mutation.reaches_templates.then_some(changes));
            by.push(title.clone());
        }
    }

    by.dedup();
    let Some(first) = by.first() else { return Ok(None) };
    let decoded = |fields| {
        pods.with_fields(fields)
            .scheduling
            .ok_or_else(|| doubt(first, "into something that is not well-formed"))
    };

    // A policy's own rules have an order, and policies have none among themselves.
    let scheduling = decoded(patched(&pods.fields, of_pods.iter().copied()))?;
    if by.len() > 1
        && !is_like(&scheduling, &decoded(patched(&pods.fields, of_pods.iter().rev().copied()))?)
    {
        return Err(doubt(first, "and another policy changes it otherwise"));
    }

    let of_template = decoded(patched(&pods.fields, of_template.into_iter()))?;
    Ok(Some(Mutated { scheduling, of_template, by }))
}

fn patched<'a>(fields: &Node, rules: impl Iterator<Item = &'a [Change]>) -> Node {
    let mut fields = fields.clone();
    for change in rules.flatten() {
        change.apply_to(&mut fields);
    }
    fields
}

/// The order of tolerations means nothing.
fn is_like(first: &Scheduling, second: &Scheduling) -> bool {
    let includes = |one: &Scheduling, other: &Scheduling| {
        other.tolerations.iter().all(|toleration| one.tolerations.contains(toleration))
    };
    first.node_selector == second.node_selector
        && first.affinity == second.affinity
        && includes(first, second)
        && includes(second, first)
}

fn doubt(policy: &str, how: &str) -> NotAdmitted {
    NotAdmitted::Unknown(format!("{policy} may change its scheduling, {how}"))
}
