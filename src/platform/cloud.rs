//! What the cloud controller and the kubelet put on every node in a cloud.

use crate::config::topology::Platform;
use crate::k8s::label;
use crate::k8s::nodes::{Label, Nodes};

pub fn add_labels(nodes: &mut Nodes, platform: Platform) {
    if let Label::OneOf(zones) = nodes.label(label::ZONE)
        && let Some(regions) = regions_of(zones, platform)
    {
        nodes.imply(label::REGION, Label::OneOf(regions));
    }

    // AKS has regions without zones.
    let zone = if platform == Platform::Aks { Label::Unknown } else { Label::Present };
    nodes.imply(label::ZONE, zone);

    for key in [label::REGION, label::INSTANCE_TYPE, label::HOSTNAME] {
        nodes.imply(key, Label::Present);
    }
    for (deprecated, current) in label::DEPRECATED {
        nodes.imply(deprecated, nodes.label(current).clone());
    }
}

/// The regions of these zones, if every zone's name gives one.
fn regions_of(zones: &[String], platform: Platform) -> Option<Vec<String>> {
    let mut regions = Vec::new();
    for zone in zones {
        regions.push(region_of(zone, platform)?.to_owned());
    }

    regions.dedup();
    Some(regions)
}

fn region_of(zone: &str, platform: Platform) -> Option<&str> {
    match platform {
        Platform::Kubernetes => None,
        // `us-east-1a`
        Platform::Eks => zone.strip_suffix(|c: char| c.is_ascii_lowercase()),
        // `europe-west1-b`, `westeurope-1`
        Platform::Gke | Platform::GkeAutopilot | Platform::Aks => {
            zone.rsplit_once('-').map(|(region, _)| region)
        }
    }
}
