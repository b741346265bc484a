//! Finds a scheduling key in a values file, the user's or the generated one, that reaches nothing.
//!
//! Example: a top-level `nodeSelector`, for a chart that reads `controller.nodeSelector`.

use super::intent::carries;
use super::{RenderedApp, WorkloadCheck};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Rule};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::placement::{PlacedApp, PlacedComponent};
use crate::release::values_file::Setting;
use crate::verify::passes::ChartFacts;
use crate::yaml::{KeyPath, Node};

pub fn run(rendered: &RenderedApp, checks: &[WorkloadCheck], findings: &mut Findings) {
    let Some(chart) = &rendered.chart else { return };

    for setting in chart.dead.iter().map(|&index| &chart.settings[index]) {
        // A later layer may have replaced the whole list that it is in.
        let is_replaced = setting.is_in_list()
            && chart.user_values.at_path(&setting.path) != Some(&setting.value);

        if !is_replaced && !chart.is_switched_off(&setting.path) {
            findings.push(dead_setting(rendered.app, setting));
        }
    }

    // Generated values that are stale, or never get to the release, have findings of their own.
    let Some(app) = rendered.app else { return };
    if !rendered.undelivered.is_empty() || rendered.is_stale {
        return;
    }

    for part in app.components.iter().filter(|part| !part.component.runtime) {
        findings.extend(dead_generated_keys(app, part, chart, checks));
    }
    findings.extend(checks.iter().filter_map(spread_over_no_pod));
}

/// A generated constraint counts pods by the profile's `podLabels`, which these pods may not have.
pub fn spread_over_no_pod(check: &WorkloadCheck) -> Option<Finding> {
    let part = check.intent.component?;
    let spread = part.placed.placement.spread.as_ref()?;
    let pods = check.workload.pods.as_ref().ok().filter(|pods| {
        !pods.labels.is_empty() && !check.workload.is_custom() && !check.workload.is_hook()
    })?;

    let constraints = &part.placed.written.topology_spread_constraints.0;
    let mut selectors =
        constraints.iter().filter_map(|constraint| constraint.label_selector.as_ref());
    if selectors.all(|selector| selector.matches(&pods.labels)) {
        return None;
    }

    let message = format!(
        "`spread` counts pods by the `podLabels` of `{}`, which these don't have",
        part.name
    );
    Some(
        Rule::DeadValue
            .finding(message)
            .at(spread.span())
            .workload(check.workload.id.to_string())
            .help("keep only the labels that every release of the chart has"),
    )
}

/// The subchart under whose key the chart has the component's tolerations, where it has none at the
/// top.
fn missing_prefix<'a>(part: &PlacedComponent, chart: &'a ChartFacts) -> Option<&'a str> {
    let path = part.component.common.path_of(Field::Tolerations)?;
    let has_it = |values: &Node| {
        values.at_path(&path.parent()).is_some_and(|map| map.key(path.last_key()).is_some())
    };

    let mut holders = chart.chart_defaults.entries().filter(|(_, values)| has_it(values));
    let (key, _) = holders.next()?;
    (holders.next().is_none() && !has_it(&chart.chart_defaults)).then_some(key.as_str())
}

fn dead_setting(app: Option<&PlacedApp>, setting: &Setting) -> Finding {
    let mut read_by_chart = Vec::new();
    if let Some(app) = app {
        let paths =
            app.components.iter().filter_map(|part| part.component.common.path_of(setting.field));
        read_by_chart.extend(paths.map(|path| with_values_prefix(app, &path)));
    }

    let help = if !setting.is_spelt_right() {
        format!("did you mean `{}`?", setting.field)
    } else if !read_by_chart.is_empty() && !read_by_chart.contains(&setting.path) {
        format!("by the profile, this chart reads {}", ticked(&read_by_chart))
    } else {
        "remove it, or move it to where the chart reads it: `topogen learn` finds that".into()
    };

    Rule::DeadValue
        .finding(format!("`{}` reaches nothing in the chart", setting.path))
        .at(&setting.span)
        .help(help)
}

fn dead_generated_keys(
    app: &PlacedApp,
    part: &PlacedComponent,
    chart: &ChartFacts,
    checks: &[WorkloadCheck],
) -> Option<Finding> {
    let pods = pods_of(part, checks)?;

    // A component whose `workloads` are not rendered is switched off, and its values wait for it.
    if pods.is_empty() && !part.component.workloads.is_empty() {
        return None;
    }

    let written = &part.placed.written;
    let mut dead = Vec::new();
    for (field, path) in part.component.common.paths() {
        if written.field(field).is_some()
            && !chart.is_switched_off(&with_values_prefix(app, &path))
            && !pods.iter().any(|pod| carries(pod, written, field))
        {
            dead.push(with_values_prefix(app, &path));
        }
    }
    if dead.is_empty() {
        return None;
    }

    let help = match missing_prefix(part, chart) {
        Some(key) if app.app.values_prefix.is_empty() => {
            format!("the chart has these keys under `{key}`: add `valuesPrefix: {key}` to the app")
        }
        _ => "check the profile with `topogen learn --check`; a wrapper chart needs \
              `valuesPrefix`, and `set` beats every file"
            .into(),
    };
    let message = format!("the generated {} reaches no pod of `{}`", ticked(&dead), part.name);
    Some(
        Rule::DeadValue
            .finding(message)
            .at(app.app.profile.as_ref().and_then(|profile| profile.span()))
            .help(help),
    )
}

/// The scheduling fields of each workload that may be the component's. `None` if those of any
/// can't be read.
fn pods_of<'a>(
    part: &PlacedComponent,
    checks: &[WorkloadCheck<'a>],
) -> Option<Vec<&'a Scheduling>> {
    let may_be_its = |check: &&WorkloadCheck| {
        part.component.workloads.is_empty()
            || check.intent.component.is_some_and(|component| component.name == part.name)
    };
    checks.iter().filter(may_be_its).map(|check| check.workload.scheduling()).collect()
}

fn with_values_prefix(app: &PlacedApp, path: &KeyPath) -> KeyPath {
    app.app.values_prefix.join(path)
}
