//! Placing a ServerClaim on a server pool.

use std::collections::HashMap;

use crate::config::topology::{Cluster, Mode, Placement, ServerPool, Target};
use crate::diagnostic::{Findings, Result, Rule, invalid};
use crate::k8s::label::Labels;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal::ClaimToleration;
use crate::platform::server_selector;
use crate::yaml::{self, Dialect, Located, Node};

/// What a claim gets. An empty field is not written.
#[derive(Default)]
pub struct Claim {
    pub pool: Option<String>,
    pub mode: Mode,
    pub selector: Labels,
    pub tolerations: Vec<ClaimToleration>,
}

pub fn server_pool<'a>(
    cluster: &'a Cluster,
    name: &Located<String>,
) -> Result<&'a Located<ServerPool>> {
    cluster.server_pools.get(name.as_str()).ok_or_else(|| {
        let finding = Rule::UnknownPool
            .finding(format!("unknown server pool `{name}`"))
            .at(name.span())
            .pools([name]);
        finding
            .help("declare it under `serverPools`")
            .suggest(name, cluster.server_pools.keys())
            .into()
    })
}

pub fn check_server_pools(cluster: &Cluster, findings: &mut Findings) {
    let mut owners = HashMap::new();
    for server in cluster.server_pools.values().flat_map(|pool| &pool.servers) {
        if let Some(first) = owners.insert(&**server, server.span()) {
            let finding =
                invalid(format!("the server `{server}` is listed twice")).at(server.span());
            findings.push(finding.related(first, "first listed here"));
        }
    }
}

pub fn place(
    cluster: &Cluster,
    placement: &Placement,
    claim: &Manifest,
    findings: &mut Findings,
) -> Result<Claim> {
    let refuse = |message: &str, help: &str| {
        Err(invalid(message).at(placement.target_span()).help(help).into())
    };
    if placement.literals() != Default::default() {
        return refuse(
            "a ServerClaim takes no pod fields",
            "write its other tolerations and labels in its own manifest",
        );
    }
    let name = match placement.target() {
        None => return Ok(Claim::default()),
        Some(Target::Servers(name)) => name,
        Some(_) => {
            return refuse(
                "a ServerClaim binds a server, and can't be placed on nodes",
                "give it a `serverPool`",
            );
        }
    };
    let mut placed =
        Claim { pool: Some(name.to_string()), mode: placement.mode(), ..Claim::default() };
    let Some(pool) = findings.record(server_pool(cluster, name)) else { return Ok(placed) };
    match placed.mode {
        Mode::Verify => return Ok(placed),
        Mode::Prefer => {
            return refuse(
                "a ServerClaim can't prefer a pool",
                "use `mode: require` or `mode: tolerate`",
            );
        }
        Mode::Tolerate => {}
        Mode::Require => {
            let keys = placement.select_by.as_deref().unwrap_or(&pool.selector);
            placed.selector = server_selector(name, pool, keys.as_slice())?;
        }
    }
    let own = claim.dig("spec.tolerations").cloned().unwrap_or_else(Node::null);
    let mut tolerations: Vec<ClaimToleration> = yaml::decode(&own, Dialect::AsTyped)?;
    let own_count = tolerations.len();
    for taint in &pool.taints {
        if !taint.is_tolerated_by(&tolerations) {
            tolerations.push(taint.toleration());
        }
    }
    if tolerations.len() > own_count {
        placed.tolerations = tolerations;
    }
    Ok(placed)
}
