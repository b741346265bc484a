//! How much of something the nodes of one pool can have together: pods of one size, or a resource.

use crate::platform::NodeGroup;
use crate::platform::machines::TypeSet;
use crate::scheduler::selection::NO_LIMIT;

/// A pool with more types than these is searched only until it shows enough.
const MANY_TYPES: usize = 32;

#[derive(Clone, Copy)]
pub struct Supply {
    pub nodes: u64,
    /// On the best of its types.
    pub per_node: u64,
    /// What the pool's `limits` allow in all.
    pub by_limits: u64,
}

impl Supply {
    /// `amount_on` gives what one node of a type has. Nothing above `enough` is of interest.
    pub fn of(
        group: &NodeGroup,
        types: &TypeSet,
        max_nodes: u64,
        enough: u64,
        amount_on: impl Fn(usize) -> u64,
    ) -> Self {
        let unknown = Self { nodes: max_nodes, per_node: NO_LIMIT, by_limits: NO_LIMIT };
        let Some(machines) = group.machines.as_ref().filter(|_| !types.is_clear()) else {
            return unknown;
        };
        let has_many_types = types.count_ones(..) > MANY_TYPES;

        // Under each limit, the most nodes and the largest amount that any one type would give.
        let mut best = vec![(0, 0); machines.limits.len()];
        let mut supply = Self { per_node: 0, ..unknown };

        // A sample across all sizes mostly settles it.
        let sample = types.ones().rev().step_by(MANY_TYPES).take_while(|_| has_many_types);
        for index in sample.chain(types.ones()) {
            let amount = amount_on(index);
            if amount == 0 {
                continue;
            }

            supply = Self { per_node: supply.per_node.max(amount), ..unknown };
            for ((resource, limit), (nodes, total)) in machines.limits.iter().zip(&mut best) {
                let capacity = machines.capacity(index, resource).unwrap_or_default();
                *nodes = limit.holds(capacity).max(*nodes);
                *total = limit.times(amount).holds(capacity).max(*total);
                supply.nodes = supply.nodes.min(*nodes);
                supply.by_limits = supply.by_limits.min(*total);
            }

            if has_many_types && supply.total() >= enough && supply.nodes >= enough.min(max_nodes) {
                return unknown;
            }
        }
        supply
    }

    pub fn total(self) -> u64 {
        self.on(self.nodes)
    }

    /// What no more than `nodes` of them have.
    pub fn on(self, nodes: u64) -> u64 {
        self.per_node.saturating_mul(nodes.min(self.nodes)).min(self.by_limits)
    }
}
