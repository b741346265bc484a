//! `topogen generate`

use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::diagnostic::words::count;
use crate::diagnostic::{Findings, Result};
use crate::generate::drift::{Drift, FileStatus};
use crate::generate::{self, Prune};

/// Write the files that changed, and remove orphans
///
/// With any error in the input, nothing is written.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen generate --cluster prod")]
pub struct Generate {
    /// Also remove the whole output of a cluster that is gone
    #[arg(long)]
    prune: bool,
}

impl Generate {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (repository, writer) = context.open_to_write()?;
        let prune = if self.prune { Prune::WholeClusters } else { Prune::SingleFiles };

        generate::generate(&repository, context.clusters, prune, &writer).map(outcome)
    }
}

/// The outcome for what [`generate::generate`] gives back.
pub fn outcome((drift, findings): (Drift, Findings)) -> Outcome {
    let deleted =
        drift.changes.iter().filter(|change| change.status == FileStatus::Orphaned).count();
    let written = count(drift.changes.len() - deleted, "file");
    let summary = format!("{written} written, {deleted} deleted, {} unchanged", drift.unchanged);

    Outcome::new(findings, [Section::Written(drift.changes), Section::Line(summary)])
}
