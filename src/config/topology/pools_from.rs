//! Where a cluster's pools are declared, outside the topology.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::yaml::{Located, Node, OneOrMany, schema_as};

/// One source of pools. Each of its texts may use `{cluster}`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "PoolsFromKeys")]
pub enum PoolsFrom {
    Terraform { root: TerraformRoot, cluster: Option<Located<String>>, ignore_modules: Vec<String> },
    Eksctl { path: Located<String>, cluster: Option<Located<String>> },
    Manifests { paths: Vec<Located<String>>, cluster: Option<Located<String>> },
}

/// A root module, and what Terraform is run with there.
#[derive(Clone)]
pub struct TerraformRoot {
    pub path: Located<String>,
    pub var_files: Vec<Located<String>>,
    pub vars: BTreeMap<String, Node>,
    pub workspace: Option<String>,
}

/// Where pools are declared: one of `terraform`, `eksctl` and `manifests`. Texts may use `{cluster}`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[schemars(rename = "PoolsFrom")]
struct PoolsFromKeys {
    /// The folder of a Terraform or OpenTofu root module, which is read as text.
    terraform: Option<Located<String>>,
    /// `.tfvars` files, which count in order after the automatic ones.
    var_files: Option<OneOrMany<Located<String>>>,
    /// Values of variables, which count last.
    vars: Option<BTreeMap<String, Node>>,
    /// The value of `terraform.workspace`.
    workspace: Option<String>,
    /// The names of the modules that can't be read, and hold no pools.
    ignore_modules: Option<OneOrMany<String>>,

    /// A file with an eksctl ClusterConfig.
    eksctl: Option<Located<String>>,

    /// Files or folders of NodePools, node classes, ComputeClasses or Cluster API's objects.
    manifests: Option<OneOrMany<Located<String>>>,

    /// This cluster's name or Terraform address in the source, where that has several.
    cluster: Option<Located<String>>,
}

schema_as!(PoolsFrom, PoolsFromKeys);

impl TryFrom<PoolsFromKeys> for PoolsFrom {
    type Error = &'static str;

    fn try_from(keys: PoolsFromKeys) -> Result<Self, &'static str> {
        let has_terraform_keys = keys.var_files.is_some()
            || keys.vars.is_some()
            || keys.workspace.is_some()
            || keys.ignore_modules.is_some();
        if has_terraform_keys && keys.terraform.is_none() {
            return Err("`varFiles`, `vars`, `workspace` and `ignoreModules` go with `terraform`");
        }

        let cluster = keys.cluster;
        match (keys.terraform, keys.eksctl, keys.manifests) {
            (Some(path), None, None) => Ok(Self::Terraform {
                root: TerraformRoot {
                    path,
                    var_files: keys.var_files.unwrap_or_default().as_slice().to_vec(),
                    vars: keys.vars.unwrap_or_default(),
                    workspace: keys.workspace,
                },
                cluster,
                ignore_modules: keys.ignore_modules.unwrap_or_default().as_slice().to_vec(),
            }),
            (None, Some(path), None) => Ok(Self::Eksctl { path, cluster }),
            (None, None, Some(paths)) => {
                Ok(Self::Manifests { paths: paths.as_slice().to_vec(), cluster })
            }
            _ => {
                Err("an entry of `poolsFrom` has just one of `terraform`, `eksctl` and `manifests`")
            }
        }
    }
}
