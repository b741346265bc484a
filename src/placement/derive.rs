//! From one placement to the fields that one component gets.

use super::selection::Selection;
use super::slot::PodSlot;
use super::{Placed, Resolver};
use crate::config::placeholders::Placeholders;
use crate::config::topology::{Defaults, Mode, Placement, Target};
use crate::diagnostic::words::join;
use crate::diagnostic::{Findings, Rule, Severity, invalid, limits};
use crate::k8s::affinity::{Affinity, Term};
use crate::k8s::is_default;
use crate::k8s::label::{self, Labels};
use crate::k8s::scheduling::{Field, Scheduling, SpreadConstraint};
use crate::k8s::taint::{self, Taint, Toleration};
use crate::yaml::{self, Dialect, Located, Node};

impl Resolver<'_> {
    pub(super) fn place(
        &self,
        placement: Placement,
        slot: &PodSlot,
        findings: &mut Findings,
    ) -> Placed {
        let defaults = placement.defaults.clone().or_else(|| slot.defaults.clone());
        let no_defaults = Defaults::default();
        let chart = defaults.as_deref().unwrap_or(&no_defaults);
        let mut own = placement.literals();
        let os = own
            .asked_for(label::OS)
            .chain(chart.sample.asked_for(label::OS))
            .next()
            .unwrap_or("linux");
        let groups = placement
            .target()
            .map(|target| self.groups_of(target, os, findings))
            .unwrap_or_default();
        let (mut is_selected, mut passed_over_spread) = (false, false);
        if placement.mode() == Mode::Verify {
            own = Scheduling::default();
        } else {
            is_selected = self.steer(&placement, slot, &groups, &mut own, findings);
            passed_over_spread = !spread(&placement, slot, &mut own, findings);
            is_selected &= fit_to_fields(&placement, slot, &mut own, findings);
            own.tolerations = self.tolerations(&placement, &groups, &own, &chart.sample, findings);
            if !own.tolerations.is_empty() && !slot.offers(Field::Tolerations) {
                let needed = join(std::mem::take(&mut own.tolerations));
                let finding = Rule::CannotPlace
                    .finding(format!("`{}` takes no tolerations, and needs {needed}", slot.name));
                let help = "place it on a pool without taints";
                findings
                    .push(finding.severity(Severity::Error).at(placement.target_span()).help(help));
            }
        }
        let (written, mut effective) = with_defaults(own, chart, slot.placeholders, findings);
        effective.tolerations.extend(self.inventory.injected(&effective));
        let fits =
            |index: &usize| self.inventory.groups[*index].nodes.fit(&effective).is_possible();
        let admitted = (0..self.inventory.groups.len()).filter(fits).collect();
        Placed {
            placement,
            groups,
            written,
            effective,
            admitted,
            defaults,
            is_selected,
            passed_over_spread,
        }
    }

    /// Adds the target's selection to the literals in `own`. Tells whether there is one.
    fn steer(
        &self,
        placement: &Placement,
        slot: &PodSlot,
        groups: &[usize],
        own: &mut Scheduling,
        findings: &mut Findings,
    ) -> bool {
        let selects = matches!(placement.target(), Some(Target::Pools(_) | Target::Class(_)))
            && placement.mode() != Mode::Tolerate;
        let Some(mut selection) =
            selects.then(|| self.selection(placement, groups, findings)).flatten()
        else {
            return false;
        };
        if let Some(literal) =
            placement.node_selector.as_ref().filter(|_| placement.mode() == Mode::Require)
        {
            let allows = |key: &str, value: &str| match &selection {
                Selection::Selector(labels) => {
                    labels.value(key).is_none_or(|wanted| wanted == value)
                }
                Selection::Terms(terms) => terms
                    .iter()
                    .any(|term| term.requirements().all(|t| t.key != key || t.passes(Some(value)))),
            };
            for (key, value) in literal.pairs().filter(|(key, value)| !allows(key, value)) {
                let finding =
                    invalid(format!("`{key}: {value}` conflicts with the target's own selector"));
                let finding = finding
                    .at(literal.span_of(&[key]))
                    .related(placement.target_span(), "the target");
                findings.push(finding.help("a literal can narrow the target, and never move it"));
            }
        }
        let only_selects = slot.offers(Field::NodeSelector)
            && !slot.offers(Field::Affinity)
            && !slot.offers(Field::NodeAffinity);
        if matches!(selection, Selection::Terms(_))
            && only_selects
            && placement.mode() == Mode::Require
        {
            // One of the pools is still inside the target, and no selector at all is not.
            selection = self.selection(placement, &groups[..1], findings).unwrap_or(selection);
            let (name, first) = (slot.name, &self.inventory.groups[groups[0]].name);
            let finding = Rule::CannotPlace.finding(format!(
                "`{name}` takes no affinity, so of its pools it selects only `{first}`"
            ));
            findings.push(
                finding.at(placement.target_span()).help(
                    "give it one `pool` of its own, or accept any pool with `mode: tolerate`",
                ),
            );
        }
        let mut affinity = match (placement.mode(), selection) {
            (Mode::Prefer, selection) => Affinity::preferring(selection.into_terms()),
            (_, Selection::Terms(terms)) => Affinity::requiring(terms),
            (_, Selection::Selector(labels)) => {
                own.node_selector.extend(labels.0);
                return true;
            }
        };
        narrow(&mut affinity, &own.affinity, findings);
        own.affinity = affinity;
        true
    }

    /// The derived tolerations and then the literal ones.
    fn tolerations(
        &self,
        placement: &Placement,
        groups: &[usize],
        own: &Scheduling,
        defaults: &Scheduling,
        findings: &mut Findings,
    ) -> Vec<Toleration> {
        let is_agent = placement.target().is_some_and(Target::is_cover);
        let injected = self.inventory.injected(own);
        let mut taints = Vec::new();
        for group in groups.iter().map(|&index| &self.inventory.groups[index]) {
            taints.extend(group.lasting_taints());
            if is_agent {
                taints.extend(&group.startup_taints);
            }
            if group.nodes.more_taints && !group.is_inferred {
                let message = format!(
                    "the taints of `{}` are not all known, so the tolerations may be too few",
                    group.name
                );
                let finding = Rule::UnknownValue
                    .finding(message)
                    .at(placement.target_span())
                    .pools([&group.name]);
                findings.push(finding.help("import the pool again once it is applied"));
            }
        }
        let present = [&defaults.tolerations[..], &own.tolerations, &injected].concat();
        let needing = taint::needing_tolerations(taints, &present);
        let mut derived: Vec<_> = needing.into_iter().map(Taint::toleration).collect();
        derived.extend(
            own.tolerations
                .iter()
                .filter(|literal| !defaults.tolerations.contains(literal))
                .cloned(),
        );
        derived
    }
}

fn narrow(affinity: &mut Affinity, other: &Affinity, findings: &mut Findings) {
    if affinity.terms().len() * other.terms().len() > limits::AFFINITY_TERMS {
        return findings.push(invalid(format!(
            "the node affinity grows past the limit of {} terms",
            limits::AFFINITY_TERMS
        )));
    }
    affinity.narrow(other);
}

/// Adds the constraints that `spread` asks for. Tells whether the pods can take them.
fn spread(
    placement: &Placement,
    slot: &PodSlot,
    own: &mut Scheduling,
    findings: &mut Findings,
) -> bool {
    let Some(spread) = placement.spread.as_ref().filter(|spread| !spread.as_slice().is_empty())
    else {
        return true;
    };
    if slot.is_daemon_set
        || slot.pod_labels.is_empty()
        || !slot.offers(Field::TopologySpreadConstraints)
    {
        let finding = invalid(format!("`{}` can't be spread", slot.name)).at(spread.span());
        let help = "`spread` needs a component that is no DaemonSet, offers \
         `topologySpreadConstraints` and has `podLabels`";
        findings.extend(slot.must_spread.then(|| finding.help(help)));
        return false;
    }
    let filled = Node::of(&slot.pod_labels).map_strings(&|text| slot.placeholders.fill(text));
    let labels = yaml::decode::<Labels>(&filled, Dialect::AsTyped)
        .map_err(|faults| faults.or_at(spread.span()));
    let labels = findings.record(labels).unwrap_or_default();
    let literal = std::mem::take(&mut own.topology_spread_constraints.0);
    let derived =
        spread.as_slice().iter().map(|over| SpreadConstraint::even(over.label(), labels.clone()));
    own.topology_spread_constraints.overlay(derived.chain(literal));
    true
}

/// Moves a selector into affinity where only that is offered, and drops what has no field.
/// Tells whether the pods are still steered.
fn fit_to_fields(
    placement: &Placement,
    slot: &PodSlot,
    own: &mut Scheduling,
    findings: &mut Findings,
) -> bool {
    if !own.node_selector.is_empty() && !slot.offers(Field::NodeSelector) {
        let mut affinity =
            Affinity::requiring(vec![Term::of(&std::mem::take(&mut own.node_selector))]);
        affinity.narrow(&own.affinity);
        own.affinity = affinity;
    }
    let mut warn = |lacks: &str, help: &str| {
        let finding = Rule::CannotPlace.finding(format!("`{}` takes no {lacks}", slot.name));
        let literal = placement.node_selector.as_ref().and_then(Located::span);
        let literal = literal.or(placement.affinity.as_ref().and_then(Located::span));
        findings.push(finding.at(placement.target_span().or(literal)).help(help));
    };
    let mut is_steered = true;
    if !slot.offers(Field::Affinity) {
        if !slot.offers(Field::NodeAffinity)
            && !is_default(&std::mem::take(&mut own.affinity.node_affinity))
        {
            let lacks =
                if slot.offers(Field::NodeSelector) { "affinity" } else { "selector or affinity" };
            warn(
                &format!("{lacks}, so its pods can land elsewhere"),
                "accept that with `mode: tolerate`",
            );
            is_steered = false;
        }
        let pod_affinities = [&mut own.affinity.pod_affinity, &mut own.affinity.pod_anti_affinity];
        if pod_affinities.map(std::mem::take).iter().any(|affinity| !is_default(affinity)) {
            warn("pod affinity", "set `affinity` only on the components that offer it");
        }
    }
    if !slot.offers(Field::TopologySpreadConstraints)
        && !is_default(&std::mem::take(&mut own.topology_spread_constraints))
    {
        warn(
            "spread constraints",
            "set `topologySpreadConstraints` only on the components that offer it",
        );
    }
    is_steered
}

/// A written field replaces the chart's, so it restates the defaults. Gives the written and the
/// effective fields.
fn with_defaults(
    own: Scheduling,
    defaults: &Defaults,
    placeholders: Placeholders,
    findings: &mut Findings,
) -> (Scheduling, Scheduling) {
    let (has_affinity, has_spread) =
        (!is_default(&own.affinity), !is_default(&own.topology_spread_constraints));
    let filled = (has_affinity || has_spread)
        .then(|| findings.record(defaults.filled(placeholders)))
        .flatten();
    let mut effective = filled.unwrap_or_else(|| defaults.sample.clone());
    let mut written = Scheduling::default();
    if !own.node_selector.is_empty() {
        effective.node_selector.extend(own.node_selector.0);
        written.node_selector = effective.node_selector.clone();
    }
    if !own.tolerations.is_empty() {
        effective.tolerations.extend(own.tolerations);
        written.tolerations = effective.tolerations.clone();
    }
    if has_affinity {
        let defaults = std::mem::replace(&mut effective.affinity, own.affinity);
        narrow(&mut effective.affinity, &defaults, findings);
        written.affinity = effective.affinity.clone();
    }
    if has_spread {
        effective.topology_spread_constraints.overlay(own.topology_spread_constraints.0);
        written.topology_spread_constraints = effective.topology_spread_constraints.clone();
    }
    (written, effective)
}
