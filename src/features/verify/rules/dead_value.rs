//! Finds a scheduling key in a values file, the user's or the generated one, that reaches nothing.
//!
//! Example: a top-level `nodeSelector`, for a chart that reads `controller.nodeSelector`.

use super::intent::carries;
use super::{RenderedApp, WorkloadCheck};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Rule};
use crate::k8s::scheduling::Scheduling;
use crate::placement::{PlacedApp, PlacedComponent};
use crate::release::values_file::Setting;
use crate::yaml::KeyPath;

pub fn run(rendered: &RenderedApp, checks: &[WorkloadCheck], findings: &mut Findings) {
    let Some(chart) = &rendered.chart else { return };

    for &index in &chart.dead {
        findings.push(dead_setting(rendered.app, &chart.settings[index]));
    }

    // Generated values that are stale, or never get to the release, have findings of their own.
    let Some(app) = rendered.app else { return };
    if !rendered.undelivered.is_empty() || rendered.is_stale {
        return;
    }

    for part in app.components.iter().filter(|part| !part.component.runtime) {
        if let Some(finding) = dead_generated_keys(app, part, checks) {
            findings.push(finding);
        }
    }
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
        if written.field(field).is_some() && !pods.iter().any(|pod| carries(pod, written, field)) {
            dead.push(with_values_prefix(app, &path));
        }
    }
    if dead.is_empty() {
        return None;
    }

    Some(
        Rule::DeadValue
            .finding(format!("the generated {} reaches no pod of `{}`", ticked(&dead), part.name))
            .at(app.app.profile.as_ref().and_then(|profile| profile.span()))
            .help(
                "check the profile with `topogen learn --check`; a wrapper chart needs \
                 `valuesPrefix`, and `set` beats every file",
            ),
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
