//! Finds a pod that no pool takes, or that stays Pending all the same.
//!
//! Example: the pod selects `dedicated: cache`, and does not tolerate that pool's taint.

use std::collections::BTreeMap;

use super::obstacle::RefusingGroup;
use super::{AdmittedPod, ClusterContext, Notes, SELECTING, WorkloadCheck, spans, unreached_help};
use super::{daemonset_gap, near_miss};
use crate::diagnostic::Doubt;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule, Span};
use crate::k8s::label;
use crate::k8s::nodes::{Fit, Refusal};
use crate::k8s::resources::Quantity;
use crate::k8s::scheduling::Field;
use crate::k8s::selector::Requirement;
use crate::k8s::taint::Taint;
use crate::platform::{GroupKind, NodeGroup};
use crate::scheduler::admitted_pod::Obstacle;
use crate::scheduler::neighbours;
use crate::yaml::Node;

const HOOK_HELP: &str = "a hook often takes none of its chart's values, so a `pool` may not \
    reach it: `topogen learn` finds its keys, and without any it takes a post-renderer or an \
    untainted pool";

const SEVERAL_TAINTS_HELP: &str = "each pool that it could use has a taint: choose one with `pool` \
    in the topology, which writes the selector and its tolerations together";

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.admitted() else { return };

    if pod.surely_fits() {
        let finding = unusable_preference(check, pod)
            .or_else(|| pending_daemon_pods(pod))
            .or_else(|| crowded_daemon_pods(check, context));
        notes.findings.extend(finding);
        notes.doubts.extend(neighbours::doubt(check, pod, context.schedule).map(Doubt::new));
    } else if let Some(group) = pod.unsure_groups().next() {
        notes.doubts.extend(pod.doubt(group).map(Doubt::new));
        notes.findings.extend(near_miss::finding(check, pod, context));
    } else if is_idle_windows_agent(pod) {
        let message =
            "the DaemonSet is for Windows, and stays idle while the cluster has no such nodes";
        notes.findings.push(Rule::LeftAlone.finding(message));
    } else if pod.groups.is_empty() || pod.groups.iter().any(|group| group.is_inferred) {
        let doubt = "no pool fits, but the cluster's real pools are not known: import them";
        notes.doubt(doubt);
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

fn nothing_fits(check: &WorkloadCheck, pod: &AdmittedPod, context: &ClusterContext) -> Finding {
    let refusing: Vec<_> =
        pod.groups.iter().filter_map(|group| RefusingGroup::of(check, group, context)).collect();

    let mut message = scheduler_event(&refusing);
    if pod.declared.is_daemon_set && !refusing.iter().any(leaves_pods_pending) {
        message += " The DaemonSet gets no pods, and no event says so.";
    }
    let changes = pod.changed_by.iter().map(|by| format!("{by} changes its scheduling"));
    let finding = Rule::Unschedulable
        .finding(message)
        .details(refusing.iter().map(RefusingGroup::explain).chain(changes));

    // An agent is meant for all the pools that it covers, and so for none in particular.
    let targets = if check.intent.covers() { Vec::new() } else { context.targets(check) };
    let is_target = |group: &NodeGroup| targets.iter().any(|target| group.belongs_to(target));
    let Some(meant) = likeliest_meant(&refusing, is_target) else { return finding };
    let finding = finding.pools([&meant.group.name]);

    let Some(refusal) = first_refusal(meant) else {
        let rule = if matches!(meant.obstacle, Obstacle::ReservedPort(_)) {
            Rule::HostPortClash
        } else {
            finding.rule
        };
        let is_too_much = |name: &str, amount: &Node| {
            meant.lacking().iter().any(|resource| {
                resource.name() == name
                    && Quantity::read(amount) == Ok(pod.requests.amount(resource))
            })
        };
        return Finding {
            rule,
            help: meant.help(),
            ..finding.at(spans::of_amount(check, is_too_much))
        };
    };
    let help = if check.is_unreached() || check.is_unsteerable(context.plan) {
        unreached_help(check).into()
    } else if check.workload.is_hook() && !is_target(meant.group) && check.rendered.chart.is_some()
    {
        HOOK_HELP.into()
    } else if targets.is_empty() && !check.intent.covers() && is_kept_off_several(&refusing) {
        SEVERAL_TAINTS_HELP.into()
    } else {
        help(refusal, meant.group, is_target(meant.group))
    };
    finding.at(span(refusal, check, pod)).help(help)
}

/// The summary that kube-scheduler would give, with pools in place of nodes.
fn scheduler_event(refusing: &[RefusingGroup]) -> String {
    let mut counts = BTreeMap::<String, usize>::new();
    for summary in refusing.iter().flat_map(RefusingGroup::summaries) {
        *counts.entry(summary).or_default() += 1;
    }

    let mut reasons: Vec<_> =
        counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    reasons.sort();
    format!("0/{} pools are available: {}.", refusing.len(), reasons.join(", "))
}

/// The group that the pod was meant for: its target, else one that it selects, else one whose
/// taints it tolerates.
fn likeliest_meant<'r, 'a>(
    refusing: &'r [RefusingGroup<'a>],
    is_target: impl Fn(&NodeGroup) -> bool,
) -> Option<&'r RefusingGroup<'a>> {
    refusing.iter().min_by_key(|candidate| {
        let is_selected = candidate.group.nodes.fit_labels(&candidate.pod.scheduling).is_possible();
        let is_tolerated = !matches!(candidate.obstacle, Obstacle::Filter(Refusal::Taint(_)));
        (
            !is_target(candidate.group),
            !is_selected,
            !candidate.group.can_have_nodes(),
            !is_tolerated,
            candidate.lacking().len(),
        )
    })
}

/// Whether only a taint keeps the pod off each of several groups, so that none is the evident one.
fn is_kept_off_several(refusing: &[RefusingGroup]) -> bool {
    let tainted = refusing
        .iter()
        .filter(|candidate| matches!(first_refusal(candidate), Some(Refusal::Taint(_))));
    tainted.count() > 1
}

/// The taint or label to put right first. The scheduler looks at taints before labels, but a
/// toleration is of no use to a pod that does not select the group.
fn first_refusal<'a>(refusing: &RefusingGroup<'a>) -> Option<Refusal<'a>> {
    let Obstacle::Filter(by_scheduler) = refusing.obstacle else { return None };
    match refusing.group.nodes.fit_labels(&refusing.pod.scheduling) {
        Fit::No(refusal) => Some(refusal),
        Fit::Yes | Fit::Maybe(_) => Some(by_scheduler),
    }
}

fn span<'c>(refusal: Refusal, check: &WorkloadCheck<'c>, pod: &AdmittedPod) -> Option<&'c Span> {
    match refusal {
        Refusal::Label(requirement) => spans::of_key(check, requirement.key, SELECTING),
        Refusal::Taint(taint) => spans::of_key(check, key_leading_to(taint, pod), SELECTING),
        Refusal::Spread(key) => spans::of_key(check, key, &[Field::TopologySpreadConstraints]),
        Refusal::EmptyTerm => None,
    }
}

/// `is_target` says whether the pod is placed on `group`.
fn help(refusal: Refusal, group: &NodeGroup, is_target: bool) -> String {
    let target_key = if group.kind == GroupKind::Pool { "pool" } else { "computeClass" };
    match refusal {
        Refusal::Label(requirement) if is_target => format!(
            "remove or correct {requirement} where it is set; Helm merges selectors, so a later \
             values file drops a key only with `{}: null`",
            requirement.key
        ),
        Refusal::Label(requirement) => format!(
            "if a pool has {requirement}, import or declare that; else correct it, or replace it \
             with a `{target_key}` in the topology"
        ),
        Refusal::Taint(taint) if is_target => format!("the pod must tolerate {taint}"),
        Refusal::Taint(taint) => format!(
            "tolerate {taint}; `{target_key}: {}` in the topology writes the selector and its \
             tolerations together",
            group.name
        ),
        Refusal::Spread(key) => {
            format!("use `whenUnsatisfiable: ScheduleAnyway`, or give the pool the label {key}")
        }
        Refusal::EmptyTerm => "remove the empty term".into(),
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
    if pod.max_nodes_in(pod.sure_groups()) == 1 {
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

/// A DaemonSet's controller makes a pod for each node that fits before admission changes that pod.
fn pending_daemon_pods(pod: &AdmittedPod) -> Option<Finding> {
    let picked_by = pod.picked_by.as_ref()?;

    let pending: Vec<_> = pod
        .groups
        .iter()
        .filter(|group| {
            group.nodes.fit(picked_by) == Fit::Yes
                && matches!(pod.obstacle(group), Some(Obstacle::Filter(_)))
        })
        .map(|group| &group.name)
        .collect();
    if pending.is_empty() {
        return None;
    }

    let message = format!(
        "the DaemonSet leaves Pending pods for {}, which {} rules out",
        ticked(&pending),
        pod.changed_by.join(" or ")
    );
    Some(
        Rule::Unschedulable
            .finding(message)
            .pools(pending)
            .help("give the DaemonSet's own template that selector, and its tolerations"),
    )
}

/// A DaemonSet's controller picks nodes by their labels and taints alone.
fn leaves_pods_pending(refusing: &RefusingGroup) -> bool {
    match refusing.obstacle {
        Obstacle::NoNodes | Obstacle::Closed(_) | Obstacle::Filter(_) => false,
        Obstacle::Crowded(place, _) => place.is_sure,
        Obstacle::ReservedPort(_) | Obstacle::Volume(_) => true,
    }
}

/// The pools that a DaemonSet is meant for are left to `daemonset-gap`.
fn crowded_daemon_pods(check: &WorkloadCheck, context: &ClusterContext) -> Option<Finding> {
    let pod = check.admitted().filter(|pod| pod.declared.is_daemon_set)?;
    let targets = daemonset_gap::expected_groups(check, pod);

    let others = pod
        .groups
        .iter()
        .filter(|group| !targets.iter().any(|target| target.is(group.kind, &group.name)));
    let pending: Vec<_> = others
        .filter_map(|group| RefusingGroup::of(check, group, context))
        .filter(leaves_pods_pending)
        .collect();
    let first = pending.first()?;

    let names = pending.iter().map(|refusing| &refusing.group.name);
    let rule = if matches!(first.obstacle, Obstacle::ReservedPort(_)) {
        Rule::HostPortClash
    } else {
        Rule::Unschedulable
    };
    let message = format!(
        "the DaemonSet leaves Pending pods on {}: {}",
        ticked(names.clone()),
        first.summaries().join(", ")
    );
    Some(Finding {
        help: first.help(),
        ..rule.finding(message).details(pending.iter().map(RefusingGroup::explain)).pools(names)
    })
}
