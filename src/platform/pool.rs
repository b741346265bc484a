//! One declared pool as a group of nodes.

use std::sync::Arc;

use super::description::{self, PoolFacts};
use super::group::{Access, GroupKind, NodeGroup};
use super::machines::Machines;
use super::node_count::NodeCount;
use super::provisioner;
use super::{detect, karpenter, node_count, on_demand, selector};
use crate::config::topology::{Platform, Pool, Provisioner, Unknown};
use crate::diagnostic::{Finding, Findings, invalid};
use crate::k8s::label::{self, LabelValue};
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::taint::Taint;
use crate::yaml::Located;

/// The label in which a platform puts the name of a managed pool.
pub fn name_label(platform: Platform) -> Option<&'static str> {
    (platform != Platform::Kubernetes).then(|| description::of(platform).name_label())
}

/// The nodes of a pool, whatever is wrong with it.
pub fn nodes_of(platform: Platform, name: &str, pool: &Located<Pool>) -> Nodes {
    group(platform, None, name, pool, &mut Findings::default()).nodes
}

/// `minor` is the cluster's version of Kubernetes.
pub fn group(
    platform: Platform,
    minor: Option<u32>,
    name: &str,
    pool: &Located<Pool>,
    findings: &mut Findings,
) -> NodeGroup {
    let provisioner = provisioner::provisioner_of(pool);
    findings.extend(misplaced_provisioner(provisioner, platform, pool));
    node_count::check(pool, findings);

    let mut nodes = declared_nodes(pool, findings);
    let machines = Machines::of(pool, &nodes, platform, minor);

    let name_label = label_for_name(platform, provisioner, name, pool);
    if let Some(key) = name_label {
        // The nodes carry their pool's real name, which a guessed or a generated one is not.
        let is_real_name = !pool.inferred && !pool.generated_name;
        nodes.imply(key, if is_real_name { Label::is(name) } else { Label::Present });
    }
    add_implied(&mut nodes, &PoolFacts { pool, platform, provisioner, machines: &machines });

    let zones = nodes.label(label::ZONE).values().map(|zones| zones.len() as u64);
    let is_made_to_fit =
        matches!(provisioner, Provisioner::Fargate | Provisioner::AutoProvisioning);
    let selected_by =
        if provisioner == Provisioner::Fargate { Some(detect::COMPUTE_TYPE) } else { name_label };
    let declared_at_startup =
        pool.taints.iter().filter(|taint| description::is_startup_taint(&taint.key));

    NodeGroup {
        startup_taints: declared_at_startup
            .chain(&pool.startup_taints)
            .map(|taint| Taint::clone(taint))
            .collect(),
        selector: selector::of_pool(name, pool, &nodes, selected_by, findings),
        count: NodeCount::of(pool, zones, provisioner.is_karpenter() || is_made_to_fit),
        machines: (!is_made_to_fit).then(|| Arc::new(machines)),
        reserved_ports: pool.reserved_ports.clone(),
        access: access(provisioner, pool),
        is_inferred: pool.inferred,
        span: pool.span().cloned(),
        ..NodeGroup::new(name, GroupKind::Pool, nodes)
    }
}

fn misplaced_provisioner(
    provisioner: Provisioner,
    platform: Platform,
    pool: &Located<Pool>,
) -> Option<Finding> {
    let (is_right, problem) = match provisioner {
        Provisioner::Fargate => (platform == Platform::Eks, "Fargate needs `platform: eks`"),
        Provisioner::AutoProvisioning => (
            platform == Platform::Gke,
            "auto-provisioning needs `platform: gke`; on AKS it is `karpenter`",
        ),
        _ => (pool.fargate_selectors.is_empty(), "`fargateSelectors` needs `provisioner: fargate`"),
    };
    (!is_right).then(|| invalid(problem).at(pool.span()))
}

fn access(provisioner: Provisioner, pool: &Pool) -> Access {
    match provisioner {
        Provisioner::Fargate if pool.fargate_selectors.is_empty() => {
            Access::Fallback("the selectors of its Fargate profiles are not known")
        }
        Provisioner::AutoProvisioning => Access::Fallback("it is up to GKE which pools it makes"),
        _ => Access::Open,
    }
}

/// The label that holds this pool's name, if there is one and the name can be a label's value.
fn label_for_name<'a>(
    platform: Platform,
    provisioner: Provisioner,
    name: &str,
    pool: &'a Pool,
) -> Option<&'a str> {
    if label::check_value(name).is_err() {
        return None;
    }

    match (&pool.name_label, provisioner) {
        (Some(key), _) => Some(&key.0),
        (None, Provisioner::Managed) => name_label(platform),
        (None, Provisioner::Karpenter | Provisioner::AutoMode) => {
            Some(provisioner::NODE_POOL_LABEL)
        }
        (None, Provisioner::SelfManaged | Provisioner::Fargate | Provisioner::AutoProvisioning) => {
            None
        }
    }
}

/// The nodes with only the labels and taints that the topology gives.
fn declared_nodes(pool: &Located<Pool>, findings: &mut Findings) -> Nodes {
    let mut nodes = Nodes {
        labels: pool.labels.pairs().map(|(key, value)| (key.into(), Label::is(value))).collect(),
        more_labels: pool.inferred || pool.unknown.contains(&Unknown::Labels),
        more_taints: pool.inferred || pool.unknown.contains(&Unknown::Taints),
        ..Nodes::default()
    };
    add_field_labels(&mut nodes, pool, findings);

    for (key, value) in pool.platform_labels.pairs() {
        nodes.imply(key, Label::is(value));
    }
    for (keys, label) in
        [(&pool.absent_labels, Label::Absent), (&pool.unknown_labels, Label::Unknown)]
    {
        for key in keys {
            nodes.imply(&key.0, label.clone());
        }
    }

    for taint in pool.taints.iter().filter(|taint| !description::is_startup_taint(&taint.key)) {
        nodes.imply_taint(Taint::clone(taint));
        if !nodes.taints.contains(taint) {
            let message =
                format!("a node can't carry two `{}` taints with the same effect", taint.key);
            findings.push(invalid(message).at(taint.span()));
        }
    }
    nodes
}

/// Adds the labels that a pool has fields for, such as `zones`.
fn add_field_labels(nodes: &mut Nodes, pool: &Located<Pool>, findings: &mut Findings) {
    let machine_types: &[LabelValue] = match &pool.machine_type {
        Some(types) => types.as_slice(),
        None => &[],
    };
    let fields = [
        ("os", label::OS, pool.os.as_slice()),
        ("arch", label::ARCH, pool.arch.as_slice()),
        ("zones", label::ZONE, pool.zones.as_slice()),
        ("machineType", label::INSTANCE_TYPE, machine_types),
        ("hosts", label::HOSTNAME, pool.hosts.as_slice()),
    ];

    for (field, key, values) in fields {
        if values.is_empty() {
            continue;
        }

        let label = Label::OneOf(values.iter().map(|value| value.0.clone()).collect());
        if nodes.labels.get(key).is_some_and(|declared| *declared != label) {
            let message = format!("`{field}` disagrees with the label `{key}`");
            findings.push(invalid(message).at(pool.span_of(&[field])));
        }
        nodes.labels.insert(key.into(), label);
    }
}

/// Adds what the nodes get without being declared. For each label, the first to set it wins.
fn add_implied(nodes: &mut Nodes, facts: &PoolFacts) {
    match facts.provisioner {
        Provisioner::AutoProvisioning => return on_demand::add_labels(nodes),
        Provisioner::Karpenter | Provisioner::AutoMode => {
            karpenter::add_required_labels(nodes, facts.pool, facts.machines)
        }
        _ => facts.machines.add_labels(nodes),
    }

    let name_label = facts.pool.name_label.as_ref().map(|key| key.0.as_str());
    for description in description::for_pool(facts.platform, name_label) {
        for rule in &description.nodes {
            rule.apply(facts, nodes);
        }
    }
}
