//! `appDefaults`, for what most of a cluster's adopted apps share.

use crate::yaml::Node;

pub const KEY: &str = "appDefaults";

const SHARED_KEYS: [&str; 3] = ["profile", "deliver", "pool"];

/// Moves each value to `appDefaults` that is written fewer times there. The cluster must have no other
/// apps and no defaults.
pub fn hoisted(topology: &Node) -> Node {
    let Some(mut apps) = topology.get("apps").cloned() else { return topology.clone() };
    let mut defaults = Node::empty_map();

    for key in SHARED_KEYS {
        let count =
            |value: Option<&Node>| apps.children().filter(|entry| entry.get(key) == value).count();
        let values = apps.children().filter_map(|entry| entry.get(key));
        let Some(commonest) = values.max_by_key(|value| count(Some(value))).cloned() else {
            continue;
        };

        // Each entry without the key would have to cancel it.
        if count(Some(&commonest)) < count(None) * 2 + 3 {
            continue;
        }

        for entry in apps.map_mut().values_mut() {
            match entry.get(key) {
                Some(value) if *value == commonest => _ = entry.remove(key),
                Some(_) => {}
                None => entry.set([key], Node::null()),
            }
        }
        defaults.set([key], commonest);
    }

    let mut hoisted = topology.clone();
    if !defaults.is_empty() {
        hoisted.remove("apps");
        hoisted.set([KEY], defaults);
        hoisted.set(["apps"], apps);
    }
    hoisted
}

/// Has a new entry do without the defaults that an earlier adoption wrote, where it says nothing itself.
pub fn cancel(topology: &Node, entry: &mut Node) {
    for key in SHARED_KEYS {
        match topology.at([KEY, key]) {
            Some(default) if entry.get(key) == Some(default) => _ = entry.remove(key),
            Some(_) if entry.get(key).is_none() && entry.get("extends").is_none() => {
                entry.set([key], Node::null())
            }
            _ => {}
        }
    }
}
