//! What happens to a pod between its manifest and the scheduler.

use std::collections::HashMap;

use super::admitted_pod::AdmittedPod;
use crate::config::topology::RuntimeClass;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::{Effect, Toleration};
use crate::placement::Plan;
use crate::platform::{Admission, CLASS_LABEL, GPU_RESOURCE, Inventory, agent_labels};
use crate::workload::{Pods, Workload};

pub type AdmissionResult<'a> = Result<AdmittedPod<'a>, NotAdmitted>;

/// Why a pod does not get as far as the scheduler.
pub enum NotAdmitted {
    /// The API server refuses its fields. [`Pods::faults`] says why.
    Invalid,
    /// Its RuntimeClass gives this key of its selector another value.
    Conflict { key: String },
    /// The platform refuses it, because of this key.
    Rejected { reason: String, key: String, remedy: String },
    /// Why there is no telling where it goes.
    Unknown(String),
}

/// A cluster's RuntimeClasses, by name.
pub type RuntimeClasses<'a> = HashMap<&'a str, &'a RuntimeClass>;

/// Adds to a workload's pod all that the cluster would, in the cluster's order.
pub fn admit<'a>(
    workload: &'a Workload,
    plan: &'a Plan,
    runtime_classes: &RuntimeClasses,
) -> AdmissionResult<'a> {
    let pods = workload.pods.as_ref().map_err(|reason| NotAdmitted::Unknown(reason.clone()))?;
    let mut scheduling = pods.scheduling.clone().ok_or(NotAdmitted::Invalid)?;
    if let Some(node) = &pods.node_name {
        let reason = format!("`nodeName` puts it on `{node}`, past the scheduler");
        return Err(NotAdmitted::Unknown(reason));
    }

    if let Some(reason) = &pods.unmodelled {
        return Err(NotAdmitted::Unknown(reason.clone()));
    }

    add_automatic_tolerations(&mut scheduling, pods);

    let mut before_runtime_class = None;
    if let Some(name) = &pods.runtime_class {
        if pods.is_daemon_set {
            before_runtime_class = Some(scheduling.clone());
        }
        add_runtime_class(&mut scheduling, name, runtime_classes, &plan.inventory)?;
    }

    // A namespace's compute class is for the pods that ask for none.
    if let Some(class) = default_compute_class(plan, &workload.id.namespace, pods)
        && scheduling.asked_for(CLASS_LABEL).next().is_none()
    {
        scheduling.node_selector.insert(CLASS_LABEL.into(), class.into());
    }

    let requests_gpu = pods.extended_resources.iter().any(|name| name == GPU_RESOURCE);
    let groups = match plan.inventory.admit(&scheduling, requests_gpu) {
        Admission::Admitted(groups) => groups,
        Admission::Rejected { reason, key, remedy } => {
            return Err(NotAdmitted::Rejected { reason, key, remedy });
        }
        Admission::Unknown(reason) => return Err(NotAdmitted::Unknown(reason)),
    };
    add_platform_tolerations(&mut scheduling, pods, &plan.inventory);
    let groups = agent_labels::left_open(groups, &scheduling);
    Ok(AdmittedPod::new(pods, scheduling, before_runtime_class, groups))
}

/// Adds the tolerations that the API server gives every pod, and the DaemonSet controller its own.
fn add_automatic_tolerations(scheduling: &mut Scheduling, pods: &Pods) {
    let mut tolerate = |key, effect| scheduling.tolerations.push(Toleration::exists(key, effect));

    tolerate("node.kubernetes.io/not-ready", Effect::NoExecute);
    tolerate("node.kubernetes.io/unreachable", Effect::NoExecute);

    if pods.is_daemon_set {
        tolerate("node.kubernetes.io/disk-pressure", Effect::NoSchedule);
        tolerate("node.kubernetes.io/memory-pressure", Effect::NoSchedule);
        tolerate("node.kubernetes.io/pid-pressure", Effect::NoSchedule);
        tolerate("node.kubernetes.io/unschedulable", Effect::NoSchedule);

        if pods.host_network {
            tolerate("node.kubernetes.io/network-unavailable", Effect::NoSchedule);
        }
    }
}

/// Adds the selector and the tolerations of the RuntimeClass `name`.
fn add_runtime_class(
    scheduling: &mut Scheduling,
    name: &str,
    runtime_classes: &RuntimeClasses,
    inventory: &Inventory,
) -> Result<(), NotAdmitted> {
    let built_in = inventory.built_in_runtime_class(name);
    let Some(class) = runtime_classes.get(name).copied().or(built_in.as_ref()) else {
        return Err(NotAdmitted::Unknown(format!(
            "its RuntimeClass `{name}` is neither rendered nor under `runtimeClasses`"
        )));
    };

    for (key, value) in class.node_selector.pairs() {
        let replaced = scheduling.node_selector.insert(key.into(), value.into());
        if replaced.is_some_and(|replaced| replaced != value) {
            return Err(NotAdmitted::Conflict { key: key.into() });
        }
    }
    scheduling.tolerations.extend(class.tolerations.iter().cloned());
    Ok(())
}

fn default_compute_class<'a>(plan: &'a Plan, namespace: &str, pods: &Pods) -> Option<&'a str> {
    let namespace = plan.cluster.namespaces.get(namespace)?;
    if pods.is_daemon_set && namespace.except_daemon_sets {
        return None;
    }
    namespace.compute_class.as_ref().map(|class| class.as_str())
}

fn add_platform_tolerations(scheduling: &mut Scheduling, pods: &Pods, inventory: &Inventory) {
    let injected = inventory.injected(scheduling);
    scheduling.tolerations.extend(injected);

    if inventory.tolerates_requested_resources() {
        for name in &pods.extended_resources {
            scheduling.tolerations.push(Toleration::exists(name, Effect::NoSchedule));
        }
    }
}
