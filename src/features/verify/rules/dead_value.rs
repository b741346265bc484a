use super::{ClusterContext, RenderedApp, WorkloadCheck};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Rule};
use crate::features::verify::intent::carries;
use crate::placement::{PlacedApp, PlacedComponent};
use crate::release::values_file::Setting;
use crate::yaml::KeyPath;

pub fn check(unit: &RenderedApp, cases: &[&WorkloadCheck], _: &ClusterContext) -> Findings {
    let (Some(app), Some(chart)) = (unit.app, &unit.chart) else { return Findings::default() };
    let hand_written = chart.dead.iter().map(|&index| dead(app, &chart.settings[index]));
    let generated = app
        .components
        .iter()
        .filter(|part| !part.component.runtime)
        .filter_map(|part| unread(app, part, cases));
    hand_written.chain(generated).collect()
}

fn dead(app: &PlacedApp, setting: &Setting) -> Finding {
    let read =
        app.components.iter().filter_map(|part| part.component.common.path_of(setting.field));
    let read: Vec<_> = read.map(|path| in_values(app, &path)).collect();
    let help = if !setting.is_spelt_right() {
        format!("did you mean `{}`?", setting.field)
    } else if !read.is_empty() && !read.contains(&setting.path) {
        format!("by the profile, this chart reads {}", ticked(&read))
    } else {
        "remove it, or move it to where the chart reads it: `topogen learn` finds that".into()
    };
    let message = format!("`{}` reaches nothing in the chart", setting.path);
    Rule::DeadValue.finding(message).at(&setting.span).help(help)
}

fn in_values(app: &PlacedApp, path: &KeyPath) -> KeyPath {
    KeyPath::new(app.app.values_prefix.iter().chain(path))
}

/// A component whose `workloads` are not rendered is switched off, and its values wait for it.
fn unread(app: &PlacedApp, part: &PlacedComponent, cases: &[&WorkloadCheck]) -> Option<Finding> {
    let is_its = |case: &&&WorkloadCheck| {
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
        .common
        .paths()
        .filter(|(field, _)| is_unread(*field))
        .map(|(_, path)| in_values(app, &path))
        .collect();
    let is_off = pods.is_empty() && !part.component.workloads.is_empty();
    (!unread.is_empty() && !is_off).then(|| {
        let finding = Rule::DeadValue.finding(format!(
            "the generated {} reaches no pod of `{}`",
            ticked(&unread),
            part.name
        ));
        let help = "check the profile with `topogen learn --check`; a wrapper chart \
         needs `valuesPrefix`, and `set` beats every file";
        finding.at(app.app.profile.as_ref().and_then(|profile| profile.span())).help(help)
    })
}
