//! Which placement a rendered workload is meant to follow.

use super::rendered_app::RenderedApp;
use crate::config::placeholders::Placeholders;
use crate::config::topology::{Mode, Target};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::placement::{Placed, PlacedApp, PlacedComponent, Plan, ResourcePods};
use crate::release::apps::KnownFrom;
use crate::workload::{Described, Pods, Workload};

#[derive(Clone, Default)]
pub struct Intent<'a> {
    /// Several where the profile can't tell which of its components this is, and none for
    /// manifests that belong to no app.
    pub placements: Vec<&'a Placed>,
    /// The profile's component, where that is sure.
    pub component: Option<&'a PlacedComponent>,
}

impl<'a> Intent<'a> {
    pub fn find(workload: &Workload, rendered: &RenderedApp<'a>, plan: &'a Plan) -> Self {
        // Any release may be the one that applies an entry's resources.
        if rendered.known_from == KnownFrom::Deployment
            && let Some(placed) = plan.apps.iter().find_map(|app| under_resources(workload, app))
        {
            return Self { placements: vec![placed], component: None };
        }

        match rendered.app {
            Some(app) => Self::of(workload, app, &plan.cluster.name),
            None => Self::default(),
        }
    }

    fn of(workload: &Workload, app: &'a PlacedApp, cluster: &str) -> Self {
        if let Some(placed) = under_resources(workload, app) {
            return Self { placements: vec![placed], component: None };
        }

        match &possible_components(workload, app, cluster)[..] {
            [] if workload.described != Described::ByObject => Self::default(),
            [] => Self { placements: vec![&app.own], component: None },
            [only] => Self { placements: vec![&only.placed], component: Some(only) },
            several => Self {
                placements: several.iter().map(|part| part.placed.as_ref()).collect(),
                component: None,
            },
        }
    }

    /// Whether the pods must stay inside their targets.
    pub fn confines(&self) -> bool {
        self.surely(|placed| {
            placed.placement.target().is_some_and(Target::is_selected)
                && matches!(placed.placement.mode(), Mode::Require | Mode::Verify)
        })
    }

    /// Whether the pods must run on every node of their targets.
    pub fn covers(&self) -> bool {
        self.surely(|placed| placed.placement.target().is_some_and(Target::is_cover))
    }

    /// Whether topogen wrote something for these pods, and `pod` shows none of it.
    pub fn is_ignored_by(&self, pod: &Scheduling) -> bool {
        self.surely(|placed| {
            let mut written = Field::OF_POD.to_vec();
            written.retain(|&field| placed.written.field(field).is_some());

            !written.is_empty()
                && !written.iter().any(|&field| carries(pod, &placed.written, field))
        })
    }

    /// Whether there is a placement, and `holds` is true whichever one it is.
    fn surely(&self, holds: impl Fn(&Placed) -> bool) -> bool {
        !self.placements.is_empty() && self.placements.iter().all(|placed| holds(placed))
    }
}

/// The placement of a workload that its app lists under `resources`.
fn under_resources<'a>(workload: &Workload, app: &'a PlacedApp) -> Option<&'a Placed> {
    let id = &workload.id;

    for resource in &app.resources {
        let is_its_resource = resource.manifest.resource_type().kind == id.kind
            && resource.manifest.name() == id.name
            && resource.manifest.namespace().is_none_or(|namespace| namespace == id.namespace);
        let is_its_part = |pods: &&ResourcePods| resource.part_name(pods) == id.part;

        if is_its_resource && let Some(pods) = resource.pods().iter().find(is_its_part) {
            return Some(&pods.placed);
        }
    }
    None
}

/// The component whose `workloads` list a workload, or else those that are most like it.
fn possible_components<'a>(
    workload: &Workload,
    app: &'a PlacedApp,
    cluster: &str,
) -> Vec<&'a PlacedComponent> {
    let placeholders = app.placeholders(cluster);
    let id = workload.id.to_string();

    if workload.is_made_at_run_time() {
        return app
            .components
            .iter()
            .filter(|part| part.name.as_str() == workload.id.name)
            .collect();
    }

    if let Some(profile) = &app.profile
        && let Some((name, _)) =
            profile.component_listing(&id, workload.id.part.as_deref(), placeholders)
    {
        return app.components.iter().filter(|part| part.name == *name).collect();
    }
    let (Ok(pods), Described::ByObject) = (&workload.pods, &workload.described) else {
        return Vec::new();
    };

    // `fullnameOverride` defeats a pattern in `workloads`, but leaves the labels and the kind.
    let could_be = |part: &&PlacedComponent| {
        part.component.workloads.is_empty()
            || has_labels_of(pods, part, placeholders)
            || (part.component.common.daemon_set && pods.is_daemon_set)
    };
    let mut candidates: Vec<_> =
        app.components.iter().filter(|part| !part.component.runtime).filter(could_be).collect();

    // From the strongest sign to the weakest.
    prefer(&mut candidates, |part| has_labels_of(pods, part, placeholders));
    prefer(&mut candidates, |part| part.component.common.daemon_set == pods.is_daemon_set);
    prefer(&mut candidates, |part| id.ends_with(part.name.as_str()));
    if let Some(pod) = &pods.scheduling {
        prefer(&mut candidates, |part| follows(pod, &part.placed));
    }
    candidates
}

/// Keeps only the preferred candidates, if there are any.
fn prefer(candidates: &mut Vec<&PlacedComponent>, is_preferred: impl Fn(&PlacedComponent) -> bool) {
    if candidates.iter().any(|part| is_preferred(part)) {
        candidates.retain(|part| is_preferred(part));
    }
}

/// Whether the component has `podLabels`, and the pods have them all.
fn has_labels_of(pods: &Pods, part: &PlacedComponent, placeholders: Placeholders) -> bool {
    let labels = &part.component.common.pod_labels;

    !labels.is_empty()
        && labels
            .iter()
            .all(|(key, value)| pods.labels.value(key) == Some(&placeholders.fill(value)))
}

/// Whether a placement writes a selector, and `pod` has all that it writes.
fn follows(pod: &Scheduling, placed: &Placed) -> bool {
    placed.is_selected
        && Field::OF_POD.into_iter().all(|field| carries(pod, &placed.written, field))
}

/// Whether `pod` has all that `written` says in one field.
pub fn carries(pod: &Scheduling, written: &Scheduling, field: Field) -> bool {
    match field {
        Field::NodeSelector => pod.node_selector.includes(&written.node_selector),
        Field::Tolerations => written
            .tolerations
            .iter()
            .all(|wanted| pod.tolerations.iter().any(|toleration| toleration.covers(wanted))),
        Field::Affinity | Field::NodeAffinity => carries_node_affinity(pod, written),
        Field::TopologySpreadConstraints => {
            let spread = &pod.topology_spread_constraints.0;
            written.topology_spread_constraints.0.iter().all(|wanted| {
                spread.iter().any(|constraint| constraint.topology_key == wanted.topology_key)
            })
        }
    }
}

fn carries_node_affinity(pod: &Scheduling, written: &Scheduling) -> bool {
    let mut required = written.affinity.terms().iter().flat_map(|term| term.requirements());
    let preferred = &written.affinity.node_affinity.preferred;

    required.all(|wanted| pod.requirements().any(|requirement| requirement == wanted))
        && preferred.iter().all(|term| pod.affinity.node_affinity.preferred.contains(term))
}
