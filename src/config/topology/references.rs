//! Where a topology names pools.

use crate::yaml::{KeyPath, Node};

/// Each `pool` and `cover` key that names pools, with its one name or its list.
pub fn to_pools(topology: &Node) -> Vec<(KeyPath, Node)> {
    let mut found = Vec::new();
    topology.walk(&mut |path, _, node| {
        let steps: Vec<_> = path.iter().map(|step| step.as_key().unwrap_or_default()).collect();
        let is_reference = match steps[..] {
            ["allow", _, "pool"] => true,
            [.., "cover"] if node.text() == Some("all") => false,
            ["apps", _, ref within @ .., "pool" | "cover"] => {
                matches!(
                    within,
                    [] | ["components" | "resources", _] | ["resources", _, "components", _]
                )
            }
            _ => false,
        };
        found.extend(is_reference.then(|| (KeyPath::new(path), node.clone())));
        true
    });
    found
}
