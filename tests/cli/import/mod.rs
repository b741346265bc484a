//! Pools from Terraform, nodes and manifests.

mod manifests;
mod nodes;
mod saving;
mod terraform;

use crate::support::*;

/// The topology that `input` gives the cluster `c`. It must pass `--check` and `generate`.
#[track_caller]
pub fn imported(source: &str, input: &str, flags: &str) -> Value {
    let repo = Repo::new().with("input", input);
    repo.run(&format!("import {source} input {flags}")).ok();

    repo.run(&format!("import {source} input {flags} --check")).ok();
    repo.run("generate").ok();
    repo.yaml(&format!("topology/c/{source}.yaml"))
}
