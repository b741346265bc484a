//! What users write about one cluster, and how its files become one model.

mod app;
mod inferred;
mod load;
mod name;
mod placement;
mod pool;
pub mod references;

use std::collections::BTreeMap;

pub use app::{App, HelmSpec, Resource};
pub use load::{EXTENSIONS, discover, load};
pub use name::{Name, numbered, pool_name};
pub use placement::{Defaults, Mode, Placement, Target, TargetKind};
pub use pool::{
    ComputeClass, HealthCheck, HealthCheckVersion, Pool, RuntimeClass, ServerPool, Unknown,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Finding, Rule};
use crate::yaml::{Located, OneOrMany};

/// How a file that `import` wrote begins.
pub const IMPORT_MARK: &str = "# Imported by topogen";

pub fn is_imported(text: &str) -> bool {
    text.starts_with(IMPORT_MARK)
}

pub struct Cluster {
    pub name: String,
    pub topology: Located<Topology>,
    /// Parts of it could not be read, so a check may miss what those parts said.
    pub is_damaged: bool,
}

impl std::ops::Deref for Cluster {
    type Target = Topology;

    fn deref(&self) -> &Topology {
        &self.topology
    }
}

/// One cluster: its nodes, and what runs on them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Topology {
    /// Decides which labels, taints and admission rules the cluster adds by itself.
    pub platform: Platform,
    /// Passed to Helm as `--kube-version`.
    pub kube_version: Option<KubeVersion>,
    /// Files or folders of the CRDs that are installed here.
    pub crds: OneOrMany<Located<String>>,
    pub pools: BTreeMap<Name, Located<Pool>>,
    /// GKE compute classes.
    pub compute_classes: BTreeMap<Name, Located<ComputeClass>>,
    pub namespaces: BTreeMap<Name, Namespace>,
    /// metal-operator's servers.
    pub server_pools: BTreeMap<Name, Located<ServerPool>>,
    pub runtime_classes: BTreeMap<Name, RuntimeClass>,
    pub apps: BTreeMap<Name, Located<App>>,
    /// Waivers. One that no longer matches is reported.
    pub allow: Vec<Located<Waiver>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Platform {
    #[default]
    Kubernetes,
    Gke,
    GkeAutopilot,
    Eks,
    Aks,
}

impl Platform {
    pub fn is_gke(self) -> bool {
        matches!(self, Self::Gke | Self::GkeAutopilot)
    }
}

impl std::fmt::Display for Platform {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct KubeVersion {
    pub text: String,
    pub minor: u32,
}

impl TryFrom<String> for KubeVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let minor = text
            .trim_start_matches('v')
            .strip_prefix("1.")
            .and_then(|rest| rest.split('.').next()?.parse().ok());
        match minor {
            Some(minor) => Ok(Self { text, minor }),
            None => Err(format!("`{text}` is no Kubernetes version, such as `1.34`")),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Namespace {
    /// The class of each pod here that selects none.
    pub compute_class: Option<Located<String>>,
    /// The class is set by GKE's `default-compute-class-non-daemonset` label.
    pub except_daemon_sets: bool,
    /// Amends a namespace that another file defines.
    #[serde(rename = "extends")]
    _extends: bool,
}

/// Silences the findings of one rule that match every key given.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub rule: Rule,
    pub app: Option<String>,
    /// `Kind/name`; `*` and `?` are wildcards.
    pub workload: Option<String>,
    pub pool: Option<String>,
    /// Why the finding is acceptable.
    #[serde(rename = "reason")]
    _reason: String,
}

impl Waiver {
    pub fn matches(&self, finding: &Finding) -> bool {
        let names_workload = |pattern: &String| {
            let pattern = wildmatch::WildMatch::new(pattern);
            let workload = finding.workload.as_deref().unwrap_or_default();
            pattern.matches(workload)
                || workload.split_once('/').is_some_and(|(_, name)| pattern.matches(name))
        };
        self.rule == finding.rule
            && !self.rule.is_fatal()
            && (self.app.is_none() || self.app == finding.app)
            && self.workload.as_ref().is_none_or(names_workload)
            && self.pool.as_ref().is_none_or(|pool| finding.pools.contains(pool))
    }
}
