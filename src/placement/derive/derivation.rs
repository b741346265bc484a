//! What each step of deriving one placement reads.

use crate::config::topology::{Cluster, Placement};
use crate::k8s::scheduling::Scheduling;
use crate::placement::placed::groups_at;
use crate::placement::slot::PodSlot;
use crate::platform::{Inventory, NodeGroup};

pub struct Derivation<'a> {
    pub cluster: &'a Cluster,
    pub inventory: &'a Inventory,
    pub placement: &'a Placement,
    pub slot: &'a PodSlot<'a>,
    /// What the pods have without topogen.
    pub defaults: &'a Scheduling,
    /// The groups that the target names, as indices into the inventory.
    pub groups: &'a [usize],
}

impl Derivation<'_> {
    /// The groups that the target names.
    pub fn targets(&self) -> impl Iterator<Item = &NodeGroup> {
        groups_at(self.inventory, self.groups)
    }
}
