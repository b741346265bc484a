//! A pool's `healthCheck`, which becomes a Cluster API MachineHealthCheck.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Name;
use crate::k8s::duration::GoDuration;
use crate::yaml::Located;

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

impl HealthCheckVersion {
    pub fn api_version(self) -> &'static str {
        match self {
            Self::V1beta1 => "cluster.x-k8s.io/v1beta1",
            Self::V1beta2 => "cluster.x-k8s.io/v1beta2",
        }
    }
}
