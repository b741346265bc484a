//! Finds a DaemonSet that misses a pool of its target, or part of one.
//!
//! Example: a log agent with `cover: all` and hand-written tolerations, after a pool gains a taint.

use super::obstacle::RefusingGroup;
use super::{AdmittedPod, ClusterContext, Notes, WorkloadCheck, unreached_help};
use crate::config::topology::Target;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::k8s::nodes::Label;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::Taint;
use crate::placement::Placed;
use crate::platform::{Access, NodeGroup};

const IMPORT_HELP: &str =
    "the topology lacks that pool: run `topogen import deployment`, and generate";

/// A group on which the DaemonSet should have pods, and why some of its nodes get none.
struct Gap<'a> {
    group: &'a str,
    /// A line that starts with the group's name.
    reason: String,
    help: Option<String>,
}

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.admitted() else { return };

    // A DaemonSet with no pod at all is `unschedulable`.
    if !pod.declared.is_daemon_set || pod.fits_nowhere() {
        return;
    }
    let Some(placed) = placement_with_target(check) else { return };
    let literals = placed.placement.literals();

    let mut gaps = Vec::new();
    for group in expected_groups(check, pod) {
        let is_left_out_on_purpose = is_for_another_os(group, placed, pod)
            || !group.nodes.fit_labels(&literals).is_possible();
        if is_left_out_on_purpose {
            continue;
        }

        if let Some(refusing) = RefusingGroup::of(check, group, context) {
            gaps.push(Gap {
                group: &group.name,
                reason: refusing.explain(),
                help: group.is_only_deployed.then(|| IMPORT_HELP.into()).or(refusing.help()),
            });
        } else if let Some(doubt) =
            pod.doubt(group).filter(|_| !group.is_inferred && group.access == Access::Open)
        {
            notes.doubt(doubt);
        } else if let Some(reason) =
            taint_gap(group, check, pod).or_else(|| partial_gap(group, pod, &literals))
        {
            gaps.push(Gap {
                group: &group.name,
                reason: format!("{} {reason}", group.name),
                help: None,
            });
        }
    }

    if !gaps.is_empty() {
        notes.findings.push(finding(check, &gaps));
    }
}

/// The groups with nodes that the DaemonSet's placement is sure to mean, as admission offers them
/// to its pod.
pub fn expected_groups<'p>(check: &WorkloadCheck, pod: &'p AdmittedPod) -> Vec<&'p NodeGroup> {
    let Some(placed) = placement_with_target(check) else { return Vec::new() };
    let covers_all = matches!(placed.placement.target(), Some(Target::CoverAll));

    let only_deployed = pod.groups.iter().filter(|group| covers_all && group.is_only_deployed);
    let groups = placed.groups.iter().map(|&index| &pod.groups[index]).chain(only_deployed);
    groups.filter(|group| group.can_have_nodes() && group.runs_daemon_sets()).collect()
}

/// The DaemonSet's placement, if it is sure which groups that expects it on.
fn placement_with_target<'a>(check: &WorkloadCheck<'a>) -> Option<&'a Placed> {
    let intent = &check.intent;
    let (&placed, others) = intent.placements.split_first()?;

    let has_target = intent.covers() || intent.confines();
    let is_sure = others.iter().all(|other| other.groups == placed.groups);
    if has_target && is_sure { Some(placed) } else { None }
}

/// `cover: all` means only the pools with the pod's operating system.
fn is_for_another_os(group: &NodeGroup, placed: &Placed, pod: &AdmittedPod) -> bool {
    matches!(placed.placement.target(), Some(Target::CoverAll)) && !group.runs(pod.os())
}

/// An agent that covers a group must run on all kinds of its nodes, and while they start up too.
fn taint_gap(group: &NodeGroup, check: &WorkloadCheck, pod: &AdmittedPod) -> Option<String> {
    if !check.intent.covers() {
        return None;
    }

    let keeps_out =
        |taint: &&Taint| taint.blocks() && !taint.is_tolerated_by(&pod.scheduling.tolerations);
    if let Some(taint) = group.partial_taints.iter().chain(&group.device_taints).find(keeps_out) {
        return Some(format!("has nodes with the untolerated taint {taint}"));
    }
    let taint = group.startup_taints.iter().find(keeps_out)?;
    Some(format!("has the untolerated startup taint {taint}"))
}

/// A pool with several zones or architectures can be reached and still not be covered.
fn partial_gap(group: &NodeGroup, pod: &AdmittedPod, literals: &Scheduling) -> Option<String> {
    for key in pod.scheduling.requirements().map(|requirement| requirement.key) {
        let Label::OneOf(values) = group.nodes.label(key) else { continue };

        for value in values {
            let nodes = group.nodes.with(key, value);
            let is_meant = nodes.fit_labels(literals).is_possible();

            if is_meant && !nodes.fit_labels(&pod.scheduling).is_possible() {
                return Some(format!(
                    "has nodes with {key}={value}, which the selector leaves out"
                ));
            }
        }
    }
    None
}

fn finding(check: &WorkloadCheck, gaps: &[Gap]) -> Finding {
    let missed: Vec<_> = gaps.iter().map(|gap| gap.group).collect();
    let help = if let Some(help) = gaps.iter().find_map(|gap| gap.help.as_deref()) {
        help
    } else if check.is_unreached() {
        unreached_help(check)
    } else {
        "tolerate those taints and loosen the selector, or list the pools that it is meant for \
         under `cover`"
    };

    Rule::DaemonsetGap
        .finding(format!("the DaemonSet misses {}", ticked(&missed)))
        .details(gaps.iter().map(|gap| gap.reason.clone()))
        .pools(missed)
        .help(help)
}
