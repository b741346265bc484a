//! One group of identical pods, as a manifest describes it.

mod classify;
mod contents;

pub use classify::{Evidence, MakesPods, classify};
pub use contents::{Contents, Reader};

use crate::config::library::KindComponent;
use crate::diagnostic::{Finding, Findings, Severity, Span, invalid};
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::{self, Dialect, KeyPath, Node};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// Which of its resource's groups of pods, where there can be several.
    pub part: Option<String>,
}

impl Identity {
    pub fn of(manifest: &Manifest, namespace: &str) -> Self {
        let (kind, name) = (manifest.resource_type().kind.into(), manifest.name().into());
        Self { kind, namespace: manifest.namespace().unwrap_or(namespace).into(), name, part: None }
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

pub struct Workload {
    pub id: Identity,
    pub api_version: String,
    pub is_test: bool,
    pub is_hook: bool,
    pub span: Option<Span>,
    /// The scheduling keys of a custom resource, at their own paths, for its CRD to judge.
    pub carried: Vec<(KeyPath, Node)>,
    /// Or why nothing can be said of its pods.
    pub pods: Result<Pods, String>,
}

pub struct Pods {
    /// As written, under a pod's own field names.
    pub fields: Node,
    /// `None` where the API server would refuse the fields.
    pub scheduling: Option<Scheduling>,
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
    pub extended_resources: Vec<String>,
}

/// A rolling update that starts new pods before it stops old ones.
#[derive(Clone, PartialEq)]
pub struct Rollout {
    /// A count or a percentage.
    max_unavailable: String,
}

impl Rollout {
    /// Whether no old pod may go until a new one is ready. A percentage rounds down.
    pub fn needs_a_spare_node(&self, replicas: i64) -> bool {
        match self.max_unavailable.strip_suffix('%') {
            Some(percent) => {
                percent.parse::<i64>().is_ok_and(|percent| percent.saturating_mul(replicas) < 100)
            }
            None => self.max_unavailable == "0",
        }
    }

    fn of(manifest: &Manifest) -> Option<Self> {
        let (strategy, surge, unavailable) = match manifest.resource_type().kind {
            "Deployment" => (manifest.dig("spec.strategy"), "25%", "25%"),
            "DaemonSet" => (manifest.dig("spec.updateStrategy"), "0", "0"),
            _ => return None,
        };
        let setting = |path| strategy.and_then(|strategy| strategy.text_at(path));
        let surges = !matches!(setting("rollingUpdate.maxSurge").unwrap_or(surge), "0" | "0%");
        (surges && setting("type").is_none_or(|kind| kind == "RollingUpdate")).then(|| Self {
            max_unavailable: setting("rollingUpdate.maxUnavailable").unwrap_or(unavailable).into(),
        })
    }
}

#[derive(Clone, PartialEq)]
pub struct HostPort {
    pub number: i64,
    pub protocol: String,
    /// `None` for every address.
    address: Option<String>,
}

impl HostPort {
    pub fn clashes_with(&self, other: &Self) -> bool {
        (self.number, &self.protocol) == (other.number, &other.protocol)
            && (self.address.is_none() || other.address.is_none() || self.address == other.address)
    }
}

impl std::fmt::Display for HostPort {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.number, self.protocol)
    }
}

impl Workload {
    pub fn new(manifest: &Manifest, namespace: &str, pods: Result<Pods, String>) -> Self {
        let hooks = manifest.at(["metadata", "annotations", "helm.sh/hook"]).and_then(Node::text);
        Self {
            id: Identity::of(manifest, namespace),
            api_version: manifest.resource_type().api_version.into(),
            is_test: hooks
                .is_some_and(|hooks| hooks.split(',').all(|hook| hook.trim().starts_with("test"))),
            is_hook: hooks.is_some(),
            span: manifest.span.clone(),
            carried: Vec::new(),
            pods,
        }
    }

    pub fn scheduling(&self) -> Option<&Scheduling> {
        self.pods.as_ref().ok()?.scheduling.as_ref()
    }

    /// Whether the same verdict holds for both.
    pub fn is_like(&self, other: &Self) -> bool {
        fn essence(pods: &Pods) -> impl PartialEq + '_ {
            (&pods.fields, pods.replicas, &pods.rollout, &pods.host_ports, &pods.runtime_class)
        }
        self.id == other.id && self.pods.as_ref().map(essence) == other.pods.as_ref().map(essence)
    }
}

impl Pods {
    pub fn read(manifest: &Manifest, component: &KindComponent, indices: &[usize]) -> Self {
        let at = |path: &Option<KeyPath>| manifest.at_path(&path.as_ref()?.with_indices(indices));
        let nothing = Node::null();
        let spec = at(&component.common.path).unwrap_or(&nothing);
        let fields = component.read(manifest, indices);
        let mut faults = Findings::default();
        let scheduling = yaml::decode_leniently(&fields, Dialect::Kubernetes, &mut faults)
            .filter(|_| !faults.has_errors());
        faults.extend(misspelt_fields(spec));
        let host_network = spec.is_true_at("hostNetwork")
            || at(&component.host_network).and_then(Node::as_bool) == Some(true);
        let opens_ports = host_network || component.host_network.is_none();
        let known_ports = component.host_ports.iter().filter(|_| opens_ports);
        let known_ports = known_ports.map(|&port| HostPort {
            number: port.into(),
            protocol: "TCP".into(),
            address: None,
        });
        let text = |path| spec.text_at(path).filter(|text| !text.is_empty()).map(str::to_owned);
        Self {
            fields,
            scheduling,
            faults,
            labels: component.pod_labels_in(manifest, indices).into_iter().collect(),
            is_daemon_set: component.common.daemon_set,
            replicas: at(&component.replicas).and_then(Node::as_int),
            rollout: Rollout::of(manifest),
            host_network,
            host_ports: declared_ports(spec, host_network).chain(known_ports).collect(),
            runtime_class: text("runtimeClassName"),
            os: text("os.name"),
            // A pod that was read from a cluster has the name that the scheduler gave it.
            node_name: text("nodeName").filter(|_| manifest.dig("status.phase").is_none()),
            extended_resources: extended_resources(spec),
        }
    }
}

/// The API server drops `nodeselector` with a warning, and the pod then schedules anywhere.
fn misspelt_fields(spec: &Node) -> impl Iterator<Item = Finding> {
    spec.entries().filter(|(_, node)| !node.is_empty()).filter_map(|(key, _)| {
        let field = Field::named_roughly(key)
            .filter(|field| field.name() != &*key.text && *field != Field::NodeAffinity)?;
        let finding =
            invalid(format!("unknown key `{key}`")).at(&key.span).severity(Severity::Warning);
        Some(finding.help(format!("did you mean `{field}`?")))
    })
}

fn declared_ports(spec: &Node, host_network: bool) -> impl Iterator<Item = HostPort> {
    // An init container holds its ports only if it is a sidecar.
    let sidecars = spec
        .items_at("initContainers")
        .iter()
        .filter(|c| c.text_at("restartPolicy") == Some("Always"));
    spec.items_at("containers")
        .iter()
        .chain(sidecars)
        .flat_map(|container| container.items_at("ports"))
        .filter_map(move |port| {
            let number = port.int_at("hostPort").filter(|number| *number > 0);
            Some(HostPort {
                number: number.or_else(|| port.int_at("containerPort").filter(|_| host_network))?,
                protocol: port.text_at("protocol").unwrap_or("TCP").into(),
                address: port
                    .text_at("hostIP")
                    .filter(|address| !matches!(*address, "" | "0.0.0.0"))
                    .map(str::to_owned),
            })
        })
}

fn extended_resources(spec: &Node) -> Vec<String> {
    let containers =
        ["containers", "initContainers"].into_iter().flat_map(|key| spec.items_at(key));
    let asked = containers
        .filter_map(|container| container.get("resources"))
        .flat_map(Node::entries)
        .flat_map(|(_, list)| list.entries());
    asked
        .map(|(name, _)| name)
        .filter(|name| name.contains('/') && !name.contains("kubernetes.io/"))
        .map(ToString::to_string)
        .collect()
}
