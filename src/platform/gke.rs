//! What GKE adds to node pools and to pods.

use super::CLASS_LABEL;
use crate::config::topology::Pool;
use crate::k8s::label;
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::{Taint, Toleration};

pub const NAME_LABEL: &str = "cloud.google.com/gke-nodepool";
pub const GPU_RESOURCE: &str = "nvidia.com/gpu";
pub const DOMAINS: &[&str] = &["cloud.google.com", "gke.io"];
pub const SPOT: &str = "cloud.google.com/gke-spot";
pub const ACCELERATOR: &str = "cloud.google.com/gke-accelerator";
pub const MACHINE_FAMILY: &str = "cloud.google.com/machine-family";
pub const SANDBOX: &str = "sandbox.gke.io/runtime";
const PREEMPTIBLE: &str = "cloud.google.com/gke-preemptible";

/// Google's Arm families end in `a`: `t2a`, `c4a`, `n4a`.
pub fn is_arm_machine(machine_type: &str) -> bool {
    matches!(
        machine_type.split('-').next().map(str::as_bytes),
        Some([_, b'0'..=b'9', b'a'] | b"a4x")
    )
}

pub fn sandbox_taint(runtime: &str) -> Taint {
    Taint::no_schedule(SANDBOX, runtime)
}

fn arm_taint() -> Taint {
    Taint::no_schedule(label::ARCH, "arm64")
}

fn windows_taint() -> Taint {
    Taint::no_schedule("node.kubernetes.io/os", "windows")
}

pub fn add(nodes: &mut Nodes, pool: &Pool) {
    nodes.open_domains = DOMAINS;
    let flag = |is_set| if is_set { Label::is("true") } else { Label::Absent };
    nodes.imply(SPOT, flag(pool.spot));
    nodes.imply(PREEMPTIBLE, flag(pool.preemptible));
    let provisioning = [(SPOT, "spot"), (PREEMPTIBLE, "preemptible")]
        .into_iter()
        .find(|(key, _)| nodes.has(key, "true"));
    nodes.imply(
        "cloud.google.com/gke-provisioning",
        Label::is(provisioning.map_or("standard", |(_, word)| word)),
    );
    nodes.imply(
        ACCELERATOR,
        pool.gpu().map_or(Label::Absent, |model| model.map_or(Label::Present, Label::is)),
    );
    nodes.imply(
        SANDBOX,
        pool.sandbox.as_ref().map_or(Label::Absent, |runtime| Label::is(&runtime.0)),
    );
    let family =
        nodes.label(label::INSTANCE_TYPE).single().and_then(|machine| machine.split('-').next());
    nodes.imply(
        MACHINE_FAMILY,
        family.filter(|family| *family != "custom").map_or(Label::Present, Label::is),
    );
    if !pool.zones.as_slice().is_empty() {
        nodes.imply("topology.gke.io/zone", nodes.label(label::ZONE).clone());
    }
    if !nodes.more_labels {
        nodes.imply(CLASS_LABEL, Label::Absent);
    }
    let taints = [
        (*nodes.label(ACCELERATOR) != Label::Absent)
            .then(|| Taint::no_schedule(GPU_RESOURCE, "present")),
        nodes.has(label::ARCH, "arm64").then(arm_taint),
        nodes.label(SANDBOX).single().map(sandbox_taint),
        nodes.has(label::OS, "windows").then(windows_taint),
    ];
    taints
        .into_iter()
        .flatten()
        .filter(|_| pool.has_platform_taints())
        .for_each(|taint| nodes.imply_taint(taint));
}

/// GKE tolerates its own taint for a pod that asks for the nodes behind it.
pub fn injected(pod: &Scheduling) -> Vec<Toleration> {
    let classes = pod.asked_for(CLASS_LABEL).map(|class| Taint::no_schedule(CLASS_LABEL, class));
    let arm = pod.asked_for(label::ARCH).any(|arch| arch == "arm64").then(arm_taint);
    let windows = pod.asked_for(label::OS).any(|os| os == "windows").then(windows_taint);
    classes.chain(arm).chain(windows).map(|taint| taint.toleration()).collect()
}
