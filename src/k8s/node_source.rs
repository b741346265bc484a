//! The objects by which a cluster makes nodes for itself.

use super::manifest::Manifest;

#[derive(Clone, Copy, PartialEq)]
pub enum NodeSource {
    /// Karpenter's, which its first versions called a Provisioner.
    NodePool,
    /// What a NodePool's machines are made from.
    NodeClass,
    ComputeClass,
}

impl NodeSource {
    pub fn of(manifest: &Manifest) -> Option<Self> {
        let resource = manifest.resource_type();
        match (resource.group(), resource.kind) {
            ("karpenter.sh", "NodePool" | "Provisioner") => Some(Self::NodePool),
            ("karpenter.k8s.aws", "EC2NodeClass") | ("karpenter.azure.com", "AKSNodeClass") => {
                Some(Self::NodeClass)
            }
            ("cloud.google.com", "ComputeClass") => Some(Self::ComputeClass),
            _ => None,
        }
    }

    /// The paths that bear on its nodes. A node class also has a boot script, which may hold secrets.
    pub fn paths(self) -> &'static [&'static str] {
        match self {
            Self::NodePool => &[
                "spec.template.metadata.labels",
                "spec.template.spec",
                "spec.limits",
                "spec.replicas",
                "spec.labels",
                "spec.taints",
                "spec.startupTaints",
                "spec.requirements",
            ],
            Self::NodeClass => &["spec.kubelet", "spec.maxPods"],
            Self::ComputeClass => &[
                "spec.priorities",
                "spec.nodePoolConfig",
                "spec.nodePoolAutoCreation",
                "spec.autopilot",
            ],
        }
    }
}
