//! What AKS adds to agent pools.

use crate::config::topology::Pool;
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::taint::Taint;

pub const NAME_LABEL: &str = "kubernetes.azure.com/agentpool";
const SCALE_SET_PRIORITY: &str = "kubernetes.azure.com/scalesetpriority";

pub fn add(nodes: &mut Nodes, pool: &Pool) {
    nodes.open_domains = &["azure.com"];
    nodes.imply("agentpool", nodes.label(NAME_LABEL).clone());
    // Older versions set these.
    ["kubernetes.io/role", "node-role.kubernetes.io/agent"]
        .iter()
        .for_each(|key| nodes.imply(key, Label::Unknown));
    nodes.imply("kubernetes.azure.com/mode", Label::Present);
    nodes.imply(SCALE_SET_PRIORITY, if pool.spot { Label::is("spot") } else { Label::Absent });
    let is_spot = nodes.has(SCALE_SET_PRIORITY, "spot");
    nodes.imply(
        "kubernetes.azure.com/priority",
        Label::is(if is_spot { "spot" } else { "regular" }),
    );
    if is_spot && pool.has_platform_taints() {
        nodes.imply_taint(Taint::no_schedule(SCALE_SET_PRIORITY, "spot"));
    }
}
