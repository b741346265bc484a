//! The pods of a workflow, in Argo Workflows' order.
//!
//! Each field comes whole from the pod's own template, else from the steps or the DAG that call it,
//! else from the workflow. The workflow's `podSpecPatch` and the template's are then laid over that.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Group;
use crate::diagnostic::limits;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;
use crate::workload::{Identity, Pods, layering};
use crate::yaml::{self, Node};

pub const PATCH_KEY: &str = "podSpecPatch";

/// Stands for a patch that is known only when the workflow runs.
const UNKNOWN_PATCH: &str = "{{unknown}}";

/// A template with one of these is a pod.
const POD_KEYS: [&str; 5] = ["container", "script", "containerSet", "resource", "data"];

/// The namespace and the name by which a WorkflowTemplate is referred to.
pub type TemplateName = (String, String);

pub fn template_name(id: &Identity) -> Option<TemplateName> {
    match id.kind.as_str() {
        "WorkflowTemplate" => Some((id.namespace.clone(), id.name.clone())),
        "ClusterWorkflowTemplate" => Some((String::new(), id.name.clone())),
        _ => None,
    }
}

/// What a `templateRef` or a `workflowTemplateRef` names.
fn referent(reference: &Node, namespace: &str) -> TemplateName {
    let namespace = if reference.is_true_at("clusterScope") { "" } else { namespace };
    (namespace.into(), reference.text_at("name").unwrap_or_default().into())
}

/// Each WorkflowTemplate that an object refers to, other than itself.
pub fn references(manifest: &Manifest, id: &Identity) -> Vec<TemplateName> {
    let mut names = Vec::new();
    manifest.walk(&mut |_, key, value| {
        if matches!(key.as_str(), "templateRef" | "workflowTemplateRef") {
            names.push(referent(value, &id.namespace));
        }
        true
    });

    names.retain(|name| Some(name) != template_name(id).as_ref());
    names
}

/// The part of a `podSpecPatch` that bears on where a pod runs. `None` where that is not known.
fn patch_of(patch: &Node) -> Option<Node> {
    let text = patch.text().unwrap_or_default();
    if text.trim_start().starts_with("{{") {
        return None;
    }

    match yaml::parse_string(patch) {
        Some(spec) => Some(layering::placing_part(&spec)),
        None if Field::is_in_text(text) => None,
        None => Some(Node::empty_map()),
    }
}

/// A `podSpecPatch` without anything else that it may hold.
pub fn essential_patch(patch: &Node) -> Node {
    patch_of(patch).map_or(UNKNOWN_PATCH.into(), |spec| yaml::emit_inline(&spec).as_str().into())
}

/// The part of a controller's `workflowDefaults` that bears on where pods run.
pub fn workflow_defaults(spec: &Node) -> Node {
    let essentials = |section: &Node| {
        let mut kept = layering::placing_part(section);
        if let Some(patch) = section.get(PATCH_KEY) {
            kept.set([PATCH_KEY], essential_patch(patch));
        }
        kept
    };

    let mut defaults = essentials(spec);
    if let Some(of_templates) = spec.get("templateDefaults") {
        defaults.set(["templateDefaults"], essentials(of_templates));
    }
    defaults
}

/// The pods of a workflow that says nothing itself.
pub fn pods_by_defaults(defaults: &Node) -> Result<Pods, String> {
    pods_of(defaults, &Node::empty_map(), &Node::empty_map())
}

/// `caller` has the fields of the template that calls this one.
fn pods_of(workflow: &Node, caller: &Node, template: &Node) -> Result<Pods, String> {
    let mut own = workflow.get("templateDefaults").cloned().unwrap_or_else(Node::empty_map);
    own.merge(template);

    let inherited = layering::replacing(&layering::placing_part(workflow), caller);
    let mut spec = layering::replacing(&inherited, &layering::placing_part(&own));

    for patch in [workflow, &own].into_iter().filter_map(|section| section.get(PATCH_KEY)) {
        let patch = patch_of(patch).ok_or("its `podSpecPatch` is known only when it runs")?;
        spec.apply_merge_patch(&patch);
    }
    Pods::of_spec(&spec).unless_it_has_placeholder()
}

/// One use of a template.
struct Call<'a> {
    /// The spec that has the template, and what the names of its pods start with.
    owner: (&'a Node, String),
    template: &'a Node,
    part: String,
    caller: Node,
}

pub fn groups(
    manifest: &Manifest,
    id: &Identity,
    defaults: Node,
    templates: &HashMap<TemplateName, Node>,
) -> Result<Vec<Group>, String> {
    let (own, prefix) = match manifest.dig("spec.workflowSpec") {
        Some(spec) => (spec.clone(), "workflowSpec."),
        None => (manifest.get("spec").cloned().unwrap_or_else(Node::empty_map), ""),
    };
    let referred = |reference: &Node| {
        let name = referent(reference, &id.namespace);
        templates.get(&name).ok_or_else(|| {
            format!(
                "it takes templates from the WorkflowTemplate `{}`, which is not at hand",
                name.1
            )
        })
    };

    let mut workflow = defaults;
    if let Some(reference) = own.get("workflowTemplateRef") {
        workflow.merge(referred(reference)?);
    }
    workflow.merge(&own);

    let mut groups = Vec::new();
    let mut seen = HashSet::new();
    let mut uses = HashMap::<String, usize>::new();
    let mut pending = first_calls(&workflow, prefix)?;

    while let Some(call) = pending.pop_front() {
        if !seen.insert((call.part.clone(), yaml::emit_inline(&call.caller))) {
            continue;
        }

        if POD_KEYS.iter().any(|key| call.template.get(key).is_some()) {
            // A template may be called with the fields of several others.
            let count = uses.entry(call.part.clone()).and_modify(|count| *count += 1).or_insert(1);
            let part =
                if *count == 1 { call.part.clone() } else { format!("{}#{count}", call.part) };
            groups.push((Some(part), pods_of(&workflow, &call.caller, call.template)));
        }
        for (index, step) in steps_of(call.template).enumerate() {
            match call.onward(index, step, referred) {
                Ok(next) => pending.extend(next),
                Err(reason) => groups.push((Some(format!("{}.{index}", call.part)), Err(reason))),
            }
        }
    }
    Ok(groups)
}

/// The templates that a workflow can start at: its entrypoint, and those that no other calls.
fn first_calls<'a>(workflow: &'a Node, prefix: &str) -> Result<VecDeque<Call<'a>>, String> {
    let templates = workflow.items_at("templates");
    if templates.len() > limits::POD_TEMPLATES {
        return Err(format!("it has more than {} templates", limits::POD_TEMPLATES));
    }

    let steps = templates.iter().flat_map(steps_of);
    let mut called: HashSet<_> = steps.filter_map(|step| step.text_at("template")).collect();
    called.remove(workflow.text_at("entrypoint").unwrap_or_default());

    let mut calls = VecDeque::new();
    for (index, template) in templates.iter().enumerate() {
        if !called.contains(template.text_at("name").unwrap_or_default()) {
            let (owner, part) = ((workflow, prefix.into()), format!("{prefix}templates.{index}"));
            calls.push_back(Call { owner, template, part, caller: Node::empty_map() });
        }
    }
    Ok(calls)
}

fn steps_of(template: &Node) -> impl Iterator<Item = &Node> {
    template
        .items_at("steps")
        .iter()
        .flat_map(Node::one_or_many)
        .chain(template.items_at("dag.tasks"))
}

impl<'a> Call<'a> {
    /// The call that one of its steps makes.
    fn onward(
        &self,
        index: usize,
        step: &'a Node,
        referred: impl Fn(&Node) -> Result<&'a Node, String>,
    ) -> Result<Option<Self>, String> {
        let caller = layering::placing_part(self.template);
        if let Some(template) = step.get("inline") {
            let part = format!("{}.{index}", self.part);
            return Ok(Some(Self { owner: self.owner.clone(), template, part, caller }));
        }

        let (owner, name) = match step.get("templateRef") {
            Some(reference) => {
                let prefix = format!("{}.", reference.text_at("name").unwrap_or_default());
                ((referred(reference)?, prefix), reference.text_at("template"))
            }
            None => (self.owner.clone(), step.text_at("template")),
        };

        let mut templates = owner.0.items_at("templates").iter().enumerate();
        let found = templates.find(|(_, template)| template.text_at("name") == name);
        Ok(found.map(|(index, template)| {
            let part = format!("{}templates.{index}", owner.1);
            Self { owner, template, part, caller }
        }))
    }
}
