use std::collections::BTreeMap;

use super::{ClusterContext, Notes, SELECTING, UNREACHED, WorkloadCheck};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::features::verify::admit::AdmittedPod;
use crate::k8s::nodes::{Fit, Refusal};
use crate::k8s::scheduling::Field;
use crate::k8s::selector::Requirement;
use crate::platform::{GroupKind, NodeGroup};
use crate::workload::Pods;

pub fn check(case: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some((pods, offer)) = case.admitted() else { return };
    if offer.sure().next().is_some() {
        notes.findings.extend(scoring_error(case, offer).or_else(|| left_pending(pods, offer)));
        if !offer.pod.affinity.pod_affinity.required.is_empty() {
            notes.doubts.push("its required pod affinity depends on where other pods run".into());
        }
    } else if let Some(group) = offer.unsure().next() {
        notes.doubts.push(offer.doubt(group));
    } else if offer.groups.is_empty() || offer.groups.iter().any(|group| group.is_inferred) {
        notes
            .doubts
            .push("no pool fits, but the cluster's real pools are not known: import them".into());
    } else {
        notes.findings.push(nothing_fits(case, context, pods, offer));
    }
}

fn nothing_fits(
    case: &WorkloadCheck,
    context: &ClusterContext,
    pods: &Pods,
    offer: &AdmittedPod,
) -> Finding {
    let refusal =
        |group| if let Fit::No(refusal) = offer.fit(group) { Some((group, refusal)) } else { None };
    let refusals: Vec<(&NodeGroup, Refusal)> = offer.groups.iter().filter_map(refusal).collect();
    let mut counts = BTreeMap::<_, usize>::new();
    refusals.iter().for_each(|(_, refusal)| *counts.entry(refusal.summary()).or_default() += 1);
    let mut reasons: Vec<_> =
        counts.iter().map(|(reason, count)| format!("{count} pool(s) {reason}")).collect();
    reasons.sort();
    let silence =
        if pods.is_daemon_set { " The DaemonSet gets no pods, and no event says so." } else { "" };
    let message =
        format!("0/{} pools are available: {}.{silence}", refusals.len(), reasons.join(", "));
    let details = refusals
        .iter()
        .map(|(group, refusal)| format!("{} {}", group.name, group.nodes.explain(*refusal)));
    let finding = Rule::Unschedulable.finding(message).details(details);

    // The pool that was meant: the target, else one that the selector picks, else one that lets the
    // pod in.
    let targets = context.targets(case);
    let is_target = |group: &NodeGroup| {
        !case.intent.covers() && targets.iter().any(|target| group.belongs_to(target))
    };
    let rank = |(group, refusal): &&(&NodeGroup, Refusal)| {
        (
            !is_target(group),
            !group.nodes.fit_labels(&offer.pod).is_possible(),
            matches!(refusal, Refusal::Taint(_)),
        )
    };
    let Some(&(meant, refusal)) = refusals.iter().min_by_key(rank) else { return finding };
    let finding = finding.pools([&meant.name]);
    let is_unreached = pods.scheduling.as_ref().is_some_and(|own| case.intent.is_ignored_by(own));
    let key = if meant.kind == GroupKind::Pool { "pool" } else { "computeClass" };
    let finding = match (meant.nodes.fit_labels(&offer.pod), refusal) {
        (Fit::No(Refusal::Label(test)), _) => {
            let help = format!(
                "remove or correct {test}; Helm merges selectors, \
                 so a later values file can't undo it"
            );
            let help = if is_target(meant) {
                help
            } else {
                format!("correct {test}, or remove it and name a `{key}` in the topology")
            };
            case.blame(finding.help(help), SELECTING, test.key)
        }
        (Fit::No(_), _) | (_, Refusal::EmptyTerm | Refusal::Label(_)) => {
            finding.help("remove the empty term")
        }
        (_, Refusal::Spread(label)) => {
            let help = format!(
                "use `whenUnsatisfiable: ScheduleAnyway`, or give the pool the label {label}"
            );
            case.blame(finding.help(help), &[Field::TopologySpreadConstraints], label)
        }
        (_, Refusal::Taint(taint)) => {
            let help = format!(
                "tolerate {taint}; `{key}: {}` in the topology writes \
                 the selector and its tolerations together",
                meant.name
            );
            let help =
                if is_target(meant) { format!("the pod must tolerate {taint}") } else { help };
            let selected_by = offer
                .pod
                .requirements()
                .find(|test| test.key == taint.key)
                .or(offer.pod.requirements().next());
            case.blame(
                finding.help(help),
                SELECTING,
                selected_by.map_or(&taint.key, |test| test.key),
            )
        }
    };
    if is_unreached { finding.help(UNREACHED) } else { finding }
}

/// The API server lets these into a preferred term, and the scheduler then fails as it ranks the
/// nodes.
fn scoring_error(case: &WorkloadCheck, offer: &AdmittedPod) -> Option<Finding> {
    let is_unusable = |requirement: &&Requirement| {
        requirement.check_values().is_err()
            || requirement.is_comparison()
                && requirement.values.iter().any(|value| value.parse::<i64>().is_err())
    };
    let terms = offer.pod.affinity.node_affinity.preferred.iter();
    let unusable = terms.flat_map(|term| &term.preference.match_expressions).find(is_unusable)?;
    let is_one_node = offer.sure().map(|group| group.max_nodes).eq([Some(1)]);
    let message = format!(
        "the scheduler can't rank nodes by {}, and leaves the pod Pending where two fit",
        unusable.as_ref()
    );
    let finding = Rule::Unschedulable
        .finding(message)
        .help("use a valid label value, and an integer for `Gt` and `Lt`");
    (!is_one_node).then(|| case.blame(finding, SELECTING, &unusable.key))
}

fn left_pending(pods: &Pods, offer: &AdmittedPod) -> Option<Finding> {
    let picked = offer.as_picked.as_ref()?;
    let is_pending =
        |group: &&NodeGroup| group.nodes.fit(picked) == Fit::Yes && !offer.fit(group).is_possible();
    let pending: Vec<_> = offer.groups.iter().filter(is_pending).map(|group| &group.name).collect();
    let class = pods.runtime_class.as_ref().filter(|_| !pending.is_empty())?;
    let message = format!(
        "the DaemonSet leaves Pending pods for {}, which its RuntimeClass `{class}` rules out",
        ticked(&pending)
    );
    Some(
        Rule::Unschedulable
            .finding(message)
            .pools(pending)
            .help("give the DaemonSet the class's selector and tolerations"),
    )
}
