//! A pool on its way into a topology file.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use super::fragment::{ClusterRef, Fragment};
use super::taint::DraftTaint;
use crate::config::topology::{self, Platform, Provisioner, Unknown};
use crate::diagnostic::{Doubt, Span};
use crate::k8s::is_default;
use crate::k8s::label::Labels;
use crate::k8s::nodes::Nodes;
use crate::k8s::taint::Effects;
use crate::platform::{self, description};
use crate::yaml::{self, Dialect, Key, Map, Node};

/// The fields of a [`topology::Pool`], in the order in which they are written.
///
/// Sets are sorted, so that a plan, a state and the next run give the same bytes.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolDraft {
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Labels,
    #[serde(skip_serializing_if = "is_default")]
    pub platform_labels: Labels,
    #[serde(skip_serializing_if = "is_default")]
    pub absent_labels: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub unknown_labels: BTreeSet<String>,
    pub provisioner: Option<Provisioner>,
    pub fargate_selectors: Option<Node>,
    #[serde(skip_serializing_if = "is_default")]
    pub taints: BTreeSet<DraftTaint>,
    #[serde(skip_serializing_if = "is_default")]
    pub startup_taints: BTreeSet<DraftTaint>,
    pub name_label: Option<&'static str>,
    #[serde(skip_serializing_if = "is_default")]
    pub generated_name: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub zones: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: NodeCount,
    pub os: Option<String>,
    pub arch: Option<String>,
    #[serde(rename = "machineType", serialize_with = "one_or_many")]
    pub machine_types: BTreeSet<String>,
    pub allocatable: Option<Node>,
    pub kube_reserved: Option<Node>,
    pub system_reserved: Option<Node>,
    pub max_pods: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub hosts: BTreeSet<String>,
    pub limits: Option<Node>,
    #[serde(skip_serializing_if = "is_default")]
    pub spot: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub preemptible: bool,
    pub gpu: Option<Node>,
    pub sandbox: Option<String>,
    pub requirements: Option<Node>,
    pub platform_taints: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub unknown: BTreeSet<Unknown>,

    /// Why something is `unknown`, where the input tells.
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    /// Where the pool is declared.
    #[serde(skip)]
    pub span: Option<Span>,
    /// Where each label is written, by its key, and each taint, by its text.
    #[serde(skip)]
    pub places: BTreeMap<String, Span>,
}

/// A pool's size as the input gives it. Like the rest, it is checked once it is in the file.
#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeCount {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_per_zone: Option<i64>,
}

impl NodeCount {
    pub fn between(min: Option<i64>, max: Option<i64>) -> Self {
        Self { min, max, max_per_zone: None }
    }

    pub fn fixed(count: Option<i64>) -> Self {
        Self::between(count, count)
    }
}

impl PoolDraft {
    /// A source of nodes that can't be described.
    pub fn unknown(provisioner: Provisioner) -> Self {
        Self {
            provisioner: Some(provisioner),
            unknown: [Unknown::Labels, Unknown::Taints].into(),
            ..Self::default()
        }
    }

    /// Stands for pools that may or may not exist, under a name that no node has.
    pub fn in_doubt(doubt: Doubt) -> Self {
        Self {
            generated_name: true,
            unknown: [Unknown::Labels, Unknown::Taints].into(),
            span: doubt.at.clone(),
            doubt: Some(doubt),
            ..Self::default()
        }
    }

    /// The nodes that `verify` would take the pool to have. `None` for a pool that can't be
    /// decoded, which is refused later, when its file is checked.
    pub fn nodes(&self, platform: Platform, name: &str) -> Option<Nodes> {
        let pool = yaml::decode(&self.to_node(), Dialect::AsTyped).ok()?;
        Some(platform::nodes_of(platform, name, &pool))
    }

    /// The taints that `platform` adds to such a pool by itself.
    pub fn implied_taints(&self, platform: Platform) -> BTreeSet<DraftTaint> {
        let untainted = Self { taints: BTreeSet::new(), ..self.clone() };
        let taints =
            untainted.nodes(platform, "pool").map(|nodes| nodes.taints).unwrap_or_default();
        taints.into_iter().map(DraftTaint::Valid).collect()
    }

    /// The pool as it is written, without the fields that are not set.
    pub fn to_node(&self) -> Node {
        let mut sorted = self.clone();
        sorted.startup_taints.extend(
            sorted.taints.extract_if(.., |taint| description::is_startup_taint(taint.key())),
        );

        let mut pool = Node::of(&sorted);
        pool.map_mut().retain(|_, value| !value.is_null());
        self.with_places(pool.all_at(self.span.as_ref()))
    }

    fn with_places(&self, mut pool: Node) -> Node {
        let placed =
            |name: &str, node: &Node| node.all_at(self.places.get(name).or(self.span.as_ref()));

        for (field, value) in pool.map_mut().iter_mut() {
            let mut moved = match field.as_str() {
                "labels" => {
                    let one = |(key, value): (&Key, &Node)| {
                        placed(key, &Node::map([(key.as_str(), value.clone())]))
                    };
                    let labels = value
                        .entries()
                        .map(one)
                        .flat_map(|label| label.as_map().cloned().unwrap_or_default());
                    Node::from(Map::from_iter(labels))
                }
                "taints" | "startupTaints" => value
                    .items()
                    .iter()
                    .map(|taint| placed(taint.text().unwrap_or_default(), taint))
                    .collect(),
                _ => continue,
            };
            moved.span = value.span.take();
            *value = moved;
        }
        pool
    }

    pub fn to_fragment(&self, cluster: &ClusterRef, name: &str) -> Fragment {
        Fragment {
            doubt: self.doubt.clone(),
            ..Fragment::entry(cluster, "pools", name, self.to_node())
        }
    }
}

fn one_or_many<S: Serializer>(values: &BTreeSet<String>, serializer: S) -> Result<S::Ok, S::Error> {
    if values.len() > 1 {
        values.serialize(serializer)
    } else {
        values.first().serialize(serializer)
    }
}

/// A name for a pool that has none, from a taint or else a label. It is added to `taken`.
pub fn invent_name<E: Effects>(
    labels: &Labels,
    taints: &BTreeSet<DraftTaint<E>>,
    fallback: &str,
    taken: &mut BTreeSet<String>,
) -> String {
    let taints = taints.iter().map(|taint| (taint.key(), taint.value()));
    topology::pool_name(taints.chain(labels.pairs()), fallback, taken)
}

/// A pool that a setting of the cluster brings. Where another pool has its name, it is `auto-NAME`.
pub fn built_in_pool(
    cluster: &ClusterRef,
    platform: Platform,
    name: &str,
    is_taken: bool,
) -> Fragment {
    let known = description::of(platform).built_in_pools.pools.get(name).cloned();
    let mut pool = known.unwrap_or_else(|| PoolDraft::unknown(Provisioner::Karpenter).to_node());
    if !is_taken {
        return Fragment::entry(cluster, "pools", name, pool);
    }

    pool.set(["labels", platform::KARPENTER_LABEL], name.into());
    Fragment::entry(cluster, "pools", &format!("auto-{name}"), pool)
}

/// `selectors` each have a `namespace`, and may have `labels`. With none, they are not known.
pub fn fargate_profile(selectors: &[Node]) -> PoolDraft {
    let selectors: Node =
        selectors.iter().map(|selector| pick(selector, &["namespace", "labels"])).collect();
    PoolDraft {
        provisioner: Some(Provisioner::Fargate),
        fargate_selectors: Some(selectors).filter(|selectors| !selectors.is_empty()),
        ..PoolDraft::default()
    }
}

/// A map of those of `keys` that `map` has, and that are not empty.
pub fn pick(map: &Node, keys: &[&str]) -> Node {
    let mut picked = Node::empty_map();

    for key in keys {
        if let Some(value) = map.get(key)
            && !value.is_empty()
        {
            picked.set([key], value.clone());
        }
    }
    picked
}
