//! Cluster API's objects: which pools they are about, and how long they wait for a new machine.

use crate::config::topology::{Name, Pool};
use crate::k8s::duration::GoDuration;
use crate::k8s::manifest::Manifest;
use crate::k8s::selector::{LabelSelector, RequirementRef};
use crate::placement::Plan;
use crate::yaml::{self, Dialect, Node};

/// Cluster API's own default.
const DEFAULT_WINDOW: GoDuration = GoDuration::from_minutes(10);

/// Every Machine of a cluster has this label.
const CLUSTER_NAME_LABEL: &str = "cluster.x-k8s.io/cluster-name";

/// How long a MachineHealthCheck gives a new machine. `None` for any other object, and where that
/// check is switched off.
pub fn startup_window(manifest: &Manifest) -> Option<GoDuration> {
    if !is_health_check(manifest) {
        return None;
    }

    let window = if let Some(seconds) = manifest.int_at("spec.checks.nodeStartupTimeoutSeconds") {
        GoDuration::from_secs(seconds.unsigned_abs())
    } else if let Some(duration) = manifest.text_at("spec.nodeStartupTimeout") {
        GoDuration::try_from(duration.to_owned()).unwrap_or(DEFAULT_WINDOW)
    } else {
        DEFAULT_WINDOW
    };

    if window.seconds() > 0 { Some(window) } else { None }
}

/// The pools whose Machines an object selects or makes.
pub fn pools_of<'a>(manifest: &Manifest, plan: &'a Plan) -> Vec<(&'a Name, &'a Pool)> {
    let Some(selector) = machine_selector(manifest) else { return Vec::new() };

    let mut pools = Vec::<(&Name, &Pool)>::new();
    for (name, pool) in &plan.cluster.pools {
        if is_about(manifest, &selector, pool) {
            pools.push((name, pool));
        }
    }
    pools
}

/// What selects an object's Machines. A health check has a `selector`. Any other object goes by the
/// labels that it gives them, and by its `selector` only where it gives none.
fn machine_selector(manifest: &Manifest) -> Option<LabelSelector> {
    let labels = manifest.dig("spec.template.metadata.labels").or(manifest.dig("metadata.labels"));
    let labels = labels.cloned().unwrap_or_default();

    let selector = match manifest.dig("spec.selector") {
        Some(selector) if is_health_check(manifest) => selector.clone(),
        Some(selector) if labels.is_empty() && !selector.is_empty() => selector.clone(),
        _ => Node::map([("matchLabels", labels)]),
    };
    yaml::decode(&selector, Dialect::AsTyped).ok()
}

fn is_about(manifest: &Manifest, selector: &LabelSelector, pool: &Pool) -> bool {
    let labels = if pool.machine_labels.is_empty() { &pool.labels } else { &pool.machine_labels };

    // Machines have more labels than a topology lists, so only the listed ones can say no.
    let on_listed_labels: Vec<_> = selector
        .requirements()
        .filter(|requirement| labels.contains_key(requirement.key))
        .collect();

    if on_listed_labels.is_empty() {
        return is_health_check(manifest) && selector.requirements().all(holds_cluster_wide);
    }
    on_listed_labels.iter().all(|requirement| requirement.passes(labels.value(requirement.key)))
}

fn holds_cluster_wide(requirement: RequirementRef) -> bool {
    requirement.key == CLUSTER_NAME_LABEL || requirement.passes(None)
}

fn is_health_check(manifest: &Manifest) -> bool {
    manifest.resource_type().kind == "MachineHealthCheck"
}
