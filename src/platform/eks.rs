//! What EKS adds to managed node groups: labels, and no taints.

use crate::config::topology::Pool;
use crate::k8s::nodes::{Label, Nodes};

/// The domains of AWS's own labels.
pub const DOMAINS: &[&str] = &["amazonaws.com", "k8s.aws", "aws.com", "eksctl.io"];
/// The domains whose labels show that a node is in an EKS cluster, and not merely on AWS.
pub const IDENTIFYING_DOMAINS: &[&str] = &["eks.amazonaws.com", "karpenter.k8s.aws", "eksctl.io"];

pub const NAME_LABEL: &str = "eks.amazonaws.com/nodegroup";
pub const EKSCTL_NAME_LABEL: &str = "alpha.eksctl.io/nodegroup-name";
pub const CAPACITY_TYPE: &str = "eks.amazonaws.com/capacityType";
const COMPUTE_TYPE: &str = "eks.amazonaws.com/compute-type";

pub fn add_implied(nodes: &mut Nodes, pool: &Pool) {
    nodes.open_domains = DOMAINS;
    nodes.imply(CAPACITY_TYPE, Label::is(if pool.spot { "SPOT" } else { "ON_DEMAND" }));

    // Many agents' charts ask for it, and only Fargate, Auto Mode and hybrid nodes have it.
    nodes.imply(COMPUTE_TYPE, Label::Absent);
}
