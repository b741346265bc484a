//! `topogen explain`

use indexmap::IndexMap;

use super::Context;
use super::load::{LoadOptions, Loads};
use crate::cli::output::{Outcome, Section, Table};
use crate::diagnostic::Result;
use crate::features::query::{self, Explanation, Overview};
use crate::generate;

/// Show where an app's selectors and tolerations come from, and why other pools are ruled out
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen explain prod contour-external")]
pub struct Explain {
    #[arg(id = "of_cluster", value_name = "CLUSTER")]
    cluster: String,
    app: String,

    #[command(flatten)]
    load: LoadOptions,
}

impl Explain {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let repository = context.open()?;
        let plans = generate::describe(&repository, &[self.cluster], |plan| plan)?;
        let apps = plans.iter().flat_map(|plan| plan.apps.iter()).map(|app| app.name.as_str());
        super::require_known("app", std::slice::from_ref(&self.app), apps)?;

        let explanations: Vec<_> =
            plans.iter().flat_map(|plan| query::explain(plan, &self.app)).collect();

        let mut sections = describe(&self.app, &explanations);
        let clusters: Vec<_> = plans.iter().map(Overview::of).collect();
        let loads = self.load.loads(&repository, &clusters)?;
        sections.extend(describe_room(&clusters, &explanations, &loads));

        sections.push(Section::data("components", &explanations));
        Ok(Outcome::of(sections))
    }
}

/// A heading and a table for each set of components that have the same explanation.
fn describe(app: &str, explanations: &[Explanation]) -> Vec<Section> {
    let mut alike = IndexMap::<_, Vec<&str>>::new();
    for explanation in explanations {
        let name = explanation.component.as_deref().unwrap_or(app);
        alike.entry((&explanation.pools, rows(explanation))).or_default().push(name);
    }

    let mut sections = Vec::new();
    for ((pools, rows), names) in alike {
        let gap = if sections.is_empty() { "" } else { "\n" };
        let pools = if pools.is_empty() { "no pool".into() } else { pools.join(", ") };

        sections.push(Section::Line(format!("{gap}{}: on {pools}", names.join(", "))));
        sections.push(Section::Table(Table::new(["What", "Value", "Why", "Where"], rows)));
    }
    sections
}

fn rows(explanation: &Explanation) -> Vec<Vec<String>> {
    let mut rows = Vec::new();

    for setting in &explanation.settings {
        rows.push(vec![
            setting.field.into(),
            setting.value.clone(),
            setting.provenance.from.clone(),
            setting.provenance.location().unwrap_or_default(),
        ]);
    }

    for ruled_out in &explanation.ruled_out {
        let why = format!("it {}", ruled_out.reason);
        rows.push(vec!["not on".into(), ruled_out.pool.clone(), why, String::new()]);
    }
    rows
}

/// What all apps ask of the pools that this one can run on.
fn describe_room(
    clusters: &[Overview],
    explanations: &[Explanation],
    loads: &Loads,
) -> Vec<Section> {
    let pools = clusters.iter().flat_map(|cluster| &cluster.pools);
    let used = pools.filter(|pool| {
        explanations.iter().any(|explanation| explanation.pools.contains(&pool.name))
    });
    let by_pool: IndexMap<_, _> =
        used.filter_map(|pool| Some((&pool.name, loads.of(pool)?))).collect();

    let mut sections = vec![Section::data("room", &by_pool)];
    for (pool, load) in &by_pool {
        sections.push(Section::Line(format!(
            "\nRequests of all apps on {pool}: {}",
            load.lines().join(", ")
        )));
    }
    sections.extend(loads.caveat().filter(|_| !by_pool.is_empty()).map(Section::Line));
    sections
}
