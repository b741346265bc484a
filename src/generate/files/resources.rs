//! A resource, or its patch, with its scheduling filled in.

use super::write_fields;
use crate::diagnostic::Findings;
use crate::k8s::manifest::Manifest;
use crate::placement::{Form, PlacedResource, Plan, ResourcePlacement};
use crate::yaml::{KeyPath, Node};

pub fn resource(placed: &PlacedResource) -> Manifest {
    let mut manifest = placed.manifest.clone();
    for (path, node) in fields(placed) {
        manifest.0.set_path(&path, node);
    }
    for pods in placed.pods().iter().filter(|_| placed.form == Form::Whole) {
        let component = &pods.component;
        let Some(path) =
            component.common.path.as_ref().map(|path| path.with_indices(&pods.indices))
        else {
            continue;
        };
        for (key, filler) in component.requires.iter().flat_map(Node::entries) {
            if manifest.at_path(&path).is_some_and(|spec| spec.get(key).is_none()) {
                manifest.0.set_path(&path.child(key.as_str()), filler.clone());
            }
        }
    }
    manifest
}

/// What the cluster's CRD would drop or refuse of the fields that topogen writes.
pub fn check_against_crd(plan: &Plan, placed: &PlacedResource) -> Findings {
    let mut findings = Findings::default();

    if let Some(schema) =
        findings.record(plan.crds.schema(placed.manifest.resource_type())).flatten()
    {
        for (path, node) in fields(placed) {
            findings.extend(schema.check(&path, &node));
        }
    }
    findings.or_at(placed.entry.span()).map(|finding| finding.workload(placed.manifest.id()))
}

fn fields(placed: &PlacedResource) -> Vec<(KeyPath, Node)> {
    match &placed.placement {
        ResourcePlacement::Pods(groups) => groups
            .iter()
            .flat_map(|pods| {
                let fields = write_fields(&pods.component.common, &pods.placed.written);
                fields.into_iter().map(|(path, node)| (path.with_indices(&pods.indices), node))
            })
            .collect(),
        ResourcePlacement::Claim(claim) => {
            let labels = KeyPath::new(["spec", "serverSelector", "matchLabels"]);
            let selector =
                claim.selector.pairs().map(|(key, value)| (labels.child(key), value.into()));
            let tolerations = (KeyPath::new(["spec", "tolerations"]), Node::of(&claim.tolerations));
            selector.chain((!claim.tolerations.is_empty()).then_some(tolerations)).collect()
        }
    }
}
