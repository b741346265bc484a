//! `topogen init`

use super::Context;
use crate::cli::output::{Outcome, Section, Table};
use crate::cli::render_options::RenderOptions;
use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result};
use crate::features::scaffold::{self, Tried};
use crate::generate::write::Writer;
use crate::source::Source;

/// Start a repository, or a cluster like another one
///
/// It finds the clusters, where their deployments start and where their pools are declared. It tries each
/// proposal before it writes it, and lists what the repository does not settle.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  topogen init\n  topogen init --cluster prod-eu --like prod-us"
)]
pub struct Init {
    /// Copy this cluster's apps, keeping a placement only where the new cluster has that pool or
    /// class
    #[arg(long, value_name = "OLD")]
    like: Option<String>,
    #[command(flatten)]
    render: RenderOptions,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        // A bare `init` starts a repository right here, even inside another one.
        let root = if context.clusters.is_empty() { &context.folder } else { &context.root };
        let writer = Writer::lock(root)?;
        let repository = Repository::open(Source::working_tree(root))?;

        let mut findings = Findings::default();
        let like = self.like.as_deref();
        let scaffold = scaffold::new_cluster(
            &repository,
            &self.render.start(),
            context.clusters,
            like,
            &mut findings,
        )?;
        let next = format!("next: {}", scaffold.next_step);

        let files = super::apply(&repository, scaffold.edits, Some(&writer))?;
        let mut sections = vec![files, Section::data("clusters", &scaffold.tried)];
        if !scaffold.tried.is_empty() {
            let header = ["Cluster", "Releases", "Not followed", "Pools"];
            sections.push(Section::Table(Table::new(header, scaffold.tried.iter().map(row))));
        }
        sections.push(Section::Line(next));
        Ok(Outcome::new(findings, sections))
    }
}

fn row(tried: &Tried) -> Vec<String> {
    let counts = [tried.releases, tried.unchecked, tried.pools].map(|count| count.to_string());
    [tried.cluster.clone()].into_iter().chain(counts).collect()
}
