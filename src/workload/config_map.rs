//! Pod templates in a ConfigMap, from which an app makes pods later.

use super::{Pods, Reader, Workload, described};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::yaml::{self, Node};

/// Each entry of a ConfigMap that is the manifest of a Pod or a Job, by its key.
pub fn pod_templates(manifest: &Manifest) -> Vec<(&str, Manifest)> {
    let mut templates = Vec::new();
    if !manifest.resource_type().is("", "ConfigMap") {
        return templates;
    }

    for (key, value) in manifest.entries_at("data") {
        if let Some(text) = value.text().filter(|text| text.contains("containers"))
            && let Some(document) = yaml::parse_text(text)
            && let Some(template) = as_manifest(document.all_at(value.span.as_ref()))
        {
            templates.push((key.as_str(), template));
        }
    }
    templates
}

/// A template often leaves its type to the app.
fn as_manifest(mut document: Node) -> Option<Manifest> {
    let (api_version, kind, containers) = match document.text_at("kind") {
        None | Some("Pod") => ("v1", "Pod", "spec.containers"),
        Some("Job") => ("batch/v1", "Job", "spec.template.spec.containers"),
        Some(_) => return None,
    };
    document.dig(containers)?.as_list()?;

    document.merge(&Manifest::new(ResourceType { api_version, kind }, "template", None));
    Some(Manifest(document))
}

pub fn workloads(manifest: &Manifest, reader: Reader) -> Vec<Workload> {
    let mut workloads = Vec::new();

    for (key, template) in pod_templates(manifest) {
        let Some(kind) = reader.kinds.of(template.resource_type()) else { continue };

        for Workload { pods, .. } in described::workloads(&template, kind, reader) {
            let pods = pods.and_then(Pods::unless_it_has_placeholder);

            let mut workload = Workload::new(manifest, reader.namespace, pods);
            workload.id.part = Some(key.into());
            workloads.push(workload);
        }
    }
    workloads
}
