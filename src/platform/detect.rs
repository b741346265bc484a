//! What a running node's labels and taints tell of its platform, and which of them are its doing.

use super::description::{self, Description};
use super::provisioner::NODE_POOL_LABEL;
use crate::config::topology::{Platform, Provisioner};
use crate::k8s::label::{self, Labels};

const AUTOPILOT_NODE_PREFIX: &str = "gk3-";
pub const COMPUTE_TYPE: &str = "eks.amazonaws.com/compute-type";

/// The platform of a node with this name and these labels.
pub fn platform(node_name: &str, labels: &Labels) -> Platform {
    let shows = |platform: &Platform| {
        labels.keys().any(|key| label::is_under(key, &description::of(*platform).identified_by))
    };

    match [Platform::Gke, Platform::Eks, Platform::Aks].into_iter().find(shows) {
        Some(Platform::Gke) if node_name.starts_with(AUTOPILOT_NODE_PREFIX) => {
            Platform::GkeAutopilot
        }
        shown => shown.unwrap_or(Platform::Kubernetes),
    }
}

/// The label that holds the name of a node's pool.
pub fn name_label(labels: &Labels) -> Option<&'static str> {
    let mut keys = description::all().into_iter().flat_map(|description| &description.name_labels);
    keys.find(|key| labels.contains_key(*key)).map(String::as_str)
}

pub fn provisioner(labels: &Labels, platform: Platform) -> Provisioner {
    let is_managed = super::name_label(platform).is_none_or(|key| labels.contains_key(key));

    match (labels.contains_key(NODE_POOL_LABEL), labels.value(COMPUTE_TYPE)) {
        (true, Some("auto")) => Provisioner::AutoMode,
        (true, _) => Provisioner::Karpenter,
        (false, Some("fargate")) => Provisioner::Fargate,
        _ if is_managed => Provisioner::Managed,
        _ => Provisioner::SelfManaged,
    }
}

pub fn is_spot(labels: &Labels, platform: Platform) -> bool {
    description::of(platform)
        .spot_labels
        .pairs()
        .any(|(key, value)| labels.value(key) == Some(value))
}

/// Whether a platform sets this label by itself, so that nobody declared it.
pub fn is_platform_label(key: &str, platform: Platform) -> bool {
    let all = description::all();
    if all.iter().any(|description| description.users_labels.iter().any(|own| own == key)) {
        return false;
    }

    let owns = |description: &&Description| {
        description.nodes.iter().any(|rule| label::is_under(key, &rule.domains))
    };
    let is_set_in_clouds = key == label::REGION
        || key.starts_with("k8s.io/")
        || description::of(platform).nodes.iter().any(|rule| rule.sets(key));
    all.iter().any(owns) || (is_set_in_clouds && platform != Platform::Kubernetes)
}

/// Whether a label changes while its pool stays the same, as with each new node image.
pub fn is_volatile_label(key: &str) -> bool {
    description::all()
        .iter()
        .any(|description| description::matches_any(&description.volatile_labels, key))
}

/// Whether a node has this taint only for a while.
pub fn is_transient_taint(key: &str) -> bool {
    description::is_startup_taint(key)
        || description::all()
            .iter()
            .any(|description| description::has_key(&description.transient_taints, key))
}
