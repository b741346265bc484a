//! One description for each platform, as data, with the source of each fact. The importers and
//! `verify` both read it.

mod node_rule;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::config::topology::{AdmissionPlugin, Platform};
use crate::k8s::label::Labels;
use crate::k8s::resources::Resources;
use crate::k8s::taint::Taint;
use crate::yaml::{self, Node};

pub use node_rule::{NodeRule, PoolFacts};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Description {
    /// The labels that hold a pool's name. The first is that of its managed pools.
    pub name_labels: Vec<String>,
    /// The domains whose labels show that a node is in such a cluster.
    pub identified_by: Vec<String>,
    /// The keys in its domains that users set.
    pub users_labels: Vec<String>,
    /// Patterns for the keys of its labels that change while a pool stays the same.
    pub volatile_labels: Vec<String>,
    /// Any of these marks a spot node.
    pub spot_labels: Labels,
    /// What it adds to a pool's nodes. For each label, the first rule to set it wins.
    pub nodes: Vec<NodeRule>,
    /// The taints that an agent lifts once a node is ready.
    pub startup_taints: Vec<TaintKeys>,
    /// The taints that a controller sets on a node that is starting, draining or unwell.
    pub transient_taints: Vec<TaintKeys>,
    pub built_in_pools: BuiltInPools,
    pub admission: AdmissionFacts,
    pub on_demand: OnDemandFacts,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TaintKeys {
    #[serde(rename = "source")]
    _source: String,
    /// Patterns, with `*`.
    keys: Vec<String>,
}

/// The pools that a setting of the cluster brings, in the topology's format.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuiltInPools {
    #[serde(rename = "source")]
    _source: String,
    pub pools: BTreeMap<String, Node>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AdmissionFacts {
    #[serde(rename = "source")]
    _source: String,
    pub plugins: Vec<AdmissionPlugin>,
    /// A pod that selects `key=value` gets the toleration for this taint.
    #[serde(default)]
    pub tolerates_when_selected: BTreeMap<String, Taint>,
}

/// About the nodes that GKE makes to suit a pod.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OnDemandFacts {
    #[serde(rename = "source")]
    _source: String,
    /// The most that Autopilot lets a pod request, where it selects no class and no hardware.
    pub largest_pod: Resources,
    pub classes: BTreeMap<String, BuiltInClass>,
    /// Selecting one of these makes GKE provide such a node, and tolerate any taint that comes with
    /// it.
    pub labels_on_request: Vec<String>,
    /// A custom class chooses its own machines, so a pod that selects it can't select these.
    pub chosen_by_class: Vec<String>,
    /// The labels that no pod may select there.
    pub refused_by_autopilot: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct BuiltInClass {
    /// The architecture of its nodes, where a pod has no choice.
    pub arch: Option<String>,
    /// The minor version from which Standard clusters have it too.
    pub on_standard_from: Option<u32>,
    pub on_autopilot_from: Option<u32>,
    /// A pod can't select a machine family beside it.
    pub chooses_family: bool,
    /// It is only for pods that ask for a GPU or a TPU.
    pub needs_accelerator: bool,
    /// The most that Autopilot lets a pod request.
    pub largest_pod: Option<Resources>,
    pub largest_arm_pod: Option<Resources>,
}

pub static KUBERNETES: LazyLock<Description> =
    LazyLock::new(|| yaml::built_in(include_str!("kubernetes.yaml")));
pub static KARPENTER: LazyLock<Description> =
    LazyLock::new(|| yaml::built_in(include_str!("karpenter.yaml")));
pub static GKE: LazyLock<Description> = LazyLock::new(|| yaml::built_in(include_str!("gke.yaml")));
pub static EKS: LazyLock<Description> = LazyLock::new(|| yaml::built_in(include_str!("eks.yaml")));
pub static AKS: LazyLock<Description> = LazyLock::new(|| yaml::built_in(include_str!("aks.yaml")));
pub static DIGITALOCEAN: LazyLock<Description> =
    LazyLock::new(|| yaml::built_in(include_str!("digitalocean.yaml")));
pub static SCALEWAY: LazyLock<Description> =
    LazyLock::new(|| yaml::built_in(include_str!("scaleway.yaml")));

/// In the order in which their name labels count.
pub fn all() -> [&'static Description; 7] {
    [&KARPENTER, &GKE, &EKS, &AKS, &DIGITALOCEAN, &SCALEWAY, &KUBERNETES]
        .map(|description| &**description)
}

pub fn of(platform: Platform) -> &'static Description {
    match platform {
        Platform::Kubernetes => &KUBERNETES,
        Platform::Gke | Platform::GkeAutopilot => &GKE,
        Platform::Eks => &EKS,
        Platform::Aks => &AKS,
    }
}

/// Those that apply to a pool whose name is in `name_label`, the most particular first.
pub fn for_pool(platform: Platform, name_label: Option<&str>) -> Vec<&'static Description> {
    let mut descriptions = vec![&*KARPENTER];
    if platform != Platform::Kubernetes {
        descriptions.push(of(platform));
    } else if let Some(key) = name_label {
        descriptions.extend(
            [&*DIGITALOCEAN, &*SCALEWAY].into_iter().filter(|small| small.name_label() == key),
        );
    }

    descriptions.push(&KUBERNETES);
    descriptions
}

impl Description {
    pub fn name_label(&self) -> &str {
        self.name_labels.first().map_or("", String::as_str)
    }
}

pub fn is_startup_taint(key: &str) -> bool {
    has_key(&KUBERNETES.startup_taints, key)
}

pub(super) fn has_key(lists: &[TaintKeys], key: &str) -> bool {
    lists.iter().any(|list| matches_any(&list.keys, key))
}

pub(super) fn matches_any(patterns: &[String], text: &str) -> bool {
    // This runs for each taint of a fleet, so a pattern is built only where its fixed parts are
    // there.
    patterns.iter().any(|pattern| {
        pattern.split('*').all(|part| text.contains(part)) && WildMatch::new(pattern).matches(text)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_description_is_read() {
        for (index, description) in super::all().iter().enumerate() {
            assert!(!description.nodes.is_empty(), "description {index} has a fault");
        }
    }
}
