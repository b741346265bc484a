//! Explains a component's pods, by tracing each of their settings back to what gives it.

use super::explanation::{ExplainedSetting, Explanation, Provenance, RuledOut};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::k8s::selector::RequirementRef;
use crate::k8s::taint::Toleration;
use crate::placement::PlacedApp;
use crate::placement::{Placed, Plan};
use crate::scheduler::stand_in::PoolFit;
use crate::yaml::Located;

pub fn explain(
    plan: &Plan,
    app: &PlacedApp,
    component: Option<String>,
    placed: &Placed,
) -> Explanation {
    let (mut pools, mut ruled_out) = (Vec::new(), Vec::new());
    for (group, fit) in plan.fits(app, placed) {
        match fit {
            PoolFit::Yes | PoolFit::Maybe => pools.push(group.name.clone()),
            PoolFit::No(reason) => ruled_out.push(RuledOut { pool: group.name.clone(), reason }),
        }
    }

    Explanation { component, pools, settings: Tracer { plan, placed }.settings(), ruled_out }
}

struct Tracer<'a> {
    plan: &'a Plan,
    placed: &'a Placed,
}

impl Tracer<'_> {
    fn settings(&self) -> Vec<ExplainedSetting> {
        let pod = &self.placed.effective;
        let mut settings = Vec::new();

        for requirement in RequirementRef::all_of(&pod.node_selector) {
            settings.push(self.requirement(Field::NodeSelector.name(), requirement));
        }
        for requirement in pod.affinity.terms().iter().flat_map(|term| term.requirements()) {
            settings.push(self.requirement("required affinity", requirement));
        }
        for requirement in preferences(pod) {
            settings.push(self.requirement("preferred affinity", requirement));
        }
        for toleration in &pod.tolerations {
            settings.push(self.toleration(toleration));
        }
        for constraint in &self.placed.written.topology_spread_constraints.0 {
            settings.push(self.spread(&constraint.topology_key));
        }
        settings
    }

    fn requirement(&self, field: &'static str, requirement: RequirementRef) -> ExplainedSetting {
        let placement = &self.placed.placement;

        let provenance = self
            .literal_requirement(requirement)
            .or_else(|| self.default_requirement(requirement))
            .or_else(|| self.label_of_target(requirement))
            .unwrap_or_else(|| Provenance::new("the placement", placement.target_span()));
        ExplainedSetting::new(field, requirement, provenance)
    }

    fn literal_requirement(&self, requirement: RequirementRef) -> Option<Provenance> {
        let placement = &self.placed.placement;
        if !requires_or_prefers(&placement.literals(), requirement) {
            return None;
        }

        let in_selector = match &placement.node_selector {
            Some(selector) if selector.contains_key(requirement.key) => {
                selector.span_of(&[requirement.key])
            }
            _ => None,
        };
        let in_affinity = placement.affinity.as_ref().and_then(Located::span);
        Some(Provenance::new("a literal", in_selector.or(in_affinity)))
    }

    fn default_requirement(&self, requirement: RequirementRef) -> Option<Provenance> {
        let defaults = self.placed.defaults.as_ref()?;
        if !requires_or_prefers(defaults, requirement) {
            return None;
        }
        Some(from_defaults(defaults, &["nodeSelector", requirement.key]))
    }

    fn label_of_target(&self, requirement: RequirementRef) -> Option<Provenance> {
        if !self.placed.is_selected {
            return None;
        }

        let RequirementRef { key, values, .. } = requirement;
        let mut targets = self.placed.targets(&self.plan.inventory);
        let group = targets.find(|group| values.iter().any(|value| group.nodes.has(key, value)))?;
        let name = group.name.as_str();

        if let Some(pool) = self.plan.cluster.pools.get(name)
            && pool.labels.contains_key(key)
        {
            let span = pool.span_of(&["labels", key]);
            return Some(Provenance::new(format!("a label of `{name}`"), span));
        }

        let span = group.span.as_ref().or(self.placed.placement.target_span());
        Some(Provenance::new(format!("the platform's label on `{name}`"), span))
    }

    fn toleration(&self, toleration: &Toleration) -> ExplainedSetting {
        let provenance = self
            .default_toleration(toleration)
            .or_else(|| self.literal_toleration(toleration))
            .or_else(|| self.taint_of_target(toleration))
            .unwrap_or_else(|| Provenance::new("the platform, which injects it", None));
        ExplainedSetting::new("toleration", toleration, provenance)
    }

    fn default_toleration(&self, toleration: &Toleration) -> Option<Provenance> {
        let defaults = self.placed.defaults.as_ref()?;
        if !defaults.tolerations.contains(toleration) {
            return None;
        }
        Some(from_defaults(defaults, &["tolerations"]))
    }

    fn literal_toleration(&self, toleration: &Toleration) -> Option<Provenance> {
        let literals = self.placed.placement.tolerations.as_ref()?;
        let index = literals.iter().position(|literal| literal == toleration)?;

        let span = literals.node().items().get(index).and_then(|item| item.span.as_ref());
        Some(Provenance::new("a literal", span))
    }

    fn taint_of_target(&self, toleration: &Toleration) -> Option<Provenance> {
        if !self.placed.written.tolerations.contains(toleration) {
            return None;
        }

        let mut targets = self.placed.targets(&self.plan.inventory);
        let group =
            targets.find(|group| group.all_taints().any(|taint| toleration.tolerates(taint)))?;
        let name = group.name.as_str();
        let group_span = group.span.as_ref();

        let Some(pool) = self.plan.cluster.pools.get(name) else {
            return Some(Provenance::new(format!("a taint of `{name}`"), group_span));
        };

        let mut declared = pool.taints.iter().chain(&pool.startup_taints);
        let provenance = match declared.find(|taint| toleration.tolerates(taint)) {
            Some(taint) => {
                Provenance::new(format!("a taint of `{name}`"), taint.span().or(group_span))
            }
            None => Provenance::new(format!("the platform's taint on `{name}`"), group_span),
        };
        Some(provenance)
    }

    fn spread(&self, topology_key: &str) -> ExplainedSetting {
        let placement = &self.placed.placement;
        let in_literal = placement.topology_spread_constraints.as_ref().and_then(Located::span);
        let in_shorthand = placement.spread.as_ref().and_then(Located::span);

        let provenance = Provenance::new("the placement", in_literal.or(in_shorthand));
        ExplainedSetting::new("spread", topology_key, provenance)
    }
}

/// For a setting at `steps` in `defaults`. Defaults that are written nowhere are a resource's own
/// fields.
fn from_defaults(defaults: &Located<Scheduling>, steps: &[&str]) -> Provenance {
    let from = if defaults.span().is_some() { "`defaults`" } else { "the resource itself" };
    Provenance::new(from, defaults.span_of(steps))
}

fn preferences(pod: &Scheduling) -> impl Iterator<Item = RequirementRef<'_>> {
    pod.affinity.node_affinity.preferred.iter().flat_map(|term| term.preference.requirements())
}

fn requires_or_prefers(pod: &Scheduling, wanted: RequirementRef) -> bool {
    pod.requirements().chain(preferences(pod)).any(|requirement| requirement == wanted)
}
