//! Finds a ServerClaim that no server pool can bind.
//!
//! Example: the claim selects `rack: gpu`, and does not tolerate `dedicated=gpu:NoBind`.
//!
//! A claim has no pod, so its `invalid-scheduling`, `crd-field-missing` and `wrong-pool` are found
//! here too.

use super::{ClusterContext, Notes, RenderedApp};
use crate::config::topology::{Cluster, Mode, ServerPool, Target};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Result, Rule};
use crate::k8s::crd::Crds;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal::ClaimToleration;
use crate::k8s::selector::LabelSelector;
use crate::placement::PlacedApp;
use crate::yaml::{self, Dialect, KeyPath};

pub fn run(claim: &Manifest, rendered: &RenderedApp, context: &ClusterContext, notes: &mut Notes) {
    let spec = match ClaimSpec::of(claim) {
        Ok(spec) => spec,
        Err(faults) => {
            notes.findings.extend(faults.map(refused_by_api_server));
            return;
        }
    };
    check_against_crd(claim, &context.crds, &mut notes.findings);

    let cluster = &context.plan.cluster;
    if !knows_its_servers(cluster, &spec) {
        let doubt = "the topology's `serverPools` don't list the servers that it could bind";
        notes.doubt(doubt);
        return;
    }

    let mut refusals = Vec::new();
    for (name, pool) in &cluster.server_pools {
        match spec.refusal_by(pool) {
            Some(reason) => refusals.push(format!("{name} {reason}")),
            None => notes.pools.push(name.to_string()),
        }
    }

    if notes.pools.is_empty() {
        notes.findings.push(
            Rule::ClaimUnbindable
                .finding(format!("0/{} server pools can bind the claim", refusals.len()))
                .details(refusals)
                .help("list the claim under an app's `resources`, with a `serverPool`"),
        );
    } else if let Some(app) = rendered.app
        && let Some(finding) = outside_placement(claim, app, &notes.pools)
    {
        notes.findings.push(finding);
    }
}

/// The fields of a claim that decide which servers it can bind.
struct ClaimSpec<'a> {
    selector: LabelSelector,
    tolerations: Vec<ClaimToleration>,
    /// The one server that it asks for by name.
    server: Option<&'a str>,
}

impl<'a> ClaimSpec<'a> {
    fn of(claim: &'a Manifest) -> Result<Self> {
        let field = |path| claim.dig(path).cloned().unwrap_or_default();

        Ok(Self {
            selector: yaml::decode(&field("spec.serverSelector"), Dialect::Kubernetes)?,
            tolerations: yaml::decode(&field("spec.tolerations"), Dialect::Kubernetes)?,
            server: claim.text_at("spec.serverRef.name"),
        })
    }

    /// Why the claim can't bind a server of `pool`, if it can't.
    fn refusal_by(&self, pool: &ServerPool) -> Option<String> {
        if let Some(server) = self.server
            && !lists(pool, server)
        {
            return Some(format!("has no server {server}"));
        }
        pool.refusal(&self.selector, &self.tolerations)
    }
}

fn refused_by_api_server(fault: Finding) -> Finding {
    Rule::InvalidScheduling.finding(format!("the API server refuses the claim: {}", fault.message))
}

fn check_against_crd(claim: &Manifest, crds: &Crds, findings: &mut Findings) {
    let schema = findings.record(crds.schema(claim.resource_type()));
    let Some(schema) = schema.flatten() else { return };

    for key in ["serverSelector", "tolerations"] {
        if let Some(value) = claim.at(["spec", key]) {
            findings.extend(schema.check(&KeyPath::new(["spec", key]), value));
        }
    }
}

/// Whether the topology says enough to tell which pools can bind the claim.
fn knows_its_servers(cluster: &Cluster, spec: &ClaimSpec) -> bool {
    let pools = &cluster.server_pools;
    if pools.is_empty() {
        return false;
    }
    let Some(server) = spec.server else { return true };

    // A server that no pool lists may still be in a pool that lists none.
    pools.values().any(|pool| lists(pool, server))
        || pools.values().all(|pool| !pool.servers.is_empty())
}

fn lists(pool: &ServerPool, server: &str) -> bool {
    pool.servers.iter().any(|listed| listed.as_str() == server)
}

fn outside_placement(claim: &Manifest, app: &PlacedApp, pools: &[String]) -> Option<Finding> {
    let required = required_pool(claim, app)?;
    let outside: Vec<_> = pools.iter().filter(|pool| *pool != required).collect();
    if outside.is_empty() {
        return None;
    }

    let message =
        format!("the claim can bind a server of {}, outside its placement", ticked(&outside));
    Some(
        Rule::WrongPool
            .finding(message)
            .pools(outside)
            .help("give the server pool a `selector` that sets it apart"),
    )
}

/// The server pool that the claim must stay in: by its entry under `resources`, else by its app.
fn required_pool<'a>(claim: &Manifest, app: &'a PlacedApp) -> Option<&'a str> {
    let entry = app.claims().find(|(resource, _)| resource.manifest.id() == claim.id());
    let placement = &app.app.placement;

    let (pool, mode) = if let Some((_, placed)) = entry {
        (placed.pool.as_deref()?, placed.mode)
    } else if let Some(Target::Servers(pool)) = placement.target() {
        (pool.as_str(), placement.mode())
    } else {
        return None;
    };

    if matches!(mode, Mode::Require | Mode::Verify) { Some(pool) } else { None }
}
