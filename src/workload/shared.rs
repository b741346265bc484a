//! The objects that make no pods, and bear on those of any app: volumes, quotas and the like.

use std::collections::{BTreeMap, BTreeSet};

use super::Identity;
use super::requests::is_left_to_fill_in;
use crate::config::topology::RuntimeClass;
use crate::diagnostic::Doubt;
use crate::diagnostic::{Findings, Span, invalid};
use crate::k8s::budget::Budget;
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::mutation::{self, Mutation};
use crate::k8s::namespace::{self, Namespace};
use crate::k8s::resources::limit_range::LimitRange;
use crate::k8s::resources::quota::Quota;
use crate::k8s::resources::{Quantity, Resources};
use crate::k8s::storage::{self, PersistentVolume, StorageClass, VolumeClaim};
use crate::yaml::{self, Dialect, Node};

/// By namespace, and then by name.
type Namespaced<T> = BTreeMap<String, BTreeMap<String, T>>;

#[derive(Clone, Default)]
pub struct SharedObjects {
    pub runtime_classes: BTreeMap<String, RuntimeClass>,
    /// The value of each PriorityClass.
    pub priorities: BTreeMap<String, i64>,
    pub namespaces: BTreeMap<String, Namespace>,
    pub limit_ranges: Namespaced<LimitRange>,
    pub quotas: Namespaced<(Quota, Option<Span>)>,
    pub claims: Namespaced<VolumeClaim>,
    pub volumes: BTreeMap<String, PersistentVolume>,
    pub storage_classes: BTreeMap<String, StorageClass>,
    pub budgets: Namespaced<Budget>,
    /// By the workload that each scales.
    pub autoscalers: BTreeMap<Identity, Autoscaler>,
    /// By the policy that has them. One for the whole cluster has no namespace.
    pub mutations: BTreeMap<Identity, Vec<Mutation>>,
    /// What OpenShift adds to the pods of a namespace that has no selector of its own.
    pub default_selector: Option<Labels>,
    /// NVIDIA's device plugin is set to make several GPUs of one.
    pub shares_gpus: bool,
    /// A release that can't be rendered may hold more of them.
    pub may_lack_some: bool,
    /// The namespaces for which such a release seems to have rules.
    pub unread_rules: BTreeMap<String, Doubt>,
    pub unseen_pods: UnseenPods,
    /// Their malformed quantities.
    pub faults: Findings,
}

/// Where the releases that can't be rendered may have pods.
#[derive(Clone, Default)]
pub struct UnseenPods {
    pub namespaces: BTreeSet<String>,
    pub anywhere: bool,
}

impl UnseenPods {
    pub fn may_be_in(&self, namespace: &str) -> bool {
        self.anywhere || self.namespaces.contains(namespace)
    }
}

#[derive(Clone, Copy)]
pub struct Autoscaler {
    pub min_replicas: i64,
    pub max_replicas: Option<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SharedKind {
    RuntimeClass,
    PriorityClass,
    Namespace,
    LimitRange,
    ResourceQuota,
    Claim,
    Volume,
    StorageClass,
    Budget,
    Autoscaler,
    ScaledObject,
    GpuSharing,
    MutatingPolicy,
    OpenShiftScheduler,
}

/// What the device plugin's configuration has where it shares GPUs.
const GPU_SHARING_WORDS: [&str; 2] = ["timeSlicing", "nvidia.com/gpu"];

impl SharedKind {
    pub(super) fn of(manifest: &Manifest) -> Option<Self> {
        let resource = manifest.resource_type();
        Some(match (resource.group(), resource.kind) {
            ("node.k8s.io", "RuntimeClass") => Self::RuntimeClass,
            ("scheduling.k8s.io", "PriorityClass") => Self::PriorityClass,
            ("", "Namespace") | ("project.openshift.io", "Project") => Self::Namespace,
            ("", "LimitRange") => Self::LimitRange,
            ("", "ResourceQuota") => Self::ResourceQuota,
            ("", "PersistentVolumeClaim") => Self::Claim,
            ("", "PersistentVolume") => Self::Volume,
            ("storage.k8s.io", "StorageClass") => Self::StorageClass,
            ("policy", "PodDisruptionBudget") => Self::Budget,
            ("autoscaling", "HorizontalPodAutoscaler") => Self::Autoscaler,
            ("keda.sh", "ScaledObject") => Self::ScaledObject,
            ("", "ConfigMap") if configures_gpu_sharing(manifest) => Self::GpuSharing,
            ("config.openshift.io", "Scheduler") => Self::OpenShiftScheduler,
            _ if !mutation::all_of(manifest).is_empty() => Self::MutatingPolicy,
            _ => return None,
        })
    }

    /// The dotted paths of all that is read of such an object.
    fn paths(self) -> &'static [&'static str] {
        match self {
            Self::RuntimeClass => &["scheduling", "overhead"],
            Self::PriorityClass => &["value"],
            Self::Namespace => &["metadata.labels"],
            Self::LimitRange => &["spec.limits"],
            Self::ResourceQuota => &["spec.hard", "spec.scopes", "spec.scopeSelector"],
            Self::Claim => &[
                "spec.accessModes",
                "spec.storageClassName",
                "spec.volumeName",
                "spec.resources.requests.storage",
            ],
            Self::Volume => &[
                "metadata.labels",
                "spec.nodeAffinity",
                "spec.claimRef.namespace",
                "spec.claimRef.name",
                "spec.storageClassName",
                "spec.csi.driver",
                "spec.nfs.path",
                "spec.hostPath.path",
            ],
            Self::StorageClass => &[
                "provisioner",
                "volumeBindingMode",
                "allowedTopologies",
                "parameters.skuName",
                "parameters.skuname",
                "parameters.replication-type",
            ],
            Self::Budget => &["spec.selector", "spec.minAvailable", "spec.maxUnavailable"],
            Self::Autoscaler => &[
                "spec.scaleTargetRef.kind",
                "spec.scaleTargetRef.name",
                "spec.minReplicas",
                "spec.maxReplicas",
            ],
            Self::ScaledObject => &[
                "spec.scaleTargetRef.kind",
                "spec.scaleTargetRef.name",
                "spec.minReplicaCount",
                "spec.maxReplicaCount",
            ],
            Self::OpenShiftScheduler => &["spec.defaultNodeSelector"],
            Self::GpuSharing | Self::MutatingPolicy => &[],
        }
    }

    /// Copies to `kept` what verdicts need of `manifest`.
    pub(super) fn copy_essentials(self, manifest: &Manifest, kept: &mut Node) {
        for path in self.paths() {
            if let Some(value) = manifest.dig(path) {
                kept.set(path.split('.'), value.clone());
            }
        }

        for key in namespace::ANNOTATIONS.into_iter().chain([storage::DEFAULT_CLASS_ANNOTATION]) {
            let path = ["metadata", "annotations", key];
            if let Some(value) = manifest.at(path) {
                kept.set(path, value.clone());
            }
        }

        if self == Self::MutatingPolicy {
            kept.set([mutation::LIST_KEY], Node::of(&mutation::all_of(manifest)));
        }
        if self == Self::GpuSharing {
            kept.set(
                ["data", "config"],
                format!("sharing: {}", GPU_SHARING_WORDS.join(" ")).as_str().into(),
            );
        }
    }
}

fn configures_gpu_sharing(config_map: &Manifest) -> bool {
    let mut texts = config_map.entries_at("data").filter_map(|(_, value)| value.text());
    texts.any(|text| {
        text.contains("sharing") && GPU_SHARING_WORDS.iter().any(|word| text.contains(word))
    })
}

impl SharedObjects {
    /// `namespace` is for a manifest that names none.
    pub(super) fn add(&mut self, kind: SharedKind, manifest: &Manifest, namespace: &str) {
        let Identity { namespace, name, .. } = Identity::of(manifest, namespace);
        let spec = manifest.get("spec").cloned().unwrap_or_default();

        if matches!(
            kind,
            SharedKind::LimitRange | SharedKind::ResourceQuota | SharedKind::RuntimeClass
        ) {
            self.check_quantities(manifest);
        }

        match kind {
            SharedKind::RuntimeClass => {
                self.runtime_classes.extend(runtime_class(manifest).map(|class| (name, class)))
            }
            SharedKind::PriorityClass => {
                _ = self.priorities.insert(name, manifest.int_at("value").unwrap_or_default())
            }
            SharedKind::Namespace => {
                self.namespaces.entry(name).or_default().extend(&Namespace::read(manifest))
            }
            SharedKind::LimitRange => {
                _ = self
                    .limit_ranges
                    .entry(namespace)
                    .or_default()
                    .insert(name, LimitRange::read(manifest))
            }
            SharedKind::ResourceQuota => {
                self.quotas
                    .entry(namespace)
                    .or_default()
                    .insert(name, (Quota::read(manifest), manifest.span.clone()));
            }
            SharedKind::Claim => {
                _ = self.claims.entry(namespace).or_default().insert(name, VolumeClaim::read(&spec))
            }
            SharedKind::Volume => _ = self.volumes.insert(name, PersistentVolume::read(manifest)),
            SharedKind::StorageClass => {
                _ = self.storage_classes.insert(name, StorageClass::read(manifest))
            }
            SharedKind::Budget => self
                .budgets
                .entry(namespace)
                .or_default()
                .extend(Budget::read(manifest).map(|budget| (name, budget))),
            SharedKind::Autoscaler | SharedKind::ScaledObject => {
                self.autoscalers.insert(scale_target(&spec, namespace), autoscaler(kind, &spec));
            }
            SharedKind::GpuSharing => self.shares_gpus = true,
            SharedKind::MutatingPolicy => self.add_policy(manifest, namespace),
            SharedKind::OpenShiftScheduler => {
                self.default_selector =
                    spec.text_at("defaultNodeSelector").map(namespace::selector_in)
            }
        }
    }

    fn add_policy(&mut self, policy: &Manifest, namespace: String) {
        let is_namespaced =
            matches!(policy.resource_type().kind, "Policy" | "NamespacedMutatingPolicy");
        let namespace = if is_namespaced { namespace } else { String::new() };

        self.mutations
            .insert(Identity { namespace, ..Identity::of(policy, "") }, mutation::all_of(policy));
    }

    fn check_quantities(&mut self, manifest: &Manifest) {
        const AMOUNTS: [&str; 7] =
            ["hard", "min", "max", "default", "defaultRequest", "maxLimitRequestRatio", "podFixed"];

        manifest.walk(&mut |path, _, value| {
            let is_amount = path.iter().rev().nth(1).is_some_and(|step| step.is_any_of(&AMOUNTS));
            if is_amount
                && !value.is_null()
                && !is_left_to_fill_in(value)
                && let Err(problem) = Quantity::read(value)
            {
                self.faults.push(invalid(format!("{}: {problem}", manifest.id())).at(&value.span));
            }
            !path[0].is("metadata")
        });
    }

    /// Of two copies of one object, that of `later` counts.
    pub fn extend(&mut self, later: &Self) {
        self.runtime_classes.extend(later.runtime_classes.clone());
        self.priorities.extend(later.priorities.clone());
        for (name, namespace) in &later.namespaces {
            self.namespaces.entry(name.clone()).or_default().extend(namespace);
        }
        extend_namespaced(&mut self.limit_ranges, &later.limit_ranges);
        extend_namespaced(&mut self.quotas, &later.quotas);
        extend_namespaced(&mut self.claims, &later.claims);
        extend_namespaced(&mut self.budgets, &later.budgets);
        self.volumes.extend(later.volumes.clone());
        self.storage_classes.extend(later.storage_classes.clone());
        self.autoscalers.extend(later.autoscalers.clone());
        self.mutations.extend(later.mutations.clone());
        self.default_selector = later.default_selector.clone().or(self.default_selector.take());
        self.shares_gpus |= later.shares_gpus;
        self.faults.extend(later.faults.clone());
    }
}

fn extend_namespaced<T: Clone>(objects: &mut Namespaced<T>, later: &Namespaced<T>) {
    for (namespace, in_namespace) in later {
        objects.entry(namespace.clone()).or_default().extend(in_namespace.clone());
    }
}

fn runtime_class(manifest: &Manifest) -> Option<RuntimeClass> {
    let scheduling = manifest.get("scheduling").cloned().unwrap_or_default();
    let mut class: RuntimeClass = yaml::decode(&scheduling, Dialect::Kubernetes).ok()?;
    class.overhead = Resources::known_in(manifest.dig("overhead.podFixed"));
    Some(class)
}

fn autoscaler(kind: SharedKind, spec: &Node) -> Autoscaler {
    let (min, max, default_min) = match kind {
        SharedKind::ScaledObject => ("minReplicaCount", "maxReplicaCount", 0),
        _ => ("minReplicas", "maxReplicas", 1),
    };
    Autoscaler {
        min_replicas: spec.int_at(min).unwrap_or(default_min),
        max_replicas: spec.int_at(max),
    }
}

fn scale_target(spec: &Node, namespace: String) -> Identity {
    Identity {
        kind: spec.text_at("scaleTargetRef.kind").unwrap_or("Deployment").into(),
        namespace,
        name: spec.text_at("scaleTargetRef.name").unwrap_or_default().into(),
        part: None,
    }
}
