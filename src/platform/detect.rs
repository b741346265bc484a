//! What a running node's labels and taints tell of its platform, and which of them are its doing.

use super::{aks, eks, gke, karpenter, other_providers};
use crate::config::topology::Platform;
use crate::k8s::label::{self, Labels};

/// The labels that hold a pool's name, by precedence.
pub const NAME_LABELS: [&str; 10] = [
    karpenter::NAME_LABEL,
    gke::NAME_LABEL,
    eks::NAME_LABEL,
    aks::NAME_LABEL,
    other_providers::DIGITALOCEAN_NAME_LABEL,
    other_providers::SCALEWAY_NAME_LABEL,
    eks::EKSCTL_NAME_LABEL,
    other_providers::CLUSTER_API_NAME_LABEL,
    other_providers::KOPS_NAME_LABEL,
    other_providers::HETZNER_NAME_LABEL,
];

/// Each label, with its value, that marks a spot node.
pub const SPOT_LABELS: [(&str, &str); 4] = [
    (gke::SPOT, "true"),
    (eks::CAPACITY_TYPE, "SPOT"),
    (aks::SCALE_SET_PRIORITY, "spot"),
    (aks::PRIORITY, "spot"),
];

/// Labels under these are a provider's own.
const PROVIDER_DOMAINS: [&[&str]; 4] = [
    gke::DOMAINS,
    eks::DOMAINS,
    aks::DOMAINS,
    &[
        karpenter::DOMAIN,
        other_providers::DIGITALOCEAN_DOMAIN,
        other_providers::SCALEWAY_STORAGE_DOMAIN,
    ],
];

const AUTOPILOT_NODE_PREFIX: &str = "gk3-";

/// The platform of a node with this name and these labels.
pub fn platform(node_name: &str, labels: &Labels) -> Platform {
    let has_label_under = |domains| labels.keys().any(|key| label::is_under(key, domains));
    let is_gke = has_label_under(&[gke::CLOUD_DOMAIN]);

    if is_gke && node_name.starts_with(AUTOPILOT_NODE_PREFIX) {
        Platform::GkeAutopilot
    } else if is_gke {
        Platform::Gke
    } else if has_label_under(eks::IDENTIFYING_DOMAINS) {
        Platform::Eks
    } else if has_label_under(aks::IDENTIFYING_DOMAINS) {
        Platform::Aks
    } else {
        Platform::Kubernetes
    }
}

/// Whether the platform sets this label by itself, so that nobody declared it.
pub fn is_platform_label(key: &str, platform: Platform) -> bool {
    // Users set this one, to make a pool part of a class.
    if key == gke::CLASS_LABEL {
        return false;
    }
    if PROVIDER_DOMAINS.iter().any(|domains| label::is_under(key, domains)) {
        return true;
    }

    let is_set_in_clouds = key == label::REGION
        || key == aks::SHORT_NAME_LABEL
        || aks::ROLE_LABELS.contains(&key)
        || key.starts_with("k8s.io/");
    is_set_in_clouds && platform != Platform::Kubernetes
}

/// Whether a controller sets this taint for a while: on a node that is starting, draining or
/// unwell.
pub fn is_transient_taint(key: &str) -> bool {
    const DOMAINS: [&str; 5] = [
        "node.kubernetes.io",
        "node.cloudprovider.kubernetes.io",
        karpenter::DOMAIN,
        other_providers::CLUSTER_API_DOMAIN,
        "aws-node-termination-handler",
    ];
    const ENDINGS: [&str; 5] = [
        "OfClusterAutoscaler",
        "ByClusterAutoscaler",
        "/agent-not-ready",
        "/impending-node-termination",
        "/kured-node-reboot",
    ];

    // It lies under one of the domains, but is there to stay.
    if key == gke::OS_TAINT_KEY {
        return false;
    }

    label::is_under(key, &DOMAINS)
        || ENDINGS.iter().any(|ending| key.ends_with(ending))
        || key.contains("startup-taint.cluster-autoscaler")
}
