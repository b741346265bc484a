//! Pods that a ConfigMap describes, and that an app makes later.

mod gitlab;
mod jenkins;
mod undescribed;

use serde::{Deserialize, Serialize};

use super::runs::{self, Engine};
use super::{Described, Pods, Reader, Workload, described, layering};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::yaml::{self, Dialect, Node};

/// Where a ConfigMap's essentials list its templates, in place of its text.
pub const LIST_KEY: &str = "topogen.podTemplates";

/// A text with none of these describes no pod. Most texts end here, unparsed.
const SIGNS: [&str; 9] = [
    "containers",
    "kind: Pod",
    "nodeSelector",
    "node_selector",
    "node.selector",
    "olerations",
    "nodeAffinity",
    "runners.kubernetes",
    "clouds:",
];

/// What one entry of a ConfigMap says of one group of pods.
#[derive(Serialize, Deserialize)]
pub struct Template {
    /// The entry's key, with the group's name where an entry can have several.
    part: String,
    /// Where the pods are made, if that is not beside the ConfigMap.
    namespace: Option<String>,
    pub form: Form,
    pub content: Node,
}

/// What a template's content is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Form {
    /// The manifest of a Pod or a Job.
    Manifest,
    /// The part of a pod's spec that bears on where it runs.
    Spec,
    /// The same, which Tekton gives each run that lacks it.
    TaskDefaults,
    /// The part of a workflow's spec that Argo Workflows gives each workflow.
    WorkflowDefaults,
    /// The sets of scheduling fields in a text that no description fits.
    Undescribed,
    /// Why nothing can be said of the pods.
    Doubt,
}

impl Template {
    fn new(part: impl Into<String>, form: Form, content: Node) -> Self {
        Self { part: part.into(), namespace: None, form, content }
    }

    fn of_spec(part: String, spec: Result<Node, &str>) -> Self {
        match spec {
            Ok(spec) => Self::new(part, Form::Spec, spec),
            Err(reason) => Self::new(part, Form::Doubt, reason.into()),
        }
    }

    /// A name with a placeholder in it is passed over.
    fn in_namespace(self, name: Option<&str>) -> Self {
        let name = name.filter(|name| crate::k8s::label::is_dns_subdomain(name));
        Self { namespace: name.map(str::to_owned), ..self }
    }
}

pub fn templates(manifest: &Manifest) -> Vec<Template> {
    if !manifest.resource_type().is("", "ConfigMap") {
        return Vec::new();
    }
    if let Some(listed) = manifest.get(LIST_KEY) {
        return yaml::decode(listed, Dialect::AsTyped).unwrap_or_default();
    }

    let mut templates = Vec::new();
    for (key, value) in manifest.entries_at("data") {
        let text = value.text().unwrap_or_default();
        if SIGNS.iter().any(|sign| text.contains(sign)) || undescribed::is_named_like_a_field(key) {
            templates.extend(in_entry(key, value, manifest));
        }
    }
    templates
}

fn in_entry(key: &str, value: &Node, config_map: &Manifest) -> Vec<Template> {
    if let Some(runners) = gitlab::templates(key, value, config_map) {
        return runners;
    }

    let document = yaml::parse_string(value).unwrap_or_default();
    if let Some(agents) = jenkins::templates(key, &document) {
        return agents;
    }
    if let Some(manifest) = as_manifest(&document) {
        return vec![Template::new(key, Form::Manifest, manifest.0)];
    }

    if key == "default-pod-template" && document.as_map().is_some() {
        return vec![Template::new(key, Form::TaskDefaults, layering::placing_part(&document))];
    }

    // Argo Workflows takes each setting under a key of its own, or all of them under `config`.
    let of_workflows = match key {
        "workflowDefaults" => document.get("spec"),
        _ => document.dig("workflowDefaults.spec"),
    };
    if let Some(spec) = of_workflows {
        return vec![Template::new(key, Form::WorkflowDefaults, runs::workflow_defaults(spec))];
    }

    Vec::from_iter(undescribed::template(key, value, &document))
}

/// A template often leaves its type or its containers to the app.
fn as_manifest(document: &Node) -> Option<Manifest> {
    let (api_version, kind, required) = match document.text_at("kind") {
        None => ("v1", "Pod", "spec.containers"),
        Some("Pod") => ("v1", "Pod", "spec"),
        Some("Job") => ("batch/v1", "Job", "spec.template.spec.containers"),
        Some(_) => return None,
    };
    document.dig(required).filter(|node| node.is_collection())?;

    let mut manifest = document.clone();
    manifest.merge(&Manifest::new(ResourceType { api_version, kind }, "template", None));
    Some(Manifest(manifest))
}

pub fn workloads(manifest: &Manifest, reader: Reader) -> Vec<Workload> {
    let mut workloads = Vec::new();

    for Template { part, namespace, form, content } in templates(manifest) {
        let of_spec = |spec: &Node| Pods::of_spec(spec).unless_it_has_placeholder();
        let (pods, described) = match form {
            Form::Manifest => (pods_of(Manifest(content), reader), Described::ByObject),
            Form::Spec => (of_spec(&content), Described::BySettings),
            Form::TaskDefaults => {
                (of_spec(&content), Described::AsDefaults(Engine::Tekton, content))
            }
            Form::WorkflowDefaults => {
                let pods = runs::pods_by_defaults(&content);
                (pods, Described::AsDefaults(Engine::ArgoWorkflows, content))
            }
            Form::Undescribed => {
                (Err(undescribed::DOUBT.into()), Described::ByUnknownText(content))
            }
            Form::Doubt => (Err(content.text().unwrap_or_default().into()), Described::BySettings),
        };

        let mut workload =
            Workload { described, ..Workload::new(manifest, reader.namespace, pods) };
        workload.id.part = Some(part);
        if let Some(namespace) = namespace {
            workload.id.namespace = namespace;
        }
        workloads.push(workload);
    }
    workloads
}

fn pods_of(template: Manifest, reader: Reader) -> Result<Pods, String> {
    let kind = reader.kinds.of(template.resource_type());
    let first = kind.and_then(|kind| described::workloads(&template, kind, reader).pop());

    first.ok_or("no kind file describes its pods")?.pods?.unless_it_has_placeholder()
}

/// Whether an API server's address is the one by which a pod reaches its own cluster.
fn is_own_cluster(address: &str) -> bool {
    address.is_empty() || address.contains("kubernetes.default")
}
