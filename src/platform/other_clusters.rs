//! The other clusters' pools, to tell where a copied block came from. Read only once there is a
//! suspect.

use std::sync::OnceLock;

use super::{Inventory, NodeGroup};
use crate::config::repository::Repository;
use crate::diagnostic::Findings;

pub struct OtherClusters<'a> {
    repository: &'a Repository,
    inventories: OnceLock<Vec<(String, Inventory)>>,
}

impl<'a> OtherClusters<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, inventories: OnceLock::new() }
    }

    /// Each group outside `cluster`, with its cluster's name. Faults there are not this run's
    /// concern.
    pub fn outside<'s>(
        &'s self,
        cluster: &'s str,
    ) -> impl Iterator<Item = (&'s str, &'s NodeGroup)> {
        let inventories = self.inventories.get_or_init(|| {
            let ignored = &mut Findings::default();
            let load = |name: &String| {
                Some((name.clone(), Inventory::of(&self.repository.load(name, ignored)?, ignored)))
            };
            self.repository.clusters.keys().filter_map(load).collect()
        });
        let others = inventories.iter().filter(move |(name, _)| name != cluster);
        others.flat_map(|(name, inventory)| {
            inventory.groups.iter().map(move |group| (name.as_str(), group))
        })
    }
}
