//! Warnings where a placement's written fields don't lead to its target and only there.
//!
//! They follow from the topology alone. Where `verify` has the pods, its rules say it with proof.

use super::{Placed, PlacedApp, Plan};
use crate::config::topology::Mode;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Rule, Severity};
use crate::k8s::nodes::Fit;
use crate::platform::Inventory;

/// The warnings for an app's components and for its resources.
pub fn predict(plan: &Plan, app: &PlacedApp) -> Findings {
    let mut findings = predict_for_components(plan, app);

    for resource in &app.resources {
        for pods in resource.pods() {
            let warnings = for_placement(plan, app, &pods.placed).or_at(resource.entry.span());
            findings.extend(warnings.map(|finding| finding.workload(resource.manifest.id())));
        }
    }
    findings.distinct()
}

pub fn predict_for_components(plan: &Plan, app: &PlacedApp) -> Findings {
    // Most components of an app are placed alike, and would get the same warnings.
    let mut placements: Vec<_> = app.components.iter().map(|part| &part.placed).collect();
    placements.dedup_by(|one, other| {
        one.placement.target_span() == other.placement.target_span()
            && one.placement.mode() == other.placement.mode()
            && (one.is_selected, &one.groups, &one.effective)
                == (other.is_selected, &other.groups, &other.effective)
    });

    let warnings = placements.into_iter().flat_map(|placed| for_placement(plan, app, placed));
    warnings.collect::<Findings>().distinct()
}

/// The warning for a target that no file carries, since the app has no profile and no resource.
pub fn unwritten_target(plan: &Plan, app: &PlacedApp) -> Option<Finding> {
    let entry = &app.app;
    let span = entry.placement.target_span()?;
    let has_output = entry.profile.is_some() || !entry.resources.is_empty();
    if has_output || entry.placement.mode() == Mode::Verify {
        return None;
    }

    let finding = Rule::CannotPlace
        .finding("nothing is written for this target, since the app has no `profile`");
    let help = "name its chart's `profile`; or if its values are hand-written, add `mode: verify`";
    Some(finding.at(span).cluster(&plan.cluster.name).app(&app.name).help(help))
}

fn for_placement(plan: &Plan, app: &PlacedApp, placed: &Placed) -> Findings {
    if plan.cluster.is_damaged || !placed.is_selected || placed.placement.mode() != Mode::Require {
        return Findings::default();
    }

    let mut findings = Findings::default();
    findings.extend(admits_other_pools(&plan.inventory, placed));
    findings.extend(rules_out_target(&plan.inventory, placed));

    findings.map(|finding| {
        let warning = finding.severity(Severity::Warning).at(placed.placement.target_span());
        warning.cluster(&plan.cluster.name).app(&app.name)
    })
}

fn admits_other_pools(inventory: &Inventory, placed: &Placed) -> Option<Finding> {
    let mut outside = Vec::new();
    for group in &inventory.groups {
        let is_meant = placed.targets(inventory).any(|target| group.belongs_to(target));

        if !is_meant && group.nodes.fit(&placed.effective) == Fit::Yes {
            outside.push(&group.name);
        }
    }
    if outside.is_empty() {
        return None;
    }

    let targets = ticked(placed.targets(inventory).map(|group| &group.name));
    let message = format!("the placement on {targets} also admits {}", ticked(&outside));
    let help = "give the pool a `selector` that sets it apart, or name every pool that is meant";
    Some(Rule::WrongPool.finding(message).pools(outside).help(help))
}

fn rules_out_target(inventory: &Inventory, placed: &Placed) -> Option<Finding> {
    if placed.targets(inventory).any(|group| group.nodes.fit(&placed.effective).is_possible()) {
        return None;
    }

    let mut reasons = Vec::new();
    for group in placed.targets(inventory) {
        if let Fit::No(refusal) = group.nodes.fit(&placed.effective) {
            reasons.push(format!("{} {}", group.name, group.nodes.explain(refusal)));
        }
    }

    let finding =
        Rule::Unschedulable.finding("the other scheduling fields rule out the whole target");
    Some(finding.details(reasons).pools(placed.targets(inventory).map(|group| &group.name)))
}
