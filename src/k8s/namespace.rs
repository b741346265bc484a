//! What a Namespace's labels and annotations ask of its pods.

use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::taint::Toleration;
use crate::yaml::{self, Dialect};

const NODE_SELECTOR: &str = "scheduler.alpha.kubernetes.io/node-selector";
const DEFAULT_TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/defaultTolerations";
const ALLOWED_TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerationsWhitelist";
const PROJECT_SELECTOR: &str = "openshift.io/node-selector";
pub const ANNOTATIONS: [&str; 4] =
    [NODE_SELECTOR, DEFAULT_TOLERATIONS, ALLOWED_TOLERATIONS, PROJECT_SELECTOR];

pub const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";

/// The mildest way into a host: a pod whose host paths are all under its logs.
pub const HOST_LOGS: &str = "hostPath: /var/log";

/// The label in which the API server repeats a namespace's name.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Default)]
pub struct Namespace {
    pub labels: Labels,
    /// For the admission plugin PodNodeSelector.
    pub node_selector: Labels,
    /// OpenShift's own. Even an empty one takes the place of the cluster's default.
    pub project_selector: Option<Labels>,
    /// For the admission plugin PodTolerationRestriction.
    pub default_tolerations: Vec<Toleration>,
    /// The same. With none, any toleration is allowed.
    pub allowed_tolerations: Vec<Toleration>,
}

impl Namespace {
    pub fn read(manifest: &Manifest) -> Self {
        let annotation = |key| manifest.at(["metadata", "annotations", key])?.text();
        let tolerations =
            |key| yaml::decode(&yaml::parse_text(annotation(key)?)?, Dialect::Kubernetes).ok();

        let labels = manifest.entries_at("metadata.labels");

        Self {
            labels: labels.filter_map(|(key, value)| Some((key.as_str(), value.text()?))).collect(),
            node_selector: annotation(NODE_SELECTOR).map(selector_in).unwrap_or_default(),
            project_selector: annotation(PROJECT_SELECTOR).map(selector_in),
            default_tolerations: tolerations(DEFAULT_TOLERATIONS).unwrap_or_default(),
            allowed_tolerations: tolerations(ALLOWED_TOLERATIONS).unwrap_or_default(),
        }
    }

    /// Adds what another manifest says of the same namespace.
    pub fn extend(&mut self, other: &Self) {
        self.labels.extend(other.labels.0.clone());
        self.node_selector.extend(other.node_selector.0.clone());
        self.project_selector = other.project_selector.clone().or(self.project_selector.take());
        self.default_tolerations.extend_from_slice(&other.default_tolerations);
        self.allowed_tolerations.extend_from_slice(&other.allowed_tolerations);
    }

    /// The level of Pod Security that it enforces, where that keeps pods from their host.
    pub fn restricting_level(&self) -> Option<&str> {
        self.labels.value(POD_SECURITY).filter(|level| matches!(*level, "baseline" | "restricted"))
    }
}

/// The labels of `key=value,key=value`.
pub fn selector_in(text: &str) -> Labels {
    let pairs = text.split(',').filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (key.trim(), value.trim())).collect()
}
