//! Findings about the keys of an app or a resource: those that are wrong, and those that have no
//! effect.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::placed::SpreadOutcome;
use super::{Placed, PlacedApp, PlacedComponent};
use crate::config::topology::{App, Name, Placement};
use crate::diagnostic::{Finding, Findings, Rule, invalid};
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Located, Node};

/// An entry's `components`.
type ComponentPlacements = BTreeMap<Name, Located<Placement>>;

/// The faults that show in an entry's keys by themselves. `written` is the entry's map.
pub fn invalid_keys(
    written: &Node,
    placement: &Placement,
    components: &ComponentPlacements,
) -> Findings {
    let mut faults = Findings::default();

    faults.record(placement.check(written));
    for component in components.values() {
        faults.record(component.check(component.node()));
    }
    faults
}

/// An error for each of an entry's `components` that is not among `known`.
pub fn unknown_components(components: &ComponentPlacements, known: &[&Name]) -> Findings {
    let mut faults = Findings::default();

    for (name, placement) in components {
        if !known.contains(&name) {
            // The first help stands only where there is nothing to suggest.
            let finding = invalid(format!("unknown component `{name}`"))
                .at(placement.span())
                .help("components come from the app's `profile`, and it has none")
                .suggest(name, known);
            faults.push(finding);
        }
    }
    faults
}

/// The error for a `spread` that passes over every one of `parts`.
pub fn ignored_spread<'a>(
    placement: &Placement,
    parts: impl Iterator<Item = &'a Placed>,
) -> Option<Finding> {
    let spread = placement.spread.as_ref()?;

    let mut parts = parts.peekable();
    if parts.peek().is_none() || parts.any(|part| part.spread != SpreadOutcome::PassedOver) {
        return None;
    }

    let help = "it needs a component that offers `topologySpreadConstraints` and has `podLabels`";
    Some(invalid("`spread` reaches no component").at(spread.span()).help(help))
}

/// The warning for a target on an app that has only node agents, since it reaches none of them.
pub fn ignored_target(placed: &PlacedApp) -> Option<Finding> {
    let entry = &placed.app;
    let target = entry.placement.target()?;
    let agent = placed.components.first()?;

    let has_only_agents = placed.resources.is_empty()
        && placed.components.iter().all(|component| component.placed.placement.covers());
    if target.is_cover() || !entry.components.is_empty() || !has_only_agents {
        return None;
    }

    let message = "this app is a node agent, which its app's target never reaches";
    let help =
        format!("use `cover`, or put the target under `components: {{{}: ...}}`", agent.name);
    Some(Rule::CannotPlace.finding(message).at(entry.placement.target_span()).help(help))
}

/// The error for a `valuesPrefix` that would put a map in the place of a list.
pub fn prefix_in_list(app: &Located<App>) -> Option<Finding> {
    if !app.values_prefix.crosses_list() {
        return None;
    }

    let finding =
        invalid("`valuesPrefix` can't reach into a list, since Helm replaces lists whole");
    Some(finding.at(app.span_of(&["valuesPrefix"])))
}

/// A warning for each component that is given no field at a path where another one is. The chart
/// gives that value to both.
pub fn moved_along(placed: &PlacedApp) -> Findings {
    let mut warnings = Findings::default();
    if placed.components.iter().all(|part| Arc::ptr_eq(&part.placed, &placed.own)) {
        return warnings;
    }

    let mut writers = BTreeMap::new();
    for part in &placed.components {
        for path in node_choosing_paths(part, |value| value.is_some()) {
            writers.insert(path, &part.name);
        }
    }

    for part in &placed.components {
        let unwritten = node_choosing_paths(part, |value| value.is_none());
        let Some((path, writer)) = unwritten.iter().find_map(|path| writers.get_key_value(path))
        else {
            continue;
        };

        let message = format!(
            "`{}` shares the value `{path}` with `{writer}`, and so moves with it",
            part.name
        );
        let finding =
            Rule::CannotPlace.finding(message).at(placed.app.span_of(&["components", writer]));
        warnings.push(finding.help("place them alike, since the chart can't tell them apart"));
    }
    warnings
}

/// The paths of a component's selector, tolerations and affinity whose written value `is_wanted`.
fn node_choosing_paths(
    part: &PlacedComponent,
    is_wanted: impl Fn(Option<Node>) -> bool,
) -> Vec<KeyPath> {
    let mut paths = Vec::new();
    for (field, path) in part.component.common.paths() {
        if field != Field::TopologySpreadConstraints && is_wanted(part.placed.written.field(field))
        {
            paths.push(path);
        }
    }
    paths
}
