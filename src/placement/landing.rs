//! Where a placement's pods can run, as far as the topology tells. The scheduler says so, of a stand-in.

use super::placed::Placed;
use super::placed_app::PlacedApp;
use super::plan::Plan;
use crate::config::topology::Mode;
use crate::platform::NodeGroup;
use crate::scheduler::stand_in::{self, PoolFit};
use crate::workload::Workload;

impl Plan {
    /// Each group, with whether it takes these pods of `app`. Hand-written values are taken to lead to
    /// their target.
    pub fn fits(&self, app: &PlacedApp, placed: &Placed) -> Vec<(&NodeGroup, PoolFit)> {
        let groups = self.inventory.groups.iter();

        if placed.placement.mode() == Mode::Verify && placed.placement.target().is_some() {
            let outside = "is outside the target that the hand-written values are checked against";
            let fit = |index| {
                if placed.groups.contains(&index) {
                    PoolFit::Yes
                } else {
                    PoolFit::No(outside.into())
                }
            };
            return groups.enumerate().map(|(index, group)| (group, fit(index))).collect();
        }

        let namespace = self.namespace_of(app, placed);
        let pods = Workload::stand_in(&namespace, placed.effective.clone(), placed.is_daemon_set);
        groups.zip(stand_in::fits(&self.cluster, &self.inventory, &pods)).collect()
    }

    /// The groups that take them, or may.
    pub fn landing(&self, app: &PlacedApp, placed: &Placed) -> Vec<&NodeGroup> {
        let fits = self.fits(app, placed).into_iter();
        fits.filter(|(_, fit)| !matches!(fit, PoolFit::No(_))).map(|(group, _)| group).collect()
    }

    fn namespace_of(&self, app: &PlacedApp, placed: &Placed) -> String {
        let mut resources = app.resources.iter();
        let resource = resources
            .find(|resource| resource.pods().iter().any(|pods| std::ptr::eq(&pods.placed, placed)));

        let own = resource.and_then(|resource| resource.manifest.namespace());
        own.map_or_else(|| app.namespace(&self.cluster.name), str::to_owned)
    }
}
