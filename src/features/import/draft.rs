//! A pool on its way into a topology file.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Item, Owner};
use crate::config::topology::{Platform, Unknown};
use crate::k8s::is_default;
use crate::k8s::taint::Taint;
use crate::platform::added_taints;
use crate::yaml::{self, Dialect, Node};

/// Stands in a tree for a value that a plan knows only after apply.
const UNKNOWN: &str = "\0unknown";

pub fn unknown() -> Node {
    UNKNOWN.into()
}

pub fn is_unknown(node: &Node) -> bool {
    node.text() == Some(UNKNOWN)
}

/// The text at `dotted`, unless it is empty or unknown.
pub fn known<'a>(node: &'a Node, dotted: &str) -> Option<&'a str> {
    node.text_at(dotted).filter(|text| !text.is_empty() && *text != UNKNOWN)
}

/// Every item of the list at `dotted`; none unless all are known.
pub fn known_list(node: &Node, dotted: &str) -> BTreeSet<String> {
    let items = node
        .items_at(dotted)
        .iter()
        .map(|item| item.text().filter(|text| *text != UNKNOWN).map(str::to_owned));
    items.collect::<Option<_>>().unwrap_or_default()
}

/// Sets are sorted, so that a plan, a state and the next run give the same bytes.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    #[serde(skip_serializing_if = "is_default")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub taints: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub startup_taints: BTreeSet<String>,
    pub name_label: Option<&'static str>,
    #[serde(skip_serializing_if = "is_default")]
    pub generated_name: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub zones: BTreeSet<String>,
    pub nodes: Option<Node>,
    pub os: Option<String>,
    pub arch: Option<String>,
    pub machine_type: Option<Node>,
    #[serde(skip_serializing_if = "is_default")]
    pub spot: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub preemptible: bool,
    pub gpu: Option<String>,
    pub sandbox: Option<String>,
    pub requirements: Option<Node>,
    pub platform_taints: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub unknown: BTreeSet<Unknown>,
}

impl Draft {
    pub fn add_labels(&mut self, labels: Option<&Node>) {
        self.unknown.extend(labels.is_some_and(is_unknown).then_some(Unknown::Labels));
        for (key, value) in labels.into_iter().flat_map(Node::entries) {
            if is_unknown(value) {
                self.unknown.insert(Unknown::Labels);
            } else {
                self.labels.extend(value.text().map(|value| (key.to_string(), value.into())));
            }
        }
    }

    pub fn add_taints(&mut self, taints: Option<&Node>) {
        let (read, is_complete) = read_taints(taints);
        self.taints.extend(read);
        self.unknown.extend((!is_complete).then_some(Unknown::Taints));
    }

    pub fn set_size(&mut self, min: Option<i64>, max: Option<i64>) {
        let bounds = [("min", min), ("max", max)]
            .into_iter()
            .filter_map(|(key, bound)| Some((key, Node::bare(bound?))));
        self.nodes = Some(Node::map(bounds)).filter(|size| !size.is_empty());
    }

    pub fn set_machine_types<S: AsRef<str>>(&mut self, types: impl IntoIterator<Item = S>) {
        let types: Vec<Node> = types.into_iter().map(|name| name.as_ref().into()).collect();
        self.machine_type = if types.len() > 1 {
            Some(types.into_iter().collect())
        } else {
            types.into_iter().next()
        };
    }

    pub fn set_arm(&mut self, is_arm: bool) {
        self.arch = is_arm.then(|| "arm64".into());
    }

    pub fn set_windows(&mut self, is_windows: bool) {
        self.os = is_windows.then(|| "windows".into());
    }

    /// The taints that `platform` adds to such a pool by itself.
    pub fn implied_taints(&self, platform: Platform) -> BTreeSet<String> {
        let mut pool = self.to_node();
        pool.remove("taints");
        let taints =
            yaml::decode(&pool, Dialect::AsTyped).map(|pool| added_taints(platform, &pool));
        taints.unwrap_or_default().iter().map(ToString::to_string).collect()
    }

    pub fn to_node(&self) -> Node {
        let mut pool = Node::of(self);
        pool.map_mut().retain(|_, value| !value.is_null());
        pool
    }

    pub fn into_item(self, owner: &Owner, name: &str) -> Item {
        Item::entry(owner, "pools", name, self.to_node())
    }
}

/// A list of taints, as strings or as maps, in Kubernetes' spelling; and whether all of it was
/// known. One that is malformed stays so, and is refused with its line when the file is checked.
pub fn read_taints(taints: Option<&Node>) -> (BTreeSet<String>, bool) {
    let (mut read, mut is_complete) = (BTreeSet::new(), !taints.is_some_and(is_unknown));
    for taint in taints.into_iter().flat_map(Node::items) {
        if is_unknown(taint) || taint.entries().any(|(_, field)| is_unknown(field)) {
            is_complete = false;
            continue;
        }
        let field =
            |key, lead| known(taint, key).map(|text| format!("{lead}{text}")).unwrap_or_default();
        let text = taint.text().map_or_else(
            || field("key", "") + &field("value", "=") + &field("effect", ":"),
            str::to_owned,
        );
        read.insert(text.parse::<Taint>().map_or(text, |taint| taint.to_string()));
    }
    (read, is_complete)
}

pub fn taint_key(taint: &str) -> &str {
    taint.split(['=', ':']).next().unwrap_or_default()
}
