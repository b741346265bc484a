//! `topogen init`

use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result};
use crate::features::scaffold;
use crate::generate::write::Writer;
use crate::source::Source;

/// Start a repository, or a cluster like another one
///
/// Where the repository has Argo CD or Flux objects, it proposes their `deploy` entries.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  topogen init\n  topogen init --cluster prod-eu --like prod-us"
)]
pub struct Init {
    /// Copy this cluster's apps, keeping a placement only where the new cluster has that pool or
    /// class
    #[arg(long, value_name = "OLD")]
    like: Option<String>,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        // A bare `init` starts a repository right here, even inside another one.
        let root = if context.clusters.is_empty() { &context.folder } else { &context.root };
        let writer = Writer::lock(root)?;
        let repository = Repository::open(Source::working_tree(root))?;

        let mut findings = Findings::default();
        let like = self.like.as_deref();
        let scaffold = scaffold::new_cluster(&repository, context.clusters, like, &mut findings)?;
        let next = format!("next: {}", scaffold.next_step);

        let files = super::apply(&repository, scaffold.edits, Some(&writer))?;
        Ok(Outcome::new(findings, [files, Section::Line(next)]))
    }
}
