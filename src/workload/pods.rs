//! What a manifest says of one group of pods, as far as that bears on scheduling.

use super::host_port::HostPort;
use super::rollout::Rollout;
use crate::config::library::KindComponent;
use crate::diagnostic::{Findings, Severity, invalid};
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::{self, Dialect, KeyPath, Node};

pub struct Pods {
    /// The scheduling fields as written, under a pod's own field names.
    pub fields: Node,
    /// The same, decoded. `None` where the API server would refuse them.
    pub scheduling: Option<Scheduling>,
    /// An error for each field that the API server refuses, and a warning for each that it drops.
    pub faults: Findings,
    pub labels: Labels,
    pub is_daemon_set: bool,
    pub replicas: Option<i64>,
    pub rollout: Option<Rollout>,
    pub host_network: bool,
    pub host_ports: Vec<HostPort>,
    pub runtime_class: Option<String>,
    pub os: Option<String>,
    /// Set by the author, so the scheduler is skipped.
    pub node_name: Option<String>,
    /// The names of those that it asks for, such as `nvidia.com/gpu`.
    pub extended_resources: Vec<String>,
}

impl Pods {
    /// Reads the pods that `component` describes. `indices` fill the `[]` steps of its paths.
    pub fn read(manifest: &Manifest, component: &KindComponent, indices: &[usize]) -> Self {
        let at = |path: &Option<KeyPath>| manifest.at_path(&path.as_ref()?.with_indices(indices));
        let no_spec = Node::null();
        let spec = at(&component.common.path).unwrap_or(&no_spec);
        let text = |path| spec.text_at(path).filter(|text| !text.is_empty()).map(str::to_owned);

        let fields = component.read(manifest, indices);
        let mut faults = Findings::default();
        let decoded = yaml::decode_leniently(&fields, Dialect::Kubernetes, &mut faults);
        let scheduling = if faults.has_errors() { None } else { decoded };
        report_misspelt_fields(spec, &mut faults);

        let host_network = spec.is_true_at("hostNetwork")
            || at(&component.host_network).and_then(Node::as_bool) == Some(true);
        let mut host_ports: Vec<_> = if host_network {
            container_ports(spec).filter_map(HostPort::on_host_network).collect()
        } else {
            container_ports(spec).filter_map(HostPort::mapped).collect()
        };

        // An operator opens its ports always, unless the kind file names a switch for that.
        if host_network || component.host_network.is_none() {
            host_ports.extend(component.host_ports.iter().copied().map(HostPort::tcp));
        }

        // A pod that was read from a cluster has the `nodeName` that the scheduler gave it.
        let mut node_name = text("nodeName");
        if node_name.is_some() && manifest.dig("status.phase").is_some() {
            node_name = None;
        }

        Self {
            fields,
            scheduling,
            faults,
            labels: component.pod_labels_in(manifest, indices).into_iter().collect(),
            is_daemon_set: component.common.daemon_set,
            replicas: at(&component.replicas).and_then(Node::as_int),
            rollout: Rollout::of(manifest),
            host_network,
            host_ports,
            runtime_class: text("runtimeClassName"),
            os: text("os.name"),
            node_name,
            extended_resources: extended_resources(spec),
        }
    }

    /// Whether the same verdict holds for both.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.fields == other.fields
            && self.replicas == other.replicas
            && self.rollout == other.rollout
            && self.host_ports == other.host_ports
            && self.runtime_class == other.runtime_class && self.labels == other.labels && self.host_network == other.host_network && self.os == other.os && self.node_name == other.node_name && self.extended_resources == other.extended_resources
    }
}

/// The API server drops `nodeselector` with a warning, and the pod then schedules anywhere.
fn report_misspelt_fields(spec: &Node, faults: &mut Findings) {
    for (key, value) in spec.entries() {
        if !value.is_empty()
            && let Some(field) = Field::named_roughly(key)
            && field.name() != key.as_str()
            && field != Field::NodeAffinity
        {
            faults.push(
                invalid(format!("unknown key `{key}`"))
                    .at(&key.span)
                    .severity(Severity::Warning)
                    .help(format!("did you mean `{field}`?")),
            );
        }
    }
}

/// The `ports` of the containers that run for as long as the pod does.
fn container_ports(spec: &Node) -> impl Iterator<Item = &Node> {
    let is_sidecar = |container: &&Node| container.text_at("restartPolicy") == Some("Always");
    let sidecars = spec.items_at("initContainers").iter().filter(is_sidecar);

    let containers = spec.items_at("containers").iter().chain(sidecars);
    containers.flat_map(|container| container.items_at("ports"))
}

fn extended_resources(spec: &Node) -> Vec<String> {
    let mut names = Vec::new();

    for container in spec.items_at("containers").iter().chain(spec.items_at("initContainers")) {
        let Some(resources) = container.get("resources") else { continue };

        // Both `requests` and `limits`.
        for (name, _) in resources.entries().flat_map(|(_, amounts)| amounts.entries()) {
            if name.contains('/') && !name.contains("kubernetes.io/") {
                names.push(name.to_string());
            }
        }
    }
    names
}
