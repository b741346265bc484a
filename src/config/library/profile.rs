//! Where one chart, or one kind of resource, takes scheduling settings.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::placeholders::fill;
use crate::config::topology::{Defaults, Name};
use crate::diagnostic::{Finding, invalid};
use crate::k8s::scheduling::Field;
use crate::yaml::{self, KeyPath, Located, Node, OneOrMany};

/// A profile; with `apiVersion` and `kind`, a kind file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Profile {
    /// The chart and version that this was proven on. A record: nothing reads it.
    #[serde(rename = "provenOn")]
    _proven_on: Option<String>,
    pub api_version: OneOrMany<String>,
    pub kind: OneOrMany<String>,
    pub components: IndexMap<Name, Located<Component>>,
    /// Workloads that no value of the chart can reach.
    pub unsteerable: Vec<String>,
    /// Kinds: paths that a resource can't have beside the selectors that topogen writes.
    pub excludes: Vec<KeyPath>,
    /// A template of more values, for what paths can't say.
    pub template: Option<Located<String>>,
}

/// The pods that one set of keys steers.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Component {
    /// The map that holds `nodeSelector`, `tolerations`, `affinity` and
    /// `topologySpreadConstraints`.
    pub path: Option<KeyPath>,
    /// The whole path of a field that is elsewhere, or `false` for one that is not offered.
    #[schemars(with = "BTreeMap<Field, crate::yaml::Shape<bool, KeyPath>>")]
    fields: BTreeMap<Field, KeyPath>,
    /// `string` where the chart wants YAML inside a string.
    format: ValueFormat,
    /// The fields that the chart wants as strings, where it does not want all so.
    string_fields: Vec<Field>,
    /// `Kind/name`, with `{release}`, `*` and `?`.
    pub workloads: Vec<String>,
    /// The labels of these pods and no others, for `spread`.
    pub pod_labels: BTreeMap<String, String>,
    pub daemon_set: bool,
    pub scope: Option<Scope>,
    /// What the chart sets by default, which a generated field must keep.
    pub defaults: Option<Located<Defaults>>,
    /// The app makes these pods later, so no render shows them.
    pub runtime: bool,
    /// Kinds: the resource has these pods only where this path is set.
    pub when: Option<KeyPath>,
    /// Kinds: keys that the schema requires beside the scheduling fields, with values for a
    /// resource that lacks them.
    pub requires: Option<Node>,
    /// Kinds: the path of the number of pods.
    pub replicas: Option<KeyPath>,
    /// Kinds: the path of the switch that makes the pods take `hostPorts`.
    pub host_network: Option<KeyPath>,
    /// Kinds: the TCP ports that the operator opens on the node.
    pub host_ports: Vec<u32>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Format")]
pub enum ValueFormat {
    #[default]
    Yaml,
    String,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// A node agent, which runs everywhere.
    Cluster,
    /// Runs where its app runs.
    App,
}

impl Profile {
    /// What tells one of a resource's groups of pods from the others, where there can be others.
    pub fn part_name(&self, component: &str, indices: &[usize]) -> Option<String> {
        let indices: String = indices.iter().map(|index| format!("[{index}]")).collect();
        (self.components.len() > 1 || !indices.is_empty()).then(|| format!("{component}{indices}"))
    }
}

impl Component {
    pub fn offers(&self, field: Field) -> bool {
        let usually = self.path.is_some() && field != Field::NodeAffinity;
        match self.fields.get(&field).map(|path| &path[..]) {
            Some([word]) if word.eq_ignore_ascii_case("false") => false,
            Some(_) => true,
            None => usually,
        }
    }

    pub fn path_of(&self, field: Field) -> Option<KeyPath> {
        let moved =
            self.fields.get(&field).filter(|path| !matches!(&path[..], [word] if word == "true"));
        self.offers(field)
            .then(|| moved.cloned().or_else(|| Some(self.path.as_ref()?.child(field.name()))))?
    }

    pub fn paths(&self) -> impl Iterator<Item = (Field, KeyPath)> {
        Field::ALL.into_iter().filter_map(|field| Some((field, self.path_of(field)?)))
    }

    pub fn format_of(&self, field: Field) -> ValueFormat {
        if self.string_fields.contains(&field) { ValueFormat::String } else { self.format }
    }

    /// How closely `workloads` names this `Kind/name`, if at all: a longer pattern says more.
    pub fn lists(&self, workload: &str, names: &[(&str, &str)]) -> Option<usize> {
        let patterns = self.workloads.iter().map(|pattern| fill(pattern, names));
        patterns
            .filter(|pattern| wildmatch::WildMatch::new(pattern).matches(workload))
            .map(|pattern| pattern.len())
            .max()
    }

    /// The list indices of each group of these pods in `resource`: one empty choice where no path
    /// crosses a list.
    pub fn instances(&self, resource: &Node) -> Vec<Vec<usize>> {
        let path = self
            .path
            .clone()
            .or_else(|| self.paths().next().map(|(_, path)| path))
            .unwrap_or_default();
        let mut instances = path.indices_in(resource);
        instances.retain(|at| {
            self.when.as_ref().is_none_or(|when| resource.at(&when.with_indices(at)).is_some())
        });
        instances
    }

    /// The labels of a pod template in the resource, else those that the kind file gives.
    pub fn pod_labels_in(
        &self,
        resource: &Node,
        indices: &[usize],
    ) -> impl Iterator<Item = (String, String)> + use<> {
        let template = self.path.as_ref().filter(|path| path.last() == "spec");
        let template = template.and_then(|path| resource.at(&path.parent().with_indices(indices)));
        let own = template.into_iter().flat_map(|template| template.entries_at("metadata.labels"));
        let own: Vec<_> = own
            .map(|(key, value)| (key.to_string(), value.text().unwrap_or_default().to_owned()))
            .collect();
        if self.pod_labels.is_empty() { own } else { self.pod_labels.clone().into_iter().collect() }
            .into_iter()
    }

    /// The scheduling fields of one group of pods, gathered under a pod's own names.
    pub fn read(&self, resource: &Node, indices: &[usize]) -> Node {
        let mut fields = Node::empty_map();
        for (field, path) in self.paths() {
            let Some(node) = resource.at(&path.with_indices(indices)) else { continue };
            let node = match (self.format_of(field), node.as_string()) {
                (ValueFormat::String, Some(text)) => {
                    yaml::parse_text(text).unwrap_or_else(|| node.clone())
                }
                _ => node.clone(),
            };
            match field {
                Field::NodeAffinity => fields.set(["affinity", field.name()], node),
                _ => fields.set([field.name()], node),
            }
        }
        fields
    }
}

pub fn faults(profile: &Located<Profile>, is_kind: bool) -> Vec<Finding> {
    let mut faults = Vec::new();
    let names_a_kind =
        !profile.api_version.as_slice().is_empty() && !profile.kind.as_slice().is_empty();
    if is_kind && !names_a_kind {
        faults.push(invalid("a kind file needs `apiVersion` and `kind`").at(profile.span()));
    }
    if !is_kind && profile.node().key("components").is_none() && profile.template.is_none() {
        faults.push(invalid("a profile needs `components` or a `template`").at(profile.span()));
    }
    for (name, component) in &profile.components {
        if component.path.is_none() && component.fields.is_empty() && profile.template.is_none() {
            let finding =
                invalid(format!("the component `{name}` needs a `path`")).at(component.span());
            faults.push(finding.help("`path: .` is the top level"));
        }
        if !is_kind && component.paths().any(|(_, path)| path.crosses_list()) {
            let finding =
                invalid("a values file can't reach into a list, since Helm replaces lists whole");
            faults.push(finding.at(component.span()).help("restate the list in a `template`"));
        }
    }
    faults
}
