use std::collections::BTreeSet;

use super::Context;
use crate::cli::output::{Outcome, Section, Table};
use crate::config::repository::is_selected;
use crate::diagnostic::{Findings, Result};
use crate::features::query::{self, Overview, Placement};
use crate::generate;

/// List placements, pools or clusters
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  topogen list --pool monitoring
  topogen list matrix --format markdown
  topogen list clusters --format json | jq -c .clusters")]
pub struct List {
    #[arg(value_enum, default_value = "placements")]
    view: View,
    /// Only this pool, class or server pool; may be repeated
    #[arg(long = "pool", value_name = "NAME")]
    pools: Vec<String>,
    /// Only this app; may be repeated
    #[arg(long = "app", value_name = "NAME")]
    apps: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// Each component, with its pools, selector and tolerations
    Placements,
    /// Each pool, with the apps that use it
    Pools,
    /// Apps by clusters
    Matrix,
    /// The clusters' names, as for a CI matrix
    Clusters,
}

impl List {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut clusters =
            generate::describe(&context.open()?, context.clusters, |plan| Overview::of(&plan))?;
        super::require_known(
            "pool",
            &self.pools,
            clusters.iter().flat_map(|cluster| &cluster.pools).map(|pool| &*pool.name),
        )?;
        super::require_known(
            "app",
            &self.apps,
            clusters
                .iter()
                .flat_map(|cluster| &cluster.placements)
                .map(|placement| &*placement.app),
        )?;
        let is_wanted = |filter: &[String], names: &[String]| {
            filter.is_empty() || names.iter().any(|name| filter.contains(name))
        };
        clusters.retain_mut(|cluster| {
            cluster.placements.retain(|placement| {
                is_selected(&self.apps, &placement.app) && is_wanted(&self.pools, &placement.pools)
            });
            cluster.pools.retain(|pool| {
                is_selected(&self.pools, &pool.name)
                    && (is_wanted(&self.apps, &pool.apps) || is_wanted(&self.apps, &pool.agents))
            });
            self.apps.is_empty() && self.pools.is_empty()
                || !cluster.placements.is_empty()
                || !cluster.pools.is_empty()
        });
        let placements: Vec<_> = clusters.iter().flat_map(|cluster| &cluster.placements).collect();
        let pools: Vec<_> = clusters.iter().flat_map(|cluster| &cluster.pools).collect();
        let names: Vec<_> = clusters.iter().map(|cluster| &cluster.name).collect();
        let (table, data) = match self.view {
            View::Placements => {
                (placement_table(&placements), Some(Section::data("placements", &placements)))
            }
            View::Matrix => (matrix(&clusters), Some(Section::data("placements", &placements))),
            View::Pools => (pool_table(&pools), Some(Section::data("pools", &pools))),
            View::Clusters => (
                Table::new(
                    ["Cluster", "Platform"],
                    clusters.iter().map(|c| vec![c.name.clone(), c.platform.to_string()]),
                ),
                None,
            ),
        };
        Ok(Outcome::new(
            Findings::default(),
            [Section::Table(table), Section::data("clusters", &names)].into_iter().chain(data),
        ))
    }
}

fn placement_table(placements: &[&Placement]) -> Table {
    let row = |placement: &&Placement| {
        let Placement { cluster, app, component, pools, selects, tolerates, .. } = placement;
        vec![
            cluster.clone(),
            app.clone(),
            component.clone().unwrap_or_default(),
            pools.join(", "),
            selects.clone(),
            tolerates.clone(),
        ]
    };
    Table::new(
        ["Cluster", "App", "Component", "Pools", "Selector", "Tolerations"],
        placements.iter().map(row),
    )
}

fn pool_table(pools: &[&query::PoolUse]) -> Table {
    let row = |pool: &&query::PoolUse| {
        let apps = if pool.unused { "(unused)".into() } else { pool.apps.join(", ") };
        vec![
            pool.cluster.clone(),
            pool.name.clone(),
            pool.kind.into(),
            pool.taints.join(", "),
            apps,
            pool.agents.join(", "),
        ]
    };
    Table::new(["Cluster", "Pool", "Kind", "Taints", "Apps", "Agents"], pools.iter().map(row))
}

fn matrix(clusters: &[Overview]) -> Table {
    let apps: BTreeSet<_> = clusters
        .iter()
        .flat_map(|cluster| &cluster.placements)
        .map(|placement| &placement.app)
        .collect();
    let cell = |cluster: &Overview, app: &String| {
        let groups =
            query::alike(cluster.placements.iter().filter(|placement| placement.app == *app));
        // The first group is the app's own placement, unless it too is an exception.
        let lead = |index: usize, components: &[&str]| {
            if index == 0 && components.len() > 1 || groups.len() == 1 {
                String::new()
            } else {
                format!("{}: ", components.join(", "))
            }
        };
        groups
            .iter()
            .enumerate()
            .map(|(index, (placement, components))| lead(index, components) + &placement.summary())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let row = |app: &String| {
        std::iter::once(app.clone())
            .chain(clusters.iter().map(|cluster| cell(cluster, app)))
            .collect()
    };
    Table::new(
        std::iter::once("App").chain(clusters.iter().map(|cluster| &*cluster.name)),
        apps.into_iter().map(row),
    )
}
