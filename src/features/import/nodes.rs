//! Pools from a cluster's Node objects.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::{Draft, read_taints, taint_key};
use super::{Item, Owner};
use crate::config::topology::Platform;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Rule};
use crate::k8s::label::{self, Labels};
use crate::k8s::manifest::Manifest;
use crate::k8s::selector::Requirement;
use crate::platform::{self, KARPENTER_LABEL};
use crate::yaml::Node;

/// The labels that hold a pool's name, by precedence.
const NAME_LABELS: [&str; 10] = [
    KARPENTER_LABEL,
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "kubernetes.azure.com/agentpool",
    super::terraform::DIGITALOCEAN_LABEL,
    super::terraform::SCALEWAY_LABEL,
    "alpha.eksctl.io/nodegroup-name",
    "node.cluster.x-k8s.io/pool",
    "kops.k8s.io/instancegroup",
    "hcloud/node-group",
];

/// Labels under these are a platform's own.
const PLATFORM_DOMAINS: [&str; 10] = [
    "cloud.google.com",
    "gke.io",
    "amazonaws.com",
    "k8s.aws",
    "aws.com",
    "eksctl.io",
    "azure.com",
    "karpenter.sh",
    "digitalocean.com",
    "topology.csi.scaleway.com",
];

/// What a node is, less all that a Node object holds besides.
pub struct Machine {
    name: String,
    labels: Labels,
    taints: BTreeSet<String>,
}

impl Machine {
    pub fn of(node: &Manifest) -> Self {
        let labels = node
            .entries_at("metadata.labels")
            .map(|(key, value)| (&**key, value.text().unwrap_or_default()))
            .collect();
        let taints = read_taints(node.dig("spec.taints"))
            .0
            .into_iter()
            .filter(|taint| !is_transient(taint_key(taint)))
            .collect();
        Self { name: node.name().into(), labels, taints }
    }

    fn pool(&self) -> Option<(&'static str, &str)> {
        NAME_LABELS.into_iter().find_map(|key| Some((key, self.labels.value(key)?)))
    }

    fn platform(&self) -> Platform {
        let has = |domains: &[&str]| self.labels.keys().any(|key| label::is_under(key, domains));
        match () {
            () if has(&["cloud.google.com"]) && self.name.starts_with("gk3-") => {
                Platform::GkeAutopilot
            }
            () if has(&["cloud.google.com"]) => Platform::Gke,
            () if has(&["eks.amazonaws.com", "karpenter.k8s.aws", "eksctl.io"]) => Platform::Eks,
            () if has(&["kubernetes.azure.com"]) => Platform::Aks,
            () => Platform::Kubernetes,
        }
    }

    /// The labels that someone declared for the node's pool.
    fn declared(&self, platform: Platform) -> impl Iterator<Item = (&str, &str)> {
        self.labels.pairs().filter(move |(key, value)| {
            let is_field =
                [label::OS, label::ARCH, label::ZONE, label::INSTANCE_TYPE, label::HOSTNAME]
                    .contains(key);
            let is_per_node = *value == self.name
                || key.ends_with("ds-ready")
                || key.ends_with("/node")
                || key.ends_with("/zone");
            let is_clouds = platform != Platform::Kubernetes
                && ([
                    "agentpool",
                    label::REGION,
                    "kubernetes.io/role",
                    "node-role.kubernetes.io/agent",
                ]
                .contains(key)
                    || key.starts_with("k8s.io/"));
            let is_platforms =
                label::is_under(key, &PLATFORM_DOMAINS) && *key != platform::CLASS_LABEL;
            let is_name = self.pool().is_some_and(|(name_label, _)| name_label == *key);
            !(is_field
                || is_per_node
                || is_clouds
                || is_platforms
                || is_name
                || label::DEPRECATED.iter().any(|(old, _)| old == key))
        })
    }
}

/// Set by a controller for a while: on a node that is starting, draining or unwell.
fn is_transient(key: &str) -> bool {
    let domains = [
        "node.kubernetes.io",
        "node.cloudprovider.kubernetes.io",
        "karpenter.sh",
        "node.cluster.x-k8s.io",
        "aws-node-termination-handler",
    ];
    label::is_under(key, &domains) && key != "node.kubernetes.io/os"
        || key.ends_with("OfClusterAutoscaler")
        || [
            "ByClusterAutoscaler",
            "/agent-not-ready",
            "/impending-node-termination",
            "/kured-node-reboot",
        ]
        .iter()
        .any(|end| key.ends_with(end))
        || key.contains("startup-taint.cluster-autoscaler")
}

pub fn items(machines: &[Machine], findings: &mut Findings) -> Vec<Item> {
    let owner = Owner::default();
    let Some(first) = machines.first() else { return Vec::new() };
    let platform = machines
        .iter()
        .map(Machine::platform)
        .find(|platform| *platform != Platform::Kubernetes)
        .unwrap_or(first.platform());
    let mut items = vec![Item::platform(&owner, platform)];
    let mut pools = BTreeMap::<_, Vec<&Machine>>::new();
    for machine in machines.iter().filter(|_| platform != Platform::GkeAutopilot) {
        // Nodes that no label groups are one pool where nothing tells them apart.
        let shape = [label::OS, label::ARCH].map(|key| machine.labels.value(key));
        let signature = machine
            .pool()
            .is_none()
            .then(|| (machine.declared(platform).collect::<Vec<_>>(), &machine.taints, shape));
        pools.entry((signature, machine.pool())).or_default().push(machine);
    }
    let mut taken = BTreeSet::new();
    for ((_, named), members) in pools {
        let (draft, uneven) = pool(&members, platform, named.map(|(key, _)| key));
        let name = named
            .map_or_else(|| unique_name(&draft, "default", &mut taken), |(_, name)| name.into());
        if !uneven.is_empty() {
            findings.push(
                Rule::LeftAlone
                    .finding(format!(
                        "only some nodes of `{name}` have {}, so that is left out",
                        ticked(uneven)
                    ))
                    .pools([&name]),
            );
        }
        items.push(draft.into_item(&owner, &name));
        taken.insert(name);
    }
    items
}

/// What all members share, and the keys of what they don't.
fn pool<'a>(
    members: &[&'a Machine],
    platform: Platform,
    name_label: Option<&'static str>,
) -> (Draft, BTreeSet<&'a str>) {
    let values = |key| {
        members.iter().filter_map(|machine| machine.labels.value(key)).collect::<BTreeSet<_>>()
    };
    let all_have = |key: &str, value: &str| {
        members.iter().all(|machine| machine.labels.value(key) == Some(value))
    };
    let only = |key| {
        values(key).first().filter(|value| all_have(key, value)).map(|value| (*value).to_owned())
    };
    let labels: BTreeSet<_> =
        members.iter().flat_map(|machine| machine.declared(platform)).collect();
    let taints: BTreeSet<_> = members.iter().flat_map(|machine| &machine.taints).collect();
    let (labels, odd_labels): (Vec<_>, Vec<_>) =
        labels.into_iter().partition(|(key, value)| all_have(key, value));
    let (taints, odd_taints): (Vec<_>, Vec<_>) = taints
        .into_iter()
        .partition(|taint| members.iter().all(|machine| machine.taints.contains(*taint)));
    let spot = [
        ("cloud.google.com/gke-spot", "true"),
        ("eks.amazonaws.com/capacityType", "SPOT"),
        ("kubernetes.azure.com/scalesetpriority", "spot"),
        ("kubernetes.azure.com/priority", "spot"),
    ];
    let mut draft = Draft {
        labels: labels.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
        taints: taints.into_iter().cloned().collect(),
        name_label: name_label.filter(|key| platform::name_label(platform) != Some(key)),
        os: only(label::OS).filter(|os| os != "linux"),
        arch: only(label::ARCH).filter(|arch| arch != "amd64"),
        spot: spot.iter().any(|(key, value)| all_have(key, value)),
        preemptible: all_have("cloud.google.com/gke-preemptible", "true"),
        gpu: only("cloud.google.com/gke-accelerator"),
        sandbox: only("sandbox.gke.io/runtime"),
        ..Draft::default()
    };
    // Karpenter's next node may have another zone or type than any that is there now.
    if name_label != Some(KARPENTER_LABEL) {
        draft.zones = values(label::ZONE).into_iter().map(str::to_owned).collect();
        draft.set_machine_types(values(label::INSTANCE_TYPE));
    } else if values(label::ARCH).len() > 1 {
        draft.requirements =
            Some(Node::of(&[Requirement::is_in(label::ARCH, values(label::ARCH))]));
    }
    // The nodes show whether the platform really added the taints that it is assumed to.
    let implied = draft.implied_taints(platform);
    if implied.is_subset(&draft.taints) {
        draft.taints.retain(|taint| !implied.contains(taint));
    } else {
        draft.platform_taints = Some(false);
    }
    (
        draft,
        odd_labels
            .into_iter()
            .map(|(key, _)| key)
            .chain(odd_taints.into_iter().map(String::as_str))
            .collect(),
    )
}

/// A name for a pool that has none: from its taint, its role or a label.
pub fn unique_name(draft: &Draft, fallback: &str, taken: &mut BTreeSet<String>) -> String {
    let taints = draft.taints.iter().map(|taint| {
        let value = taint.split(['=', ':']).nth(1).filter(|_| taint.contains('='));
        (taint_key(taint), value.unwrap_or_default())
    });
    let labels = draft.labels.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    crate::config::topology::pool_name(taints.chain(labels), fallback, taken)
}
