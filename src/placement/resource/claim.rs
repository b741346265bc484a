//! Places a ServerClaim on a server pool.

use crate::config::topology::{Cluster, Mode, Placement, ServerPool, Target};
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::is_default;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal::ClaimToleration;
use crate::placement::{Claim, server_pools};
use crate::platform::server_selector;
use crate::yaml::{self, Dialect, Located};

/// The selector and the tolerations that bind a claim to a server of its target.
pub fn place(
    cluster: &Cluster,
    placement: &Placement,
    manifest: &Manifest,
    findings: &mut Findings,
) -> Result<Claim> {
    let Some(name) = server_pool_name(placement)? else { return Ok(Claim::default()) };

    let mode = placement.mode();
    let mut claim = Claim { pool: Some(name.to_string()), mode, ..Claim::default() };
    let Some(pool) = findings.record(server_pools::find(cluster, name)) else { return Ok(claim) };

    match mode {
        Mode::Require => {
            let keys = placement.select_by.as_deref().unwrap_or(&pool.selector);
            claim.selector = server_selector(name, pool, keys.as_slice())?;
            claim.tolerations = tolerations(manifest, pool)?;
        }
        Mode::Tolerate => claim.tolerations = tolerations(manifest, pool)?,
        Mode::Verify => {}
        Mode::Prefer => {
            let message = "a ServerClaim can't prefer a pool";
            return Err(refusal(placement, message, "use `mode: require` or `mode: tolerate`"));
        }
    }
    Ok(claim)
}

/// The placement's `serverPool`, if it has one. Keys that are meant for pods are an error.
fn server_pool_name(placement: &Placement) -> Result<Option<&Located<String>>> {
    if !is_default(&placement.literals()) {
        let help = "write its other tolerations and labels in its own manifest";
        return Err(refusal(placement, "a ServerClaim takes no pod fields", help));
    }

    match placement.target() {
        None => Ok(None),
        Some(Target::Servers(name)) => Ok(Some(name)),
        Some(_) => {
            let message = "a ServerClaim binds a server, and can't be placed on nodes";
            Err(refusal(placement, message, "give it a `serverPool`"))
        }
    }
}

/// The claim's tolerations, and then those that it lacks for the pool's taints. Where it lacks
/// none, there is nothing to write.
fn tolerations(manifest: &Manifest, pool: &ServerPool) -> Result<Vec<ClaimToleration>> {
    let written = manifest.dig("spec.tolerations").cloned().unwrap_or_default();
    let mut tolerations: Vec<ClaimToleration> = yaml::decode(&written, Dialect::AsTyped)?;

    if pool.taints.iter().all(|taint| taint.is_tolerated_by(&tolerations)) {
        return Ok(Vec::new());
    }

    for taint in &pool.taints {
        if !taint.is_tolerated_by(&tolerations) {
            tolerations.push(taint.toleration());
        }
    }
    Ok(tolerations)
}

fn refusal(placement: &Placement, message: &str, help: &str) -> Findings {
    invalid(message).at(placement.target_span()).help(help).into()
}
