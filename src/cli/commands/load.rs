//! What is asked of each pool, for the commands that show it beside other things.

use std::sync::Arc;

use crate::cli::render_options::RenderOptions;
use crate::config::repository::Repository;
use crate::diagnostic::words::count;
use crate::diagnostic::{Findings, Result};
use crate::features::query::{Overview, PoolUse};
use crate::scheduler::room::PoolLoad;
use crate::verify::{self, Delivery, Input, Verifier};

#[derive(clap::Args)]
pub struct LoadOptions {
    /// Take what is asked of each pool from these manifests, and render nothing; may be repeated
    #[arg(long, value_name = "PATH|-")]
    manifests: Vec<String>,

    #[command(flatten)]
    render: RenderOptions,
}

#[derive(Default)]
pub struct Loads {
    pools: Vec<PoolLoad>,
    /// How many apps could not be rendered, and workloads not be read.
    unseen: usize,
}

impl LoadOptions {
    /// Renders only the clusters that have a pool of known size. A fault is for `verify` to report.
    pub fn loads(&self, repository: &Repository, clusters: &[Overview]) -> Result<Loads> {
        let sized =
            clusters.iter().filter(|cluster| cluster.pools.iter().any(|pool| pool.has_size));
        let names: Vec<_> = sized.map(|cluster| cluster.name.as_str()).collect();
        if names.is_empty() {
            return Ok(Loads::default());
        }

        let renderer = self.render.start();
        let input = if self.manifests.is_empty() {
            Input::Apps { renderer: &renderer, since: None, delivery: Delivery::AsDeployed }
        } else {
            let mut faults = Findings::default();
            let contents = verify::read_manifests(repository, &self.manifests, &mut faults)?;
            Input::Manifests(Arc::new(faults.into_result(contents)?))
        };
        let verification = Verifier::new(repository, input, &[]).clusters(&names);
        renderer.was_not_interrupted()?;

        let unplaced = verification
            .verdicts
            .iter()
            .filter(|verdict| verdict.pools.is_empty() && !verdict.test);
        let unrendered = verification.findings.iter().filter(|finding| finding.rule.is_fatal());
        let unseen = unplaced.count() + unrendered.count();

        let mut pools = verification.loads;
        pools.sort_by(|first, second| first.cluster.cmp(&second.cluster));
        Ok(Loads { pools, unseen })
    }
}

impl Loads {
    pub fn is_empty(&self) -> bool {
        self.pools.is_empty()
    }

    pub fn of(&self, pool: &PoolUse) -> Option<&PoolLoad> {
        let start = self.pools.partition_point(|load| load.cluster < pool.cluster);
        self.pools[start..]
            .iter()
            .take_while(|load| load.cluster == pool.cluster)
            .find(|load| load.pool == pool.name)
    }

    /// Says what the figures leave out.
    pub fn caveat(&self) -> Option<String> {
        (self.unseen > 0).then(|| {
            format!(
                "The requests leave out {} that `topogen verify` could not place.",
                count(self.unseen, "workload")
            )
        })
    }
}
