//! What runs on a cluster: Helm releases and resources.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Deliver, Name, ObjectName, Placement};
use crate::k8s::duration::GoDuration;
use crate::yaml::{KeyPath, Located, Node, OneOrMany};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct App {
    /// Where the chart takes scheduling settings. A values file is written only when there is one.
    pub profile: Option<Located<Name>>,
    /// The chart's key in the wrapper chart that depends on it.
    pub values_prefix: KeyPath,
    /// Placements for single components.
    pub components: BTreeMap<Name, Located<Placement>>,
    /// How the chart is rendered. `generate` uses only `release`.
    pub helm: Option<Located<HelmSpec>>,
    /// The Application or HelmRelease that this entry is for, where its name is another.
    pub deployed_as: Option<Located<ObjectName>>,
    pub deliver: Deliver,
    pub resources: Vec<Located<Resource>>,
    /// Amends an app that another file defines.
    #[serde(rename = "extends")]
    _extends: bool,
    #[serde(rename = "..")]
    #[schemars(flatten, !rename)]
    pub placement: Placement,
}

/// Paths and names may use `{cluster}` and `{app}`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Helm")]
pub struct HelmSpec {
    /// A folder, a `.tgz`, an `oci://` reference, or a name in `repo`.
    pub chart: Option<Located<String>>,
    pub repo: Option<String>,
    pub version: Option<String>,
    /// Defaults to the app's name.
    pub release: Option<String>,
    pub namespace: Option<String>,
    /// Values files, in Helm's order. The generated file follows them.
    pub values: Option<OneOrMany<Located<String>>>,
    /// Helm's `--set`: a map, or a list of `key=value`. It beats every file.
    pub set: Option<Node>,
    /// The release is installed with `--wait`.
    pub wait: Option<bool>,
    /// Helm's `--timeout`; 5m unless given.
    pub timeout: Option<Located<GoDuration>>,
}

impl HelmSpec {
    /// This block, with each key that it lacks taken from `defaults`.
    pub fn over(self, defaults: &Self) -> Self {
        let defaults = defaults.clone();

        Self {
            chart: self.chart.or(defaults.chart),
            repo: self.repo.or(defaults.repo),
            version: self.version.or(defaults.version),
            release: self.release.or(defaults.release),
            namespace: self.namespace.or(defaults.namespace),
            values: self.values.or(defaults.values),
            set: self.set.or(defaults.set),
            wait: self.wait.or(defaults.wait),
            timeout: self.timeout.or(defaults.timeout),
        }
    }
}

/// Either `file`, or `apiVersion`, `kind` and `name`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Resource {
    /// Manifests, or a `.j2` template of them. They go whole to `resources.yaml`.
    pub file: Option<Located<String>>,
    /// Not needed for a Deployment, StatefulSet, DaemonSet, Job or CronJob.
    pub api_version: Option<String>,
    /// The kind of a resource that is defined elsewhere. A patch goes to `patches.yaml`.
    pub kind: Option<String>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// The kind file to use, where several fit.
    pub profile: Option<Located<Name>>,
    pub components: BTreeMap<Name, Located<Placement>>,
    #[serde(rename = "..")]
    #[schemars(flatten, !rename)]
    pub placement: Placement,
}
