//! Whether a change to a pool's resource makes the cloud replace its nodes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::pools::fragment::PoolResource;
use crate::pools::unknown::has_unknown;
use crate::yaml::{self, Node};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    #[serde(rename = "source")]
    _source: String,
    recreate: BTreeMap<String, Option<Node>>,
    roll: BTreeMap<String, Option<Node>>,
}

static BY_TYPE: LazyLock<BTreeMap<String, Arguments>> =
    LazyLock::new(|| yaml::built_in(include_str!("replacing.yaml")));

#[derive(Clone, Copy, PartialEq)]
pub enum Replacement {
    /// The old pool is deleted before there is a new one.
    DeleteFirst,
    /// The old pool is deleted once the new one is there.
    CreateFirst,
    /// The pool stays, and each node is drained in turn.
    Roll,
}

/// The top-level arguments that [`between`] looks at.
pub(super) fn arguments_of(resource_type: &str) -> impl Iterator<Item = &'static str> {
    let arguments = BY_TYPE.get(resource_type).into_iter();
    let paths =
        arguments.flat_map(|arguments| arguments.recreate.keys().chain(arguments.roll.keys()));
    paths.filter_map(|path| path.split('.').next()).chain(["node_drain_config"])
}

/// How the nodes are replaced, and the argument that causes it where that is known.
pub fn between(
    old: &PoolResource,
    new: &PoolResource,
) -> Option<(Replacement, Option<&'static str>)> {
    let arguments = BY_TYPE.get(&new.resource_type);
    let first_changed = |paths: &'static BTreeMap<String, Option<Node>>| {
        let (path, _) = paths
            .iter()
            .find(|(path, default)| differs(&old.values, &new.values, path, default.as_ref()))?;
        path.rsplit('.').next()
    };
    let recreating = arguments.and_then(|arguments| first_changed(&arguments.recreate));

    // Two pools can't have one name, so only a generated name lets the new one come first.
    let has_prefix =
        ["name_prefix", "node_group_name_prefix"].iter().any(|key| new.values.get(key).is_some());
    let by_source = if has_prefix { Replacement::CreateFirst } else { Replacement::DeleteFirst };

    let actions: Vec<_> = new.planned_actions.iter().map(String::as_str).collect();
    match actions[..] {
        ["delete", "create"] => Some((Replacement::DeleteFirst, recreating)),
        ["create", "delete"] => Some((Replacement::CreateFirst, recreating)),
        [] if recreating.is_some() => Some((by_source, recreating)),
        [] | ["update"] => Some((Replacement::Roll, Some(first_changed(&arguments?.roll)?))),
        _ => None,
    }
}

/// A value that only an apply knows proves no change.
fn differs(old: &Node, new: &Node, path: &str, default: Option<&Node>) -> bool {
    let given = |values: &Node| {
        let value = values.dig(path).filter(|value| !value.is_empty()).or(default)?;
        Some(value.clone())
    };

    match (given(old), given(new)) {
        (_, None) => false,
        (None, Some(new)) => !has_unknown(&new),
        (Some(old), Some(new)) => !has_unknown(&old) && !has_unknown(&new) && !is_same(&old, &new),
    }
}

/// Most of these lists are sets, and the clouds pass over the case of their own words.
fn is_same(old: &Node, new: &Node) -> bool {
    match (old.as_list(), new.as_list(), old.text().zip(new.text())) {
        (Some(old), Some(new), _) => {
            old.len() == new.len() && old.iter().all(|item| new.contains(item))
        }
        (_, _, Some((old, new))) => old.eq_ignore_ascii_case(new),
        _ => old == new,
    }
}
