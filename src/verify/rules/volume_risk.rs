//! Finds a volume that may end up where its pod can't follow, or that an old pod holds while the
//! new one waits.
//!
//! Example: a Deployment with a ReadWriteOnce claim and the default rolling update.

use std::collections::BTreeSet;

use super::{AdmittedPod, ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::k8s::affinity::Affinity;
use crate::k8s::label;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::storage::Sharing;
use crate::scheduler::neighbours::{self, Partners};
use crate::scheduler::selection::Selection;
use crate::scheduler::volumes::{Mount, VolumeSource};
use crate::workload::PodVolume;

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.admitted().filter(|pod| !pod.fits_nowhere() && check.replicas() > 0)
    else {
        return;
    };

    let risk = |volume| {
        let mount =
            context.schedule.admitter.storage.mount(volume, &check.workload.id.namespace)?;
        made_in_any_zone(volume, &mount, pod)
            .or_else(|| held_by_another_pod(volume, &mount, check, context))
    };
    notes.findings.extend(
        pod.declared.volumes.iter().find_map(risk).map(|finding| finding.pools(pod.pool_names())),
    );
}

/// A class that binds at once picks any zone of the cluster that it allows.
fn made_in_any_zone(volume: &PodVolume, mount: &Mount, pod: &AdmittedPod) -> Option<Finding> {
    let VolumeSource::Class(name, class) = mount.source else { return None };
    if !class.is_immediate || !class.is_zonal {
        return None;
    }

    let of_pod = pod.zones()?;
    let allowed =
        Scheduling { affinity: Affinity::requiring(class.terms.clone()), ..Scheduling::default() };
    let with_nodes = pod
        .groups
        .iter()
        .filter(|group| group.can_have_nodes() && group.nodes.fit_labels(&allowed).is_possible());
    let of_class = with_nodes.flat_map(|group| {
        Selection { pod: &allowed, group }.values(label::ZONE).unwrap_or_default()
    });

    let unreachable: BTreeSet<_> = of_class.filter(|zone| !of_pod.contains(zone)).collect();
    if unreachable.is_empty() {
        return None;
    }

    let message = format!(
        "the class `{name}` binds at once, and may make the volume of `{}` in {}, where the pod \
         can't run",
        volume.name(),
        ticked(unreachable)
    );
    Some(
        Rule::VolumeRisk
            .finding(message)
            .help("use a class with `volumeBindingMode: WaitForFirstConsumer`"),
    )
}

fn held_by_another_pod(
    volume: &PodVolume,
    mount: &Mount,
    check: &WorkloadCheck,
    context: &ClusterContext,
) -> Option<Finding> {
    let pod = check.admitted()?;
    let PodVolume::Shared { claim, is_read_only: false } = volume else { return None };

    let mode = match mount.claim.sharing {
        Sharing::OnePod => "ReadWriteOncePod",
        Sharing::OneNode
            if is_attached(&mount.source) && !stays_on_one_node(check, pod, context) =>
        {
            "ReadWriteOnce"
        }
        _ => return None,
    };

    if check.replicas() > 1 && mount.claim.sharing == Sharing::OneNode {
        let message =
            format!("its replicas share the {mode} claim `{claim}`, which only one node can mount");
        return Some(
            Rule::VolumeRisk
                .finding(message)
                .help("use a ReadWriteMany claim, or a StatefulSet with a claim for each replica"),
        );
    }

    pod.declared
        .rollout
        .as_ref()
        .filter(|rollout| check.replicas() == 1 && rollout.spare_pods(1) > 0)?;
    let message = format!(
        "a rollout starts the new pod while the old one holds the {mode} claim `{claim}`, and \
         may wait for ever"
    );
    Some(Rule::VolumeRisk.finding(message).help("use `strategy: {type: Recreate}`"))
}

fn is_attached(source: &VolumeSource) -> bool {
    match source {
        VolumeSource::Bound(volume) => volume.is_attached,
        VolumeSource::Class(_, class) => class.is_attached,
        VolumeSource::Unknown => true,
    }
}

fn stays_on_one_node(check: &WorkloadCheck, pod: &AdmittedPod, context: &ClusterContext) -> bool {
    let terms = &pod.scheduling.affinity.pod_affinity.required;
    let follows_own_pods = terms.iter().any(|term| term.topology_key.0 == label::HOSTNAME)
        && matches!(
            neighbours::partners(check, pod, context.schedule),
            Partners::OwnPods | Partners::NotNeeded
        );

    follows_own_pods || pod.max_nodes_in(pod.possible_groups()) == 1
}
