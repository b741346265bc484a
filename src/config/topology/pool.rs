//! A pool of nodes, as a topology declares it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::HealthCheck;
use crate::k8s::duration::GoDuration;
use crate::k8s::label::{LabelKey, LabelValue, Labels};
use crate::k8s::resources::{Quantity, Resource, Resources};
use crate::k8s::selector::Requirement;
use crate::k8s::taint::Taint;
use crate::yaml::{Located, Node, OneOrMany, Shape};

/// The least that follows from a `provisionTime`, and Cluster API's own default.
const SHORTEST_STARTUP_MINUTES: u64 = 10;

/// Nodes that share labels and taints.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Pool {
    /// As declared; the platform's own are implied.
    pub labels: Labels,
    /// Labels of the platform's that are not implied. Unlike `labels`, they never become a
    /// selector.
    pub platform_labels: Labels,
    /// The keys of labels that the platform is assumed to set, and that these nodes lack.
    pub absent_labels: Vec<LabelKey>,
    /// The keys of labels that the nodes may have, with any value.
    pub unknown_labels: Vec<LabelKey>,
    /// What makes its nodes.
    pub provisioner: Option<Provisioner>,
    /// The pods that a Fargate profile takes.
    pub fargate_selectors: Vec<FargateSelector>,
    /// `key=value:Effect`, or `{key, value, effect}`.
    pub taints: Vec<Located<Taint>>,
    /// Gone once a node is ready, so only node agents tolerate them.
    pub startup_taints: Vec<Located<Taint>>,
    /// The keys of the labels that pods select this pool by.
    pub selector: OneOrMany<Located<String>>,
    /// A label that holds this pool's name, where the platform's is another or there is none.
    pub name_label: Option<LabelKey>,
    /// The cloud made the real name up from this one, so no label holds this one.
    pub generated_name: bool,
    pub zones: OneOrMany<LabelValue>,
    /// The pool's size, over all zones.
    pub nodes: Size,
    pub os: Option<LabelValue>,
    pub arch: Option<LabelValue>,
    pub machine_type: Option<OneOrMany<LabelValue>>,
    /// What one node has for pods, as `kubectl` shows it. It counts before `machineType`.
    pub allocatable: Option<Resources>,
    /// What the kubelet keeps of a `machineType` for itself, in place of the platform's default.
    pub kube_reserved: Resources,
    /// What it keeps for the system besides.
    pub system_reserved: Resources,
    /// How many pods one node takes.
    pub max_pods: Option<u32>,
    /// The hostnames of all its nodes.
    pub hosts: Vec<LabelValue>,
    /// The TCP ports that pods outside git take on each node.
    pub reserved_ports: Vec<u32>,
    /// For the whole pool, as Karpenter has them.
    #[schemars(with = "BTreeMap<String, Quantity>")]
    pub limits: BTreeMap<PoolLimit, Quantity>,
    pub spot: bool,
    /// GKE's older kind of spot node.
    pub preemptible: bool,
    /// The accelerator's type, `{type, count, shared}`, or `true`.
    gpu: Option<Shape<LabelValue, Gpu>>,
    /// GKE Sandbox's runtime, such as `gvisor`.
    pub sandbox: Option<LabelValue>,
    /// Makes this a Karpenter NodePool.
    pub requirements: Option<Vec<KarpenterRequirement>>,
    /// `false` turns off the taints that the platform is assumed to add.
    platform_taints: Option<bool>,
    /// What may hold more than is listed.
    pub unknown: Vec<Unknown>,
    /// Guessed by `adopt`: it proves nothing, and a real pool with its labels or its name takes
    /// its place.
    pub inferred: bool,
    /// The worst case until a new node is Ready.
    pub provision_time: Option<GoDuration>,
    /// How Cluster API objects select this pool's Machines.
    pub machine_labels: Labels,
    /// Writes a MachineHealthCheck. Omit it where a chart has one.
    pub health_check: Option<Located<HealthCheck>>,
    /// Amends a pool that another file defines.
    #[serde(rename = "extends")]
    _extends: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Size {
    pub min: Option<u32>,
    pub max: Option<u32>,
    /// The most in any one zone.
    pub max_per_zone: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Provisioner {
    /// The platform's own kind of pool.
    Managed,
    /// Machines that join by themselves, and get none of a managed pool's labels.
    SelfManaged,
    Karpenter,
    /// EKS Auto Mode.
    AutoMode,
    /// An EKS Fargate profile.
    Fargate,
    /// GKE's node auto-provisioning, which makes pools as pods need them.
    AutoProvisioning,
}

impl Provisioner {
    pub fn is_karpenter(self) -> bool {
        matches!(self, Self::Karpenter | Self::AutoMode)
    }
}

/// Each text may have `*` and `?`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FargateSelector {
    pub namespace: String,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gpu {
    #[serde(rename = "type")]
    pub model: Option<LabelValue>,
    /// On each node.
    pub count: Option<u32>,
    /// Time-slicing or MIG makes several of each.
    pub shared: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub enum PoolLimit {
    Nodes,
    Of(Resource),
}

impl TryFrom<String> for PoolLimit {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name == "nodes" { Ok(Self::Nodes) } else { Resource::try_from(name).map(Self::Of) }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KarpenterRequirement {
    #[serde(rename = "..")]
    #[schemars(flatten, !rename)]
    pub requirement: Requirement,
    #[serde(rename = "minValues")]
    _min_values: Option<u32>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Unknown {
    Labels,
    Taints,
}

impl Pool {
    pub fn has_platform_taints(&self) -> bool {
        self.platform_taints.unwrap_or(true)
    }

    pub fn gpu(&self) -> Option<Gpu> {
        match self.gpu.as_ref()? {
            Shape::Scalar(word) => match Node::bare(&word.0).as_bool() {
                Some(has_one) => has_one.then(Gpu::default),
                None => Some(Gpu { model: Some(word.clone()), ..Gpu::default() }),
            },
            Shape::Collection(gpu) => Some(gpu.clone()),
        }
    }

    /// How long a health check should wait for a machine to join: its `nodeStartupTimeout`, else
    /// 1.5 times the pool's `provisionTime`, rounded up to a minute.
    pub fn startup_window(&self) -> Option<GoDuration> {
        if let Some(check) = &self.health_check
            && let Some(timeout) = check.node_startup_timeout.as_deref()
        {
            return Some(*timeout);
        }

        let seconds = (self.provision_time?.seconds() * 3).div_ceil(2);
        let minutes = seconds.div_ceil(60).max(SHORTEST_STARTUP_MINUTES);
        Some(GoDuration::from_minutes(minutes))
    }
}
