//! Resolves a whole cluster.

use std::sync::Arc;

use super::resolver::Resolver;
use super::{PlacedApp, app, server_pools};
use crate::config::repository::Repository;
use crate::config::topology::Cluster;
use crate::diagnostic::Findings;
use crate::k8s::crd::Crds;
use crate::platform::Inventory;

/// One cluster, resolved. Where the findings hold an error it is incomplete, and good only for
/// reports.
pub struct Plan {
    pub cluster: Cluster,
    pub inventory: Inventory,
    pub crds: Crds,
    pub apps: Arc<[PlacedApp]>,
}

impl Plan {
    /// The same placements, on the nodes of `cluster`.
    pub fn on_nodes_of(&self, cluster: Cluster, findings: &mut Findings) -> Self {
        let inventory = Inventory::of(&cluster, findings).in_order_of(&self.inventory);
        Self { cluster, inventory, crds: self.crds.clone(), apps: Arc::clone(&self.apps) }
    }
}

/// Works out a cluster's nodes, and places all its apps on them.
pub fn resolve(repository: &Repository, cluster: Cluster, findings: &mut Findings) -> Plan {
    let name = cluster.name.clone();

    findings.scoped(
        |finding| finding.cluster(&name),
        |findings| build_plan(repository, cluster, findings),
    )
}

fn build_plan(repository: &Repository, cluster: Cluster, findings: &mut Findings) -> Plan {
    let inventory = Inventory::of(&cluster, findings);
    let crds = repository.crds.of_cluster(&repository.source, &cluster, findings);
    server_pools::check(&cluster, findings);

    let resolver = Resolver { repository, cluster: &cluster, inventory: &inventory, crds: &crds };
    let apps = place_apps(&resolver, findings);

    // A verdict on what is left of a cluster could be wrong, so only faults of the input count.
    if cluster.is_damaged {
        findings.retain(|finding| finding.rule.is_fatal());
    }
    Plan { cluster, inventory, crds, apps: apps.into() }
}

fn place_apps(resolver: &Resolver, findings: &mut Findings) -> Vec<PlacedApp> {
    let mut apps = Vec::with_capacity(resolver.cluster.apps.len());

    for (name, app) in &resolver.cluster.apps {
        let placed = findings.scoped(
            |finding| finding.app(name),
            |findings| app::place(resolver, name, app, findings),
        );
        apps.push(placed);
    }
    apps
}
