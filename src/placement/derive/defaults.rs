//! Keeps a chart's defaults. A written field replaces the chart's, so it has to restate them.

use super::affinity;
use super::derivation::Derivation;
use crate::diagnostic::Findings;
use crate::k8s::is_default;
use crate::k8s::scheduling::Scheduling;

pub struct WithDefaults {
    /// The fields that the placement adds to, each with its defaults.
    pub written: Scheduling,
    /// Those, and the defaults of the other fields.
    pub effective: Scheduling,
}

/// Lays the derived `fields` over the defaults.
pub fn keep(derivation: &Derivation, fields: Scheduling, findings: &mut Findings) -> WithDefaults {
    let mut effective = defaults_for(derivation, &fields, findings);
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

/// The defaults that go under `fields`. Their placeholders are filled only where a field with label
/// selectors is written, and otherwise the sample serves.
fn defaults_for(
    derivation: &Derivation,
    fields: &Scheduling,
    findings: &mut Findings,
) -> Scheduling {
    let Derivation { defaults, slot, .. } = derivation;

    if is_default(&fields.affinity) && is_default(&fields.topology_spread_constraints) {
        return defaults.sample.clone();
    }

    let filled = findings.record(defaults.filled(slot.placeholders));
    filled.unwrap_or_else(|| defaults.sample.clone())
}
