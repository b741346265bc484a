//! What makes a pool's nodes.

use crate::config::topology::{Pool, Provisioner};

pub const NODE_POOL_LABEL: &str = "karpenter.sh/nodepool";

pub const AUTO_MODE_TYPE_LABELS: &str = "eks.amazonaws.com/instance-";

/// A pool that names none is Karpenter's where it has its requirements or its label.
pub fn provisioner_of(pool: &Pool) -> Provisioner {
    let has_label = pool.labels.contains_key(NODE_POOL_LABEL)
        || pool.name_label.as_ref().is_some_and(|key| key.0 == NODE_POOL_LABEL);
    let requirements = pool.requirements.as_deref().unwrap_or_default();

    match pool.provisioner {
        Some(provisioner) => provisioner,
        None if requirements
            .iter()
            .any(|entry| entry.requirement.key.starts_with(AUTO_MODE_TYPE_LABELS)) =>
        {
            Provisioner::AutoMode
        }
        None if pool.requirements.is_some() || has_label => Provisioner::Karpenter,
        None => Provisioner::Managed,
    }
}
