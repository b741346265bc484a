//! Which fields a CRD's schema keeps. The API server drops or refuses the others.

use crate::diagnostic::{Finding, Rule};
use crate::k8s::manifest::Manifest;
use crate::yaml::{KeyPath, Node, Step};

/// The top-level keys that every resource keeps, whatever its schema says.
const ALWAYS_KEPT: &[&str] = &["apiVersion", "kind", "metadata"];

/// One version of one CRD.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    crd: &'a Manifest,
    root: &'a Node,
}

impl<'a> Schema<'a> {
    pub(super) fn new(crd: &'a Manifest, root: &'a Node) -> Self {
        Self { crd, root }
    }

    /// Whether the API server keeps what a resource has at `path`.
    pub fn keeps(self, path: &[Step]) -> bool {
        if path.first().is_some_and(|key| key.is_any_of(ALWAYS_KEPT)) {
            return true;
        }
        path.iter().try_fold(Subschema::of(self.root), Subschema::child).is_some()
    }

    /// Whether the schema names the key at `path`, and does not just keep whatever is there.
    pub fn describes(self, path: &[Step]) -> bool {
        matches!(
            path.iter().try_fold(Subschema::of(self.root), Subschema::child),
            Some(Subschema::Described { .. })
        )
    }

    /// A finding for each part of `value`, written at `path`, that the API server would not keep.
    pub fn check(self, path: &[Step], value: &Node) -> Vec<Finding> {
        if !self.keeps(path) {
            return vec![self.missing(path)];
        }

        let mut findings = Vec::new();
        value.walk(&mut |inner_path, _, _| {
            let full_path = [path, inner_path].concat();
            let is_kept = self.keeps(&full_path);
            if !is_kept {
                findings.push(self.missing(&full_path));
            }
            is_kept
        });
        findings
    }

    /// The finding that the schema lacks `path`.
    pub fn missing(self, path: &[Step]) -> Finding {
        let path = KeyPath::new(path).without_indices();
        let kind = self.crd.text_at("spec.names.kind").unwrap_or_default();
        let help = if path.iter().any(|step| step.is("tolerations")) {
            "upgrade the CRD; for a CRD kept by hand, `topogen schema tolerations` prints the \
             fragment to add"
        } else {
            "upgrade the CRD"
        };

        Rule::CrdFieldMissing
            .finding(format!(
                "this cluster's {kind} CRD has no `{path}`, so the API server drops or refuses it"
            ))
            .related(self.crd.span.as_ref(), "the CRD")
            .help(help)
    }

    pub fn root(self) -> &'a Node {
        self.root
    }
}

/// What the schema says of one place in a resource.
#[derive(Clone, Copy)]
enum Subschema<'a> {
    Described { schema: &'a Node, keeps_unknown: bool },
    Anything,
}

impl<'a> Subschema<'a> {
    fn of(schema: &'a Node) -> Self {
        Self::Described { schema, keeps_unknown: preserves_unknown_fields(schema) }
    }

    /// What is said of the place one step down, if the API server keeps that.
    fn child(self, step: &Step) -> Option<Self> {
        let Self::Described { schema, keeps_unknown } = self else { return Some(Self::Anything) };

        if let Some(items) = schema.get("items") {
            if !is_index(step) {
                return None;
            }
            // A list passes the setting on to its items.
            let keeps_unknown = keeps_unknown || preserves_unknown_fields(items);
            return Some(Self::Described { schema: items, keeps_unknown });
        }

        match schema.at(["properties", &step.to_string()]).or(schema.get("additionalProperties")) {
            Some(property) if property.as_map().is_some() => Some(Self::of(property)),
            Some(property) if property.as_bool() == Some(true) => Some(Self::Anything),
            _ if keeps_unknown => Some(Self::Anything),
            _ => None,
        }
    }
}

pub const PRESERVE_UNKNOWN_FIELDS: &str = "x-kubernetes-preserve-unknown-fields";

pub fn preserves_unknown_fields(schema: &Node) -> bool {
    schema.is_true_at(PRESERVE_UNKNOWN_FIELDS)
}

/// A kind file spells an index as a key.
fn is_index(step: &Step) -> bool {
    step.as_key().is_none_or(|key| key.parse::<usize>().is_ok())
}
