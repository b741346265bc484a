//! `topogen check`

use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::diagnostic::Result;
use crate::diagnostic::words::count;
use crate::generate;
use crate::generate::drift::Drift;

/// Show how the committed output differs from the topology
///
/// Exits with 1 and a unified diff where a file is stale, missing or orphaned.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen check --rev HEAD --format github")]
pub struct Check {
    /// Read the settings, the inputs and the output from this commit
    #[arg(long)]
    rev: Option<String>,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let repository = match &self.rev {
            Some(revision) => context.open_at(revision)?,
            None => context.open()?,
        };
        let (drift, findings) = generate::drift(&repository, context.clusters)?;

        let has_drift = !drift.changes.is_empty();
        let summary = summary(&drift);
        let sections = [Section::Diffs(drift.changes), Section::Line(summary)];
        Ok(Outcome::new(findings, sections).failing_if(has_drift))
    }
}

fn summary(drift: &Drift) -> String {
    if drift.changes.is_empty() {
        return format!("{} up to date", count(drift.unchanged, "file"));
    }

    let files = count(drift.changes.len(), "file");
    let prune = if drift.emptied.is_empty() { "" } else { " --prune" };
    format!("{files} out of date: run `topogen generate{prune}`")
}
