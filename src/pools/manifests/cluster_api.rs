//! A MachineDeployment or a MachinePool of Cluster API, with the templates that it refers to.

use crate::config::topology::{Provisioner, Unknown};
use crate::diagnostic::Doubt;
use crate::k8s::label;
use crate::k8s::manifest::Manifest;
use crate::pools::attributes::{add_labels, add_taints};
use crate::pools::draft::{NodeCount, PoolDraft};
use crate::pools::fragment::{ClusterRef, Fragment};
use crate::pools::kubelet;
use crate::pools::unknown::known;
use crate::yaml::Node;

pub const GROUP: &str = "cluster.x-k8s.io";

/// Followed by `min-size` or `max-size`.
const AUTOSCALER_BOUND: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-";

/// A Machine's labels under these reach its node. All but the first count with their subdomains.
const NODE_DOMAINS: [&str; 3] =
    ["node-role.kubernetes.io", "node-restriction.kubernetes.io", "node.cluster.x-k8s.io"];

pub fn pool(machines: &Manifest, all: &[Manifest], cluster: &ClusterRef) -> Fragment {
    let mut draft = PoolDraft {
        nodes: node_count(machines),
        span: machines.span.clone(),
        ..PoolDraft::default()
    };
    draft.zones.extend(known(machines, "spec.template.spec.failureDomain").map(str::to_owned));
    add_machine_labels(&mut draft, machines);
    add_taints(&mut draft, machines.dig("spec.template.spec.taints"));

    let infrastructure = referred_to(machines, "spec.template.spec.infrastructureRef", all);
    let is_managed = infrastructure
        .is_some_and(|object| object.resource_type().kind.ends_with("ManagedMachinePool"));
    match infrastructure {
        Some(managed) if is_managed => add_managed_pool(&mut draft, managed),
        _ => {
            draft.provisioner = Some(Provisioner::SelfManaged);
            add_bootstrap(
                &mut draft,
                machines,
                referred_to(machines, "spec.template.spec.bootstrap.configRef", all),
            );
        }
    }

    let type_in = |spec: &Node| {
        ["instanceType", "vmSize", "sku"].iter().find_map(|key| known(spec, key)).map(str::to_owned)
    };
    draft.machine_types.extend(infrastructure.and_then(spec_of).and_then(type_in));
    if draft.machine_types.is_empty() && !draft.labels.contains_key(label::ARCH) {
        draft.unknown_labels.insert(label::ARCH.into());
    }

    let name = known(machines, "spec.clusterName").map(str::to_owned);
    draft.to_fragment(&ClusterRef { name, ..cluster.clone() }, machines.name())
}

/// Those of the autoscaler count before `replicas`.
fn node_count(machines: &Manifest) -> NodeCount {
    let bound = |end| {
        machines
            .at(["metadata", "annotations", &format!("{AUTOSCALER_BOUND}{end}")])?
            .text()?
            .parse()
            .ok()
    };
    match (bound("min-size"), bound("max-size")) {
        (None, None) => NodeCount::fixed(machines.int_at("spec.replicas")),
        (min, max) => NodeCount::between(min, max),
    }
}

/// Whether the others reach a node depends on a flag of the controller, which git may not hold.
fn add_machine_labels(draft: &mut PoolDraft, machines: &Manifest) {
    let mut labels = machines.dig("spec.template.metadata.labels").cloned().unwrap_or_default();

    labels.map_mut().retain(|key, _| {
        let domain = key.split_once('/').map_or("", |(domain, _)| domain);
        let is_below =
            |outer: &&str| domain.strip_suffix(*outer).is_some_and(|rest| rest.ends_with('.'));

        let reaches_node = NODE_DOMAINS.contains(&domain) || NODE_DOMAINS[1..].iter().any(is_below);
        if !reaches_node && !domain.ends_with(GROUP) {
            draft.unknown_labels.insert(key.to_string());
        }
        reaches_node
    });
    add_labels(draft, Some(&labels));
}

fn referred_to<'a>(machines: &Manifest, path: &str, all: &'a [Manifest]) -> Option<&'a Manifest> {
    let reference = machines.dig(path)?;
    all.iter().find(|object| {
        reference.text_at("kind") == Some(object.resource_type().kind)
            && reference.text_at("name") == Some(object.name())
            && object.namespace().zip(machines.namespace()).is_none_or(|(one, other)| one == other)
    })
}

/// That of a template, or of the object that a MachinePool has in its place.
fn spec_of(object: &Manifest) -> Option<&Node> {
    object.dig("spec.template.spec").or(object.get("spec"))
}

fn add_bootstrap(draft: &mut PoolDraft, machines: &Manifest, bootstrap: Option<&Manifest>) {
    let settings = bootstrap.and_then(spec_of).cloned().unwrap_or_default();
    let registration =
        match bootstrap.map(|object| object.resource_type().kind.trim_end_matches("Template")) {
            Some("KubeadmConfig") => {
                settings.dig("joinConfiguration.nodeRegistration").cloned().unwrap_or_default()
            }
            Some("EKSConfig") => settings,
            _ => {
                let kind = machines
                    .text_at("spec.template.spec.bootstrap.configRef.kind")
                    .unwrap_or("bootstrap data");
                let state = if bootstrap.is_some() {
                    "is of a kind that topogen does not read"
                } else {
                    "is not at hand"
                };
                draft.doubt = Some(Doubt::new(format!("its {kind} {state}")).or_at(&machines.span));
                return draft.unknown.extend([Unknown::Labels, Unknown::Taints]);
            }
        };

    // The arguments are a map, and from v1beta2 a list.
    let in_map = registration
        .entries_at("kubeletExtraArgs")
        .map(|(name, value)| (Some(name.as_str()), value.text()));
    let in_list = registration
        .items_at("kubeletExtraArgs")
        .iter()
        .map(|item| (item.text_at("name"), item.text_at("value")));
    let flags =
        in_map.chain(in_list).filter_map(|(name, value)| Some(format!("--{}={}\n", name?, value?)));

    kubelet::add_flags(draft, &flags.collect::<String>());
    add_taints(draft, registration.get("taints"));
}

/// A pool of EKS, AKS or GKE. The cloud's name for it is not that of the MachinePool.
fn add_managed_pool(draft: &mut PoolDraft, pool: &Manifest) {
    let spec = pool.get("spec").cloned().unwrap_or_default();
    draft.generated_name = true;

    add_labels(
        draft,
        ["labels", "nodeLabels", "kubernetesLabels"].iter().find_map(|key| spec.get(key)),
    );
    let taints = ["taints", "kubernetesTaints"].iter().flat_map(|key| spec.items_at(key));
    add_taints(draft, Some(&taints.map(with_usual_effect).collect()));

    if let Some(scaling) = spec.get("scaling") {
        let bound = |keys: [&str; 2]| keys.iter().find_map(|key| scaling.int_at(key));
        draft.nodes =
            NodeCount::between(bound(["minSize", "minCount"]), bound(["maxSize", "maxCount"]));
    }
    draft.spot = spec.text_at("capacityType") == Some("spot")
        || spec.text_at("scaleSetPriority") == Some("Spot");
}

/// The provider for AWS writes `no-schedule`.
fn with_usual_effect(taint: &Node) -> Node {
    let mut taint = taint.clone();
    if let Some(effect) = taint.text_at("effect").filter(|effect| effect.contains('-')) {
        taint.set(["effect"], effect.replace('-', "_").to_uppercase().as_str().into());
    }
    taint
}
