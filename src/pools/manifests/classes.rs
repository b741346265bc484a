//! GKE's ComputeClasses, and RuntimeClasses.

use crate::k8s::manifest::Manifest;
use crate::pools::draft::pick;
use crate::yaml::Node;

/// The class, marked `external` since whatever it was imported from goes on applying it.
pub fn compute_class(manifest: &Manifest) -> Node {
    let mut spec = Node::empty_map();

    let priorities = manifest.items_at("spec.priorities");
    if !priorities.is_empty() {
        spec.set(["priorities"], priorities.iter().map(node_settings).collect());
    }
    if let Some(config) = manifest.dig("spec.nodePoolConfig").map(node_settings)
        && !config.is_empty()
    {
        spec.set(["nodePoolConfig"], config);
    }

    spec.set(
        ["nodePoolAutoCreation", "enabled"],
        Node::bare(manifest.is_true_at("spec.nodePoolAutoCreation.enabled")),
    );
    if manifest.is_true_at("spec.autopilot.enabled") {
        spec.set(["autopilot", "enabled"], Node::bare(true));
    }

    Node::map([("external", Node::bare(true)), ("spec", spec)])
}

/// What bears on scheduling in a class's `nodePoolConfig`, or in one of its `priorities`.
pub fn node_settings(config: &Node) -> Node {
    pick(
        config,
        &[
            "machineFamily",
            "machineType",
            "podFamily",
            "spot",
            "gpu",
            "tpu",
            "nodeLabels",
            "taints",
        ],
    )
}

pub fn runtime_class(manifest: &Manifest) -> Node {
    let scheduling = manifest.get("scheduling").cloned().unwrap_or_default();
    let mut class = pick(&scheduling, &["nodeSelector", "tolerations"]);
    if let Some(overhead) = manifest.dig("overhead.podFixed") {
        class.set(["overhead"], overhead.clone());
    }
    class
}
