//! A kind file: where one kind of resource has its pods' scheduling fields.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::file::ProfileFile;
use super::{Component, ValueFormat};
use crate::config::placeholders::Placeholders;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::manifest::{self, Manifest, ResourceType};
use crate::k8s::scheduling::Field;
use crate::yaml::{self, Dialect, KeyPath, Located, Node};

pub struct KindSpec {
    pub api_versions: Vec<String>,
    pub kinds: Vec<String>,
    pub components: IndexMap<Name, Located<KindComponent>>,
    /// Paths that a resource can't have beside the selectors that topogen writes.
    pub excludes: Vec<KeyPath>,
}

pub struct KindComponent {
    pub common: Component,
    /// The resource has these pods only where this path is set.
    pub when: Option<KeyPath>,
    /// Keys that the schema requires beside the scheduling fields, with values for a resource that
    /// lacks them.
    pub requires: Option<Node>,
    /// The path of the number of pods.
    pub replicas: Option<KeyPath>,
    /// The path of the switch that makes the pods take `host_ports`.
    pub host_network: Option<KeyPath>,
    /// The TCP ports that the operator opens on the node.
    pub host_ports: Vec<u32>,
}

impl KindSpec {
    pub fn decode(node: &Node) -> Result<Located<Self>> {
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
                when: entry.when.clone(),
                requires: entry.requires.clone(),
                replicas: entry.replicas.clone(),
                host_network: entry.host_network.clone(),
                host_ports: entry.host_ports.clone(),
            };
            components.insert(name.clone(), entry.with_value(component));
        }

        let spec = Self { api_versions, kinds, components, excludes: file.excludes.clone() };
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
    pub fn part_name(&self, component: &str, indices: &[usize]) -> Option<String> {
        if self.components.len() <= 1 && indices.is_empty() {
            return None;
        }

        let indices: String = indices.iter().map(|index| format!("[{index}]")).collect();
        Some(format!("{component}{indices}"))
    }
}

impl KindComponent {
    /// The list indices of each group of these pods in `resource`: one empty choice where no path
    /// crosses a list.
    pub fn instances(&self, resource: &Node) -> Vec<Vec<usize>> {
        let first_field = || self.common.paths().next().map(|(_, path)| path);
        let path = self.common.path.clone().or_else(first_field).unwrap_or_default();
        let mut instances = path.indices_in(resource);

        if let Some(when) = &self.when {
            instances.retain(|indices| resource.at_path(&when.with_indices(indices)).is_some());
        }
        instances
    }

    /// The pods' labels: those that the kind file gives, else those of the resource's pod template.
    pub fn pod_labels_in(
        &self,
        resource: &Manifest,
        indices: &[usize],
    ) -> BTreeMap<String, String> {
        let mut labels = self.common.pod_labels.clone();

        if labels.is_empty()
            && let Some(path) = &self.common.path
            && path.last_key() == "spec"
            && let Some(template) = resource.at_path(&path.parent().with_indices(indices))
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

    /// The scheduling fields of one group of pods, gathered under a pod's own names.
    pub fn read(&self, resource: &Node, indices: &[usize]) -> Node {
        let mut fields = Node::empty_map();

        for (field, path) in self.common.paths() {
            let Some(written) = resource.at_path(&path.with_indices(indices)) else { continue };
            let in_string = match self.common.format_of(field) {
                ValueFormat::String => written.as_string().and_then(yaml::parse_text),
                ValueFormat::Yaml => None,
            };
            let node = in_string.unwrap_or_else(|| written.clone());

            match field {
                Field::NodeAffinity => fields.set(["affinity", field.name()], node),
                _ => fields.set([field.name()], node),
            }
        }
        fields
    }
}
