//! Fits the selector, the affinity and the spread constraints to what a component offers.

use std::mem;

use super::derivation::Derivation;
use crate::config::topology::{Placement, SelectWith};
use crate::diagnostic::{Finding, Findings, Rule, Span};
use crate::k8s::affinity::{Affinity, Term};
use crate::k8s::is_default;
use crate::k8s::scheduling::{Field, Scheduling};

#[derive(Clone, Copy, PartialEq)]
pub enum NodeAffinityOutcome {
    /// There is none, or there is a field for it.
    Kept,
    /// There is no field for it, so the pods can land outside their target.
    Dropped,
}

/// Moves a selector that is not offered, or not wanted, into the affinity, and then drops what has no field, with
/// a warning.
pub fn fit(
    derivation: &Derivation,
    fields: &mut Scheduling,
    findings: &mut Findings,
) -> NodeAffinityOutcome {
    let wants_affinity = derivation.placement.select_with == Some(SelectWith::Affinity);
    if wants_affinity || !derivation.slot.offers(Field::NodeSelector) {
        move_selector_into_affinity(fields);
    }

    let outcome = fit_node_affinity(derivation, fields, findings);
    fit_pod_affinity(derivation, fields, findings);
    fit_spread_constraints(derivation, fields, findings);
    outcome
}

fn move_selector_into_affinity(fields: &mut Scheduling) {
    let selector = mem::take(&mut fields.node_selector);
    if selector.is_empty() {
        return;
    }

    let mut affinity = Affinity::requiring(vec![Term::of(&selector)]);
    affinity.narrow(&fields.affinity);
    fields.affinity = affinity;
}

fn fit_node_affinity(
    derivation: &Derivation,
    fields: &mut Scheduling,
    findings: &mut Findings,
) -> NodeAffinityOutcome {
    let slot = derivation.slot;
    if slot.takes_node_affinity() || is_default(&fields.affinity.node_affinity) {
        return NodeAffinityOutcome::Kept;
    }

    fields.affinity.node_affinity = Default::default();

    let lacking =
        if slot.offers(Field::NodeSelector) { "affinity" } else { "selector or affinity" };
    let warning = takes_no(derivation, &format!("{lacking}, so its pods can land elsewhere"));
    findings.push(warning.help("accept that with `mode: tolerate`"));
    NodeAffinityOutcome::Dropped
}

fn fit_pod_affinity(derivation: &Derivation, fields: &mut Scheduling, findings: &mut Findings) {
    if derivation.slot.offers(Field::Affinity) {
        return;
    }

    let affinity = mem::take(&mut fields.affinity.pod_affinity);
    let anti_affinity = mem::take(&mut fields.affinity.pod_anti_affinity);
    if !is_default(&affinity) || !is_default(&anti_affinity) {
        let help = "set `affinity` only on the components that offer it";
        findings.push(takes_no(derivation, "pod affinity").help(help));
    }
}

fn fit_spread_constraints(
    derivation: &Derivation,
    fields: &mut Scheduling,
    findings: &mut Findings,
) {
    if derivation.slot.offers(Field::TopologySpreadConstraints) {
        return;
    }

    let constraints = mem::take(&mut fields.topology_spread_constraints);
    if !is_default(&constraints) {
        let help = "set `topologySpreadConstraints` only on the components that offer it";
        findings.push(takes_no(derivation, "spread constraints").help(help));
    }
}

fn takes_no(derivation: &Derivation, what: &str) -> Finding {
    let message = format!("`{}` takes no {what}", derivation.slot.name);
    Rule::CannotPlace.finding(message).at(span_to_blame(derivation.placement))
}

/// The target, else the literal selector, else the literal affinity.
fn span_to_blame(placement: &Placement) -> Option<&Span> {
    placement
        .target_span()
        .or_else(|| placement.node_selector.as_ref()?.span())
        .or_else(|| placement.affinity.as_ref()?.span())
}
