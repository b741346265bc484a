//! Pools that `adopt` guessed give way to real ones.

use super::references;
use crate::yaml::{Key, Node};

/// An inferred pool, and the real pools that take its place.
pub struct Succession {
    name: Key,
    heirs: Vec<String>,
    /// The keys of the guessed labels: selecting by those keeps the pods as they are.
    select_by: Node,
}

/// Adds each guess that has no heir to the topology's pools, and gives the others.
pub fn settle(topology: &mut Node, guesses: Vec<(Key, Node)>) -> Vec<Succession> {
    let real = topology.get("pools").cloned().unwrap_or_default();
    let mut successions = Vec::new();
    for (name, guess) in guesses {
        let labels = || guess.entries_at("labels");
        let has_its_labels = |(name, pool): &(&Key, &Node)| {
            let is_name = |key: &str, value: &Node| {
                value.text() == Some(name)
                    && ["nodepool", "nodegroup", "agentpool"].iter().any(|end| key.ends_with(end))
            };
            labels().next().is_some()
                && labels().all(|(key, value)| {
                    pool.at(["labels", key]).and_then(Node::text) == value.text()
                        || is_name(key, value)
                })
        };
        let heirs: Vec<_> =
            real.entries().filter(has_its_labels).map(|(name, _)| name.to_string()).collect();
        if !heirs.is_empty() {
            successions.push(Succession {
                heirs,
                select_by: labels().map(|(key, _)| Node::from(&**key)).collect(),
                name,
            });
        } else if real.key(&name).is_none() {
            topology.child_mut("pools").map_mut().insert(name, guess);
        }
    }
    successions
}

/// Points each placement on a guess at its heirs.
pub fn redirect(topology: &mut Node, successions: &[Succession]) {
    if successions.is_empty() {
        return;
    }
    for (path, names) in
        references::to_pools(topology).into_iter().filter(|(path, _)| path[0].is("apps"))
    {
        let succession = |name: &Node| {
            successions.iter().find(|succession| name.text() == Some(&succession.name))
        };
        let heirs = |name: &Node| match succession(name) {
            Some(succession) => succession
                .heirs
                .iter()
                .map(|heir| Node { span: name.span.clone(), ..heir.as_str().into() })
                .collect(),
            None => vec![name.clone()],
        };
        let listed = names.one_or_many();
        if listed.iter().any(|name| succession(name).is_some()) {
            topology.set_path(&path, listed.iter().flat_map(heirs).collect());
        }
        let select_by = path.parent().child("selectBy");
        if let Some(succession) = succession(&names)
            .filter(|_| path.last_key() == "pool" && topology.at_path(&select_by).is_none())
        {
            topology.set_path(&select_by, succession.select_by.clone());
        }
    }
}
