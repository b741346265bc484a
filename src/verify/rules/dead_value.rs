use super::{Case, Scene, Unit};
use crate::finding::{Finding, Findings, Rule};
use crate::placement::{PlacedApp, PlacedComponent};
use crate::text::ticked;
use crate::verify::intent::carries;
use crate::yaml::KeyPath;

pub fn check(unit: &Unit, cases: &[&Case], _: &Scene) -> Findings {
    let (Some(app), Some(chart)) = (unit.app, &unit.chart) else { return Findings::default() };
    let hand_written = chart.dead.iter().map(|&index| &chart.settings[index]).map(|setting| {
        let paths: Vec<_> = app.components.iter().filter_map(|part| part.component.path_of(setting.field)).map(|path| in_values(app, &path)).collect();
        let help = match &paths[..] {
            _ if !setting.is_spelt_right() => format!("did you mean `{}`?", setting.field),
            [_, ..] if !paths.contains(&setting.path) => format!("the profile has this chart read {}", ticked(&paths)),
            _ => "remove it, or move it to where the chart reads it; `topogen learn` finds those paths".into(),
        };
        Rule::DeadValue.finding(format!("`{}` reaches nothing in the chart", setting.path)).at(&setting.place).help(help)
    });
    let generated = app
        .components
        .iter()
        .filter(|part| !part.component.runtime)
        .filter_map(|part| unread(app, part, cases));
    hand_written.chain(generated).collect()
}

fn in_values(app: &PlacedApp, path: &KeyPath) -> KeyPath {
    KeyPath::new(app.app.values_prefix.iter().chain(path))
}

/// A component whose `workloads` are not rendered is switched off, and its values wait for it.
fn unread(app: &PlacedApp, part: &PlacedComponent, cases: &[&Case]) -> Option<Finding> {
    let is_its = |case: &&&Case| {
        part.component.workloads.is_empty()
            || case.intent.component.is_some_and(|own| own.name == part.name)
    };
    let pods: Vec<_> = cases
        .iter()
        .filter(is_its)
        .map(|case| case.workload.scheduling())
        .collect::<Option<_>>()?;
    let written = &part.placed.written;
    let is_unread = |field| {
        written.field(field).is_some() && !pods.iter().any(|pod| carries(pod, written, field))
    };
    let unread: Vec<_> = part
        .component
        .paths()
        .filter(|(field, _)| is_unread(*field))
        .map(|(_, path)| in_values(app, &path))
        .collect();
    let is_off = pods.is_empty() && !part.component.workloads.is_empty();
    (!unread.is_empty() && !is_off).then(|| {
        let finding = Rule::DeadValue.finding(format!("the generated {} reaches no pod of `{}`", ticked(&unread), part.name));
        let help = "check the profile with `topogen learn --check`; a wrapper chart needs `valuesPrefix`, and `set` beats every file";
        finding.at(app.app.profile.as_ref().and_then(|profile| profile.place())).help(help)
    })
}
