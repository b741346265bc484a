//! Which placement a rendered workload is meant to follow.

use crate::config::topology::{Mode, Target};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::placement::{Placed, PlacedApp, PlacedComponent, ResourcePods};
use crate::workload::Workload;

#[derive(Default)]
pub struct Intent<'a> {
    /// Several where the profile can't tell which of its components this is.
    pub placements: Vec<&'a Placed>,
    /// The profile's component, where that is sure.
    pub component: Option<&'a PlacedComponent>,
}

impl<'a> Intent<'a> {
    pub fn of(workload: &Workload, app: &'a PlacedApp, cluster: &str) -> Self {
        let id = workload.id.to_string();
        let of_resource =
            app.resources.iter().filter(|resource| resource.manifest.id() == id).find_map(
                |resource| {
                    let part = |pods: &&ResourcePods| resource.part_name(pods) == workload.id.part;
                    resource.pods().iter().find(part).filter(|_| {
                        resource.manifest.namespace().is_none_or(|n| n == workload.id.namespace)
                    })
                },
            );
        if let Some(pods) = of_resource {
            return Self { placements: vec![&pods.placed], component: None };
        }
        match &candidates(workload, app, cluster)[..] {
            [] => Self { placements: vec![&app.own], component: None },
            [only] => Self { placements: vec![&only.placed], component: Some(only) },
            several => Self {
                placements: several.iter().map(|part| &*part.placed).collect(),
                component: None,
            },
        }
    }

    /// Whether the pods must stay inside their targets.
    pub fn confines(&self) -> bool {
        let confines = |placed: &&Placed| {
            matches!(placed.placement.target(), Some(Target::Pools(_) | Target::Class(_)))
                && matches!(placed.placement.mode(), Mode::Require | Mode::Verify)
        };
        !self.placements.is_empty() && self.placements.iter().all(confines)
    }

    pub fn covers(&self) -> bool {
        let covers = |placed: &&Placed| placed.placement.target().is_some_and(Target::is_cover);
        !self.placements.is_empty() && self.placements.iter().all(covers)
    }

    /// Whether topogen wrote something for these pods, and they show none of it.
    pub fn is_ignored_by(&self, pod: &Scheduling) -> bool {
        let is_ignored = |placed: &&Placed| {
            let mut written = Field::OF_POD
                .into_iter()
                .filter(|field| placed.written.field(*field).is_some())
                .peekable();
            written.peek().is_some() && written.all(|field| !carries(pod, &placed.written, field))
        };
        !self.placements.is_empty() && self.placements.iter().all(is_ignored)
    }
}

/// Whether `pod` has all that `written` says in one field.
pub fn carries(pod: &Scheduling, written: &Scheduling, field: Field) -> bool {
    match field {
        Field::NodeSelector => pod.node_selector.includes(&written.node_selector),
        Field::Tolerations => written
            .tolerations
            .iter()
            .all(|toleration| pod.tolerations.iter().any(|own| own.covers(toleration))),
        Field::Affinity | Field::NodeAffinity => {
            let mut tests = written.affinity.terms().iter().flat_map(|term| term.requirements());
            let preferred = &pod.affinity.node_affinity.preferred;
            tests.all(|test| pod.requirements().any(|own| own == test))
                && written
                    .affinity
                    .node_affinity
                    .preferred
                    .iter()
                    .all(|term| preferred.contains(term))
        }
        Field::TopologySpreadConstraints => {
            (written.topology_spread_constraints.0.iter()).all(|constraint| {
                pod.topology_spread_constraints
                    .0
                    .iter()
                    .any(|own| own.topology_key == constraint.topology_key)
            })
        }
    }
}

/// By `workloads`, else by `podLabels`, else every component that could be it.
fn candidates<'a>(
    workload: &Workload,
    app: &'a PlacedApp,
    cluster: &str,
) -> Vec<&'a PlacedComponent> {
    let (placeholders, id) = (app.placeholders(cluster), workload.id.to_string());
    let part = workload.id.part.as_deref();
    if let Some(profile) = &app.profile
        && let Some((name, _)) = profile.component_listing(&id, part, placeholders)
    {
        return app.components.iter().filter(|part| part.name == *name).collect();
    }
    let Ok(pods) = &workload.pods else { return Vec::new() };
    let has_its_labels = |part: &PlacedComponent| {
        let labels = &part.component.common.pod_labels;
        !labels.is_empty()
            && labels
                .iter()
                .all(|(key, value)| pods.labels.value(key) == Some(&placeholders.fill(value)))
    };
    // `fullnameOverride` defeats a pattern, and leaves the labels and the kind.
    let could_be = |part: &&PlacedComponent| {
        part.component.workloads.is_empty()
            || has_its_labels(part)
            || part.component.common.daemon_set && pods.is_daemon_set
    };
    let mut open: Vec<_> =
        app.components.iter().filter(|part| !part.component.runtime).filter(could_be).collect();
    let mut prefer = |test: &dyn Fn(&PlacedComponent) -> bool| {
        if open.iter().any(|part| test(part)) {
            open.retain(|part| test(part));
        }
    };
    prefer(&has_its_labels);
    prefer(&|part| part.component.common.daemon_set == pods.is_daemon_set);
    prefer(&|part| id.ends_with(&*part.name));
    if let Some(pod) = &pods.scheduling {
        prefer(&|part| {
            part.placed.is_selected
                && Field::OF_POD.into_iter().all(|field| carries(pod, &part.placed.written, field))
        });
    }
    open
}
