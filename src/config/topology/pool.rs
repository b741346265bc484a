//! The places where things can run: pools, compute classes and server pools.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Name;
use crate::k8s::duration::GoDuration;
use crate::k8s::label::{LabelKey, LabelValue, Labels};
use crate::k8s::metal::{ClaimToleration, ServerTaint};
use crate::k8s::selector::{LabelSelector, Requirement};
use crate::k8s::taint::{Taint, Toleration};
use crate::yaml::{Located, Node, OneOrMany, Shape};

/// Nodes that share labels and taints.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Pool {
    /// As declared; the platform's own are implied.
    pub labels: Labels,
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
    pub spot: bool,
    /// GKE's older kind of spot node.
    pub preemptible: bool,
    /// The accelerator's type, `{type, count}`, or `true`.
    gpu: Option<Shape<LabelValue, Gpu>>,
    /// GKE Sandbox's runtime, such as `gvisor`.
    pub sandbox: Option<LabelValue>,
    /// Makes this a Karpenter NodePool.
    pub requirements: Option<Vec<KarpenterRequirement>>,
    /// `false` turns off the taints that the platform is assumed to add.
    platform_taints: Option<bool>,
    /// What may hold more than is listed.
    pub unknown: Vec<Unknown>,
    /// Guessed by `adopt`: it proves nothing, and a real pool with its labels or its name takes its
    /// place.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Size {
    pub min: Option<u32>,
    pub max: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Gpu {
    #[serde(rename = "type")]
    model: Option<LabelValue>,
    #[serde(rename = "count")]
    _count: Option<u32>,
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

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HealthCheck {
    /// The Cluster API Cluster.
    pub cluster_name: Name,
    pub namespace: Option<Name>,
    /// Defaults to the pool's name.
    pub name: Option<Name>,
    #[serde(default)]
    pub api_version: HealthCheckVersion,
    /// Replaces the startup window that follows from `provisionTime`.
    pub node_startup_timeout: Option<Located<GoDuration>>,
    /// A number or a percentage of machines, above which none is remediated.
    pub max_unhealthy: Option<Located<String>>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HealthCheckVersion {
    #[serde(alias = "cluster.x-k8s.io/v1beta1")]
    V1beta1,
    #[default]
    #[serde(alias = "cluster.x-k8s.io/v1beta2")]
    V1beta2,
}

impl Pool {
    pub fn has_platform_taints(&self) -> bool {
        self.platform_taints != Some(false)
    }

    /// `Some(None)` for an accelerator of unknown type.
    pub fn gpu(&self) -> Option<Option<&str>> {
        match self.gpu.as_ref()? {
            Shape::Scalar(word) => match Node::bare(&word.0).as_bool() {
                Some(has_gpu) => has_gpu.then_some(None),
                None => Some(Some(&word.0)),
            },
            Shape::Collection(gpu) => Some(gpu.model.as_ref().map(|model| model.0.as_str())),
        }
    }

    /// How long a health check should wait for a machine to join.
    pub fn startup_window(&self) -> Option<GoDuration> {
        let explicit =
            self.health_check.as_ref().and_then(|check| check.node_startup_timeout.as_deref());
        let derived =
            |time: GoDuration| GoDuration::from_minutes((time.seconds() * 3).div_ceil(120).max(10));
        explicit.copied().or(self.provision_time.map(derived))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ComputeClass {
    /// The ComputeClass's `spec`. Without one, no manifest is written.
    pub spec: Option<Node>,
    /// Something else applies this class: its `spec` is read, and no manifest is written.
    pub external: bool,
    /// Amends a class that another file defines.
    #[serde(rename = "extends")]
    _extends: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerPool {
    pub labels: Labels,
    /// The effect is `NoBind`, the default, or `Evict`.
    pub taints: Vec<Located<ServerTaint>>,
    /// The keys of the labels that claims select this pool by.
    pub selector: OneOrMany<Located<String>>,
    /// The names of its Servers.
    pub servers: Vec<Located<Name>>,
    /// Amends a server pool that another file defines.
    #[serde(rename = "extends")]
    _extends: bool,
}

impl ServerPool {
    /// Why a claim can't bind these servers, if it can't.
    pub fn refusal(
        &self,
        selector: &LabelSelector,
        tolerations: &[ClaimToleration],
    ) -> Option<String> {
        let unmet = selector.requirements().find(|test| !test.passes(self.labels.value(test.key)));
        let untolerated = self.taints.iter().find(|taint| taint.keeps_out(tolerations));
        (unmet.map(|test| format!("does not match {test}")))
            .or(untolerated.map(|taint| format!("has the untolerated taint {taint}")))
    }
}

/// What a RuntimeClass adds to the pods that name it.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct RuntimeClass {
    pub node_selector: Labels,
    pub tolerations: Vec<Toleration>,
    /// Amends a class that another file defines.
    #[serde(rename = "extends")]
    _extends: bool,
}

impl RuntimeClass {
    /// The class of a sandbox whose nodes carry `taint`, and the same pair as a label.
    pub fn for_nodes_with(taint: &Taint) -> Self {
        let node_selector = Labels::one(&taint.key, &taint.value);
        Self { node_selector, tolerations: vec![taint.toleration()], _extends: false }
    }
}
