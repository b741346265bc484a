//! What happens to a pod between its manifest and the scheduler, and where it then fits.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::config::topology::RuntimeClass;
use crate::k8s::nodes::Fit;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::{Effect, Toleration};
use crate::placement::Plan;
use crate::platform::{Admission, CLASS_LABEL, GPU_RESOURCE, NodeGroup};
use crate::workload::{Pods, Workload};

pub enum AdmissionResult<'a> {
    /// Its own fields are refused; the workload holds the faults.
    Invalid,
    /// Its RuntimeClass gives this selector key another value.
    Conflict(String),
    Rejected {
        reason: String,
        key: String,
        remedy: String,
    },
    Unknown(String),
    Admitted(Box<AdmittedPod<'a>>),
}

/// A pod as the scheduler gets it, and the nodes that it is offered.
pub struct AdmittedPod<'a> {
    pub pod: Scheduling,
    /// A DaemonSet's controller picks nodes before the RuntimeClass is applied.
    pub as_picked: Option<Scheduling>,
    pub groups: Cow<'a, [NodeGroup]>,
    /// Indices of the groups that surely take it.
    sure: Vec<usize>,
    unsure: Vec<usize>,
}

impl AdmittedPod<'_> {
    pub fn fit<'g>(&'g self, group: &'g NodeGroup) -> Fit<'g> {
        match self.as_picked.as_ref().map(|picked| group.nodes.fit(picked)) {
            Some(refusal @ Fit::No(_)) => refusal,
            _ => group.nodes.fit(&self.pod),
        }
    }

    pub fn sure(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.sure.iter().map(|&index| &self.groups[index])
    }

    pub fn unsure(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.unsure.iter().map(|&index| &self.groups[index])
    }

    /// Why it is open whether `group` takes the pod.
    pub fn doubt(&self, group: &NodeGroup) -> String {
        match self.fit(group) {
            Fit::Maybe(doubt) if !group.is_inferred => {
                format!("`{}` may take it, but {doubt}", group.name)
            }
            _ => format!("`{}` is inferred, and proves nothing", group.name),
        }
    }
}

pub fn admission<'a>(
    workload: &Workload,
    plan: &'a Plan,
    runtime_classes: &HashMap<&str, &RuntimeClass>,
) -> AdmissionResult<'a> {
    let pods = match &workload.pods {
        Ok(pods) => pods,
        Err(reason) => return AdmissionResult::Unknown(reason.clone()),
    };
    let Some(mut pod) = pods.scheduling.clone() else { return AdmissionResult::Invalid };
    if let Some(node) = &pods.node_name {
        return AdmissionResult::Unknown(format!(
            "`nodeName` puts it on `{node}`, past the scheduler"
        ));
    }
    pod.tolerations.extend(automatic_tolerations(pods));
    let inventory = &plan.inventory;
    let mut as_picked = None;
    if let Some(name) = &pods.runtime_class {
        let built_in = inventory.built_in_runtime_class(name);
        let Some(class) = runtime_classes.get(name.as_str()).copied().or(built_in.as_ref()) else {
            return AdmissionResult::Unknown(format!(
                "its RuntimeClass `{name}` is neither rendered nor under `runtimeClasses`"
            ));
        };
        as_picked = pods.is_daemon_set.then(|| pod.clone());
        for (key, value) in class.node_selector.pairs() {
            if pod.node_selector.insert(key.into(), value.into()).is_some_and(|own| own != value) {
                return AdmissionResult::Conflict(key.into());
            }
        }
        pod.tolerations.extend(class.tolerations.iter().cloned());
    }
    if let Some(namespace) = plan.cluster.namespaces.get(workload.id.namespace.as_str())
        && let Some(class) = &namespace.compute_class
        && pod.asked_for(CLASS_LABEL).next().is_none()
        && !(pods.is_daemon_set && namespace.except_daemon_sets)
    {
        pod.node_selector.insert(CLASS_LABEL.into(), class.to_string());
    }
    let groups = match inventory
        .admit(&pod, pods.extended_resources.iter().any(|name| name == GPU_RESOURCE))
    {
        Admission::Admitted(groups) => groups,
        Admission::Rejected { reason, key, remedy } => {
            return AdmissionResult::Rejected { reason, key, remedy };
        }
        Admission::Unknown(reason) => return AdmissionResult::Unknown(reason),
    };
    pod.tolerations.extend(inventory.injected(&pod));
    let requested =
        pods.extended_resources.iter().filter(|_| inventory.tolerates_requested_resources());
    pod.tolerations.extend(requested.map(|name| Toleration::exists(name, Effect::NoSchedule)));
    let mut offer = AdmittedPod { pod, as_picked, groups, sure: Vec::new(), unsure: Vec::new() };
    let (mut sure, mut unsure) = (Vec::new(), Vec::new());
    for (index, group) in offer.groups.iter().enumerate() {
        match offer.fit(group) {
            Fit::Yes if !group.is_inferred => sure.push(index),
            Fit::No(_) => {}
            _ => unsure.push(index),
        }
    }
    (offer.sure, offer.unsure) = (sure, unsure);
    AdmissionResult::Admitted(Box::new(offer))
}

/// What the API server adds to every pod, and the DaemonSet controller to its own.
fn automatic_tolerations(pods: &Pods) -> impl Iterator<Item = Toleration> {
    const CONDITIONS: [(&str, Effect); 7] = [
        ("node.kubernetes.io/not-ready", Effect::NoExecute),
        ("node.kubernetes.io/unreachable", Effect::NoExecute),
        ("node.kubernetes.io/disk-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/memory-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/pid-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/unschedulable", Effect::NoSchedule),
        ("node.kubernetes.io/network-unavailable", Effect::NoSchedule),
    ];
    let count = match (pods.is_daemon_set, pods.host_network) {
        (false, _) => 2,
        (true, false) => 6,
        (true, true) => 7,
    };
    CONDITIONS.into_iter().take(count).map(|(key, effect)| Toleration::exists(key, effect))
}
