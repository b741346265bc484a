//! Placing an app, and the components of its profile.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::slot::PodSlot;
use super::{Placed, PlacedApp, PlacedComponent, Resolver};
use crate::config::library::{ChartProfile, Component, Scope};
use crate::config::placeholders::Placeholders;
use crate::config::topology::{App, Name, Placement, Target};
use crate::diagnostic::{Finding, Findings, Rule, invalid};
use crate::yaml::{Located, Node};

impl Resolver<'_> {
    pub(super) fn app(&self, name: &str, app: &Located<App>, findings: &mut Findings) -> PlacedApp {
        let helm =
            app.helm.as_deref().cloned().unwrap_or_default().over(&self.repository.settings.helm);
        let placeholders = Placeholders::of_app(&self.cluster.name, name);
        let release = placeholders.fill(helm.release.as_deref().unwrap_or(name));
        let placeholders = placeholders.with_release(&release);
        findings.extend(faults(app.node(), &app.placement, &app.components));
        let profile = app
            .profile
            .as_ref()
            .and_then(|name| findings.record(self.repository.library.profile(name)));
        let own =
            Arc::new(self.place(app.placement.clone(), &PodSlot::anything(placeholders), findings));
        let components = match &profile {
            Some(profile) => self.components(app, profile, &own, placeholders, findings),
            None => Vec::new(),
        };
        let by_hand = app.profile.is_none().then(|| {
            let placement = app.placement.unwritten();
            self.place(placement, &PodSlot::anything(placeholders), &mut Findings::default())
        });
        let (name, app) = (name.to_owned(), app.clone());
        let mut placed = PlacedApp {
            name,
            app,
            helm,
            release,
            profile,
            own,
            by_hand,
            components,
            resources: Vec::new(),
        };
        let mut about_resources = Findings::default();
        placed.resources = self.resources(&placed, &mut about_resources);
        if !about_resources.has_fatal() && placed.profile.is_some() == placed.app.profile.is_some()
        {
            findings.extend(unknown_components(&placed.app.components, known_components(&placed)));
        }
        findings.extend(about_resources);
        findings.extend(ignored_target(&placed));
        placed
    }

    fn components(
        &self,
        app: &Located<App>,
        profile: &ChartProfile,
        own: &Arc<Placed>,
        placeholders: Placeholders,
        findings: &mut Findings,
    ) -> Vec<PlacedComponent> {
        let mut placed = Vec::with_capacity(profile.components.len());
        for (name, component) in &profile.components {
            let layers = Layers {
                outer: &app.placement,
                named: app.components.get(name).map(|named| &**named),
            };
            let slot = PodSlot::component(name, &component.common, placeholders, layers.named);
            let placement =
                layers.for_component(name, &component.common, profile.components.len(), findings);
            // Most components ask for just what their app does.
            let is_like_app = layers.named.is_none()
                && component.common.scope != Some(Scope::Cluster)
                && slot.takes(own);
            let one = if is_like_app {
                Arc::clone(own)
            } else {
                Arc::new(self.place(placement, &slot, findings))
            };

            placed.push(PlacedComponent {
                name: name.clone(),
                component: component.clone(),
                placed: one,
            });
        }
        findings.extend(ignored_spread(&app.placement, placed.iter().map(|part| &*part.placed)));
        placed
    }
}

/// A component's own keys, and the placement around it.
#[derive(Clone, Copy)]
pub(super) struct Layers<'a> {
    pub outer: &'a Placement,
    pub named: Option<&'a Placement>,
}

impl Layers<'_> {
    pub(super) fn for_component(
        self,
        name: &str,
        component: &Component,
        component_count: usize,
        findings: &mut Findings,
    ) -> Placement {
        let Self { outer, named } = self;
        let is_aimed = named.is_some_and(|named| named.target().is_some());
        let inherited = match component.scope {
            Some(Scope::Cluster) if is_aimed || outer.target().is_some_and(Target::is_cover) => {
                outer.clone()
            }
            Some(Scope::Cluster) if outer.target().is_none() && component_count == 1 => {
                outer.over(&Placement::cover_all())
            }
            Some(Scope::Cluster) => outer.for_agent(),
            None if component.daemon_set
                && component_count > 1
                && named.is_none()
                && outer.target().is_some() =>
            {
                let message = format!(
                    "the DaemonSet `{name}` must be placed by name: it \
                     may belong with its app, or everywhere"
                );
                let help = format!(
                    "add `components: {{{name}: {{cover: all}}}}` or give it a `pool`; or \
                     set its `scope` in the profile to `cluster` or `app`"
                );
                findings.push(invalid(message).at(outer.target_span()).help(help));
                outer.clone()
            }
            _ => outer.clone(),
        };
        named.map_or_else(|| inherited.clone(), |named| named.over(&inherited))
    }
}

/// The faults that show in the keys of an app or a resource by themselves.
pub(super) fn faults(
    node: &Node,
    own: &Placement,
    components: &BTreeMap<Name, Located<Placement>>,
) -> Findings {
    let of_components = components.values().map(|placement| placement.check(placement.node()));
    std::iter::once(own.check(node))
        .chain(of_components)
        .filter_map(Result::err)
        .flatten()
        .collect()
}

fn known_components(app: &PlacedApp) -> Vec<&Name> {
    let kinds = app.resources.iter().filter_map(|resource| resource.kind.as_ref());
    let of_chart = app.profile.iter().flat_map(|profile| profile.components.keys());
    of_chart.chain(kinds.flat_map(|kind| kind.components.keys())).collect()
}

pub(super) fn unknown_components(
    named: &BTreeMap<Name, Located<Placement>>,
    known: Vec<&Name>,
) -> Vec<Finding> {
    let unknown = named.iter().filter(|(name, _)| !known.contains(name));
    unknown
        .map(|(name, placement)| {
            let finding = invalid(format!("unknown component `{name}`")).at(placement.span());
            finding
                .help("components come from the app's `profile`, and it has none")
                .suggest(name, &known)
        })
        .collect()
}

/// `spread` passes over agents and hooks, but it must reach something.
pub(super) fn ignored_spread<'a>(
    placement: &Placement,
    parts: impl Iterator<Item = &'a Placed>,
) -> Option<Finding> {
    let spread = placement.spread.as_ref()?;
    let mut parts = parts.peekable();
    (parts.peek().is_some() && parts.all(|part| part.passed_over_spread)).then(|| {
        let finding = invalid("`spread` reaches no component").at(spread.span());
        finding.help(
            "it needs a component that offers `topologySpreadConstraints` and has `podLabels`",
        )
    })
}

/// An app's pool never reaches a node agent, which surprises where the app is nothing else.
fn ignored_target(app: &PlacedApp) -> Option<Finding> {
    let is_agent =
        |part: &PlacedComponent| part.placed.placement.target().is_some_and(Target::is_cover);
    let is_ignored = app.app.placement.target().is_some_and(|target| !target.is_cover())
        && app.app.components.is_empty()
        && app.resources.is_empty()
        && app.components.iter().all(is_agent);
    let agent = app.components.first().filter(|_| is_ignored)?;
    let finding =
        Rule::CannotPlace.finding("this app is a node agent, which its app's target never reaches");
    let help =
        format!("use `cover`, or put the target under `components: {{{}: ...}}`", agent.name);
    Some(finding.at(app.app.placement.target_span()).help(help))
}
