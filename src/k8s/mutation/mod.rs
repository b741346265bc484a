//! What a policy engine changes in the scheduling fields of new pods.

mod cel;
mod gatekeeper;
mod kyverno;
mod scope;

use serde::{Deserialize, Serialize};

pub use scope::{Applies, Subject};
use scope::{Filter, Scope};

use super::manifest::Manifest;
use super::scheduling::Field;
use crate::yaml::{self, Dialect, Node};

/// Where a policy's essentials list its mutations, in place of its rules.
pub const LIST_KEY: &str = "topogen.mutations";

/// One rule of a policy, where it bears on scheduling.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mutation {
    pub scope: Scope,
    /// `None` where it is more than a plain patch.
    pub changes: Option<Vec<Change>>,
    /// It changes the workload's template, and not only each pod.
    pub reaches_templates: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    operation: Operation,
    /// From the pod's spec.
    path: Vec<String>,
    value: Node,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Operation {
    Set,
    SetIfAbsent,
    Append,
}

/// None for an object that is no policy, or that leaves scheduling alone.
pub fn all_of(manifest: &Manifest) -> Vec<Mutation> {
    let resource = manifest.resource_type();
    let read = match (resource.group(), resource.kind) {
        ("kyverno.io", "ClusterPolicy" | "Policy") => kyverno::mutations,
        ("mutations.gatekeeper.sh", "Assign" | "ModifySet") => gatekeeper::mutations,
        ("admissionregistration.k8s.io", "MutatingAdmissionPolicy")
        | ("policies.kyverno.io", "MutatingPolicy" | "NamespacedMutatingPolicy") => cel::mutations,
        _ => return Vec::new(),
    };

    match manifest.get(LIST_KEY) {
        Some(listed) => yaml::decode(listed, Dialect::AsTyped).unwrap_or_default(),
        None => read(manifest),
    }
}

impl Change {
    /// `None` unless it sets one of a pod's scheduling fields, to a value without a variable.
    fn plain(operation: Operation, path: Vec<String>, value: &Node) -> Option<Self> {
        Field::named(path.first()?)?;

        let mut has_variable = path.iter().any(|step| step.contains("{{"));
        value.visit_strings(&mut |text| has_variable |= text.contains("{{") || text.contains("$("));
        (!has_variable).then(|| Self { operation, path, value: value.clone() })
    }

    pub fn apply_to(&self, fields: &mut Node) {
        let present = fields.at(&self.path).filter(|value| !value.is_null());

        let value = match (self.operation, present) {
            (Operation::SetIfAbsent, Some(_)) => return,
            (Operation::Set | Operation::SetIfAbsent, _) => self.value.clone(),
            (Operation::Append, _) => {
                let items = present.map(Node::items).unwrap_or_default();
                items.iter().chain([&self.value]).cloned().collect()
            }
        };
        fields.set(&self.path, value);
    }
}

/// A path from the top of a pod or of a workload, as a path from the pod's spec.
fn from_pod_spec(path: Vec<String>) -> Vec<String> {
    let is_on_the_way =
        |step: &String| matches!(step.as_str(), "spec" | "template" | "jobTemplate");
    path.into_iter().skip_while(is_on_the_way).collect()
}

/// Whether any key or text in `node` names a field that bears on where a pod runs.
fn mentions_scheduling(node: &Node) -> bool {
    let mut mentions = false;
    node.visit_strings(&mut |text| mentions |= Field::is_in_text(text));
    mentions
}

fn texts(list: &[Node]) -> Vec<String> {
    list.iter().filter_map(Node::text).map(str::to_owned).collect()
}
