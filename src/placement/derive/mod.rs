//! From one placement to the fields that one component gets.

mod affinity;
mod defaults;
mod derivation;
mod offered;
mod selection;
mod spread;
mod steering;
mod target;
#[cfg(test)]
mod tests;
mod tolerations;

pub use selection::Selection;

use defaults::WithDefaults;
use derivation::Derivation;
use offered::NodeAffinityOutcome;
use steering::Steering;

use super::placed::{Placed, SpreadOutcome};
use super::resolver::Resolver;
use super::slot::PodSlot;
use crate::config::topology::{Mode, Placement};
use crate::diagnostic::Findings;
use crate::k8s::scheduling::Scheduling;

/// Works out what `placement` writes for the pods of `slot`.
pub fn place(
    resolver: &Resolver,
    placement: Placement,
    slot: &PodSlot,
    findings: &mut Findings,
) -> Placed {
    let Resolver { cluster, inventory, .. } = resolver;
    let no_defaults = Scheduling::default();
    let stated_defaults = defaults::of(&placement, slot, findings);
    let defaults = stated_defaults.as_deref().unwrap_or(&no_defaults);
    let literals = placement.literals();

    // Find the nodes that the target names.
    let os = target::operating_system(&literals, defaults);
    let groups = target::groups(resolver, &placement, os, findings);

    // Derive the fields that lead there.
    let derivation =
        Derivation { cluster, inventory, placement: &placement, slot, defaults, groups: &groups };
    let Derived { fields, is_selected, spread } = derive(&derivation, literals, findings);

    // Add what the chart sets by itself, and what the platform injects.
    let WithDefaults { written, mut effective } = defaults::keep(&derivation, fields, findings);
    effective.tolerations.extend(inventory.injected(&effective));

    Placed {
        placement,
        groups,
        written,
        effective,
        is_daemon_set: slot.is_daemon_set,
        defaults: stated_defaults,
        is_selected,
        spread,
    }
}

/// What a placement asks for, before the chart's defaults join it.
struct Derived {
    fields: Scheduling,
    /// The fields hold the target's selector.
    is_selected: bool,
    spread: SpreadOutcome,
}

/// Starts from the literals, and adds what follows from the placement's other keys.
fn derive(derivation: &Derivation, literals: Scheduling, findings: &mut Findings) -> Derived {
    if derivation.placement.mode() == Mode::Verify {
        let fields = Scheduling::default();
        return Derived { fields, is_selected: false, spread: SpreadOutcome::NotAsked };
    }

    let mut fields = literals;
    let steering = steering::add(derivation, &mut fields, findings);
    let spread = spread::add(derivation, &mut fields, findings);
    let node_affinity = offered::fit(derivation, &mut fields, findings);
    tolerations::add(derivation, &mut fields, findings);

    let is_selected = steering == Steering::ToTarget && node_affinity == NodeAffinityOutcome::Kept;
    Derived { fields, is_selected, spread }
}
