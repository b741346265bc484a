//! What a change to the topology does to what runs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::config::repository::Repository;
use crate::config::topology::{Mode, Target};
use crate::diagnostic::{Finding, Rule};
use crate::generate::files;
use crate::k8s::label;
use crate::k8s::nodes::Label;
use crate::k8s::taint::Effect;
use crate::placement::{Claim, Placed, PlacedApp, Plan};
use crate::platform::NodeGroup;

/// What happens to one component.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub cluster: String,
    pub app: String,
    pub component: Option<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Its pod template changes.
    pub restarts: bool,
    /// A new NoExecute taint drives the running pods off their nodes.
    pub evicted: bool,
    /// A field changes that can't be changed in place.
    pub recreated: bool,
    pub lost_zones: Vec<String>,
    pub stranded: bool,
    /// Its hand-written values were right for pools that now differ.
    pub needs_review: bool,
    pub added: bool,
    pub removed: bool,
}

impl Change {
    pub fn effects(&self) -> Vec<String> {
        let zones = format!("loses {}", self.lost_zones.join(", "));
        let effects = [
            (self.stranded, "has nowhere to go"),
            (self.evicted, "is evicted"),
            (self.recreated, "must be recreated"),
            (self.restarts, "restarts"),
            (!self.lost_zones.is_empty(), &zones),
            (self.needs_review, "is placed by hand: run verify"),
            (self.added, "is new"),
            (self.removed, "is no longer placed"),
        ];
        effects
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, effect)| effect.to_owned())
            .collect()
    }

    pub fn stranding(&self) -> Option<Finding> {
        let what = self
            .component
            .as_ref()
            .map_or_else(|| "the app".into(), |component| format!("`{component}`"));
        let finding = Rule::Stranded
            .finding(format!("{what} has nowhere to go"))
            .cluster(&self.cluster)
            .app(&self.app)
            .pools(&self.before);
        self.stranded.then(|| {
            finding.help(
                "add the new pool first, then move the apps, and only then remove the old one",
            )
        })
    }
}

/// One cluster on one side of the change.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub repository: &'a Repository,
    pub plan: &'a Plan,
}

#[derive(Clone, Copy)]
enum Part<'a> {
    Pods(&'a Plan, &'a Placed),
    Claim(&'a Plan, &'a Claim),
}

pub fn changes(cluster: &str, before: Option<Side>, after: Option<Side>) -> Vec<Change> {
    let (old, new) = (parts(before), parts(after));
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let mut changes = Vec::new();
    for key @ (app, component) in keys {
        let (old, new) = (old.get(key).copied(), new.get(key).copied());
        let mut change = compare(old, new);
        change.restarts |= !change.stranded
            && before
                .zip(after)
                .is_some_and(|(before, after)| template_differs(app, before, after));
        if change.before != change.after || !change.effects().is_empty() {
            changes.push(Change {
                cluster: cluster.into(),
                app: (*app).into(),
                component: component.clone(),
                ..change
            });
        }
    }
    changes
}

fn parts<'a>(side: Option<Side<'a>>) -> BTreeMap<(&'a str, Option<String>), Part<'a>> {
    let mut parts = BTreeMap::new();
    for (plan, app) in
        side.into_iter().flat_map(|side| side.plan.apps.iter().map(move |app| (side.plan, app)))
    {
        // Of hand-written values with no target, nothing is known.
        let is_known = |placed: &Placed| {
            placed.placement.mode() != Mode::Verify || placed.placement.target().is_some()
        };
        let known = app.parts().into_iter().filter(|(_, placed)| is_known(placed));
        parts.extend(known.map(|(name, placed)| ((&*app.name, name), Part::Pods(plan, placed))));
        parts.extend(app.claims().map(|(resource, claim)| {
            ((&*app.name, Some(resource.manifest.id())), Part::Claim(plan, claim))
        }));
    }
    parts
}

/// What a profile's template writes belongs to no component, so a change in it may restart any.
fn template_differs(app: &str, before: Side, after: Side) -> bool {
    let output = |side: Side| {
        let app: &PlacedApp = side.plan.apps.iter().find(|placed| placed.name == app)?;
        files::from_template(side.repository, side.plan, app).ok()
    };
    output(before).zip(output(after)).is_some_and(|(old, new)| old != new)
}

impl<'a> Part<'a> {
    /// Where the target is gone, the derived fields are empty, and say nothing of where the pods
    /// could go.
    fn groups(self) -> Vec<&'a NodeGroup> {
        let Self::Pods(plan, placed) = self else { return Vec::new() };
        let is_bound = matches!(placed.placement.mode(), Mode::Require | Mode::Verify);
        let groups = placed.landing(&plan.inventory).into_iter();
        match placed.placement.target() {
            Some(Target::Pools(_) | Target::Class(_)) if is_bound && placed.groups.is_empty() => {
                Vec::new()
            }
            Some(Target::Cover(_) | Target::CoverAll) => groups
                .filter(|group| {
                    placed.targets(&plan.inventory).any(|target| group.belongs_to(target))
                })
                .collect(),
            _ => groups.collect(),
        }
    }

    fn pools(self) -> Vec<String> {
        match self {
            Self::Pods(..) => self.groups().into_iter().map(|group| group.name.clone()).collect(),
            Self::Claim(plan, claim) => claim
                .pool
                .iter()
                .filter(|pool| plan.cluster.server_pools.contains_key(pool.as_str()))
                .cloned()
                .collect(),
        }
    }

    /// `None` where some pool's zones are not known.
    fn zones(self) -> Option<BTreeSet<&'a String>> {
        let Self::Pods(_, placed) = self else { return None };
        let mut zones = BTreeSet::new();
        for group in self.groups() {
            let Label::OneOf(values) = group.nodes.label(label::ZONE) else { return None };
            zones.extend(values.iter().filter(|zone| {
                group.nodes.with(label::ZONE, zone).fit_labels(&placed.effective).is_possible()
            }));
        }
        Some(zones)
    }
}

fn compare(old: Option<Part>, new: Option<Part>) -> Change {
    let (before, after) =
        (old.map(Part::pools).unwrap_or_default(), new.map(Part::pools).unwrap_or_default());
    let is_aimed = |part: Part| match part {
        Part::Pods(_, placed) => {
            placed.placement.target().is_some_and(|target| !matches!(target, Target::CoverAll))
        }
        Part::Claim(_, claim) => claim.pool.is_some(),
    };
    // An agent for an operating system that the cluster lacks was nowhere before either, and loses
    // nothing.
    let is_optional = matches!(new, Some(Part::Pods(_, placed)) if matches!(placed.placement.target(), Some(Target::CoverAll)));
    let stranded = after.is_empty()
        && !is_optional
        && new.is_some_and(|new| !before.is_empty() || old.is_none() && is_aimed(new));
    let mut change = Change {
        added: old.is_none(),
        removed: new.is_none(),
        before,
        after,
        stranded,
        ..Change::default()
    };
    let (Some(old), Some(new)) = (old, new) else { return change };
    if let (Some(had), Some(has), false) = (old.zones(), new.zones(), stranded) {
        change.lost_zones = had.difference(&has).map(|zone| (*zone).clone()).collect();
    }
    match (old, new) {
        (Part::Claim(_, was), Part::Claim(_, is)) => {
            change.recreated = !stranded && was.selector != is.selector
        }
        (Part::Pods(_, was), Part::Pods(plan, is)) => {
            change.restarts = !stranded && was.written != is.written;
            let now = |group: &NodeGroup| {
                plan.inventory
                    .groups
                    .iter()
                    .find(|other| other.name == group.name && other.kind == group.kind)
            };
            let pairs: Vec<_> =
                old.groups().into_iter().filter_map(|group| Some((group, now(group)?))).collect();
            // The running pods have the old tolerations, whatever is generated next.
            change.evicted = pairs.iter().any(|(then, now)| {
                let mut new_taints =
                    now.nodes.taints.iter().filter(|taint| !then.nodes.taints.contains(taint));
                new_taints.any(|taint| {
                    taint.effect == Effect::NoExecute
                        && !taint.is_tolerated_by(&was.effective.tolerations)
                })
            });
            change.needs_review = is.placement.mode() == Mode::Verify
                && pairs.iter().any(|(then, now)| {
                    then.nodes.taints != now.nodes.taints
                        || then.selector.as_ref().ok() != now.selector.as_ref().ok()
                });
        }
        _ => change.recreated = true,
    }
    change
}
