//! `topogen impact`

mod lead;
mod summary;

use std::collections::BTreeMap;

use super::Context;
use super::import::NamingOptions;
use crate::change::impact;
use crate::cli::output::{Outcome, Section};
use crate::cli::render_options::RenderOptions;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result};
use crate::features::import;
use crate::pools;

pub use summary::sections;

/// Say what a change moves, restarts, drains or strands
///
/// Verifies the workloads before the change and after it. Nothing is written. Exits with 1 where
/// `verify` would gain an error, or a budget would block a drain.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  topogen impact --base origin/main --format markdown
  terraform show -json plan.out | topogen impact --terraform -")]
#[group(skip)]
#[command(group = clap::ArgGroup::new("change").required(true).args(["base", "terraform"]))]
pub struct Impact {
    /// Compare the working tree with this revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Compare the topology with what this plan makes of it: `show -json`, from a file or stdin
    #[arg(long, value_name = "PLAN|-")]
    terraform: Option<String>,
    /// The imported file that the plan would replace
    #[arg(long, default_value = "terraform")]
    name: Name,
    #[command(flatten)]
    naming: NamingOptions,

    #[command(flatten)]
    render: RenderOptions,
}

impl Impact {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let current = context.open()?;
        let mut findings = Findings::default();

        let (before, after, planned) = match &self.base {
            Some(revision) => {
                (context.open_at(revision)?.with_other_repositories()?, current, BTreeMap::new())
            }
            None => {
                let planned = self.planned(&current, context.clusters, &mut findings)?;
                (current, planned.repository, planned.resources)
            }
        };

        // A plan leaves most clusters as they are, and those need no render.
        let wanted = if self.base.is_some() {
            context.clusters.to_vec()
        } else {
            changed_clusters(&before, &after, &planned)
        };
        let renderer = self.render.start();
        let impact = if self.base.is_none() && wanted.is_empty() {
            impact::Impact::default()
        } else {
            impact::between(&before, &after, &wanted, Some(&renderer), &planned)?
        };
        renderer.was_not_interrupted()?;

        let mut sections = vec![Section::Lead(lead::lines(&impact))];
        sections.extend(summary::sections(&impact, context.verbosity));
        sections.push(Section::data("pools", &impact.pools));
        findings.extend(impact.findings);
        sections.push(Section::data("unassessed", &impact.unassessed));
        Ok(Outcome::new(findings, sections).for_a_comment())
    }

    /// The repository as it would be with the `--terraform` plan applied and imported.
    fn planned(
        &self,
        current: &Repository,
        wanted: &[String],
        findings: &mut Findings,
    ) -> Result<import::Planned> {
        // Without `--base`, clap requires `--terraform`.
        let plan = self.terraform.as_deref().unwrap_or("-");
        import::planned(current, plan, &self.naming.to_naming(), &self.name, wanted, findings)
    }
}

fn changed_clusters(
    before: &Repository,
    after: &Repository,
    planned: &BTreeMap<String, impact::ResourceChanges>,
) -> Vec<String> {
    let topology = |repository: &Repository, name: &str| {
        Some(pools::load(repository, name, &mut Findings::default())?.topology.node().clone())
    };
    let differs = |name: &&String| {
        planned.get(*name).is_some_and(impact::ResourceChanges::replaces_any)
            || topology(before, name).is_none_or(|old| Some(old) != topology(after, name))
    };
    after.clusters.keys().filter(differs).cloned().collect()
}
