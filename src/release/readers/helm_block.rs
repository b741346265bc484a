//! The release that an app's `helm` block describes, over the settings' defaults.

use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Findings, Result, invalid};
use crate::placement::{HelmUse, PlacedApp, Plan};
use crate::release::{Assignment, Capabilities, ChartRef, HelmRelease, ValuesLayer};
use crate::source::Source;
use crate::yaml::Node;

/// The app's release of `chart`, with its user's values and nothing generated.
pub fn read(source: &Source, plan: &Plan, app: &PlacedApp, chart: ChartRef) -> Result<HelmRelease> {
    let mut faults = Findings::default();
    let values = values(source, plan, app, &mut faults);

    faults.into_result(HelmRelease {
        namespace: app.namespace(&plan.cluster.name),
        values,
        capabilities: Capabilities::of(plan),
        ..HelmRelease::new(&app.release, chart)
    })
}

/// The user's own layers of values, which an app has even where its chart is not named.
pub fn values(
    source: &Source,
    plan: &Plan,
    app: &PlacedApp,
    faults: &mut Findings,
) -> Vec<ValuesLayer> {
    let placeholders = app.placeholders(&plan.cluster.name);
    let mut layers = values_files(source, app, placeholders, faults);

    if let Some(set) = &app.helm.set {
        let assignments = assignments(&placeholders.fill_strings(set), faults);
        layers.extend(assignments.into_iter().map(ValuesLayer::Set));
    }
    layers
}

pub fn chart(source: &Source, plan: &Plan, app: &PlacedApp) -> Option<ChartRef> {
    let name = app.placeholders(&plan.cluster.name).fill(app.helm.chart.as_ref()?);
    let repo = app.helm.repo.clone();
    let is_local = repo.is_none() && source.exists(&name);

    // The settings' default chart need not fit every app.
    let is_meant = match app.helm_use() {
        HelmUse::Declared => true,
        HelmUse::Implied => is_local || repo.is_some() || name.contains("://"),
        HelmUse::None => false,
    };
    if !is_meant {
        return None;
    }

    if is_local {
        return Some(ChartRef::Local(name));
    }
    Some(ChartRef::Remote { name, repo, version: app.helm.version.clone() })
}

/// A file that the app itself names must exist. One of the settings' defaults need not.
fn values_files(
    source: &Source,
    app: &PlacedApp,
    placeholders: Placeholders,
    faults: &mut Findings,
) -> Vec<ValuesLayer> {
    let Some(entries) = &app.helm.values else { return Vec::new() };
    let is_apps_own = app.app.helm.as_ref().is_some_and(|block| block.values.is_some());

    let mut layers = Vec::new();
    for entry in entries.as_slice() {
        let path = placeholders.fill(entry);
        if source.exists(&path) {
            layers.push(ValuesLayer::File(path));
        } else if is_apps_own {
            faults.push(invalid(format!("there is no values file `{path}`")).at(entry.span()));
        }
    }
    layers
}

/// `key=value` strings go to Helm as they are. In a map, keys are Helm's paths and values stay what
/// they are.
fn assignments(set: &Node, faults: &mut Findings) -> Vec<Assignment> {
    if let Some(map) = set.as_map() {
        return map.iter().flat_map(|(path, value)| Assignment::of_value(path, value)).collect();
    }

    let mut assignments = Vec::new();
    for item in set.one_or_many() {
        let later = match item.text() {
            Some(text) if text.contains('=') => {
                vec![Assignment::as_typed(text).at(item.span.as_ref())]
            }
            // `appDefaults` puts its map before the entry's.
            None if item.as_map().is_some() => self::assignments(item, faults),
            _ => {
                faults.push(invalid("`set` is a map, or a list of `key=value`").at(&item.span));
                continue;
            }
        };

        // Helm applies `--set-string` after `--set`, wherever they stand.
        assignments.retain(|earlier| !later.iter().any(|later| later.replaces(earlier)));
        assignments.extend(later);
    }
    assignments
}
