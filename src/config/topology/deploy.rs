//! Where a cluster's deployment starts, and how an app's entry is tied to a release of it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::yaml::{Located, OneOrMany, schema_as};

/// One place where a deployment starts. Its paths may use `{cluster}`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "DeployKeys")]
pub enum Deploy {
    ArgoCd { path: Located<String>, values: Vec<Located<String>>, destination: Destination },
    Flux { path: Located<String>, substitute: BTreeMap<String, String> },
    Manifests { path: Located<String> },
}

/// Where a deployment starts: one of `argocd`, `flux` and `manifests`. Paths may use `{cluster}`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Deploy")]
struct DeployKeys {
    /// A file, folder, kustomization or chart that gives Applications or ApplicationSets.
    argocd: Option<Located<String>>,
    /// The values files, where `argocd` is a chart.
    values: Option<OneOrMany<Located<String>>>,
    /// How Argo CD knows this cluster.
    destination: Option<Destination>,
    /// The folder that Flux was bootstrapped with.
    flux: Option<Located<String>>,
    /// Stands in for Flux variables that only the cluster holds.
    substitute: Option<BTreeMap<String, String>>,
    /// Files, folders or kustomizations, made by any tool. Each match of `{app}` is one release.
    manifests: Option<Located<String>>,
}

schema_as!(Deploy, DeployKeys);

/// How Argo CD knows a cluster. With neither `name` nor `server`, it is the one that Argo CD runs
/// in. Each text may use `{cluster}`.
#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Destination {
    pub name: Option<String>,
    pub server: Option<String>,
    /// Those of its cluster Secret, for the `clusters` generator.
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

impl TryFrom<DeployKeys> for Deploy {
    type Error = &'static str;

    fn try_from(keys: DeployKeys) -> Result<Self, &'static str> {
        if keys.argocd.is_none() && (keys.values.is_some() || keys.destination.is_some()) {
            return Err("`values` and `destination` go with `argocd`");
        }
        if keys.flux.is_none() && keys.substitute.is_some() {
            return Err("`substitute` goes with `flux`");
        }

        match (keys.argocd, keys.flux, keys.manifests) {
            (Some(path), None, None) => Ok(Self::ArgoCd {
                path,
                values: keys.values.unwrap_or_default().as_slice().to_vec(),
                destination: keys.destination.unwrap_or_default(),
            }),
            (None, Some(path), None) => {
                Ok(Self::Flux { path, substitute: keys.substitute.unwrap_or_default() })
            }
            (None, None, Some(path)) => Ok(Self::Manifests { path }),
            _ => Err("an entry of `deploy` has just one of `argocd`, `flux` and `manifests`"),
        }
    }
}

/// How an app's generated values get to its release.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Deliver {
    /// A values file.
    #[default]
    Values,
    /// A patch on the HelmRelease, in the cluster's kustomize Component.
    Flux,
}

impl std::fmt::Display for Deliver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// `NAME` or `NAMESPACE/NAME`.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct ObjectName {
    pub namespace: Option<String>,
    pub name: String,
}

impl TryFrom<String> for ObjectName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [name] if !name.is_empty() => Ok(Self { namespace: None, name: name.into() }),
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
                Ok(Self { namespace: Some(namespace.into()), name: name.into() })
            }
            _ => Err(format!("`{text}` is neither NAME nor NAMESPACE/NAME")),
        }
    }
}

impl std::fmt::Display for ObjectName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
