//! An app, with each of its components and resources placed.

use std::sync::Arc;

use super::{Claim, Placed, PlacedResource, ResourcePlacement};
use crate::config::library::{ChartComponent, ChartProfile};
use crate::config::placeholders::Placeholders;
use crate::config::topology::{App, HelmSpec, Name, ObjectName};
use crate::yaml::Located;

pub struct PlacedApp {
    pub name: String,
    /// Its entry in the topology.
    pub app: Located<App>,
    /// The app's block over the repository's defaults.
    pub helm: HelmSpec,
    pub release: String,
    pub profile: Option<Located<ChartProfile>>,
    /// The app's own placement, for the pods that no component describes.
    pub own: Arc<Placed>,
    /// The same with nothing written, for an app that has no profile to write it by.
    pub(super) by_hand: Option<Placed>,
    pub components: Vec<PlacedComponent>,
    pub resources: Vec<PlacedResource>,
}

#[derive(Clone)]
pub struct PlacedComponent {
    pub name: Name,
    pub component: Located<ChartComponent>,
    /// Shared with the app, where the component gets just what the app does.
    pub placed: Arc<Placed>,
}

/// Whether an app is a Helm release, by what its entry says.
#[derive(Clone, Copy, PartialEq)]
pub enum HelmUse {
    /// It has a `helm` block.
    Declared,
    /// It has a profile, or nothing else that it could be. The settings may give it a chart.
    Implied,
    /// It is only its `resources`.
    None,
}

impl PlacedApp {
    pub fn helm_use(&self) -> HelmUse {
        if self.app.helm.is_some() {
            HelmUse::Declared
        } else if self.app.profile.is_some() || self.app.resources.is_empty() {
            HelmUse::Implied
        } else {
            HelmUse::None
        }
    }

    /// The values of the placeholders in paths and profiles.
    pub fn placeholders<'a>(&'a self, cluster: &'a str) -> Placeholders<'a> {
        Placeholders::of_app(cluster, &self.name).with_release(&self.release)
    }

    /// The Application or HelmRelease that it is for.
    pub fn object_name(&self, cluster: &str) -> ObjectName {
        let Some(named) = &self.app.deployed_as else {
            return ObjectName { namespace: None, name: self.name.clone() };
        };

        let placeholders = Placeholders::of_app(cluster, &self.name);
        let namespace = named.namespace.as_ref().map(|namespace| placeholders.fill(namespace));
        ObjectName { namespace, name: placeholders.fill(&named.name) }
    }

    /// The namespace of its Helm release.
    pub fn namespace(&self, cluster: &str) -> String {
        self.placeholders(cluster).fill(self.helm.namespace.as_deref().unwrap_or("default"))
    }

    /// Every placement of pods, by the name that reports give it. A Helm release without components
    /// has the app's placement, which has no name.
    pub fn parts(&self) -> Vec<(Option<String>, &Placed)> {
        let mut parts = Vec::new();

        if self.components.is_empty() && self.helm_use() != HelmUse::None {
            parts.push((None, self.by_hand.as_ref().unwrap_or(&self.own)));
        }
        for component in &self.components {
            parts.push((Some(component.name.to_string()), component.placed.as_ref()));
        }
        for resource in &self.resources {
            for pods in resource.pods() {
                parts.push((Some(resource.name_of(pods)), &pods.placed));
            }
        }
        parts
    }

    /// The ServerClaims among its resources.
    pub fn claims(&self) -> impl Iterator<Item = (&PlacedResource, &Claim)> {
        self.resources.iter().filter_map(|resource| match &resource.placement {
            ResourcePlacement::Claim(claim) => Some((resource, claim)),
            ResourcePlacement::Pods(_) => None,
        })
    }
}
