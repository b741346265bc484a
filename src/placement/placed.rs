//! What one placement comes to, for one component.

use crate::config::topology::Placement;
use crate::k8s::scheduling::Scheduling;
use crate::platform::{Inventory, NodeGroup};
use crate::yaml::Located;

pub struct Placed {
    /// The keys that apply, from every level.
    pub placement: Placement,
    /// The groups that the target names, as indices into the inventory.
    pub groups: Vec<usize>,
    /// What topogen writes. An empty field is not written.
    pub written: Scheduling,
    /// What the pods get: the written fields, the defaults, and what the platform injects.
    pub effective: Scheduling,
    pub is_daemon_set: bool,
    /// What the pods have without topogen.
    pub defaults: Option<Located<Scheduling>>,
    /// The written fields hold the target's selector.
    pub is_selected: bool,
    pub(super) spread: SpreadOutcome,
}

/// What became of a placement's `spread`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SpreadOutcome {
    /// There is no `spread`, or nothing at all is written.
    NotAsked,
    Written,
    /// These pods can't be spread.
    PassedOver,
}

impl Placed {
    /// The groups that the target names.
    pub fn targets<'a>(
        &'a self,
        inventory: &'a Inventory,
    ) -> impl Iterator<Item = &'a NodeGroup> + Clone {
        groups_at(inventory, &self.groups)
    }
}

/// The groups behind indices that `inventory` gave.
pub(super) fn groups_at<'a>(
    inventory: &'a Inventory,
    indices: &'a [usize],
) -> impl Iterator<Item = &'a NodeGroup> + Clone {
    indices.iter().map(|&index| &inventory.groups[index])
}
