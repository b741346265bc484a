//! Where each of an app's scheduling settings comes from, and why each other pool is ruled out.

use serde::Serialize;

use crate::config::topology::Mode;
use crate::diagnostic::Span;
use crate::k8s::nodes::Fit;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::k8s::selector::RequirementRef;
use crate::k8s::taint::Toleration;
use crate::placement::{Claim, Placed, PlacedApp, Plan};
use crate::yaml::Located;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub component: Option<String>,
    pub pools: Vec<String>,
    pub settings: Vec<Origin>,
    pub ruled_out: Vec<RuledOut>,
}

#[derive(Serialize)]
pub struct Origin {
    pub field: &'static str,
    pub value: String,
    pub from: String,
    pub file: Option<String>,
    pub line: Option<usize>,
}

#[derive(Serialize)]
pub struct RuledOut {
    pub pool: String,
    pub reason: String,
}

impl Origin {
    fn new(
        field: &'static str,
        value: impl ToString,
        (from, span): (String, Option<&Span>),
    ) -> Self {
        Self {
            field,
            value: value.to_string(),
            from,
            file: span.map(|span| span.file.path.clone()),
            line: span.map(Span::line),
        }
    }
}

pub fn explain(plan: &Plan, app: &PlacedApp) -> Vec<Explanation> {
    let pods = app
        .parts()
        .into_iter()
        .map(|(component, placed)| Tracer { plan, placed }.explain(component));
    pods.chain(app.claims().map(|(resource, claim)| of_claim(plan, claim, resource.manifest.id())))
        .collect()
}

struct Tracer<'a> {
    plan: &'a Plan,
    placed: &'a Placed,
}

type Source<'a> = (String, Option<&'a Span>);

impl<'a> Tracer<'a> {
    fn explain(&self, component: Option<String>) -> Explanation {
        let (pod, inventory) = (&self.placed.effective, &self.plan.inventory);
        let selector = RequirementRef::all_of(&pod.node_selector)
            .map(|test| Origin::new(Field::NodeSelector.name(), test, self.of_test(test)));
        let required = pod
            .affinity
            .terms()
            .iter()
            .flat_map(|term| term.requirements())
            .map(|test| Origin::new("required affinity", test, self.of_test(test)));
        let preferred = pod
            .affinity
            .node_affinity
            .preferred
            .iter()
            .flat_map(|term| term.preference.requirements());
        let preferred =
            preferred.map(|test| Origin::new("preferred affinity", test, self.of_test(test)));
        let tolerations = pod.tolerations.iter().map(|toleration| {
            Origin::new("toleration", toleration, self.of_toleration(toleration))
        });
        let placement = &self.placed.placement;
        let spread_span = placement
            .topology_spread_constraints
            .as_ref()
            .and_then(Located::span)
            .or(placement.spread.as_ref().and_then(Located::span));
        let spread = self.placed.written.topology_spread_constraints.0.iter().map(|over| {
            Origin::new("spread", &over.topology_key, ("the placement".into(), spread_span))
        });
        let landing = self.placed.landing(inventory);
        let others = inventory
            .groups
            .iter()
            .filter(|group| !landing.iter().any(|own| std::ptr::eq(*own, *group)));
        let ruled_out = others.map(|group| RuledOut {
            pool: group.name.clone(),
            reason: match group.nodes.fit(pod) {
                Fit::No(refusal) if placement.mode() != Mode::Verify => {
                    group.nodes.explain(refusal)
                }
                _ => {
                    "is outside the target that the hand-written values are checked against".into()
                }
            },
        });
        Explanation {
            component,
            pools: landing.iter().map(|group| group.name.clone()).collect(),
            settings: selector
                .chain(required)
                .chain(preferred)
                .chain(tolerations)
                .chain(spread)
                .collect(),
            ruled_out: ruled_out.collect(),
        }
    }

    fn by_default(
        &self,
        has_it: impl Fn(&Scheduling) -> bool,
        steps: &[&str],
    ) -> Option<Source<'a>> {
        let defaults = self.placed.defaults.as_ref().filter(|defaults| has_it(&defaults.sample))?;
        Some((
            if defaults.span().is_some() { "`defaults`" } else { "the resource itself" }.into(),
            defaults.span_of(steps),
        ))
    }

    fn of_test(&self, test: RequirementRef) -> Source<'a> {
        let placement = &self.placed.placement;
        let has_it = |fields: &Scheduling| {
            let mut preferred = fields
                .affinity
                .node_affinity
                .preferred
                .iter()
                .flat_map(|term| term.preference.requirements());
            fields.requirements().any(|own| own == test) || preferred.any(|own| own == test)
        };
        let of_target =
            self.placed.targets(&self.plan.inventory).filter(|_| self.placed.is_selected).find_map(
                |group| {
                    test.values.iter().find(|value| group.nodes.has(test.key, value))?;
                    let pool = self
                        .plan
                        .cluster
                        .pools
                        .get(group.name.as_str())
                        .filter(|pool| pool.labels.contains_key(test.key));
                    Some(match pool {
                        Some(pool) => (
                            format!("a label of `{}`", group.name),
                            pool.span_of(&["labels", test.key]),
                        ),
                        None => (
                            format!("the platform's label on `{}`", group.name),
                            group.span.as_ref().or(placement.target_span()),
                        ),
                    })
                },
            );
        if has_it(&placement.literals()) {
            let selector =
                placement.node_selector.as_ref().filter(|selector| selector.contains_key(test.key));
            let span = selector
                .and_then(|selector| selector.span_of(&[test.key]))
                .or(placement.affinity.as_ref().and_then(Located::span));
            return ("a literal".into(), span);
        }
        (self.by_default(has_it, &["nodeSelector", test.key]).or(of_target))
            .unwrap_or_else(|| ("the placement".into(), placement.target_span()))
    }

    fn of_toleration(&self, toleration: &Toleration) -> Source<'a> {
        let literal = self.placed.placement.tolerations.as_ref().and_then(|literals| {
            let index = literals.iter().position(|own| own == toleration)?;
            Some((
                "a literal".into(),
                literals.node().items().get(index).and_then(|item| item.span.as_ref()),
            ))
        });
        let is_written = self.placed.written.tolerations.contains(toleration);
        let of_target = || {
            let mut targets = self.placed.targets(&self.plan.inventory).filter(|_| is_written);
            let group = targets
                .find(|group| group.all_taints().any(|taint| taint.toleration() == *toleration))?;
            let pool = self.plan.cluster.pools.get(group.name.as_str());
            let declared = pool
                .into_iter()
                .flat_map(|pool| pool.taints.iter().chain(&pool.startup_taints))
                .find(|taint| taint.toleration() == *toleration);
            Some(match (declared, pool) {
                (None, Some(_)) => {
                    (format!("the platform's taint on `{}`", group.name), group.span.as_ref())
                }
                _ => (
                    format!("a taint of `{}`", group.name),
                    declared.and_then(|taint| taint.span()).or(group.span.as_ref()),
                ),
            })
        };
        let by_default =
            self.by_default(|defaults| defaults.tolerations.contains(toleration), &["tolerations"]);
        by_default
            .or(literal)
            .or_else(of_target)
            .unwrap_or_else(|| ("the platform, which injects it".into(), None))
    }
}

fn of_claim(plan: &Plan, claim: &Claim, id: String) -> Explanation {
    let pools = &plan.cluster.server_pools;
    let own = claim.pool.as_ref().and_then(|name| pools.get_key_value(name.as_str()));
    let mut settings = Vec::new();
    if let Some((name, pool)) = own {
        settings.extend(RequirementRef::all_of(&claim.selector).map(|test| {
            Origin::new(
                "serverSelector",
                test,
                (format!("a label of `{name}`"), pool.span_of(&["labels", test.key])),
            )
        }));
        settings.extend(claim.tolerations.iter().map(|toleration| {
            let taint = pool.taints.iter().find(|taint| taint.toleration() == *toleration);
            Origin::new(
                "toleration",
                toleration,
                taint.map_or_else(
                    || ("the resource itself".into(), None),
                    |taint| (format!("a taint of `{name}`"), taint.span()),
                ),
            )
        }));
    }
    let selector = claim.selector.clone().into();
    let (mut bindable, mut ruled_out) = (Vec::new(), Vec::new());
    for (name, pool) in pools {
        match pool.refusal(&selector, &claim.tolerations) {
            Some(reason) => ruled_out.push(RuledOut { pool: name.to_string(), reason }),
            None => bindable.push(name.to_string()),
        }
    }
    Explanation { component: Some(id), pools: bindable, settings, ruled_out }
}
