use super::{ClusterContext, Notes, RenderedApp};
use crate::config::topology::{Mode, Placement, ServerPool, Target};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Rule};
use crate::k8s::manifest::Manifest;
use crate::k8s::metal::ClaimToleration;
use crate::k8s::selector::LabelSelector;
use crate::yaml::{self, Dialect, Node};

pub fn check(claim: &Manifest, unit: &RenderedApp, context: &ClusterContext) -> Notes {
    let mut notes = Notes::default();
    let field = |path| claim.dig(path).cloned().unwrap_or_default();
    let read = yaml::decode::<LabelSelector>(&field("spec.serverSelector"), Dialect::Kubernetes)
        .and_then(|selector| {
            Ok((
                selector,
                yaml::decode::<Vec<ClaimToleration>>(
                    &field("spec.tolerations"),
                    Dialect::Kubernetes,
                )?,
            ))
        });
    let (selector, tolerations) = match read {
        Ok(read) => read,
        Err(faults) => {
            let refusal = |fault: Finding| {
                Rule::InvalidScheduling
                    .finding(format!("the API server refuses the claim: {}", fault.message))
            };
            return Notes { findings: faults.map(refusal), ..notes };
        }
    };
    if let Some(schema) =
        notes.findings.record(context.crds.schema(claim.resource_type())).flatten()
    {
        let carried = ["serverSelector", "tolerations"]
            .into_iter()
            .filter_map(|key| Some((["spec".into(), key.into()], claim.at(["spec", key])?)));
        notes.findings.extend(
            carried.flat_map(|(path, value): ([yaml::Step; 2], &Node)| schema.check(&path, value)),
        );
    }
    let pools = &context.plan.cluster.server_pools;
    let server = claim.text_at("spec.serverRef.name");
    let has_server =
        |pool: &ServerPool, server: &str| pool.servers.iter().any(|own| &***own == server);
    if pools.is_empty()
        || server.is_some_and(|server| {
            !pools.values().any(|pool| has_server(pool, server))
                && pools.values().any(|pool| pool.servers.is_empty())
        })
    {
        notes
            .doubts
            .push("the topology's `serverPools` don't list the servers that it could bind".into());
        return notes;
    }
    let refusal = |pool: &ServerPool| {
        let lacking = server.filter(|server| !has_server(pool, server));
        lacking
            .map(|server| format!("has no server {server}"))
            .or_else(|| pool.refusal(&selector, &tolerations))
    };
    let mut reasons = Vec::new();
    for (name, pool) in pools {
        match refusal(pool) {
            Some(why) => reasons.push(format!("{name} {why}")),
            None => notes.pools.push(name.to_string()),
        }
    }
    if notes.pools.is_empty() {
        let finding = Rule::ClaimUnbindable
            .finding(format!("0/{} server pools can bind the claim", pools.len()))
            .details(reasons);
        notes
            .findings
            .push(finding.help("list the claim under an app's `resources`, with a `serverPool`"));
    }
    let outside: Vec<_> = notes
        .pools
        .iter()
        .filter(|pool| meant_for(claim, unit).is_some_and(|meant| meant != *pool))
        .collect();
    if !outside.is_empty() {
        let finding = Rule::WrongPool.finding(format!(
            "the claim can bind a server of {}, outside its placement",
            ticked(&outside)
        ));
        notes.findings.push(
            finding.pools(outside).help("give the server pool a `selector` that sets it apart"),
        );
    }
    notes
}

/// The server pool that the claim must stay in.
fn meant_for<'a>(claim: &Manifest, unit: &RenderedApp<'a>) -> Option<&'a str> {
    let app = unit.app?;
    let own: &Placement = &app.app.placement;
    let (pool, mode) = match (
        app.claims().find(|(resource, _)| resource.manifest.id() == claim.id()),
        own.target(),
    ) {
        (Some((_, placed)), _) => (placed.pool.as_deref()?, placed.mode),
        (None, Some(Target::Servers(pool))) => (pool.as_str(), own.mode()),
        _ => return None,
    };
    matches!(mode, Mode::Require | Mode::Verify).then_some(pool)
}
