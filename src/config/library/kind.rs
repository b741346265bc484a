//! A kind file: where one kind of resource has its pods' scheduling fields.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::file::{AntiAffinitySwitch, ParentLink, ProfileFile};
use super::{Component, site};
use crate::config::placeholders::Placeholders;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::manifest::{self, Manifest, ResourceType};
use crate::yaml::{self, Dialect, KeyPath, Located, Match, Node, Step};

pub struct KindSpec {
    pub api_versions: Vec<String>,
    pub kinds: Vec<String>,
    pub components: IndexMap<Name, Located<KindComponent>>,
    /// Paths that a resource can't have beside the selectors that topogen writes.
    pub excludes: Vec<KeyPath>,
    pub origin: KindOrigin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum KindOrigin {
    /// A kind file, which is taken at its word.
    File,
    /// The shape of a schema or of an object, which does not say what inherits from what.
    Inferred,
}

pub struct KindComponent {
    pub common: Component,
    pub other_pod_labels: BTreeMap<String, String>,
    pub shards: Option<KeyPath>,
    pub anti_affinity: Option<AntiAffinitySwitch>,
    pub parent: Option<ParentLink>,
    /// Keys that the schema requires beside the scheduling fields, with values for a resource that
    /// lacks them.
    pub requires: Option<Node>,
    /// What the API server puts at `when`, for a resource that has nothing there.
    pub when_absent: Option<Node>,
    /// The path of the number of pods.
    pub replicas: Option<KeyPath>,
    /// The path of the main container's `resources`.
    pub resources: Option<KeyPath>,
    pub runs_to_completion: bool,
    /// The path of the switch that makes the pods take `host_ports`.
    pub host_network: Option<KeyPath>,
    /// The TCP ports that the operator opens on the node.
    pub host_ports: Vec<u32>,
}

impl KindSpec {
    pub fn decode(node: &Node) -> Result<Located<Self>> {
        Self::decode_from(node, KindOrigin::File)
    }

    pub(super) fn decode_from(node: &Node, origin: KindOrigin) -> Result<Located<Self>> {
        let file: Located<ProfileFile> = yaml::decode(node, Dialect::AsTyped)?;
        let api_versions = file.api_version.as_slice().to_vec();
        let kinds = file.kind.as_slice().to_vec();
        let mut faults = Findings::default();

        if api_versions.is_empty() || kinds.is_empty() {
            faults.push(invalid("a kind file needs `apiVersion` and `kind`").at(file.span()));
        }

        let mut components = IndexMap::new();
        for (name, entry) in &file.components {
            faults.extend(file.lacks_path(name, entry));

            let component = KindComponent {
                common: entry.common(),
                other_pod_labels: entry.other_pod_labels.clone(),
                shards: entry.shards.clone(),
                anti_affinity: entry.anti_affinity.clone(),
                parent: entry.parent.clone(),
                requires: entry.requires.clone(),
                when_absent: entry.when_absent.clone(),
                replicas: entry.replicas.clone(),
                resources: entry.resources.clone(),
                runs_to_completion: entry.runs_to_completion,
                host_network: entry.host_network.clone(),
                host_ports: entry.host_ports.clone(),
            };
            components.insert(name.clone(), entry.with_value(component));
        }

        let spec =
            Self { api_versions, kinds, components, excludes: file.excludes.clone(), origin };
        faults.into_result(file.with_value(spec))
    }

    pub fn names_kind(&self, kind: &str) -> bool {
        self.kinds.iter().any(|named| named == kind)
    }

    /// Whether it is for this kind, in any version of its group.
    pub fn describes(&self, resource: ResourceType) -> bool {
        self.names_kind(resource.kind)
            && self.api_versions.iter().any(|version| manifest::group(version) == resource.group())
    }

    /// What tells one of a resource's groups of pods from the others, where there can be others.
    pub fn part_name(&self, component: &str, found: &Match) -> Option<String> {
        if self.origin == KindOrigin::Inferred {
            return site::part_name(&self.components.get(component)?.common, found);
        }

        if self.components.len() <= 1 && found.is_empty() {
            return None;
        }
        Some(format!("{component}{found}"))
    }

    /// Each group of pods that `resource` has.
    pub fn groups_in(&self, resource: &Node) -> Vec<(&Name, &Located<KindComponent>, Match)> {
        let mut groups = Vec::new();

        for (name, component) in &self.components {
            for found in self.instances(component, resource) {
                groups.push((name, component, found));
            }
        }
        groups
    }

    /// A match for each group of one component's pods.
    pub fn instances(&self, component: &KindComponent, resource: &Node) -> Vec<Match> {
        if component.defaulted_section(resource).is_some() {
            return vec![Match::default()];
        }

        let mut instances = component.common.instances(resource);

        if self.origin == KindOrigin::Inferred
            && let Some(section) = &component.common.when
        {
            instances.retain(|found| !is_switched_off(resource, &section.with(found)));
        }
        instances
    }

    /// Whether an inferred kind has pods near its top, and so is likely to make some wherever it is
    /// used. An Issuer, whose solver's pod is five steps down, is not.
    pub fn is_about_pods(&self) -> bool {
        let is_near_top = |section: &KeyPath| section.len() <= 3;
        self.components
            .values()
            .any(|component| component.common.when.as_ref().is_none_or(is_near_top))
    }
}

/// Whether the map at `path`, or one above it, says `enabled: false` or the like.
pub fn is_switched_off(root: &Node, path: &[Step]) -> bool {
    let is_off = |section: &Node| {
        SWITCHES.iter().any(|key| section.get(key).and_then(Node::as_bool) == Some(false))
    };
    (1..=path.len()).filter_map(|depth| root.at_path(&path[..depth])).any(is_off)
}

/// The keys that switch on the section that has them.
pub const SWITCHES: [&str; 3] = ["enabled", "enable", "install"];

impl KindComponent {
    /// The section that `resource` leaves to the API server's default, and that default.
    pub fn defaulted_section(&self, resource: &Node) -> Option<(&KeyPath, &Node)> {
        let section =
            self.common.when.as_ref().filter(|section| resource.at_path(section).is_none())?;
        Some((section, self.when_absent.as_ref()?))
    }

    /// The pods' labels: those that the kind file gives, else those of the resource's pod template.
    pub fn pod_labels_in(&self, resource: &Manifest, found: &Match) -> BTreeMap<String, String> {
        let mut labels = self.common.pod_labels.clone();

        if labels.is_empty()
            && let Some(path) = &self.common.path
            && path.last_key() == "spec"
            && let Some(template) = resource.at_path(&path.parent().with(found))
        {
            for (key, value) in template.entries_at("metadata.labels") {
                labels.insert(key.to_string(), value.text().unwrap_or_default().to_owned());
            }
        }

        for value in labels.values_mut() {
            *value = Placeholders::of_resource(resource.name()).fill(value);
        }
        labels
    }
}
