//! Narrows overviews down to some pools and apps.

use super::overview::Overview;
use crate::config::repository::is_selected;

/// The names to keep. An empty list keeps all.
pub struct Filter<'a> {
    pub pools: &'a [String],
    pub apps: &'a [String],
}

impl Filter<'_> {
    /// Drops the placements and pools that don't match, and the clusters that this empties.
    pub fn apply(&self, clusters: &mut Vec<Overview>) {
        if self.pools.is_empty() && self.apps.is_empty() {
            return;
        }

        for cluster in clusters.iter_mut() {
            cluster.placements.retain(|placement| {
                is_selected(self.apps, &placement.app) && selects_any(self.pools, &placement.pools)
            });
            cluster.pools.retain(|pool| {
                is_selected(self.pools, &pool.name)
                    && (selects_any(self.apps, &pool.apps) || selects_any(self.apps, &pool.agents))
            });
        }

        clusters.retain(|cluster| !cluster.placements.is_empty() || !cluster.pools.is_empty());
    }
}

fn selects_any(wanted: &[String], names: &[String]) -> bool {
    wanted.is_empty() || names.iter().any(|name| wanted.contains(name))
}
