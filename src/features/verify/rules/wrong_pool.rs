use super::{ClusterContext, Notes, SELECTING, UNREACHED, WorkloadCheck};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule, Severity};
use crate::features::verify::admit::AdmittedPod;
use crate::k8s::label;
use crate::platform::NodeGroup;
use crate::workload::Pods;

pub fn check(case: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some((pods, offer)) = case.admitted() else { return };
    if !case.intent.confines() {
        return notes.findings.extend(on_windows(case, context, pods, offer));
    }
    let targets = context.targets(case);
    let is_outside = |group: &&NodeGroup| !targets.iter().any(|target| group.belongs_to(target));
    let outside: Vec<_> = offer.sure().filter(is_outside).map(|group| &group.name).collect();
    let Some(target) = targets.first().filter(|_| !outside.is_empty()) else {
        return notes
            .doubts
            .extend(offer.unsure().find(is_outside).map(|group| offer.doubt(group)));
    };
    let placement = ticked(targets.iter().map(|group| &group.name));
    let finding = Rule::WrongPool.finding(format!(
        "the pod can land on {}, outside its placement on {placement}",
        ticked(&outside)
    ));
    let selector = target.selector.as_ref().ok();
    let lacking = selector.filter(|selector| {
        !selector.keys().all(|key| offer.pod.requirements().any(|test| test.key == key))
    });
    let help =
        match (pods.scheduling.as_ref().is_some_and(|own| case.intent.is_ignored_by(own)), lacking)
        {
            (true, _) => UNREACHED.into(),
            (_, Some(selector)) => format!(
                "the pod does not select {selector}; if that is as meant, use `mode: tolerate`"
            ),
            _ => "correct the pod's selector, or give the pool a `selector` that sets it apart"
                .into(),
        };
    let finding = finding.pools(outside).help(help);
    let culprit = offer
        .pod
        .requirements()
        .find(|test| !target.nodes.meet(std::iter::once(*test)).is_possible());
    notes.findings.push(match culprit {
        Some(test) => case.blame(finding, SELECTING, test.key),
        None => finding,
    });
}

/// A Linux image fails on Windows, and the scheduler does not know what an image is for.
fn on_windows(
    case: &WorkloadCheck,
    context: &ClusterContext,
    pods: &Pods,
    offer: &AdmittedPod,
) -> Option<Finding> {
    let is_windows = |group: &&NodeGroup| group.nodes.has(label::OS, "windows");
    let windows: Vec<_> = offer.sure().filter(is_windows).collect();
    let asks_for_windows = pods.os.as_deref() == Some("windows")
        || offer.pod.asked_for(label::OS).any(|os| os == "windows");
    if windows.is_empty() || asks_for_windows || context.targets(case).iter().any(is_windows) {
        return None;
    }
    let is_known_linux = pods.os.is_some() || !context.targets(case).is_empty();
    // A pod that selects its way to Windows nodes alone is taken to mean them.
    if !is_known_linux
        && windows.len() == offer.sure().count()
        && offer.pod.requirements().next().is_some()
    {
        return None;
    }
    let names = windows.iter().map(|group| &group.name);
    let finding = Rule::WrongPool
        .finding(format!("a Linux pod can land on the Windows nodes of {}", ticked(names.clone())));
    let finding =
        finding.severity(if is_known_linux { Severity::Error } else { Severity::Warning });
    Some(
        finding
            .pools(names)
            .help(format!("select `{}: linux`, or taint the Windows pool", label::OS)),
    )
}
