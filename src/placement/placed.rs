//! What one placement comes to, for one component.

use crate::config::topology::{Defaults, Mode, Placement};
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
    /// The groups that can take pods with the effective fields.
    pub admitted: Vec<usize>,
    pub defaults: Option<Located<Defaults>>,
    /// The written fields hold the target's selector.
    pub is_selected: bool,
    pub passed_over_spread: bool,
}

impl Placed {
    pub fn targets<'a>(
        &'a self,
        inventory: &'a Inventory,
    ) -> impl Iterator<Item = &'a NodeGroup> + Clone {
        self.groups.iter().map(|&index| &inventory.groups[index])
    }

    /// Where the pods can run, as far as the topology tells.
    pub fn landing<'a>(&'a self, inventory: &'a Inventory) -> Vec<&'a NodeGroup> {
        let is_by_hand = self.placement.mode() == Mode::Verify && self.placement.target().is_some();
        let indices = if is_by_hand { &self.groups } else { &self.admitted };
        indices.iter().map(|&index| &inventory.groups[index]).collect()
    }

    /// The pools that the target names; without one, those that the pods can run on.
    pub fn pools<'a>(&'a self, inventory: &'a Inventory) -> Vec<&'a str> {
        let groups = if self.placement.target().is_some() {
            self.targets(inventory).collect()
        } else {
            self.landing(inventory)
        };
        groups.into_iter().map(|group| group.name.as_str()).collect()
    }
}
