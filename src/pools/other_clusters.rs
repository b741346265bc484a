//! The other clusters' pools, to tell where a copied block came from.

use std::sync::OnceLock;

use super::load::load;
use crate::config::repository::Repository;
use crate::diagnostic::Findings;
use crate::platform::{Inventory, NodeGroup};

pub struct OtherClusters<'a> {
    repository: &'a Repository,
    /// By cluster. Most runs never ask, so the fleet is read on first use.
    inventories: OnceLock<Vec<(String, Inventory)>>,
}

impl<'a> OtherClusters<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, inventories: OnceLock::new() }
    }

    /// Each group outside `cluster`, with its cluster's name.
    pub fn outside<'s>(
        &'s self,
        cluster: &'s str,
    ) -> impl Iterator<Item = (&'s str, &'s NodeGroup)> {
        let inventories = self.inventories.get_or_init(|| self.read_inventories());

        inventories.iter().filter(move |(name, _)| name != cluster).flat_map(|(name, inventory)| {
            inventory.groups.iter().map(move |group| (name.as_str(), group))
        })
    }

    fn read_inventories(&self) -> Vec<(String, Inventory)> {
        // Faults in other clusters are not this run's concern.
        let mut ignored = Findings::default();
        let mut inventories = Vec::new();

        for name in self.repository.clusters.keys() {
            if let Some(cluster) = load(self.repository, name, &mut ignored) {
                inventories.push((name.clone(), Inventory::of(&cluster, &mut ignored)));
            }
        }
        inventories
    }
}
