//! GKE Autopilot: nodes are made to suit the pod, within what admission allows.

use std::borrow::Cow;

use super::admission::{Admission, NewPod, Refusal, Rejection, reject};
use super::description::GKE;
use super::gke::{self, CLASS_LABEL};
use super::group::{GroupKind, NodeGroup};
use super::{compute_class, on_demand};
use crate::k8s::label;
use crate::k8s::namespace::HOST_LOGS;
use crate::k8s::nodes::Label;
use crate::k8s::resources::NVIDIA_GPU;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::selector::Operator;
use crate::k8s::taint::Taint;

const USE_A_CLASS: &str = "place the app with `computeClass`";

/// The nodes for pods that select no class.
pub fn general_group() -> NodeGroup {
    NodeGroup::new(compute_class::DEFAULT, GroupKind::General, on_demand::nodes(None))
}

/// `minor` is the cluster's version of Kubernetes.
pub fn admit<'a>(
    mut groups: Cow<'a, [NodeGroup]>,
    pod: &NewPod,
    minor: Option<u32>,
) -> Admission<'a> {
    check_gpu(pod)?;
    check_class(pod, minor)?;
    check_size(pod, &groups)?;
    if let Some((key, reason)) = on_demand::impossible_selector(pod.scheduling) {
        return Err(reject(
            format!("Autopilot makes no node for it: {reason}"),
            key,
            "remove or correct that selector",
        ));
    }

    for taint in separations(pod.scheduling, &groups)? {
        separate(groups.to_mut(), &taint);
    }

    check_host_access(pod)?;
    Ok(groups)
}

fn check_gpu(pod: &NewPod) -> Result<(), Refusal> {
    let scheduling = pod.scheduling;
    let tolerates_any = scheduling
        .tolerations
        .iter()
        .any(|toleration| toleration.key() == NVIDIA_GPU && toleration.takes_any_value());
    let has_custom_class =
        scheduling.asked_for(CLASS_LABEL).any(|class| !GKE.on_demand.classes.contains_key(class));
    let names_a_type =
        scheduling.requirements().any(|requirement| requirement.key == gke::ACCELERATOR);

    match pod.asks_for(NVIDIA_GPU) {
        false if tolerates_any => Err(reject(
            format!("Autopilot refuses a `{NVIDIA_GPU}` toleration on a pod that requests no GPU"),
            NVIDIA_GPU,
            "remove the toleration",
        )),
        true if !names_a_type && !has_custom_class => Err(reject(
            "Autopilot refuses a GPU request that names no accelerator",
            gke::ACCELERATOR,
            format!("select `{}`, or a compute class that has GPUs", gke::ACCELERATOR),
        )),
        _ => Ok(()),
    }
}

fn check_class(pod: &NewPod, minor: Option<u32>) -> Result<(), Refusal> {
    let selected = pod.scheduling.asked_for(CLASS_LABEL).next();
    let Some((name, class)) = selected.and_then(|name| GKE.on_demand.classes.get_key_value(name))
    else {
        return Ok(());
    };

    if let (Some(minor), Some(from)) = (minor, class.on_autopilot_from)
        && minor < from
    {
        return Err(reject(
            format!("the class `{name}` came with GKE 1.{from}"),
            CLASS_LABEL,
            "upgrade the cluster, or use another class",
        ));
    }

    let has_accelerator = pod.asks_for(NVIDIA_GPU) || pod.asks_for(gke::TPU_RESOURCE);
    if class.needs_accelerator && !has_accelerator && !pod.is_daemon_set {
        return Err(reject(
            format!("the class `{name}` is only for pods that ask for a GPU or a TPU"),
            CLASS_LABEL,
            "request one, or use another class",
        ));
    }
    Ok(())
}

/// A pod that chooses its hardware is bounded by that machine, which is not judged here.
fn check_size(pod: &NewPod, groups: &[NodeGroup]) -> Result<(), Refusal> {
    let asks = |key| pod.scheduling.asked_for(key).next();
    let chooses_hardware =
        [gke::ACCELERATOR, "cloud.google.com/machine-family", label::INSTANCE_TYPE]
            .into_iter()
            .any(|key| asks(key).is_some());
    let has_own_default = !groups.iter().any(|group| group.kind == GroupKind::General);

    let largest = match asks(CLASS_LABEL) {
        _ if chooses_hardware || pod.asks_for(gke::TPU_RESOURCE) => None,
        None if has_own_default => None,
        None => Some(&GKE.on_demand.largest_pod),
        Some(name) => GKE.on_demand.classes.get(name).and_then(|class| {
            let of_arm =
                class.largest_arm_pod.as_ref().filter(|_| asks(label::ARCH) == Some("arm64"));
            of_arm.or(class.largest_pod.as_ref())
        }),
    };

    for (resource, most) in largest.into_iter().flat_map(|largest| largest.iter()) {
        let requested = pod.requests.amount(resource);
        if requested > *most {
            let reason = format!(
                "Autopilot refuses a request for {} of {resource}: its class allows {}",
                resource.show(requested),
                resource.show(*most)
            );
            return Err(reject(
                reason,
                CLASS_LABEL,
                "request less, or use a class with larger nodes",
            ));
        }
    }
    Ok(())
}

fn check_host_access(pod: &NewPod) -> Result<(), Refusal> {
    let Some(field) =
        pod.host_field.filter(|field| *field != HOST_LOGS && !gke::is_own_namespace(pod.namespace))
    else {
        return Ok(());
    };

    Err(Refusal::Likely(Rejection {
        reason: format!("Autopilot refuses a pod with `{field}`, unless it is on an allowlist"),
        key: field.into(),
        remedy:
            "remove that; topogen can't see allowlists, so if one has this workload, add a waiver"
                .into(),
    }))
}

/// The taints that set the pod apart, one for each label of its own that it selects.
fn separations(pod: &Scheduling, groups: &[NodeGroup]) -> Result<Vec<Taint>, Refusal> {
    let mut taints = Vec::new();
    for requirement in pod.requirements() {
        let key = requirement.key;
        if GKE.on_demand.refused_by_autopilot.iter().any(|refused| refused == key) {
            return Err(reject(
                format!("Autopilot does not allow a selector on `{key}`"),
                key,
                USE_A_CLASS,
            ));
        }
        if !is_custom_label(key, groups, pod) {
            continue;
        }
        if requirement.operator != Operator::In {
            return Err(Refusal::Unknown(format!(
                "whether Autopilot admits `{requirement}` is not known"
            )));
        }

        taints.push(on_demand::separating_taint(requirement, pod).ok_or_else(|| {
            let reason = format!(
                "Autopilot refuses the custom selector {requirement} without its toleration"
            );
            reject(
                reason,
                key,
                format!("{USE_A_CLASS}, or tolerate the same key and value with `NoSchedule`"),
            )
        })?);
    }
    Ok(taints)
}

/// Whether the label is the pod's own idea: neither the system's, nor one of its class.
fn is_custom_label(key: &str, groups: &[NodeGroup], pod: &Scheduling) -> bool {
    if on_demand::is_system_label(key) {
        return false;
    }

    let Some(class) = pod.asked_for(CLASS_LABEL).next() else { return true };
    !groups.iter().any(|group| group.name == class && group.nodes.labels.contains_key(key))
}

/// Turns the groups into those that GKE makes for the pods that are set apart by `taint`.
fn separate(groups: &mut [NodeGroup], taint: &Taint) {
    for group in groups {
        group.nodes.imply(&taint.key, Label::is(&taint.value));
        if group.kind == GroupKind::General {
            group.name = format!("{}={}", taint.key, taint.value);
        }
    }
}
