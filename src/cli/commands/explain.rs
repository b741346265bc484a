use super::Context;
use crate::cli::output::{Outcome, Section, Table};
use crate::diagnostic::{Findings, Result};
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
        let apps = plans.iter().flat_map(|plan| plan.apps.iter().map(move |app| (plan, app)));
        super::require_known(
            "app",
            std::slice::from_ref(&self.app),
            apps.clone().map(|(_, app)| &*app.name),
        )?;
        let explanations: Vec<_> = apps
            .filter(|(_, app)| app.name == self.app)
            .flat_map(|(plan, app)| query::explain(plan, app))
            .collect();
        // Components that are placed alike are told of once.
        let mut alike = indexmap::IndexMap::<_, (&Explanation, Vec<&str>)>::new();
        for explanation in &explanations {
            let name = explanation.component.as_deref().unwrap_or(&self.app);
            alike
                .entry((&explanation.pools, rows(explanation)))
                .or_insert((explanation, Vec::new()))
                .1
                .push(name);
        }
        let describe = |(index, (explanation, names)): (usize, (&Explanation, Vec<&str>))| {
            let pools = if explanation.pools.is_empty() {
                "no pool".into()
            } else {
                explanation.pools.join(", ")
            };
            let heading =
                format!("{}{}: on {pools}", if index == 0 { "" } else { "\n" }, names.join(", "));
            [
                Section::Line(heading),
                Section::Table(Table::new(["What", "Value", "Why", "Where"], rows(explanation))),
            ]
        };
        let sections = alike
            .into_values()
            .enumerate()
            .flat_map(describe)
            .chain([Section::data("components", &explanations)]);
        Ok(Outcome::new(Findings::default(), sections))
    }
}

fn rows(explanation: &Explanation) -> Vec<Vec<String>> {
    let settings = explanation.settings.iter().map(|origin| {
        let span =
            origin.file.as_ref().zip(origin.line).map(|(file, line)| format!("{file}:{line}"));
        vec![
            origin.field.into(),
            origin.value.clone(),
            origin.from.clone(),
            span.unwrap_or_default(),
        ]
    });
    let ruled_out = explanation.ruled_out.iter().map(|other| {
        vec!["not on".into(), other.pool.clone(), format!("it {}", other.reason), String::new()]
    });
    settings.chain(ruled_out).collect()
}
