//! The GKE labels that topogen reasons about, and what GKE does beyond its description.

use crate::config::topology::RuntimeClass;
use crate::k8s::taint::Taint;

pub const NAME_LABEL: &str = "cloud.google.com/gke-nodepool";
pub const CLASS_LABEL: &str = "cloud.google.com/compute-class";
pub const SPOT: &str = "cloud.google.com/gke-spot";
pub const PREEMPTIBLE: &str = "cloud.google.com/gke-preemptible";
pub const ACCELERATOR: &str = "cloud.google.com/gke-accelerator";
pub const MACHINE_FAMILY: &str = "cloud.google.com/machine-family";
pub const SANDBOX: &str = "sandbox.gke.io/runtime";

/// The extended resource, and also the key of the taint on nodes that have it.
pub const TPU_RESOURCE: &str = "google.com/tpu";

/// Google's Arm families end in `a`: `t2a`, `c4a`, `n4a`. The exception is `a4x`.
pub fn is_arm_machine(machine_type: &str) -> bool {
    matches!(family_of(machine_type).as_bytes(), [_, b'0'..=b'9', b'a'] | b"a4x")
}

/// `n2` for `n2-standard-8`.
pub(super) fn family_of(machine_type: &str) -> &str {
    machine_type.split_once('-').map_or(machine_type, |(family, _)| family)
}

/// The RuntimeClass of this name that every GKE cluster has.
pub(super) fn runtime_class(name: &str) -> Option<RuntimeClass> {
    (name == "gvisor").then(|| RuntimeClass::for_nodes_with(&Taint::no_schedule(SANDBOX, name)))
}

pub(super) fn class_taint(class: &str) -> Taint {
    Taint::no_schedule(CLASS_LABEL, class)
}

pub(super) fn device_taint(resource: &str) -> Taint {
    Taint::no_schedule(resource, "present")
}

/// GKE has such a quota in its own namespaces.
pub(super) fn needs_quota_for(priority_class: &str, namespace: &str) -> bool {
    !is_own_namespace(namespace)
        && ["system-cluster-critical", "system-node-critical"].contains(&priority_class)
}

pub(super) fn is_own_namespace(namespace: &str) -> bool {
    namespace == "kube-system" || namespace.starts_with("gke-") || namespace.starts_with("gmp-")
}
