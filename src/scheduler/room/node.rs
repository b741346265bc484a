//! One type of node in one pool, and what its DaemonSets leave of it.

use crate::k8s::resources::{Quantity, Resource, Resources};
use crate::platform::machines::NodeSize;
use crate::scheduler::selection::NO_LIMIT;

#[derive(Clone, Default)]
pub struct NodeRoom {
    pub size: NodeSize,
    /// What is taken before any other pod comes.
    pub taken: Resources,
}

impl NodeRoom {
    /// `None` where it is not known.
    pub fn free(&self, resource: &Resource) -> Option<Quantity> {
        Some(self.size.amount(resource)?.minus(self.taken.amount(resource)))
    }

    /// The resources of which it has too little for one such pod.
    pub fn lacking<'r>(&self, requests: &'r Resources) -> impl Iterator<Item = &'r Resource> {
        let is_lacking = |(resource, amount): &(&Resource, &Quantity)| {
            self.free(resource).is_some_and(|free| free < **amount)
        };
        requests.iter().filter(is_lacking).map(|(resource, _)| resource)
    }

    pub fn fits(&self, requests: &Resources) -> bool {
        self.lacking(requests).next().is_none()
    }

    /// How many such pods it takes.
    pub fn holds(&self, requests: &Resources) -> u64 {
        let by_resource = requests
            .iter()
            .filter_map(|(resource, amount)| Some(self.free(resource)?.holds(*amount)));
        by_resource.min().unwrap_or(NO_LIMIT)
    }

    /// Whether it is known how much it has of all that a pod asks for. A pod count seldom binds.
    pub fn is_known_for(&self, requests: &Resources) -> bool {
        self.size.is_known()
            && requests
                .keys()
                .all(|resource| *resource == Resource::Pods || self.size.amount(resource).is_some())
    }

    pub fn beside(&self, more: &Resources) -> Self {
        let mut node = self.clone();
        node.taken.add(more);
        node
    }

    /// "has cpu 3920m, of which DaemonSets take 300m".
    pub fn describe(&self, resource: &Resource) -> String {
        let amount = self.size.amount(resource).unwrap_or_default();
        if amount == Quantity::ZERO {
            return format!("has no {resource}");
        }

        let bound =
            if self.size.is_exact() || *resource == Resource::Pods { "" } else { "at most " };
        let has = format!("has {bound}{resource} {}", resource.show(amount));
        match self.taken.amount(resource) {
            Quantity::ZERO => has,
            taken => format!("{has}, of which DaemonSets take {}", resource.show(taken)),
        }
    }
}
