//! Finds two workloads that want one host port, on nodes that they must share.
//!
//! Example: two node-exporters with `hostNetwork`, both on 9100.

use super::{AdmittedPod, ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::words::{count, ticked};
use crate::diagnostic::{Finding, Rule};
use crate::k8s::affinity::{Affinity, Term};
use crate::k8s::nodes::Fit;
use crate::k8s::scheduling::Scheduling;
use crate::platform::NodeGroup;
use crate::workload::HostPort;

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let Some(user) = PortUser::of(check) else { return };
    if check.replicas() == 0 {
        return;
    }

    for port in &user.pod.declared.host_ports {
        let rivals = || {
            let others = context.checks_on_host_port(port.number).filter_map(PortUser::of);
            others.filter(|other| !other.is_same_workload(user) && other.wants(port))
        };

        let clash = if user.is_daemon_set() {
            on_every_node(user, port, rivals())
        } else {
            crowded_out(user, port, rivals())
        };

        if let Some(finding) = clash {
            notes.findings.push(finding.help("change a port, or place them on different pools"));
            return;
        }
        if let Some(doubt) = possible_clash(user, port, rivals()) {
            notes.doubt(doubt);
        }
    }
}

/// A DaemonSet that may be on a pool may take the port there. That matters to another DaemonSet, and
/// to a workload that has no other pool.
fn possible_clash<'a>(
    user: PortUser,
    port: &HostPort,
    rivals: impl Iterator<Item = PortUser<'a>>,
) -> Option<String> {
    for rival in rivals.filter(|rival| rival.is_daemon_set()) {
        let both = selecting_both(&user.pod.scheduling, &rival.pod.scheduling);
        let may_share = |group: &&NodeGroup| {
            rival.pod.pool_names().contains(&group.name.as_str())
                && group.nodes.fit_labels(&both).is_possible()
        };
        if !user.is_daemon_set() && !user.pod.sure_groups().all(|group| may_share(&group)) {
            continue;
        }

        for group in user.pod.possible_groups().filter(may_share) {
            if let Some(why) = rival.pod.doubt(group).or_else(|| user.pod.doubt(group)) {
                return Some(format!(
                    "host port {port} may clash with {}: {why}",
                    rival.check.name()
                ));
            }
        }
    }
    None
}

/// Finds a rival that needs the port on nodes where the DaemonSet has it.
///
/// A rival that is no DaemonSet reports that itself, in [`crowded_out`]. It is reported here only
/// if its app is not being judged, and it has no other pool.
fn on_every_node<'a>(
    daemon_set: PortUser,
    port: &HostPort,
    rivals: impl Iterator<Item = PortUser<'a>>,
) -> Option<Finding> {
    for rival in rivals {
        if !rival.is_daemon_set() || !daemon_set.reports_clash_with(rival) {
            continue;
        }

        let shared = daemon_set.pools_shared_with(rival);
        let can_go_elsewhere =
            !rival.is_daemon_set() && rival.pod.sure_groups().count() > shared.len();
        if shared.is_empty() || can_go_elsewhere {
            continue;
        }

        let message = format!(
            "host port {port} is also wanted by {}, on every node of {}",
            rival.check.name(),
            ticked(&shared)
        );
        return Some(Rule::HostPortClash.finding(message).pools(shared));
    }
    None
}

/// Finds whether the rivals of a workload that is no DaemonSet leave it too few nodes.
fn crowded_out<'a>(
    user: PortUser,
    port: &HostPort,
    rivals: impl Iterator<Item = PortUser<'a>>,
) -> Option<Finding> {
    let (daemon_sets, mut others): (Vec<_>, Vec<_>) =
        rivals.partition(|rival| rival.is_daemon_set());
    let pools = user.pod.pool_names();

    // A DaemonSet takes the port on every node of a pool.
    let mut free: Vec<_> = user.pod.possible_groups().collect();
    let mut first_holder = None;
    for daemon_set in daemon_sets {
        let taken = user.pools_shared_with(daemon_set);
        if first_holder.is_none() && !taken.is_empty() {
            first_holder = Some(daemon_set);
        }
        free.retain(|group| !taken.contains(&group.name.as_str()));
    }
    let nodes = user.pod.max_nodes_in(free.into_iter());

    // Each pod that has nowhere else to go takes it on one more node. A hook does not stay.
    others.retain(|rival| {
        user.reports_clash_with(*rival)
            && !rival.check.workload.is_hook()
            && rival.is_confined_to(&pools)
    });
    let needed = others
        .iter()
        .map(|rival| rival.check.replicas())
        .fold(user.check.replicas(), u64::saturating_add);

    if needed <= nodes {
        return None;
    }
    let rival = first_holder.or(others.first().copied())?;

    let message = format!(
        "host port {port} is also wanted by {}, so only {} of {} can give it to {}",
        rival.check.name(),
        count(nodes as usize, "node"),
        ticked(&pools),
        count(needed as usize, "pod")
    );
    Some(Rule::HostPortClash.finding(message).pools(pools))
}

/// A workload whose pod reaches the scheduler, and so can take a port.
#[derive(Clone, Copy)]
struct PortUser<'a> {
    check: &'a WorkloadCheck<'a>,
    pod: &'a AdmittedPod<'a>,
}

impl<'a> PortUser<'a> {
    fn of(check: &'a WorkloadCheck<'a>) -> Option<Self> {
        Some(Self { check, pod: check.admitted()? })
    }

    fn is_daemon_set(self) -> bool {
        self.pod.declared.is_daemon_set
    }

    /// Also true of one workload's install and its upgrade.
    fn is_same_workload(self, other: PortUser) -> bool {
        self.check.app_index == other.check.app_index
            && self.check.workload.id == other.check.workload.id
    }

    fn wants(self, port: &HostPort) -> bool {
        self.pod.declared.host_ports.iter().any(|wanted| wanted.clashes_with(port))
    }

    /// A pair is reported once: on the later one.
    fn reports_clash_with(self, other: PortUser) -> bool {
        other.check.index < self.check.index
    }

    fn is_confined_to(self, pools: &[&str]) -> bool {
        self.pod.surely_fits()
            && self.pod.possible_groups().all(|group| pools.contains(&group.name.as_str()))
    }

    /// The pools in which one node surely suits both.
    fn pools_shared_with(self, other: PortUser) -> Vec<&'a str> {
        let takes_other =
            |group: &&NodeGroup| other.pod.sure_groups().any(|theirs| theirs.name == group.name);
        let mut shared: Vec<_> = self.pod.sure_groups().filter(takes_other).collect();

        // Two pods can share a pool and still no node, as where they select different zones.
        if !shared.is_empty() {
            let both = selecting_both(&self.pod.scheduling, &other.pod.scheduling);
            shared.retain(|group| group.nodes.fit_labels(&both) == Fit::Yes);
        }
        shared.into_iter().map(|group| group.name.as_str()).collect()
    }
}

/// A pod that selects only the nodes that both of these do.
fn selecting_both(first: &Scheduling, second: &Scheduling) -> Scheduling {
    let mut affinity = first.affinity.clone();
    affinity.narrow(&second.affinity);
    if !second.node_selector.is_empty() {
        affinity.narrow(&Affinity::requiring(vec![Term::of(&second.node_selector)]));
    }

    Scheduling { node_selector: first.node_selector.clone(), affinity, ..Scheduling::default() }
}
