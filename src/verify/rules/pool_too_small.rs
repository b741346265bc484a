//! Finds a workload of which some replicas stay Pending, at rest or in a rollout.
//!
//! Example: two host-network replicas on a pool of two nodes, whose rollout starts a third pod.

use super::{AdmittedPod, ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::words::{count, join, ticked};
use crate::diagnostic::{Finding, Rule, Severity};
use crate::k8s::label;
use crate::scheduler::admitted_pod::Place;
use crate::scheduler::room::capacity::{self, Cause, Phase, Shortage};
use crate::scheduler::selection::NO_LIMIT;

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(pod) = check.admitted().filter(|pod| !pod.fits_nowhere()) else { return };

    let finding = if pod.declared.is_daemon_set {
        surge_on_one_node(check, pod, context)
    } else {
        at_rest(check, context)
            .or_else(|| in_rollout(check, pod, context))
            .or_else(|| scaled_up(check, context))
    };
    notes.findings.extend(finding.map(|finding| finding.pools(pod.pool_names())));
}

/// A DaemonSet's new pod has only the node that its old one is on.
fn surge_on_one_node(
    check: &WorkloadCheck,
    pod: &AdmittedPod,
    context: &ClusterContext,
) -> Option<Finding> {
    pod.declared.rollout.as_ref()?;

    let lacks_room = |place: &&Place| {
        let holds_two = |index| {
            context.schedule.room.node_for(check, place.group, index).holds(&pod.requests) >= 2
        };
        place.is_sure && !place.types.ones().any(holds_two)
    };
    let problem = match pod.declared.host_ports.first() {
        Some(port) => format!("both want host port {port}"),
        None => format!(
            "no node of `{}` has room for both",
            pod.group_of(pod.places.iter().find(lacks_room)?).name
        ),
    };

    let message = format!("a rollout starts the new pod beside the old one, and {problem}");
    Some(Rule::PoolTooSmall.finding(message).help("set `maxSurge: 0` and `maxUnavailable: 1`"))
}

fn at_rest(check: &WorkloadCheck, context: &ClusterContext) -> Option<Finding> {
    let shortage = capacity::shortage(check, context.schedule, check.replicas(), Phase::AtRest)?;

    let help = match shortage.cause {
        Cause::Spread(_) => {
            "use `whenUnsatisfiable: ScheduleAnyway`, or give it more domains with room; \
             `nodeTaintsPolicy: Honor` leaves out the nodes that it does not tolerate"
        }
        Cause::Affinity(_) => "make the affinity preferred, or lower the replicas or the requests",
        Cause::Claim(_) => "give each replica a claim of its own, as a StatefulSet does",
        Cause::Size => {
            "lower the replicas or the requests, let the pool grow, or add a pool to the placement"
        }
        _ => "lower the replicas, raise `nodes.max`, or add a pool to the placement",
    };
    Some(finding(check, context, &shortage, check.replicas(), "")?.help(help))
}

fn in_rollout(
    check: &WorkloadCheck,
    pod: &AdmittedPod,
    context: &ClusterContext,
) -> Option<Finding> {
    let rollout = pod.declared.rollout.as_ref()?;
    let spare = Some(rollout.spare_pods(check.replicas())).filter(|spare| *spare > 0)?;

    let needed = check.replicas().saturating_add(spare);
    let shortage = capacity::shortage(check, context.schedule, needed, Phase::Rollout)?;
    let help = format!("{}, or raise `nodes.max`", rollout.remedy());
    Some(finding(check, context, &shortage, needed, " during a rollout")?.help(help))
}

fn scaled_up(check: &WorkloadCheck, context: &ClusterContext) -> Option<Finding> {
    let needed = u64::try_from(check.autoscaler?.max_replicas?).ok()?;
    let shortage = capacity::shortage(check, context.schedule, needed, Phase::AtRest)?;

    let finding = finding(check, context, &shortage, needed, " at its autoscaler's maximum")?;
    Some(finding.severity(Severity::Warning).help("lower `maxReplicas`, or let the pool grow"))
}

fn finding(
    check: &WorkloadCheck,
    context: &ClusterContext,
    shortage: &Shortage,
    needed: u64,
    when: &str,
) -> Option<Finding> {
    let pod = check.admitted()?;
    let (cause, noun) = match &shortage.cause {
        Cause::HostPort(port) => (format!("host port {port}"), "node".into()),
        Cause::AntiAffinity(key) => ("required anti-affinity".into(), domain_noun(key)),
        Cause::Size => ("its requests".into(), "pod".into()),
        Cause::Spread(constraint) => {
            (format!("its spread over {}", constraint.topology_key), "pod".into())
        }
        Cause::Rivals(key, rivals) => {
            let names = join(rivals.iter().take(3).map(|rival| context.checks[rival.index].name()));
            (format!("required anti-affinity by {key} to {names}"), "pod".into())
        }
        Cause::Affinity(key) => (format!("required affinity by {key}"), "pod".into()),
        Cause::Claim(name) => (format!("the ReadWriteOncePod claim `{name}`"), "pod".into()),
    };

    let finding = Rule::PoolTooSmall.finding(format!(
        "because of {cause} it needs {}{when}, and can have {} in {}",
        count(needed as usize, &noun),
        shortage.pods,
        ticked(pod.pool_names())
    ));
    if !matches!(shortage.cause, Cause::Size) {
        return Some(finding);
    }
    Some(finding.details(pod.places.iter().filter_map(|place| describe_size(pod, place, context))))
}

fn domain_noun(key: &str) -> String {
    if key == label::HOSTNAME { "node".into() } else { format!("{key} value") }
}

/// What limits the pods in one pool.
fn describe_size(pod: &AdmittedPod, place: &Place, context: &ClusterContext) -> Option<String> {
    let group = pod.group_of(place);
    let nodes = place.types.ones().map(|index| context.schedule.room.node(place.group, index));
    let node = nodes.max_by_key(|node| node.holds(&pod.requests))?;

    let known = pod
        .requests
        .iter()
        .filter_map(|(resource, asked)| Some((resource, asked, node.free(resource)?)));
    let (resource, asked, _) = known.min_by_key(|(_, asked, free)| free.holds(**asked))?;

    let size = match pod.selection(group).max_nodes() {
        NO_LIMIT => format!("the limits {}", group.machines.as_ref()?.limits),
        nodes => format!("up to {} for it", count(nodes as usize, "node")),
    };
    Some(format!(
        "{} has {size}; a node {}, and each pod asks for {}",
        group.name,
        node.describe(resource),
        resource.show(*asked)
    ))
}
