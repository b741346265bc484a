use super::Context;
use crate::cli::output::{Outcome, Section};
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Rule, invalid};
use crate::features::rename::Rename;
use crate::generate;
use crate::generate::files;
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
        let writer = (!self.dry_run).then(|| Writer::lock(&context.root)).transpose()?;
        let repository = context.open()?;
        let rename = Rename { old: &self.old, new: &self.new, includes_labels: self.labels };
        let (mut edits, mut renamed, mut pools, mut findings) =
            (Vec::new(), Vec::new(), Vec::new(), Findings::default());
        for name in repository.select(context.clusters)? {
            let Some(cluster) = repository.load(name, &mut findings) else { continue };
            let own = findings.record(rename.edits(&repository, &cluster)).unwrap_or_default();
            renamed.extend((!own.is_empty()).then(|| name.to_owned()));
            pools.extend(cluster.pools.keys().map(ToString::to_string));
            edits.extend(own);
        }
        // References to a pool that is gone are what this command may be mending.
        findings.retain(|finding| finding.rule != Rule::UnknownPool);
        findings.into_result(())?;
        if edits.is_empty() {
            return Err(invalid(format!("unknown pool `{}`", self.old))
                .suggest(&self.old, pools.into_iter().collect::<std::collections::BTreeSet<_>>())
                .into());
        }
        let after = repository.with_edits(&edits)?;
        // A template may name the pool too.
        let (known, mut broken) = (faults(&repository, &renamed)?, faults(&after, &renamed)?);
        broken.retain(|fault| !known.iter().any(|old| old.message == fault.message));
        broken.into_result(())?;
        let mut changes =
            super::impact::between(&repository, &after, &renamed, &mut Findings::default())
                .unwrap_or_default();
        changes.retain(|change| change.restarts || change.recreated);
        let mut sections = vec![super::apply(&repository, edits, writer.as_ref())?];
        sections.extend(super::impact::sections(&changes));
        sections.extend(writer.map(|_| Section::Line("next: run `topogen generate`".into())));
        Ok(Outcome::new(Findings::default(), sections))
    }
}

fn faults(repository: &Repository, clusters: &[String]) -> Result<Findings> {
    let mut findings = Findings::default();
    generate::each_cluster(
        repository,
        &repository.select(clusters)?,
        &mut findings,
        |plan, findings| drop(files::render(repository, &plan, findings)),
    );
    findings.retain(|finding| finding.rule.is_fatal());
    Ok(findings)
}
