//! GKE compute classes, built in and custom, on Autopilot and beside pools.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::{Admission, GroupKind, Inventory, NodeGroup, autopilot, gke};
use crate::config::topology::{Cluster, Platform};
use crate::diagnostic::{Findings, invalid};
use crate::k8s::label::{self, Labels};
use crate::k8s::nodes::Label;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::Taint;
use crate::yaml::{self, Dialect, Node};

pub const CLASS_LABEL: &str = "cloud.google.com/compute-class";
/// The class of this name takes the pods that select none, so it has no taint.
pub const DEFAULT: &str = "default";

/// Each built-in class, and the minor version from which Standard clusters have it too.
const BUILT_IN: [(&str, Option<u32>); 8] = [
    ("Accelerator", None),
    ("Balanced", None),
    ("Performance", None),
    ("Scale-Out", None),
    ("autopilot", Some(34)),
    ("autopilot-arm", Some(36)),
    ("autopilot-arm-spot", Some(36)),
    ("autopilot-spot", Some(34)),
];

/// A custom class chooses its own machines, so a pod that selects it can't select these.
const CHOSEN_BY_CLASS: [&str; 13] = [
    "machine-family",
    "machine-type",
    "gke-spot",
    "gke-accelerator",
    "gke-gpu-driver-version",
    "reservation-name",
    "reservation-project",
    "reservation-affinity",
    "gke-ephemeral-storage-local-ssd",
    "gke-boot-disk",
    "gke-boot-disk-size",
    "gke-node-pool-group-name",
    "gke-workload-type",
];

fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|(known, _)| *known == name)
}

pub fn built_in_names<'a>(inventory: &Inventory) -> impl Iterator<Item = &'a str> {
    let is_here = |since: Option<u32>| match inventory.platform {
        Platform::GkeAutopilot => true,
        Platform::Gke => {
            since.is_some_and(|since| inventory.kube_minor.is_none_or(|minor| minor >= since))
        }
        _ => false,
    };
    BUILT_IN.into_iter().filter(move |(_, since)| is_here(*since)).map(|(name, _)| name)
}

/// The declared classes, and the built-in ones that the topology uses.
pub fn groups(cluster: &Cluster, inventory: &Inventory, findings: &mut Findings) -> Vec<NodeGroup> {
    let mut groups = Vec::new();
    for (name, class) in &cluster.compute_classes {
        findings.record(inventory.refuse_class(name, class.span()));
        let is_reserved = ["gke", "autopilot"].iter().any(|prefix| name.starts_with(prefix));
        if class.spec.is_some()
            && !class.external
            && (is_reserved || !label::is_dns_subdomain(name))
        {
            let finding =
                invalid(format!("a custom class can't be called `{name}`")).at(class.span());
            let help = "use lower case, and don't start with `gke` or \
             `autopilot`; a built-in class takes no `spec`";
            findings.push(finding.help(help));
        }
        findings.extend(
            label::check_value(name).err().map(|problem| invalid(problem).at(class.span())),
        );
        let mut group = group(name);
        group.span = class.span().cloned();
        if let Some(spec) = &class.spec {
            add_spec(&mut group, spec, findings);
        }
        groups.push(group);
    }
    if inventory.platform.is_gke() {
        let mut used = BTreeSet::new();
        cluster.topology.node().walk(&mut |_, key, node| {
            used.extend(node.text().filter(|_| &**key == "computeClass"));
            true
        });
        let is_undeclared =
            |name: &&str| used.contains(name) && !cluster.compute_classes.contains_key(*name);
        groups.extend(built_in_names(inventory).filter(is_undeclared).map(group));
    }
    groups.sort_by(|a, b| a.name.cmp(&b.name));
    groups
}

fn group(name: &str) -> NodeGroup {
    let mut nodes = autopilot::nodes_on_demand();
    nodes.labels.insert(CLASS_LABEL.into(), Label::is(name));
    if is_built_in(name) && name != "Scale-Out" && name != "Performance" {
        nodes.labels.insert(
            label::ARCH.into(),
            Label::is(if name.contains("-arm") { "arm64" } else { "amd64" }),
        );
    }
    nodes.taints.extend((name != DEFAULT).then(|| Taint::no_schedule(CLASS_LABEL, name)));
    NodeGroup {
        selector: Ok(Labels::one(CLASS_LABEL, name)),
        ..NodeGroup::new(name, GroupKind::Class, nodes)
    }
}

fn labels_and_taints(config: &Node, findings: &mut Findings) -> (Labels, Vec<Taint>) {
    let field = |key| config.get(key).cloned().unwrap_or_default();
    (
        findings.record(yaml::decode(&field("nodeLabels"), Dialect::AsTyped)).unwrap_or_default(),
        findings.record(yaml::decode(&field("taints"), Dialect::AsTyped)).unwrap_or_default(),
    )
}

fn add_spec(group: &mut NodeGroup, spec: &Node, findings: &mut Findings) {
    if spec.as_map().is_none() {
        return findings.push(invalid("a class's `spec` is a map").at(&spec.span));
    }
    let (labels, taints) =
        labels_and_taints(&spec.get("nodePoolConfig").cloned().unwrap_or_default(), findings);
    labels.pairs().for_each(|(key, value)| group.nodes.imply(key, Label::is(value)));
    group.nodes.taints.splice(0..0, taints);
    let mut arches = BTreeSet::new();
    for priority in spec.items_at("priorities") {
        let (labels, taints) = labels_and_taints(priority, findings);
        // Which priority a node comes from is decided when it is made.
        labels.keys().for_each(|key| group.nodes.imply(key, Label::Unknown));
        group.partial_taints.extend(taints);
        let machine = priority.text_at("machineFamily").or(priority.text_at("machineType"));
        arches.insert(if machine.is_some_and(gke::is_arm_machine) { "arm64" } else { "amd64" });
    }
    if !arches.is_empty() {
        group.nodes.labels.insert(
            label::ARCH.into(),
            Label::OneOf(arches.into_iter().map(str::to_owned).collect()),
        );
    }
}

/// A class's `spec` as its CRD takes it: label values as strings, and taints in Kubernetes'
/// spelling.
pub fn spec_as_manifest(spec: &Node) -> Node {
    let priorities = (0..spec.items_at("priorities").len())
        .map(|index| vec!["priorities".into(), index.to_string()]);
    let mut written = spec.clone();
    for path in priorities.chain([vec!["nodePoolConfig".to_owned()]]) {
        let Some(config) = spec.at(&path) else { continue };
        let (labels, taints) = labels_and_taints(config, &mut Findings::default());
        for (key, node) in [("nodeLabels", Node::of(&labels)), ("taints", Node::of(&taints))] {
            if config.get(key).is_some() {
                written.set(path.iter().map(String::as_str).chain([key]), node);
            }
        }
    }
    written
}

pub fn admit<'a>(inventory: &'a Inventory, pod: &Scheduling) -> Admission<'a> {
    let mut groups = Cow::Borrowed(&inventory.groups[..]);
    let classes: BTreeSet<_> = pod.asked_for(CLASS_LABEL).collect();
    let Some(&class) = classes.first() else { return Admission::Admitted(groups) };
    if classes.len() > 1 {
        let reason = "a pod can select only one compute class".into();
        return Admission::Rejected {
            reason,
            key: CLASS_LABEL.into(),
            remedy: "select one class".into(),
        };
    }
    let is_chosen = |key: &&String| {
        *key == label::INSTANCE_TYPE
            || key
                .strip_prefix("cloud.google.com/")
                .is_some_and(|name| CHOSEN_BY_CLASS.contains(&name))
    };
    if let Some(key) = pod.node_selector.keys().find(is_chosen).filter(|_| !is_built_in(class)) {
        return Admission::Rejected {
            reason: format!("`{key}` can't be selected beside the custom compute class `{class}`"),
            key: key.clone(),
            remedy: "remove that selector, and say it in the class's `priorities`".into(),
        };
    }
    let is_listed =
        groups.iter().any(|group| group.kind == GroupKind::Class && group.name == class);
    if !is_listed && built_in_names(inventory).any(|name| name == class) {
        groups.to_mut().push(group(class));
    }
    Admission::Admitted(groups)
}
