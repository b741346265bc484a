//! The pods of a PipelineRun or a TaskRun. A Task or a Pipeline makes none by itself.

use super::Group;
use crate::k8s::manifest::Manifest;
use crate::workload::{Pods, layering};
use crate::yaml::Node;

pub fn groups(manifest: &Manifest, defaults: &Node) -> Vec<Group> {
    let mut groups = Vec::new();

    if matches!(manifest.resource_type().kind, "PipelineRun" | "TaskRun") {
        groups.extend(of_run(manifest, None, defaults));
    }
    for (index, run) in manifest.items_at("spec.resourcetemplates").iter().enumerate() {
        groups.extend(of_run(run, Some(format!("resourcetemplates.{index}")), defaults));
    }
    groups
}

/// The pods of the whole run, and those of each task that has a template of its own. A field comes
/// whole from the nearest template that has it.
fn of_run(run: &Node, part: Option<String>, defaults: &Node) -> Vec<Group> {
    let pods = |spec: &Node| Pods::of_spec(spec).unless_it_has_placeholder();

    let own = run.dig("spec.taskRunTemplate.podTemplate").or(run.dig("spec.podTemplate"));
    let of_all =
        layering::replacing(defaults, &own.map(layering::placing_part).unwrap_or_default());
    let mut groups = vec![(part.clone(), pods(&of_all))];

    let prefix = part.map(|part| part + ".").unwrap_or_default();
    for (index, task) in run.items_at("spec.taskRunSpecs").iter().enumerate() {
        if let Some(own) = task.get("podTemplate").or(task.get("taskPodTemplate")) {
            let spec = layering::replacing(&of_all, &layering::placing_part(own));
            groups.push((Some(format!("{prefix}taskRunSpecs.{index}")), pods(&spec)));
        }
    }
    groups
}
