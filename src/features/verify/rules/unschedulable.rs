//! Finds a pod that no pool takes, or that stays Pending all the same.
//!
//! Example: the pod selects `dedicated: cache`, and does not tolerate that pool's taint.

use std::collections::BTreeMap;

use super::{AdmittedPod, ClusterContext, Notes, SELECTING, UNREACHED_HELP, WorkloadCheck, spans};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule, Span};
use crate::k8s::label;
use crate::k8s::nodes::{Fit, Refusal};
use crate::k8s::scheduling::Field;
use crate::k8s::selector::Requirement;
use crate::k8s::taint::Taint;
use crate::platform::{GroupKind, NodeGroup};

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.admitted() else { return };

    if pod.surely_fits() {
        if let Some(finding) = unusable_preference(check, pod).or_else(|| pending_daemon_pods(pod))
        {
            notes.findings.push(finding);
        }
        if !pod.scheduling.affinity.pod_affinity.required.is_empty() {
            notes.doubts.push("its required pod affinity depends on where other pods run".into());
        }
    } else if let Some(group) = pod.unsure_groups().next() {
        notes.doubts.push(pod.doubt(group));
    } else if is_idle_windows_agent(pod) {
        let message =
            "the DaemonSet is for Windows, and stays idle while the cluster has no such nodes";
        notes.findings.push(Rule::LeftAlone.finding(message));
    } else if pod.groups.is_empty() || pod.groups.iter().any(|group| group.is_inferred) {
        let doubt = "no pool fits, but the cluster's real pools are not known: import them";
        notes.doubts.push(doubt.into());
    } else {
        notes.findings.push(nothing_fits(check, pod, context));
    }
}

/// Charts ship a Windows twin of their DaemonSet, for the clusters that need it.
fn is_idle_windows_agent(pod: &AdmittedPod) -> bool {
    let is_for_windows =
        pod.declared.is_daemon_set && pod.scheduling.asked_for(label::OS).eq(["windows"]);
    is_for_windows && !pod.groups.iter().any(|group| group.runs("windows"))
}

/// A group that does not take the pod, and why.
struct RefusingGroup<'a> {
    group: &'a NodeGroup,
    refusal: Refusal<'a>,
    /// Whether the pod is placed on it.
    is_target: bool,
}

fn nothing_fits(check: &WorkloadCheck, pod: &AdmittedPod, context: &ClusterContext) -> Finding {
    // An agent is meant for all the pools that it covers, and so for none in particular.
    let targets = if check.intent.covers() { Vec::new() } else { context.targets(check) };

    let mut refusing = Vec::new();
    for group in pod.groups.iter() {
        if let Fit::No(refusal) = pod.fit(group) {
            let is_target = targets.iter().any(|target| group.belongs_to(target));
            refusing.push(RefusingGroup { group, refusal, is_target });
        }
    }

    let mut message = scheduler_event(&refusing);
    if pod.declared.is_daemon_set {
        message += " The DaemonSet gets no pods, and no event says so.";
    }
    let finding =
        Rule::Unschedulable.finding(message).details(refusing.iter().map(RefusingGroup::explain));

    let Some(meant) = likeliest_meant(&refusing, pod) else { return finding };
    let help = if check.is_unreached() { UNREACHED_HELP.into() } else { meant.help(pod) };
    finding.at(meant.span(check, pod)).pools([&meant.group.name]).help(help)
}

/// The summary that kube-scheduler would give, with pools in place of nodes.
fn scheduler_event(refusing: &[RefusingGroup]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for group in refusing {
        *counts.entry(group.refusal.summary()).or_default() += 1;
    }

    let mut reasons: Vec<_> =
        counts.iter().map(|(reason, count)| format!("{count} pool(s) {reason}")).collect();
    reasons.sort();

    format!("0/{} pools are available: {}.", refusing.len(), reasons.join(", "))
}

/// The group that the pod was meant for: its target, else one that it selects, else one whose
/// taints it tolerates.
fn likeliest_meant<'r, 'a>(
    refusing: &'r [RefusingGroup<'a>],
    pod: &AdmittedPod,
) -> Option<&'r RefusingGroup<'a>> {
    refusing.iter().min_by_key(|candidate| {
        let is_selected = candidate.group.nodes.fit_labels(&pod.scheduling).is_possible();
        let is_tolerated = !matches!(candidate.refusal, Refusal::Taint(_));
        (!candidate.is_target, !is_selected, !is_tolerated)
    })
}

impl<'a> RefusingGroup<'a> {
    fn explain(&self) -> String {
        format!("{} {}", self.group.name, self.group.nodes.explain(self.refusal))
    }

    /// What to put right first. The scheduler looks at taints before labels, but a toleration is of
    /// no use to a pod that does not select the group.
    fn first_obstacle(&self, pod: &'a AdmittedPod) -> Refusal<'a> {
        match self.group.nodes.fit_labels(&pod.scheduling) {
            Fit::No(refusal) => refusal,
            Fit::Yes | Fit::Maybe(_) => self.refusal,
        }
    }

    fn span<'c>(&self, check: &WorkloadCheck<'c>, pod: &'a AdmittedPod) -> Option<&'c Span> {
        match self.first_obstacle(pod) {
            Refusal::Label(requirement) => spans::of_key(check, requirement.key, SELECTING),
            Refusal::Taint(taint) => spans::of_key(check, key_leading_to(taint, pod), SELECTING),
            Refusal::Spread(key) => spans::of_key(check, key, &[Field::TopologySpreadConstraints]),
            Refusal::EmptyTerm => None,
        }
    }

    fn help(&self, pod: &'a AdmittedPod) -> String {
        let target_key = if self.group.kind == GroupKind::Pool { "pool" } else { "computeClass" };

        match self.first_obstacle(pod) {
            Refusal::Label(requirement) if self.is_target => format!(
                "remove or correct {requirement}; Helm merges selectors, so a later values file \
                 can't undo it"
            ),
            Refusal::Label(requirement) => format!(
                "correct {requirement}, or remove it and name a `{target_key}` in the topology"
            ),
            Refusal::Taint(taint) if self.is_target => format!("the pod must tolerate {taint}"),
            Refusal::Taint(taint) => format!(
                "tolerate {taint}; `{target_key}: {}` in the topology writes the selector and its \
                 tolerations together",
                self.group.name
            ),
            Refusal::Spread(key) => {
                format!("use `whenUnsatisfiable: ScheduleAnyway`, or give the pool the label {key}")
            }
            Refusal::EmptyTerm => "remove the empty term".into(),
        }
    }
}

/// The key by which the pod selects the nodes that have `taint`: the taint's own, else its first.
fn key_leading_to<'a>(taint: &'a Taint, pod: &'a AdmittedPod) -> &'a str {
    let keys: Vec<_> = pod.scheduling.requirements().map(|requirement| requirement.key).collect();

    match keys.first() {
        Some(first) if !keys.contains(&taint.key.as_str()) => first,
        _ => &taint.key,
    }
}

/// The API server lets some bad values into a preferred term, and the scheduler then fails as it
/// ranks the nodes.
fn unusable_preference(check: &WorkloadCheck, pod: &AdmittedPod) -> Option<Finding> {
    let terms = &pod.scheduling.affinity.node_affinity.preferred;
    let mut preferences = terms.iter().flat_map(|term| &term.preference.match_expressions);
    let unusable = preferences.find(|requirement| has_bad_value(requirement))?;

    // With just one node there is nothing to rank.
    if pod.sure_groups().map(|group| group.max_nodes).eq([Some(1)]) {
        return None;
    }

    let message = format!(
        "the scheduler can't rank nodes by {}, and leaves the pod Pending where two fit",
        unusable.as_ref()
    );
    Some(
        Rule::Unschedulable
            .finding(message)
            .at(spans::of_key(check, &unusable.key, SELECTING))
            .help("use a valid label value, and an integer for `Gt` and `Lt`"),
    )
}

fn has_bad_value(requirement: &Requirement) -> bool {
    let are_integers = requirement.values.iter().all(|value| value.parse::<i64>().is_ok());
    requirement.check_values().is_err() || (requirement.is_comparison() && !are_integers)
}

/// A DaemonSet's controller makes a pod for each node that fits before the RuntimeClass is applied.
fn pending_daemon_pods(pod: &AdmittedPod) -> Option<Finding> {
    let picked_by = pod.before_runtime_class.as_ref()?;
    let class = pod.declared.runtime_class.as_ref()?;

    let pending: Vec<_> = pod
        .groups
        .iter()
        .filter(|group| group.nodes.fit(picked_by) == Fit::Yes && !pod.fit(group).is_possible())
        .map(|group| &group.name)
        .collect();
    if pending.is_empty() {
        return None;
    }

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
