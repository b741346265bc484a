//! Looks up and checks a cluster's `serverPools`.

use std::collections::HashMap;

use crate::config::topology::{Cluster, ServerPool};
use crate::diagnostic::{Findings, Result, Rule, invalid};
use crate::yaml::Located;

/// The pool that a `serverPool` names.
pub fn find<'a>(cluster: &'a Cluster, name: &Located<String>) -> Result<&'a Located<ServerPool>> {
    if let Some(pool) = cluster.server_pools.get(name.as_str()) {
        return Ok(pool);
    }

    // The first help stands only where there is nothing to suggest.
    let finding = Rule::UnknownPool
        .finding(format!("unknown server pool `{name}`"))
        .at(name.span())
        .pools([name])
        .help("declare it under `serverPools`")
        .suggest(name, cluster.server_pools.keys());
    Err(finding.into())
}

/// Reports each server that is listed more than once, in one pool or in several.
pub fn check(cluster: &Cluster, findings: &mut Findings) {
    let mut listed_at = HashMap::new();

    for server in cluster.server_pools.values().flat_map(|pool| &pool.servers) {
        let earlier = listed_at.insert(server.as_str(), server.span());

        if let Some(earlier) = earlier {
            let finding = invalid(format!("the server `{server}` is listed twice"));
            findings.push(finding.at(server.span()).related(earlier, "first listed here"));
        }
    }
}
