//! Where each component of a cluster's apps is placed.

use indexmap::IndexMap;
use serde::Serialize;

use crate::config::topology::{Mode, Target, TargetKind};
use crate::diagnostic::words::join;
use crate::k8s::is_default;
use crate::k8s::label::Labels;
use crate::k8s::scheduling::Scheduling;
use crate::placement::PlacedApp;
use crate::placement::{Claim, Placed, Plan};
use crate::yaml::{self, Node};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ComponentPlacement {
    pub cluster: String,
    pub app: String,
    /// `None` for an app that has no components.
    pub component: Option<String>,
    /// The pools that its target names; without one, those that it can run on.
    pub pools: Vec<String>,
    /// The key that gives the target.
    pub target: Option<TargetKind>,
    pub mode: Mode,
    pub node_selector: Labels,
    pub tolerations: Node,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Node>,
    /// The selector and node affinity in a line.
    #[serde(skip)]
    pub selects: String,
    /// The tolerations in a line.
    #[serde(skip)]
    pub tolerates: String,
}

/// Components of one app that have the same placement.
pub struct PlacedAlike<'a> {
    pub placement: &'a ComponentPlacement,
    pub components: Vec<&'a str>,
}

pub fn placements(plan: &Plan) -> Vec<ComponentPlacement> {
    let mut placements = Vec::new();

    for app in plan.apps.iter() {
        for (component, placed) in app.parts() {
            placements.push(ComponentPlacement::of_pods(plan, app, component, placed));
        }
        for (resource, claim) in app.claims() {
            let id = resource.manifest.id();
            placements.push(ComponentPlacement::of_claim(plan, &app.name, id, claim));
        }
    }
    placements
}

/// Groups one app's placements in one cluster. An agent that covers no pool is left out.
pub fn group_alike<'a>(
    placements: impl IntoIterator<Item = &'a ComponentPlacement>,
) -> Vec<PlacedAlike<'a>> {
    let mut groups = IndexMap::new();

    for placement in placements {
        if placement.is_agent() && placement.pools.is_empty() {
            continue;
        }

        let group = groups
            .entry(placement.summary())
            .or_insert(PlacedAlike { placement, components: Vec::new() });
        if let Some(component) = &placement.component {
            group.components.push(component);
        }
    }
    groups.into_values().collect()
}

impl ComponentPlacement {
    fn of_pods(plan: &Plan, app: &PlacedApp, component: Option<String>, placed: &Placed) -> Self {
        let written = &placed.written;
        let affinity =
            if is_default(&written.affinity) { None } else { Some(Node::of(&written.affinity)) };

        let groups = match placed.placement.target() {
            Some(_) => placed.targets(&plan.inventory).collect(),
            None => plan.landing(app, placed),
        };

        Self {
            cluster: plan.cluster.name.clone(),
            app: app.name.clone(),
            component,
            pools: groups.iter().map(|group| group.name.clone()).collect(),
            target: placed.placement.target().map(Target::kind),
            mode: placed.placement.mode(),
            node_selector: written.node_selector.clone(),
            tolerations: Node::of(&written.tolerations),
            affinity,
            selects: describe_selection(written),
            tolerates: join(&written.tolerations),
        }
    }

    fn of_claim(plan: &Plan, app: &str, id: String, claim: &Claim) -> Self {
        let (pools, target) = match &claim.pool {
            Some(pool) => (vec![pool.clone()], Some(TargetKind::ServerPool)),
            None => (Vec::new(), None),
        };

        Self {
            cluster: plan.cluster.name.clone(),
            app: app.into(),
            component: Some(id),
            pools,
            target,
            mode: claim.mode,
            node_selector: claim.selector.clone(),
            tolerations: Node::of(&claim.tolerations),
            affinity: None,
            selects: claim.selector.to_string(),
            tolerates: join(&claim.tolerations),
        }
    }

    /// Whether it covers its pools, as a node agent does.
    pub fn is_agent(&self) -> bool {
        self.target == Some(TargetKind::Cover)
    }

    /// The placement in up to three lines, which are the same for components that are placed alike.
    pub fn summary(&self) -> String {
        let pools = if self.pools.is_empty() { "no pool".into() } else { self.pools.join(", ") };
        let mut lines = vec![match (self.target, self.mode) {
            (None, _) => format!("any of {pools}"),
            (Some(TargetKind::Cover), _) => format!("covers {pools}"),
            (_, Mode::Require) => pools,
            (_, mode) => format!("{pools} ({})", yaml::emit_inline(&Node::of(&mode))),
        }];

        if !self.selects.is_empty() {
            lines.push(format!("selects {}", self.selects));
        }
        if !self.tolerates.is_empty() {
            lines.push(format!("tolerates {}", self.tolerates));
        }
        lines.join("\n")
    }
}

/// The selector, the required terms and the preferred ones, in a line.
pub fn describe_selection(written: &Scheduling) -> String {
    let affinity = &written.affinity;
    let required: Vec<_> = affinity.terms().iter().map(|term| join(term.requirements())).collect();

    let mut clauses = vec![written.node_selector.to_string(), required.join(" or ")];
    for term in &affinity.node_affinity.preferred {
        clauses.push(format!("prefers {}", join(term.preference.requirements())));
    }

    clauses.retain(|clause| !clause.is_empty());
    join(clauses)
}
