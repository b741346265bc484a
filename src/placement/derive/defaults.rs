//! Keeps a chart's defaults. A written field replaces the chart's, so it has to restate them.

use super::affinity;
use super::derivation::Derivation;
use crate::config::topology::Placement;
use crate::diagnostic::Findings;
use crate::k8s::affinity::append_new;
use crate::k8s::is_default;
use crate::k8s::scheduling::Scheduling;
use crate::placement::slot::PodSlot;
use crate::yaml::Located;

pub struct WithDefaults {
    /// The fields that the placement adds to, each with its defaults.
    pub written: Scheduling,
    /// Those, and the defaults of the other fields.
    pub effective: Scheduling,
}

/// What the pods of `slot` have without topogen, with the app's names filled in.
pub fn of(
    placement: &Placement,
    slot: &PodSlot,
    findings: &mut Findings,
) -> Option<Located<Scheduling>> {
    let own_fields = slot.own_fields.clone();
    let recorded = if own_fields.is_some() { None } else { slot.defaults.as_ref() };
    let Some(stated) = placement.defaults.as_ref().or(recorded) else {
        return own_fields.map(Located::from);
    };

    let filled = findings.record(stated.filled(slot.placeholders)).unwrap_or_default();
    let Some(mut fields) = own_fields else { return Some(stated.with_value(filled)) };
    if is_default(&filled) {
        return Some(fields.into());
    }

    fields.node_selector.extend(filled.node_selector.0);
    append_new(&mut fields.tolerations, &filled.tolerations);
    findings.record(affinity::narrow(&mut fields.affinity, &filled.affinity));
    fields.topology_spread_constraints.overlay(filled.topology_spread_constraints.0);
    Some(stated.with_value(fields))
}

/// Lays the derived `fields` over the defaults.
pub fn keep(derivation: &Derivation, fields: Scheduling, findings: &mut Findings) -> WithDefaults {
    let mut effective = derivation.defaults.clone();
    let mut written = Scheduling::default();

    if !fields.node_selector.is_empty() {
        effective.node_selector.extend(fields.node_selector.0);
        written.node_selector = effective.node_selector.clone();
    }

    if !fields.tolerations.is_empty() {
        effective.tolerations.extend(fields.tolerations);
        written.tolerations = effective.tolerations.clone();
    }

    if !is_default(&fields.affinity) {
        written.affinity = fields.affinity;
        findings.record(affinity::narrow(&mut written.affinity, &effective.affinity));
        effective.affinity = written.affinity.clone();
    }

    if !is_default(&fields.topology_spread_constraints) {
        effective.topology_spread_constraints.overlay(fields.topology_spread_constraints.0);
        written.topology_spread_constraints = effective.topology_spread_constraints.clone();
    }

    WithDefaults { written, effective }
}
