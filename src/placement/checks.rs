//! Findings about the keys of an app or a resource: those that are wrong, and those that have no
//! effect.

use std::collections::BTreeMap;

use super::placed::SpreadOutcome;
use super::{Placed, PlacedApp};
use crate::config::topology::{Name, Placement};
use crate::diagnostic::{Finding, Findings, Rule, invalid};
use crate::yaml::{Located, Node};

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
