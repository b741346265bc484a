use std::collections::BTreeSet;

use super::Context;
use super::import::NamingOptions;
use crate::cli::output::{Outcome, Section, Table};
use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Name;
use crate::diagnostic::words::count;
use crate::diagnostic::{Finding, Findings, Result, Rule};
use crate::features::impact::{self, Change, Side};
use crate::features::import;
use crate::generate;
use crate::placement::Plan;

/// Say what a change moves, restarts, evicts or strands
///
/// Nothing is written. Exits with 1 where something would have nowhere to go.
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
}

impl Impact {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (now, mut findings) = (context.open()?, Findings::default());
        let (before, after) = match (&self.base, &self.terraform) {
            (Some(revision), _) => (context.open_at(revision)?, now),
            (_, plan) => {
                let planned = import::planned(
                    &now,
                    plan.as_deref().unwrap_or("-"),
                    &self.naming.to_naming(),
                    &self.name,
                    context.clusters,
                    &mut findings,
                )?;
                (now, planned)
            }
        };
        // A cluster that the change removes is still a known one.
        let remaining: Vec<_> = context
            .clusters
            .iter()
            .filter(|name| !before.clusters.contains_key(*name))
            .cloned()
            .collect();
        if before.clusters.is_empty() || !remaining.is_empty() {
            after.select(&remaining)?;
        }
        let changes = between(&before, &after, context.clusters, &mut findings)?;
        findings.extend(changes.iter().filter_map(Change::stranding));
        Ok(Outcome::new(findings, sections(&changes)))
    }
}

pub fn between(
    before: &Repository,
    after: &Repository,
    wanted: &[String],
    findings: &mut Findings,
) -> Result<Vec<Change>> {
    let names: BTreeSet<_> = before
        .clusters
        .keys()
        .chain(after.clusters.keys())
        .filter(|name| is_selected(wanted, name))
        .collect();
    let (mut changes, mut faults) = (Vec::new(), Findings::default());
    for name in names {
        let resolve = |repository, found: &mut Findings| {
            generate::each_cluster(repository, &[name], found, |plan, _| plan).pop()
        };
        // What was wrong before is not this change's doing.
        let (old, mut found): (Option<Plan>, _) =
            (resolve(before, &mut Findings::default()), Findings::default());
        let new = resolve(after, &mut found);
        let side = |repository, plan| Some(Side { repository, plan: Option::as_ref(plan)? });
        let own = impact::changes(name, side(before, &old), side(after, &new));
        let is_told = |finding: &Finding| {
            own.iter().any(|change| change.stranded && finding.app.as_ref() == Some(&change.app))
        };
        for finding in found {
            match finding.rule {
                // `generate` would refuse the rest, though the pods still have somewhere to run.
                Rule::UnknownPool if !is_told(&finding) => {
                    findings.push(Finding { rule: Rule::Stranded, ..finding })
                }
                Rule::InvalidInput => faults.push(finding),
                _ => {}
            }
        }
        changes.extend(own);
    }
    faults.into_result(changes)
}

pub fn sections(changes: &[Change]) -> Vec<Section> {
    let pools = |pools: &[String]| if pools.is_empty() { "none".into() } else { pools.join(", ") };
    let row = |change: &Change| {
        let effects = Some(change.effects())
            .filter(|effects| !effects.is_empty())
            .map_or_else(|| "keeps its pod template".into(), |e| e.join("; "));
        vec![
            change.cluster.clone(),
            change.app.clone(),
            change.component.clone().unwrap_or_default(),
            pools(&change.before),
            pools(&change.after),
            effects,
        ]
    };
    let tally = |test: fn(&Change) -> bool| changes.iter().filter(|change| test(change)).count();
    let summary = format!(
        "{} affected: {} to restart, {} evicted, {} stranded",
        count(changes.len(), "component"),
        tally(|change| change.restarts),
        tally(|change| change.evicted),
        tally(|change| change.stranded)
    );
    let table = (!changes.is_empty()).then(|| {
        Table::new(
            ["Cluster", "App", "Component", "Before", "After", "Effect"],
            changes.iter().map(row),
        )
    });
    table
        .map(Section::Table)
        .into_iter()
        .chain([Section::Line(summary), Section::data("changes", &changes)])
        .collect()
}
