//! The nodes that GKE makes to suit a pod, on Autopilot and for a compute class.

use super::{cloud, gke};
use crate::config::topology::Platform;
use crate::k8s::label;
use crate::k8s::nodes::{Label, Nodes};

/// Labels under these are GKE's or Kubernetes', and never a user's.
pub const SYSTEM_DOMAINS: &[&str] =
    &[gke::CLOUD_DOMAIN, gke::GKE_DOMAIN, "kubernetes.io", "k8s.io"];

/// Selecting one of these makes GKE provide such a node, and tolerate any taint that comes with it.
const ON_REQUEST: [&str; 8] = [
    gke::MACHINE_FAMILY,
    gke::SPOT,
    gke::ACCELERATOR,
    gke::SANDBOX,
    gke::LOCAL_SSD,
    "cloud.google.com/gke-accelerator-count",
    "cloud.google.com/gke-placement-group",
    "cloud.google.com/private-node",
];

pub fn nodes() -> Nodes {
    let mut nodes = Nodes { open_domains: SYSTEM_DOMAINS, ..Nodes::default() };
    nodes.imply(label::OS, Label::is(label::LINUX));
    nodes.imply(label::ARCH, Label::OneOf(vec![label::AMD64.into(), label::ARM64.into()]));

    // GKE names these pools itself, so no pool that a user names is one of them.
    nodes.imply(gke::NAME_LABEL, Label::Absent);

    for key in ON_REQUEST {
        nodes.imply(key, Label::OnDemand(Vec::new()));
    }
    cloud::add_labels(&mut nodes, Platform::GkeAutopilot);
    nodes
}
