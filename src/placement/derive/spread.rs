//! The constraints that `spread` asks for.

use super::derivation::Derivation;
use crate::diagnostic::{Finding, Findings, Result, invalid};
use crate::k8s::label::Labels;
use crate::k8s::scheduling::{Field, Scheduling, SpreadConstraint};
use crate::placement::placed::SpreadOutcome;
use crate::placement::slot::PodSlot;
use crate::yaml::{self, Dialect, Node};

/// Adds a constraint for each word of `spread`, ahead of the literal ones in `fields`.
pub fn add(
    derivation: &Derivation,
    fields: &mut Scheduling,
    findings: &mut Findings,
) -> SpreadOutcome {
    let Derivation { placement, slot, .. } = derivation;

    let Some(spread) = &placement.spread else { return SpreadOutcome::NotAsked };
    if spread.as_slice().is_empty() {
        return SpreadOutcome::NotAsked;
    }

    if !can_be_spread(slot) {
        if slot.must_spread {
            findings.push(cannot_be_spread(slot).at(spread.span()));
        }
        return SpreadOutcome::PassedOver;
    }

    let labels = pod_labels(slot).map_err(|faults| faults.or_at(spread.span()));
    let labels = findings.record(labels).unwrap_or_default();
    let derived =
        spread.as_slice().iter().map(|over| SpreadConstraint::even(over.label(), labels.clone()));

    // The literals go on last, so that they replace a derived constraint that they repeat.
    let literals = std::mem::take(&mut fields.topology_spread_constraints);
    fields.topology_spread_constraints.overlay(derived.chain(literals.0));
    SpreadOutcome::Written
}

fn can_be_spread(slot: &PodSlot) -> bool {
    !slot.is_daemon_set
        && !slot.pod_labels.is_empty()
        && slot.offers(Field::TopologySpreadConstraints)
}

fn cannot_be_spread(slot: &PodSlot) -> Finding {
    let help = "`spread` needs a component that is no DaemonSet, offers \
                `topologySpreadConstraints` and has `podLabels`";
    invalid(format!("`{}` can't be spread", slot.name)).help(help)
}

/// The pods' labels with their placeholders filled, if they are then valid labels.
fn pod_labels(slot: &PodSlot) -> Result<Labels> {
    let filled = slot.placeholders.fill_strings(&Node::of(&slot.pod_labels));
    yaml::decode(&filled, Dialect::AsTyped)
}
