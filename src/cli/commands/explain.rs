//! `topogen explain`

use indexmap::IndexMap;

use super::Context;
use crate::cli::output::{Outcome, Section, Table};
use crate::diagnostic::Result;
use crate::features::query::{self, Explanation};
use crate::generate;

/// Show where an app's selectors and tolerations come from, and why other pools are ruled out
#[derive(clap::Args)]
#[command(after_help = "Example:\n  topogen explain prod contour-external")]
pub struct Explain {
    #[arg(id = "of_cluster", value_name = "CLUSTER")]
    cluster: String,
    app: String,
}

impl Explain {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let plans = generate::describe(&context.open()?, &[self.cluster], |plan| plan)?;
        let apps = plans.iter().flat_map(|plan| &plan.apps).map(|app| app.name.as_str());
        super::require_known("app", std::slice::from_ref(&self.app), apps)?;

        let explanations: Vec<_> =
            plans.iter().flat_map(|plan| query::explain(plan, &self.app)).collect();

        let mut sections = describe(&self.app, &explanations);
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
