//! The pods of Argo Workflows' and Tekton's resources.
//!
//! A kind file can't describe them: they take fields from one another, and from their controller's
//! defaults, in an order of their own. So each is read once by itself, and again among the others.

mod tekton;
mod workflow;

use std::collections::{HashMap, HashSet};

use workflow::TemplateName;
pub use workflow::{PATCH_KEY, essential_patch, pods_by_defaults, workflow_defaults};

use super::Carried;
use super::classify::scheduling_fields;
use super::{Described, Identity, Pods, Workload};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    ArgoWorkflows,
    Tekton,
}

impl Engine {
    pub fn of(resource: ResourceType) -> Option<Self> {
        match (resource.group(), resource.kind) {
            (
                "argoproj.io",
                "Workflow" | "WorkflowTemplate" | "ClusterWorkflowTemplate" | "CronWorkflow",
            ) => Some(Self::ArgoWorkflows),
            ("tekton.dev", _) | ("triggers.tekton.dev", "TriggerTemplate") => Some(Self::Tekton),
            _ => None,
        }
    }
}

/// What the rest of a cluster has for its runs.
#[derive(Default)]
pub struct Surroundings {
    defaults: Vec<(Engine, Node)>,
    /// The spec of each WorkflowTemplate by its namespace and name. A cluster's has no namespace.
    templates: HashMap<TemplateName, Node>,
    referred_to: HashSet<TemplateName>,
    /// Those that have a run in the repository.
    engines: Vec<Engine>,
}

/// The name of one group of pods, and those pods.
type Group = (Option<String>, Result<Pods, String>);

impl Surroundings {
    pub(super) fn add_defaults_in(&mut self, workload: &Workload) {
        if let Described::AsDefaults(engine, defaults) = &workload.described
            && !self.defaults.contains(&(*engine, defaults.clone()))
        {
            self.defaults.push((*engine, defaults.clone()));
        }
    }

    pub(super) fn add_resource(&mut self, manifest: &Manifest, id: &Identity) {
        let Some(engine) = Engine::of(manifest.resource_type()) else { return };
        if !matches!(id.kind.as_str(), "Task" | "Pipeline") && !self.engines.contains(&engine) {
            self.engines.push(engine);
        }

        self.referred_to.extend(workflow::references(manifest, id));
        if let Some(name) = workflow::template_name(id) {
            self.templates.insert(name, manifest.get("spec").cloned().unwrap_or_default());
        }
    }

    /// Whether other resources take from it, and so have the verdicts that count.
    pub(super) fn has_heirs(&self, workload: &Workload) -> bool {
        match &workload.described {
            Described::AsDefaults(engine, _) => self.engines.contains(engine),
            _ => workflow::template_name(&workload.id)
                .is_some_and(|name| self.referred_to.contains(&name)),
        }
    }

    fn defaults_of(&self, engine: Engine) -> Result<Node, String> {
        let mut all = self.defaults.iter().filter(|(own, _)| *own == engine);
        match (all.next(), all.next()) {
            (None, _) => Ok(Node::empty_map()),
            (Some((_, defaults)), None) => Ok(defaults.clone()),
            _ => Err("the cluster has several controllers for it, with different defaults".into()),
        }
    }

    /// `None` for an object that is no engine's.
    pub fn workloads(&self, manifest: &Manifest, namespace: &str) -> Option<Vec<Workload>> {
        let engine = Engine::of(manifest.resource_type())?;
        let id = Identity::of(manifest, namespace);

        let groups = self.defaults_of(engine).and_then(|defaults| match engine {
            Engine::ArgoWorkflows => workflow::groups(manifest, &id, defaults, &self.templates),
            Engine::Tekton => Ok(tekton::groups(manifest, &defaults)),
        });

        let mut workloads = Vec::new();
        for (part, pods) in groups.unwrap_or_else(|reason| vec![(None, Err(reason))]) {
            let mut workload = Workload::new(manifest, namespace, pods);
            workload.id.part = part;
            workloads.push(workload);
        }

        // The CRD judges a resource once, however many workloads it has.
        if let Some(first) = workloads.first_mut() {
            first.carried.extend(Carried::by(manifest, scheduling_fields(manifest)));
        }
        Some(workloads)
    }
}
