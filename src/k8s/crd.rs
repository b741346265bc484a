//! Which fields a cluster's CRDs keep. The API server drops or refuses the others.

use std::collections::HashMap;

use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Result, Rule, invalid};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Node, Step};

#[derive(Clone, Default)]
pub struct Crds(HashMap<String, Vec<Manifest>>);

impl Crds {
    pub fn add(&mut self, crd: Manifest) -> Result<()> {
        let has_schema = |version: &Node| {
            version.get("name").is_some()
                && version.dig("schema.openAPIV3Schema").and_then(Node::as_map).is_some()
        };
        let versions = crd.items_at("spec.versions");
        match (crd.text_at("spec.group"), crd.text_at("spec.names.kind")) {
            (Some(_), Some(kind)) if !versions.is_empty() && versions.iter().all(has_schema) => {
                self.0.entry(kind.into()).or_default().push(crd);
                Ok(())
            }
            _ => Err(invalid(format!("the CRD `{}` is malformed", crd.name()))
                .at(&crd.span)
                .help(
                    "it needs `spec.group`, `spec.names.kind`, and `spec.versions` that \
                 each have a `name` and a `schema.openAPIV3Schema`",
                )
                .into()),
        }
    }

    /// Adds `more`, which count only for kinds that have no CRD yet.
    pub fn extend(&mut self, more: &Self) {
        for (kind, crds) in &more.0 {
            self.0.entry(kind.clone()).or_default().extend(crds.iter().cloned());
        }
    }

    pub fn has(&self, kind: &str) -> bool {
        self.0.contains_key(kind)
    }

    /// What a chart can ask of `.Capabilities.APIVersions`.
    pub fn api_versions(&self) -> Vec<String> {
        let mut versions = std::collections::BTreeSet::new();
        for (kind, crd) in
            self.0.iter().flat_map(|(kind, crds)| crds.iter().map(move |crd| (kind, crd)))
        {
            let group = crd.text_at("spec.group").unwrap_or_default();
            for version in
                crd.items_at("spec.versions").iter().filter_map(|version| version.text_at("name"))
            {
                versions
                    .extend([format!("{group}/{version}"), format!("{group}/{version}/{kind}")]);
            }
        }
        versions.into_iter().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` where the CRD is not at hand; an error where it does not serve this version.
    pub fn schema(&self, resource: ResourceType) -> Result<Option<Schema<'_>>> {
        let mut crds = self.0.get(resource.kind).into_iter().flatten();
        let Some(crd) = crds.find(|crd| crd.text_at("spec.group") == Some(resource.group())) else {
            return Ok(None);
        };
        let is_served =
            |version: &&Node| version.get("served").and_then(Node::as_bool) != Some(false);
        let served = crd.items_at("spec.versions").iter().filter(is_served);
        let version =
            served.clone().find(|version| version.text_at("name") == Some(resource.version()));
        match version.and_then(|version| version.dig("schema.openAPIV3Schema")) {
            Some(root) => Ok(Some(Schema { crd, root })),
            None => Err(Rule::CrdFieldMissing
                .finding(format!(
                    "this cluster's CRD does not serve {} {}",
                    resource.api_version, resource.kind
                ))
                .help(format!(
                    "it serves {}",
                    ticked(served.filter_map(|version| version.text_at("name")))
                ))
                .into()),
        }
    }
}

pub fn is_crd(manifest: &Manifest) -> bool {
    manifest.resource_type().is("apiextensions.k8s.io", "CustomResourceDefinition")
}

/// One version of one CRD.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    crd: &'a Manifest,
    root: &'a Node,
}

/// What the schema says of one place in a resource.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Described { schema: &'a Node, keeps_unknown: bool },
    Anything,
}

impl<'a> Slot<'a> {
    fn of(schema: &'a Node, inherits: bool) -> Self {
        Self::Described {
            schema,
            keeps_unknown: inherits || schema.is_true_at("x-kubernetes-preserve-unknown-fields"),
        }
    }

    fn step(self, step: &Step) -> Option<Self> {
        let Self::Described { schema, keeps_unknown } = self else { return Some(self) };
        if let Some(items) = schema.get("items") {
            // A kind file spells an index as a key.
            let is_index = step.as_key().is_none_or(|key| key.parse::<usize>().is_ok());
            return is_index.then(|| Self::of(items, keeps_unknown));
        }
        match schema.at(["properties", &step.to_string()]).or(schema.get("additionalProperties")) {
            Some(inner) if inner.as_map().is_some() => Some(Self::of(inner, false)),
            Some(inner) if inner.as_bool() == Some(true) => Some(Self::Anything),
            _ => keeps_unknown.then_some(Self::Anything),
        }
    }
}

impl Schema<'_> {
    pub fn keeps(self, path: &[Step]) -> bool {
        path.first().is_some_and(|key| key.is_any_of(&["apiVersion", "kind", "metadata"]))
            || path
                .iter()
                .try_fold(Slot::of(self.root, false), |slot, step| slot.step(step))
                .is_some()
    }

    /// A finding for each part of `value`, written at `path`, that the API server would not keep.
    pub fn check(self, path: &[Step], value: &Node) -> Vec<Finding> {
        if !self.keeps(path) {
            return vec![self.missing(path)];
        }
        let mut findings = Vec::new();
        value.walk(&mut |inner, _, _| {
            let path = [path, inner].concat();
            let is_kept = self.keeps(&path);
            findings.extend((!is_kept).then(|| self.missing(&path)));
            is_kept
        });
        findings
    }

    pub fn missing(self, path: &[Step]) -> Finding {
        let path = KeyPath::new(path).without_indices();
        let kind = self.crd.text_at("spec.names.kind").unwrap_or_default();
        let fragment =
            "; for a CRD kept by hand, `topogen schema tolerations` prints the fragment to add";
        let fragment = if path.iter().any(|step| step.is("tolerations")) { fragment } else { "" };
        Rule::CrdFieldMissing
            .finding(format!(
                "this cluster's {kind} CRD has no `{path}`, so the API server drops or refuses it"
            ))
            .related(self.crd.span.as_ref(), "the CRD")
            .help(format!("upgrade the CRD{fragment}"))
    }

    /// Each map in the schema that takes a selector or tolerations, with the fields that it offers.
    pub fn pod_groups(self) -> Vec<(KeyPath, Vec<Field>)> {
        let mut groups = Vec::new();
        let mut pending = vec![(KeyPath::default(), self.root)];
        while let Some((path, schema)) = pending.pop() {
            let offers = |field: &Field| schema.at(["properties", field.name()]).is_some();
            if [Field::NodeSelector, Field::Tolerations].iter().any(offers) {
                groups.push((path.clone(), Field::OF_POD.into_iter().filter(offers).collect()));
            }
            let properties = schema.entries_at("properties").filter(|(key, _)| &***key != "status");
            pending.extend(properties.map(|(key, inner)| (path.child(key.as_str()), inner)));
            pending.extend(schema.get("items").map(|items| (path.child(Step::EachItem), items)));
        }
        groups.sort();
        groups
    }
}
