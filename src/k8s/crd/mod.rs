//! A cluster's CustomResourceDefinitions.

mod schema;

use std::collections::{BTreeSet, HashMap};

pub use schema::{PRESERVE_UNKNOWN_FIELDS, Schema, preserves_unknown_fields};

use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Result, Rule, invalid};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::yaml::Node;

/// Where one of a CRD's versions has its schema.
const SCHEMA_PATH: &str = "schema.openAPIV3Schema";

#[derive(Clone, Default)]
pub struct Crds {
    /// Of two CRDs for one group and kind, the first counts.
    by_kind: HashMap<String, Vec<Manifest>>,
}

pub fn is_crd(manifest: &Manifest) -> bool {
    manifest.resource_type().is("apiextensions.k8s.io", "CustomResourceDefinition")
}

impl Crds {
    pub fn add(&mut self, crd: Manifest) -> Result<()> {
        let Some(kind) = crd.text_at("spec.names.kind") else { return Err(malformed(&crd).into()) };
        if crd.text_at("spec.group").is_none() || !has_complete_versions(&crd) {
            return Err(malformed(&crd).into());
        }

        self.by_kind.entry(kind.into()).or_default().push(crd);
        Ok(())
    }

    /// Adds `more`, which count only for kinds that have no CRD yet.
    pub fn extend(&mut self, more: &Self) {
        for (kind, crds) in &more.by_kind {
            self.by_kind.entry(kind.clone()).or_default().extend_from_slice(crds);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_kind.is_empty()
    }

    /// What a chart can ask of `.Capabilities.APIVersions`.
    pub fn api_versions(&self) -> Vec<String> {
        let mut api_versions = BTreeSet::new();

        for (kind, crds) in &self.by_kind {
            for crd in crds {
                let group = crd.text_at("spec.group").unwrap_or_default();
                for version in versions(crd).iter().filter_map(version_name) {
                    api_versions.insert(format!("{group}/{version}"));
                    api_versions.insert(format!("{group}/{version}/{kind}"));
                }
            }
        }
        api_versions.into_iter().collect()
    }

    /// The schema of a type of resource: `None` where its CRD is not at hand, and an error where
    /// the CRD does not serve that version.
    pub fn schema(&self, resource: ResourceType) -> Result<Option<Schema<'_>>> {
        let Some(crd) = self.defining(resource) else { return Ok(None) };

        let version =
            served_versions(crd).find(|version| version_name(version) == Some(resource.version()));
        match version.and_then(|version| version.dig(SCHEMA_PATH)) {
            Some(root) => Ok(Some(Schema::new(crd, root))),
            None => Err(not_served(crd, resource).into()),
        }
    }

    fn defining(&self, resource: ResourceType) -> Option<&Manifest> {
        let of_kind = self.by_kind.get(resource.kind)?;
        of_kind.iter().find(|crd| crd.text_at("spec.group") == Some(resource.group()))
    }
}

fn versions(crd: &Manifest) -> &[Node] {
    crd.items_at("spec.versions")
}

fn served_versions(crd: &Manifest) -> impl Iterator<Item = &Node> {
    let is_served = |version: &&Node| version.get("served").and_then(Node::as_bool) != Some(false);
    versions(crd).iter().filter(is_served)
}

fn version_name(version: &Node) -> Option<&str> {
    version.text_at("name")
}

fn has_complete_versions(crd: &Manifest) -> bool {
    let is_complete = |version: &Node| {
        version.get("name").is_some() && version.dig(SCHEMA_PATH).and_then(Node::as_map).is_some()
    };
    !versions(crd).is_empty() && versions(crd).iter().all(is_complete)
}

fn malformed(crd: &Manifest) -> Finding {
    invalid(format!("the CRD `{}` is malformed", crd.name())).at(&crd.span).help(
        "it needs `spec.group`, `spec.names.kind`, and `spec.versions` that each have a `name` \
         and a `schema.openAPIV3Schema`",
    )
}

fn not_served(crd: &Manifest, resource: ResourceType) -> Finding {
    let ResourceType { api_version, kind } = resource;
    let served = ticked(served_versions(crd).filter_map(version_name));

    Rule::CrdFieldMissing
        .finding(format!("this cluster's CRD does not serve {api_version} {kind}"))
        .help(format!("it serves {served}"))
}
