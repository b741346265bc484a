use super::pool_too_small::capacity;
use super::{ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::words::{count, ticked};
use crate::diagnostic::{Finding, Rule};
use crate::features::verify::admit::AdmittedPod;
use crate::k8s::affinity::{Affinity, Term};
use crate::k8s::nodes::Fit;
use crate::k8s::scheduling::Scheduling;
use crate::platform::NodeGroup;
use crate::workload::HostPort;

pub fn check(case: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some((pods, offer)) = case.admitted().filter(|_| case.replicas() > 0) else { return };
    let clash = pods.host_ports.iter().find_map(|port| {
        let rivals = context
            .by_host_port
            .get(&port.number)?
            .iter()
            .map(|&index| &context.cases[index])
            .filter(|other| {
                let is_twin =
                    std::ptr::eq(other.unit, case.unit) && other.workload.id == case.workload.id;
                !is_twin
                    && other.admitted().is_some_and(|(pods, _)| {
                        pods.host_ports.iter().any(|theirs| theirs.clashes_with(port))
                    })
            });
        if pods.is_daemon_set {
            among_agents(case, offer, port, rivals)
        } else {
            crowded_out(case, offer, port, rivals)
        }
    });
    notes.findings.extend(
        clash.map(|finding| finding.help("change a port, or place them on different pools")),
    );
}

fn name(case: &WorkloadCheck) -> String {
    case.unit.app.map_or_else(
        || case.workload.id.to_string(),
        |app| format!("{} of the app `{}`", case.workload.id, app.name),
    )
}

fn is_agent(case: &WorkloadCheck) -> bool {
    case.admitted().is_some_and(|(pods, _)| pods.is_daemon_set)
}

/// A pair is reported once, on the later one, unless the other is not being judged.
fn reports(case: &WorkloadCheck, other: &WorkloadCheck) -> bool {
    !other.unit.is_judged() || other.index < case.index
}

fn takes(case: &WorkloadCheck, group: &NodeGroup) -> bool {
    case.admitted().is_some_and(|(_, offer)| offer.sure().any(|own| own.name == group.name))
}

/// The pools in which one node suits both.
fn shared<'a>(offer: &'a AdmittedPod, other: &WorkloadCheck) -> Vec<&'a NodeGroup> {
    let mut shared: Vec<_> = offer.sure().filter(|group| takes(other, group)).collect();
    if let (Some((_, theirs)), false) = (other.admitted(), shared.is_empty()) {
        let mut both = Scheduling {
            node_selector: offer.pod.node_selector.clone(),
            affinity: offer.pod.affinity.clone(),
            ..Scheduling::default()
        };
        both.affinity.narrow(&theirs.pod.affinity);
        if !theirs.pod.node_selector.is_empty() {
            both.affinity.narrow(&Affinity::requiring(vec![Term::of(&theirs.pod.node_selector)]));
        }
        shared.retain(|group| group.nodes.fit_labels(&both) == Fit::Yes);
    }
    shared
}

/// Two DaemonSets clash on any node that both want. An agent that is being judged alone also
/// answers for the pods that it shuts out.
fn among_agents<'a>(
    case: &WorkloadCheck,
    offer: &AdmittedPod,
    port: &HostPort,
    mut rivals: impl Iterator<Item = &'a WorkloadCheck<'a>>,
) -> Option<Finding> {
    rivals.find_map(|other| {
        let is_due = if is_agent(other) {
            reports(case, other)
        } else {
            !other.unit.is_judged() && other.replicas() > 0
        };
        let shared = Some(other)
            .filter(|_| is_due)
            .map(|other| shared(offer, other))
            .filter(|shared| !shared.is_empty())?;
        let has_room_elsewhere = !is_agent(other)
            && other.admitted().is_some_and(|(_, theirs)| theirs.sure().count() > shared.len());
        let pools = shared.iter().map(|group| &group.name);
        let message = format!(
            "host port {port} is also wanted by {}, on every node of {}",
            name(other),
            ticked(pools.clone())
        );
        (!has_room_elsewhere).then(|| Rule::HostPortClash.finding(message).pools(pools))
    })
}

/// Other pods clash once agents and rivals leave them too few nodes.
fn crowded_out<'a>(
    case: &WorkloadCheck,
    offer: &AdmittedPod,
    port: &HostPort,
    rivals: impl Iterator<Item = &'a WorkloadCheck<'a>>,
) -> Option<Finding> {
    let (agents, others): (Vec<_>, Vec<_>) = rivals.partition(|other| is_agent(other));
    let mut free: Vec<_> = offer.sure().chain(offer.unsure()).collect();
    let pools: Vec<_> = free.iter().map(|group| group.name.clone()).collect();
    let mut holders = Vec::new();
    for agent in agents {
        let (taken, before) = (shared(offer, agent), free.len());
        free.retain(|group| !taken.iter().any(|taken| taken.name == group.name));
        holders.extend((free.len() < before).then_some(agent));
    }
    let nodes = if free.is_empty() { 0 } else { capacity(free.iter().copied(), &offer.pod)? };
    let is_confined = |other: &&WorkloadCheck| {
        let is_inside = |(_, theirs): (_, &AdmittedPod)| {
            theirs.sure().next().is_some()
                && theirs.sure().chain(theirs.unsure()).all(|group| pools.contains(&group.name))
        };
        reports(case, other) && !other.workload.is_hook && other.admitted().is_some_and(is_inside)
    };
    let confined: Vec<_> = others.into_iter().filter(is_confined).collect();
    let needed =
        confined.iter().fold(case.replicas(), |sum, other| sum.saturating_add(other.replicas()));
    let rival = holders.first().or(confined.first()).filter(|_| needed > nodes)?;
    let room = format!(
        "{} of {} can give it to {}",
        count(nodes as usize, "node"),
        ticked(&pools),
        count(needed as usize, "pod")
    );
    Some(
        Rule::HostPortClash
            .finding(format!("host port {port} is also wanted by {}, so only {room}", name(rival)))
            .pools(pools),
    )
}
