//! What EKS adds to managed node groups: labels, and no taints.

use crate::config::topology::Pool;
use crate::k8s::nodes::{Label, Nodes};

pub const NAME_LABEL: &str = "eks.amazonaws.com/nodegroup";

pub fn add(nodes: &mut Nodes, pool: &Pool) {
    nodes.open_domains = &["amazonaws.com", "k8s.aws", "aws.com", "eksctl.io"];
    nodes.imply(
        "eks.amazonaws.com/capacityType",
        Label::is(if pool.spot { "SPOT" } else { "ON_DEMAND" }),
    );
    // Only Fargate, Auto Mode and hybrid nodes have it, and many agents' charts ask.
    nodes.imply("eks.amazonaws.com/compute-type", Label::Absent);
}
