//! A component: the pods that one set of keys steers, in a chart's values or in a resource.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::topology::Defaults;
use crate::k8s::scheduling::Field;
use crate::yaml::{self, KeyPath, Located, Match, Node};

/// What a chart's component and a kind's have in common. `ComponentEntry` explains each key.
#[derive(Clone)]
pub struct Component {
    pub path: Option<KeyPath>,
    pub(super) fields: BTreeMap<Field, FieldPath>,
    pub(super) format: ValueFormat,
    pub(super) string_fields: Vec<Field>,
    pub pod_labels: BTreeMap<String, String>,
    pub daemon_set: bool,
    pub scope: Option<Scope>,
    pub defaults: Option<Located<Defaults>>,
    pub when: Option<KeyPath>,
    pub also_reads: Vec<KeyPath>,
}

/// Where a component takes one field.
#[derive(Clone, Deserialize)]
#[serde(from = "KeyPath")]
pub enum FieldPath {
    /// `true`: under the component's `path`, by its own name.
    Usual,
    /// `false`
    Absent,
    At(KeyPath),
}

impl From<KeyPath> for FieldPath {
    fn from(path: KeyPath) -> Self {
        let word = if path.len() == 1 { path.last_key() } else { "" };

        if word.eq_ignore_ascii_case("false") {
            Self::Absent
        } else if word == "true" {
            Self::Usual
        } else {
            Self::At(path)
        }
    }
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

impl Component {
    pub fn offers(&self, field: Field) -> bool {
        match self.fields.get(&field) {
            Some(FieldPath::Absent) => false,
            Some(FieldPath::Usual | FieldPath::At(_)) => true,
            None => self.path.is_some() && field != Field::NodeAffinity,
        }
    }

    pub fn path_of(&self, field: Field) -> Option<KeyPath> {
        if !self.offers(field) {
            return None;
        }

        match self.fields.get(&field) {
            Some(FieldPath::At(path)) => Some(path.clone()),
            _ => Some(self.path.as_ref()?.child(field.name())),
        }
    }

    /// Each field that it offers, with its path.
    pub fn paths(&self) -> impl Iterator<Item = (Field, KeyPath)> {
        Field::ALL.into_iter().filter_map(|field| Some((field, self.path_of(field)?)))
    }

    /// Whether the path of any of its fields reaches into a list.
    pub fn crosses_list(&self) -> bool {
        let base_of = |field| match self.fields.get(&field) {
            Some(FieldPath::At(path)) => Some(path),
            _ => self.path.as_ref().filter(|_| self.offers(field)),
        };
        Field::ALL.into_iter().filter_map(base_of).any(KeyPath::crosses_list)
    }

    /// A match for each group of these pods in `root`: one empty match where no path has a
    /// wildcard.
    pub fn instances(&self, root: &Node) -> Vec<Match> {
        let first_field = || self.paths().next().map(|(_, path)| path);
        let path = self.path.clone().or_else(first_field).unwrap_or_default();

        let mut instances = path.matches_in(root);
        if let Some(when) = &self.when {
            instances.retain(|found| root.at_path(&when.with(found)).is_some());
        }
        instances
    }

    /// The scheduling fields of one group of pods, gathered under a pod's own names.
    pub fn read(&self, root: &Node, found: &Match) -> Node {
        let mut fields = Node::empty_map();

        for (field, path) in self.paths() {
            let Some(written) = root.at_path(&path.with(found)) else { continue };
            let node = match (self.format_of(field), written.as_string()) {
                (ValueFormat::String, Some(text)) => {
                    yaml::parse_text(text).unwrap_or_else(|| written.clone())
                }
                _ => written.clone(),
            };

            match field {
                Field::NodeAffinity => fields.set(["affinity", field.name()], node),
                _ => fields.set([field.name()], node),
            }
        }
        fields
    }

    pub fn format_of(&self, field: Field) -> ValueFormat {
        if self.string_fields.contains(&field) { ValueFormat::String } else { self.format }
    }
}
