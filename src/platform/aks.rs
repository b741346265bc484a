//! What AKS adds to agent pools.

use crate::config::topology::Pool;
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::taint::Taint;

/// The domains of Azure's own labels.
pub const DOMAINS: &[&str] = &["azure.com"];
/// The domains whose labels show that a node is in an AKS cluster, and not merely on Azure.
pub const IDENTIFYING_DOMAINS: &[&str] = &["kubernetes.azure.com"];

pub const NAME_LABEL: &str = "kubernetes.azure.com/agentpool";
pub const SHORT_NAME_LABEL: &str = "agentpool";
pub const PRIORITY: &str = "kubernetes.azure.com/priority";
pub const SCALE_SET_PRIORITY: &str = "kubernetes.azure.com/scalesetpriority";
const MODE: &str = "kubernetes.azure.com/mode";
/// Only older versions set these.
pub const ROLE_LABELS: [&str; 2] = ["kubernetes.io/role", "node-role.kubernetes.io/agent"];

pub fn add_implied(nodes: &mut Nodes, pool: &Pool) {
    nodes.open_domains = DOMAINS;
    nodes.imply(SHORT_NAME_LABEL, nodes.label(NAME_LABEL).clone());
    nodes.imply(MODE, Label::Present);
    for key in ROLE_LABELS {
        nodes.imply(key, Label::Unknown);
    }

    nodes.imply(SCALE_SET_PRIORITY, if pool.spot { Label::is("spot") } else { Label::Absent });
    let is_spot = nodes.has(SCALE_SET_PRIORITY, "spot");
    nodes.imply(PRIORITY, Label::is(if is_spot { "spot" } else { "regular" }));

    if is_spot && pool.has_platform_taints() {
        nodes.imply_taint(Taint::no_schedule(SCALE_SET_PRIORITY, "spot"));
    }
}
