//! An app's entry in `adopted.yaml`.

use super::block::HandWritten;
use super::placement::{self, KEPT_AS_IT_IS};
use super::profile::{ChosenProfile, component_at};
use crate::diagnostic::{Findings, Rule};
use crate::k8s::manifest;
use crate::platform::Inventory;
use crate::pools::OtherClusters;
use crate::yaml::{KeyPath, Node};

/// The ways to write a file's blocks, from the best to the safest.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Each block names its pools.
    Targets,
    /// The same with `defaults: {}`, for blocks that replaced what the chart sets by itself.
    TargetsWithoutDefaults,
    /// No block has a target, so `verify` holds no pod to one.
    Literals,
}

impl Style {
    pub const ALL: [Self; 3] = [Self::Targets, Self::TargetsWithoutDefaults, Self::Literals];
}

/// Reports the blocks that look wrong on this cluster's pools.
pub fn report_oddities(
    file: &HandWritten,
    inventory: &Inventory,
    other_clusters: &OtherClusters,
    findings: &mut Findings,
) {
    for (path, block) in &file.blocks {
        if let Err(mismatch) = placement::on_pools(&block.scheduling, inventory) {
            let deed = mismatch.describe(&block.scheduling, &file.cluster, other_clusters);
            let finding = file.finding(Rule::Oddity, format!("the block at `{path}` {deed}"));
            findings.push(finding.at(block.span()).help(KEPT_AS_IT_IS));
        }
    }
}

/// `described` with the app's profile and placements. Its `helm` block stays last.
pub fn compose(
    described: &Node,
    file: &HandWritten,
    chosen: &ChosenProfile,
    inventory: &Inventory,
    style: Style,
) -> Node {
    let mut entry = described.clone();
    let helm = entry.remove("helm");
    entry.set(["profile"], chosen.name.as_str().into());

    let mut placements = Node::empty_map();
    for path in file.blocks.keys() {
        if let Some(name) = component_at(&chosen.profile, path) {
            placements.set([name], block_placement(file, path, inventory, style));
        }
    }

    // On the app itself, a placement also claims every other workload, and any component that is
    // learned later. So it goes there only where the chart shows that there is none.
    let first = placements.children().next().cloned().unwrap_or_default();
    let is_whole_app = placements.children().count() == chosen.profile.components.len()
        && placements.children().all(|placement| *placement == first)
        && described.get("extends").is_none()
        && file.reach.as_ref().is_some_and(|reach| reach.is_complete);
    if is_whole_app {
        entry.merge(&first);
    } else {
        entry.set(["components"], placements);
    }

    if let Some(helm) = helm {
        entry.set(["helm"], helm);
    }
    entry
}

/// `described` with an entry under `resources` for each of its workloads.
pub fn compose_resources(
    described: &Node,
    file: &HandWritten,
    inventory: &Inventory,
    style: Style,
) -> Node {
    let mut resources = Vec::new();

    for path in file.blocks.keys() {
        let Some(reference) = file.resources().and_then(|all| all.get(path.last_key())) else {
            continue;
        };
        let mut resource = Node::empty_map();
        for key in ["apiVersion", "kind", "metadata.name", "metadata.namespace"] {
            if let Some(value) = reference.dig(key) {
                resource.set([key.trim_start_matches("metadata.")], value.clone());
            }
        }

        if manifest::usual_version(resource.text_at("kind").unwrap_or_default())
            == resource.text_at("apiVersion")
        {
            resource.remove("apiVersion");
        }

        resource.merge(&block_placement(file, path, inventory, style));
        resource.remove("defaults");
        resources.push(resource);
    }

    let mut entry = described.clone();
    entry.set(["resources"], Node::from_iter(resources));
    entry
}

fn block_placement(
    file: &HandWritten,
    path: &KeyPath,
    inventory: &Inventory,
    style: Style,
) -> Node {
    let Some(block) = file.blocks.get(path) else { return Node::empty_map() };
    let fields = &block.scheduling;

    let mut placement = match style {
        Style::Literals => placement::as_literals(fields),
        Style::Targets | Style::TargetsWithoutDefaults => placement::on_pools(fields, inventory)
            .unwrap_or_else(|_| placement::as_literals(fields)),
    };
    if style != Style::Targets {
        placement.set(["defaults"], Node::empty_map());
    }
    placement
}
