//! Finds a pod that can land outside its placement, or a Linux pod that can land on Windows.
//!
//! Example: a hook Job that ignores the chart's `nodeSelector`, and runs on the general pool.

use std::iter;

use super::{AdmittedPod, ClusterContext, Notes, SELECTING, WorkloadCheck, spans, unreached_help};
use crate::diagnostic::Doubt;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule, Severity, Span};
use crate::k8s::label;
use crate::k8s::taint::Toleration;
use crate::platform::NodeGroup;

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.admitted() else { return };

    notes.findings.extend(windows_on_linux(pod));

    if check.intent.confines() {
        outside_placement(check, pod, &context.targets(check), notes);
    } else if let Some(finding) = linux_on_windows(check, pod, context) {
        notes.findings.push(finding);
    }
}

fn outside_placement(
    check: &WorkloadCheck,
    pod: &AdmittedPod,
    targets: &[&NodeGroup],
    notes: &mut Notes,
) {
    let is_outside = |group: &&NodeGroup| !targets.iter().any(|target| group.belongs_to(target));
    let outside: Vec<_> = pod.sure_groups().filter(is_outside).map(|group| &group.name).collect();

    if !outside.is_empty()
        && let Some(first_target) = targets.first()
    {
        let message = format!(
            "the pod can land on {}, outside its placement on {}",
            ticked(&outside),
            ticked(targets.iter().map(|target| &target.name))
        );
        notes.findings.push(
            Rule::WrongPool
                .finding(message)
                .at(requirement_against(first_target, check, pod))
                .pools(outside)
                .help(help(first_target, check, pod, pod.sure_groups().filter(is_outside))),
        );
    } else if let Some(group) = pod.unsure_groups().find(is_outside) {
        notes.doubts.extend(pod.doubt(group).map(Doubt::new));
    }
}

/// The line of a requirement that keeps the pod off its target, if it has one.
fn requirement_against<'a>(
    target: &NodeGroup,
    check: &WorkloadCheck<'a>,
    pod: &AdmittedPod,
) -> Option<&'a Span> {
    let unmet = pod
        .scheduling
        .requirements()
        .find(|&requirement| !target.nodes.meet(iter::once(requirement)).is_possible())?;
    spans::of_key(check, unmet.key, SELECTING)
}

fn help<'a>(
    target: &NodeGroup,
    check: &WorkloadCheck,
    pod: &AdmittedPod,
    outside: impl Iterator<Item = &'a NodeGroup>,
) -> String {
    if check.is_unreached() {
        return unreached_help(check).into();
    }

    let selects_by =
        |key: &String| pod.scheduling.requirements().any(|requirement| requirement.key == key);
    match &target.selector {
        Ok(selector) if !selector.keys().all(selects_by) => {
            format!("the pod does not select {selector}; if that is as meant, use `mode: tolerate`")
        }
        _ => match toleration_leading_to(outside, target, pod) {
            Some(toleration) => format!(
                "its toleration {toleration} lets it onto those nodes: remove or narrow that, or \
                 give the pool a `selector` that sets it apart"
            ),
            None => "correct the pod's selector, or give the pool a `selector` that sets it apart"
                .into(),
        },
    }
}

/// A toleration that the target does not need, where each of the `outside` groups has a taint that
/// the target lacks.
fn toleration_leading_to<'a, 'p>(
    outside: impl Iterator<Item = &'a NodeGroup>,
    target: &NodeGroup,
    pod: &'p AdmittedPod,
) -> Option<&'p Toleration> {
    let own_taint = |group: &'a NodeGroup| {
        group
            .nodes
            .taints
            .iter()
            .find(|taint| taint.blocks() && !target.nodes.taints.contains(taint))
    };
    let taints: Vec<_> = outside.map(own_taint).collect::<Option<_>>()?;
    pod.scheduling
        .tolerations
        .iter()
        .find(|toleration| taints.iter().any(|taint| toleration.tolerates(taint)))
}

/// The scheduler does not look at `os.name`, and a kubelet of another system refuses the pod.
fn windows_on_linux(pod: &AdmittedPod) -> Option<Finding> {
    if pod.declared.os.as_deref() != Some("windows") {
        return None;
    }

    let others: Vec<_> =
        pod.sure_groups().filter(|group| !group.runs("windows")).map(|group| &group.name).collect();
    if others.is_empty() {
        return None;
    }

    let message = format!("a Windows pod can land on {}, whose nodes refuse it", ticked(&others));
    Some(
        Rule::WrongPool
            .finding(message)
            .pools(others)
            .help(format!("select `{}: windows`", label::OS)),
    )
}

/// A Linux image fails on Windows, and the scheduler does not know what an image is for.
fn linux_on_windows(
    check: &WorkloadCheck,
    pod: &AdmittedPod,
    context: &ClusterContext,
) -> Option<Finding> {
    let is_windows = |group: &&NodeGroup| group.nodes.has(label::OS, "windows");
    let windows: Vec<_> = pod.sure_groups().filter(is_windows).map(|group| &group.name).collect();
    if windows.is_empty() {
        return None;
    }

    let targets = context.targets(check);
    let is_known_windows = pod.declared.os.as_deref() == Some("windows")
        || pod.scheduling.asked_for(label::OS).any(|os| os == "windows")
        || targets.iter().any(is_windows);
    if is_known_windows {
        return None;
    }

    // A pod that selects its way to Windows nodes alone is taken to mean them.
    let is_known_linux = pod.declared.os.is_some() || !targets.is_empty();
    let selects_only_windows = windows.len() == pod.sure_groups().count()
        && pod.scheduling.requirements().next().is_some();
    if selects_only_windows && !is_known_linux {
        return None;
    }

    Some(
        Rule::WrongPool
            .finding(format!("a Linux pod can land on the Windows nodes of {}", ticked(&windows)))
            .severity(if is_known_linux { Severity::Error } else { Severity::Warning })
            .pools(windows)
            .help(format!("select `{}: linux`, or taint the Windows pool", label::OS)),
    )
}
