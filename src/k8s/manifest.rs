//! What every Kubernetes object has: a type and a name.

use std::sync::Arc;

use super::built_in;
use crate::diagnostic::{File, Findings, Result, invalid, limits, too_many_faults};
use crate::yaml::{self, Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResourceType<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
}

/// The API group of an `apiVersion`. The core group's name is empty.
pub fn group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl<'a> ResourceType<'a> {
    pub fn group(self) -> &'a str {
        group(self.api_version)
    }

    pub fn version(self) -> &'a str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    pub fn is(self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    /// Served by Kubernetes itself, and by no CRD.
    pub fn is_built_in(self) -> bool {
        !self.group().contains('.') || built_in::has_group(self.group())
    }
}

/// A tree that has an `apiVersion` and a `kind`.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest(pub Node);

impl Manifest {
    pub fn new(resource: ResourceType, name: &str, namespace: Option<&str>) -> Self {
        let mut metadata = Node::map([("name", name.into())]);
        if let Some(namespace) = namespace {
            metadata.set(["namespace"], namespace.into());
        }

        Self(Node::map([
            ("apiVersion", resource.api_version.into()),
            ("kind", resource.kind.into()),
            ("metadata", metadata),
        ]))
    }

    pub fn from_node(node: Node) -> Result<Self> {
        for key in ["apiVersion", "kind"] {
            if node.text_at(key).is_none() {
                let message = format!("this is not a Kubernetes manifest: it has no `{key}`");
                return Err(invalid(message).at(&node.span).into());
            }
        }
        Ok(Self(node))
    }

    pub fn resource_type(&self) -> ResourceType<'_> {
        let text = |key| self.get(key).and_then(Node::text).unwrap_or_default();
        ResourceType { api_version: text("apiVersion"), kind: text("kind") }
    }

    pub fn name(&self) -> &str {
        self.text_at("metadata.name").or(self.text_at("metadata.generateName")).unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.text_at("metadata.namespace").filter(|namespace| !namespace.is_empty())
    }

    /// `Kind/name`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.resource_type().kind, self.name())
    }
}

impl std::ops::Deref for Manifest {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

/// Hands over each manifest of a file as it is parsed.
pub fn each(file: &Arc<File>, mut take: impl FnMut(Manifest)) -> Result<()> {
    let mut faults = Findings::default();
    let parsed = yaml::parse_stream(file, |document| {
        for object in objects_in(document) {
            match Manifest::from_node(object) {
                Ok(manifest) => take(manifest),
                Err(fault) => faults.extend(fault),
            }
        }
    });

    let has_more = faults.len() > limits::BAD_VALUES;
    let mut reported: Findings = faults.into_iter().take(limits::BAD_VALUES).collect();
    if has_more {
        reported.push(too_many_faults().in_file(&file.path));
    }
    reported.record(parsed);
    reported.into_result(())
}

pub fn all(file: &Arc<File>) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    each(file, |manifest| manifests.push(manifest))?;
    Ok(manifests)
}

/// The items of a typed list, such as a `PodList`. Any other document stands for itself.
fn objects_in(document: Node) -> Vec<Node> {
    let Some(kind) = item_kind(&document) else { return vec![document] };

    // Such a list names its items' type just once.
    let api_version = document.get("apiVersion").cloned().unwrap_or_default();
    let item_type = Node::map([("apiVersion", api_version), ("kind", kind.into())]);

    let mut items = document.items_at("items").to_vec();
    for item in &mut items {
        item.merge(&item_type);
    }
    items
}

/// `Pod` for a `PodList`. A plain `List` has none.
fn item_kind(document: &Node) -> Option<&str> {
    let kind = document.text_at("kind")?.strip_suffix("List")?;
    if kind.is_empty() || document.get("items").is_none() {
        return None;
    }
    Some(kind)
}

/// The `apiVersion` of one of Kubernetes' own workloads, which a topology need not spell out.
pub fn usual_version(kind: &str) -> Option<&'static str> {
    match kind {
        "Deployment" | "StatefulSet" | "DaemonSet" => Some("apps/v1"),
        "Job" | "CronJob" => Some("batch/v1"),
        _ => None,
    }
}
