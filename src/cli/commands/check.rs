use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::diagnostic::Result;
use crate::diagnostic::words::count;
use crate::generate;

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
        let repository =
            self.rev.map_or_else(|| context.open(), |revision| context.open_at(&revision))?;
        let (drift, findings) = generate::drift(&repository, context.clusters)?;
        let prune = if drift.emptied.is_empty() { "" } else { " --prune" };
        let summary = match drift.changes.len() {
            0 => format!("{} up to date", count(drift.unchanged, "file")),
            changed => {
                format!("{} out of date: run `topogen generate{prune}`", count(changed, "file"))
            }
        };
        let has_drift = !drift.changes.is_empty();
        Ok(Outcome::new(findings, [Section::Diffs(drift.changes), Section::Line(summary)])
            .failing_if(has_drift))
    }
}
