//! `topogen list`

use std::collections::BTreeSet;

use serde::Serialize;

use super::Context;
use super::load::{LoadOptions, Loads};
use crate::cli::output::{Outcome, Section, Table};
use crate::diagnostic::Result;
use crate::features::query::{self, ComponentPlacement, Filter, Overview, PoolUse};
use crate::scheduler::room::PoolLoad;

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

    #[command(flatten)]
    load: LoadOptions,
}

#[derive(Serialize)]
struct PoolWithRoom<'a> {
    #[serde(flatten)]
    pool: &'a PoolUse,
    room: Option<&'a PoolLoad>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// Each component, with its pools, selector and tolerations
    Placements,
    /// Each pool, with the apps that use it and what they ask of it
    Pools,
    /// Apps by clusters
    Matrix,
    /// The clusters' names, as for a CI matrix
    Clusters,
}

impl List {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let repository = context.open()?;
        let mut clusters = query::overviews(&repository, context.clusters)?;

        let known_pools = pools(&clusters).map(|pool| pool.name.as_str());
        super::require_known("pool", &self.pools, known_pools)?;
        let known_apps = placements(&clusters).map(|placement| placement.app.as_str());
        super::require_known("app", &self.apps, known_apps)?;

        Filter { pools: &self.pools, apps: &self.apps }.apply(&mut clusters);

        let loads = match self.view {
            View::Pools => self.load.loads(&repository, &clusters)?,
            _ => Loads::default(),
        };

        let mut sections = vec![Section::Table(self.view.table(&clusters, &loads))];
        sections.extend(loads.caveat().map(Section::Line));
        sections.extend(self.view.data(&clusters, &loads));
        Ok(Outcome::of(sections))
    }
}

impl View {
    fn table(self, clusters: &[Overview], loads: &Loads) -> Table {
        match self {
            Self::Placements => Table::new(
                ["Cluster", "App", "Component", "Pools", "Selector", "Tolerations"],
                placements(clusters).map(placement_row),
            ),
            Self::Pools => pool_table(clusters, loads),
            Self::Matrix => matrix(clusters),
            Self::Clusters => Table::new(["Cluster", "Platform"], clusters.iter().map(cluster_row)),
        }
    }

    /// What scripts get: the clusters' names, and whatever else the view is about.
    fn data(self, clusters: &[Overview], loads: &Loads) -> Vec<Section> {
        let names: Vec<_> = clusters.iter().map(|cluster| &cluster.name).collect();
        let mut sections = vec![Section::data("clusters", &names)];

        match self {
            Self::Placements | Self::Matrix => {
                sections.push(Section::data("placements", &Vec::from_iter(placements(clusters))));
            }
            Self::Pools => {
                let pools = pools(clusters).map(|pool| PoolWithRoom { pool, room: loads.of(pool) });
                sections.push(Section::data("pools", &Vec::from_iter(pools)));
            }
            Self::Clusters => {}
        }
        sections
    }
}

fn placements(clusters: &[Overview]) -> impl Iterator<Item = &ComponentPlacement> {
    clusters.iter().flat_map(|cluster| &cluster.placements)
}

fn pools(clusters: &[Overview]) -> impl Iterator<Item = &PoolUse> {
    clusters.iter().flat_map(|cluster| &cluster.pools)
}

fn placement_row(placement: &ComponentPlacement) -> Vec<String> {
    vec![
        placement.cluster.clone(),
        placement.app.clone(),
        placement.component.clone().unwrap_or_default(),
        placement.pools.join(", "),
        placement.selects.clone(),
        placement.tolerates.clone(),
    ]
}

/// The requests have a column only where some pool has a size.
fn pool_table(clusters: &[Overview], loads: &Loads) -> Table {
    let mut table = Table::new(
        ["Cluster", "Pool", "Kind", "Taints", "Apps", "Agents"],
        pools(clusters).map(pool_row),
    );

    if !loads.is_empty() {
        table.header.push("Requests".into());
        for (row, pool) in table.rows.iter_mut().zip(pools(clusters)) {
            row.push(loads.of(pool).map(|load| load.lines().join("\n")).unwrap_or_default());
        }
    }
    table
}

fn pool_row(pool: &PoolUse) -> Vec<String> {
    vec![
        pool.cluster.clone(),
        pool.name.clone(),
        pool.kind.key().into(),
        pool.taints.join(", "),
        if pool.unused { "(unused)".into() } else { pool.apps.join(", ") },
        pool.agents.join(", "),
    ]
}

fn cluster_row(cluster: &Overview) -> Vec<String> {
    vec![cluster.name.clone(), cluster.platform.to_string()]
}

/// A row for each app, and a column for each cluster.
fn matrix(clusters: &[Overview]) -> Table {
    let mut header = vec!["App"];
    header.extend(clusters.iter().map(|cluster| cluster.name.as_str()));

    let apps: BTreeSet<_> = placements(clusters).map(|placement| placement.app.as_str()).collect();
    let mut rows = Vec::new();
    for app in apps {
        let mut row = vec![app.to_owned()];
        row.extend(clusters.iter().map(|cluster| matrix_cell(cluster, app)));
        rows.push(row);
    }
    Table::new(header, rows)
}

/// An app's placement in one cluster, and then each exception with the components that it is for.
fn matrix_cell(cluster: &Overview, app: &str) -> String {
    let of_app = cluster.placements.iter().filter(|placement| placement.app == app);
    let groups = query::group_alike(of_app);

    let mut lines = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let summary = group.placement.summary();

        // A first group of just one component is no less an exception than those after it.
        let stands_for_app = groups.len() == 1 || (index == 0 && group.components.len() > 1);
        if stands_for_app {
            lines.push(summary);
        } else {
            lines.push(format!("{}: {summary}", group.components.join(", ")));
        }
    }
    lines.join("\n")
}
