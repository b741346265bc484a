//! What every Kubernetes object has: a type and a name.

use std::sync::Arc;

use crate::diagnostic::{File, Findings, Result, invalid, limits};
use crate::yaml::{self, Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResourceType<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
}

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

    /// Served by Kubernetes itself or by one of its own projects, and no operator's.
    pub fn is_built_in(self) -> bool {
        !self.group().contains('.') || self.group().ends_with(".k8s.io")
    }
}

/// A tree that has an `apiVersion` and a `kind`.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest(pub Node);

impl Manifest {
    pub fn new(resource: ResourceType, name: &str, namespace: Option<&str>) -> Self {
        let namespace = namespace.map(|namespace| ("namespace", namespace.into()));
        let metadata = Node::map([("name", name.into())].into_iter().chain(namespace));
        let (version, kind) = (resource.api_version.into(), resource.kind.into());
        Self(Node::map([("apiVersion", version), ("kind", kind), ("metadata", metadata)]))
    }

    pub fn from_node(node: Node) -> Result<Self> {
        match ["apiVersion", "kind"].into_iter().find(|key| node.text_at(key).is_none()) {
            Some(key) => {
                Err(invalid(format!("this is not a Kubernetes manifest: it has no `{key}`"))
                    .at(&node.span)
                    .into())
            }
            None => Ok(Self(node)),
        }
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
    let mut findings = Findings::default();
    let parsed = yaml::parse_stream(file, |node| {
        for node in listed(node) {
            findings.record(Manifest::from_node(node)).into_iter().for_each(&mut take);
        }
    });
    let mut findings: Findings = findings.into_iter().take(limits::BAD_VALUES).collect();
    findings.record(parsed);
    findings.into_result(())
}

pub fn all(file: &Arc<File>) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    each(file, |manifest| manifests.push(manifest))?;
    Ok(manifests)
}

/// The API's own lists, such as a `PodList`, name their items' type just once.
fn listed(node: Node) -> Vec<Node> {
    let Some(kind) = node
        .text_at("kind")
        .and_then(|kind| kind.strip_suffix("List"))
        .filter(|kind| !kind.is_empty() && node.get("items").is_some())
    else {
        return vec![node];
    };
    let of_type = Node::map([
        ("apiVersion", node.get("apiVersion").cloned().unwrap_or_default()),
        ("kind", kind.into()),
    ]);
    let typed = |item: &Node| {
        let mut item = item.clone();
        item.merge(&of_type);
        item
    };
    node.items_at("items").iter().map(typed).collect()
}
