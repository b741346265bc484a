//! `topogen rename-pool`

use super::Context;
use crate::change::impact::Impact;
use crate::cli::output::{Outcome, Section};
use crate::config::topology::Name;
use crate::diagnostic::Result;
use crate::features::rename::Rename;
use crate::generate::write::Writer;

/// Rename a pool and every reference to it, in place
///
/// Labels and taints describe real nodes, so they change only with --labels.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen rename-pool mon monitoring --cluster prod")]
pub struct RenamePool {
    old: String,
    new: Name,
    /// Also change the pool's label and taint values that equal its name
    #[arg(long)]
    labels: bool,
    /// Show the edits, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl RenamePool {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let writer = if self.dry_run { None } else { Some(Writer::lock(&context.root)?) };
        let repository = context.open()?;

        let rename = Rename { old: &self.old, new: &self.new, includes_labels: self.labels };
        let renaming = rename.prepare(&repository, context.clusters)?;

        let writer = writer.filter(|_| !renaming.findings.has_errors());
        let mut sections = vec![super::apply(&repository, renaming.edits, writer.as_ref())?];
        let impact = Impact { changes: renaming.disruptions, ..Impact::default() };
        sections.extend(super::impact::sections(&impact, context.verbosity));
        if writer.is_some() {
            sections.push(Section::Line("next: run `topogen generate`".into()));
        } else if !self.dry_run {
            sections.push(Section::Line("nothing was written".into()));
        }
        Ok(Outcome::new(renaming.findings, sections))
    }
}
