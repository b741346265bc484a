//! The parts of a cluster's apps that a change can affect, and where each can run.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::topology::{Mode, Target};
use crate::generate::files;
use crate::k8s::label;
use crate::k8s::nodes::Label;
use crate::placement::{Claim, Placed, PlacedApp, PlacedComponent, Plan};
use crate::platform::NodeGroup;
use crate::yaml::{KeyPath, Node};

/// What tells that a part before the change and one after it are the same.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PartId<'a> {
    pub app: &'a str,
    pub component: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Pods(PodsInPlan<'a>),
    Claim(&'a Plan, &'a Claim),
}

/// One component's pods, and the cluster that they are in.
#[derive(Clone, Copy)]
pub struct PodsInPlan<'a> {
    pub plan: &'a Plan,
    pub app: &'a PlacedApp,
    /// `None` for a resource's pods, and for an app without a profile.
    pub component: Option<&'a PlacedComponent>,
    pub placed: &'a Placed,
}

pub fn parts(plan: &Plan) -> BTreeMap<PartId<'_>, Part<'_>> {
    let mut parts = BTreeMap::new();

    for app in plan.apps.iter() {
        for (component, placed) in app.parts() {
            // Of hand-written values with no target, nothing is known.
            if placed.placement.mode() == Mode::Verify && placed.placement.target().is_none() {
                continue;
            }
            let of_profile =
                app.components.iter().find(|part| Some(part.name.as_str()) == component.as_deref());
            let pods = PodsInPlan { plan, app, component: of_profile, placed };
            parts.insert(PartId { app: &app.name, component }, Part::Pods(pods));
        }

        for (resource, claim) in app.claims() {
            let id = PartId { app: &app.name, component: Some(resource.manifest.id()) };
            parts.insert(id, Part::Claim(plan, claim));
        }
    }
    parts
}

impl Part<'_> {
    /// The names of the pools that it can run on.
    pub fn pools(self) -> Vec<String> {
        match self {
            Self::Pods(pods) => pods.groups().iter().map(|group| group.name.clone()).collect(),
            Self::Claim(plan, claim) => match &claim.pool {
                Some(pool) if plan.cluster.server_pools.contains_key(pool.as_str()) => {
                    vec![pool.clone()]
                }
                _ => Vec::new(),
            },
        }
    }

    pub fn has_target(self) -> bool {
        match self {
            Self::Pods(pods) => pods.placed.placement.target().is_some(),
            Self::Claim(_, claim) => claim.pool.is_some(),
        }
    }

    pub fn covers_all(self) -> bool {
        let Self::Pods(pods) = self else { return false };
        matches!(pods.placed.placement.target(), Some(Target::CoverAll))
    }
}

impl<'a> PodsInPlan<'a> {
    /// The groups that the pods can run on.
    pub fn groups(self) -> Vec<&'a NodeGroup> {
        let Self { plan, app, placed, .. } = self;
        let is_confined = matches!(placed.placement.mode(), Mode::Require | Mode::Verify);
        let mut groups = plan.landing(app, placed);

        match placed.placement.target() {
            // The target is gone, so no selector was derived. That does not free the pods.
            Some(target) if target.is_selected() && is_confined && placed.groups.is_empty() => {
                groups.clear();
            }
            Some(Target::Cover(_) | Target::CoverAll) => groups.retain(|group| {
                placed.targets(&plan.inventory).any(|target| group.belongs_to(target))
            }),
            _ => {}
        }
        groups
    }

    /// What the values file has for these pods, by path.
    pub fn values(self) -> Vec<(KeyPath, Node)> {
        let Some(part) = self.component else { return Vec::new() };

        let mut fields = files::write_fields(&part.component.common, &self.placed.written);
        for path in files::selector_keys_to_remove(self.plan, part) {
            fields.push((path, Node::null()));
        }

        fields
            .into_iter()
            .map(|(path, value)| (self.app.app.values_prefix.join(&path), value))
            .collect()
    }

    /// The zones that the pods can run in; `None` where some pool's zones are not known.
    pub fn zones(self) -> Option<BTreeSet<&'a str>> {
        let mut zones = BTreeSet::new();

        for group in self.groups() {
            let Label::OneOf(group_zones) = group.nodes.label(label::ZONE) else { return None };

            for zone in group_zones {
                let nodes = group.nodes.with(label::ZONE, zone);
                if nodes.fit_labels(&self.placed.effective).is_possible() {
                    zones.insert(zone.as_str());
                }
            }
        }
        Some(zones)
    }
}
