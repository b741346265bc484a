//! From a cluster's topology to what each component of each app gets.

mod app;
mod claim;
mod context;
mod derive;
mod kind_file;
mod placed;
mod predict;
mod resource;
mod selection;
mod slot;

use std::sync::Arc;

pub use claim::Claim;
pub use context::template_context;
pub use placed::Placed;
pub use predict::{predict, predict_for_components};
pub use resource::{Form, PlacedResource, ResourcePlacement, ResourcePods};

use crate::config::library::{ChartComponent, ChartProfile};
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::topology::{App, Cluster, HelmSpec, Name};
use crate::diagnostic::Findings;
use crate::k8s::crd::Crds;
use crate::platform::Inventory;
use crate::yaml::Located;

/// One cluster, resolved. Where the findings hold an error it is incomplete, and good only for
/// reports.
pub struct Plan {
    pub cluster: Cluster,
    pub inventory: Inventory,
    pub crds: Crds,
    pub apps: Vec<PlacedApp>,
}

pub struct PlacedApp {
    pub name: String,
    pub app: Located<App>,
    /// The app's block over the repository's defaults.
    pub helm: HelmSpec,
    pub release: String,
    pub profile: Option<Located<ChartProfile>>,
    /// The app's own placement, for the pods that no component describes.
    pub own: Arc<Placed>,
    /// The same with nothing written, for an app that has no profile to write it by.
    by_hand: Option<Placed>,
    pub components: Vec<PlacedComponent>,
    pub resources: Vec<PlacedResource>,
}

#[derive(Clone)]
pub struct PlacedComponent {
    pub name: Name,
    pub component: Located<ChartComponent>,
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

    pub fn namespace(&self, cluster: &str) -> String {
        self.placeholders(cluster).fill(self.helm.namespace.as_deref().unwrap_or("default"))
    }

    /// Every placement of pods, by the name that reports give it. An app with no parts has just its
    /// own.
    pub fn parts(&self) -> Vec<(Option<String>, &Placed)> {
        let components =
            self.components.iter().map(|part| (Some(part.name.to_string()), &*part.placed));
        let mut parts: Vec<_> = components.collect();
        for resource in &self.resources {
            parts.extend(
                resource.pods().iter().map(|pods| (Some(resource.name_of(pods)), &pods.placed)),
            );
        }
        if self.components.is_empty() && self.helm_use() != HelmUse::None {
            parts.insert(0, (None, self.by_hand.as_ref().unwrap_or(&self.own)));
        }
        parts
    }

    pub fn claims(&self) -> impl Iterator<Item = (&PlacedResource, &Claim)> {
        self.resources.iter().filter_map(|resource| match &resource.placement {
            ResourcePlacement::Claim(claim) => Some((resource, claim)),
            _ => None,
        })
    }
}

/// What resolving any part of a cluster needs.
struct Resolver<'a> {
    repository: &'a Repository,
    cluster: &'a Cluster,
    inventory: &'a Inventory,
    crds: &'a Crds,
}

pub fn resolve(repository: &Repository, cluster: Cluster, findings: &mut Findings) -> Plan {
    let mut own = Findings::default();
    let inventory = Inventory::of(&cluster, &mut own);
    let crds = repository.crds.of_cluster(&repository.source, &cluster, &mut own);
    claim::check_server_pools(&cluster, &mut own);
    let resolver = Resolver { repository, cluster: &cluster, inventory: &inventory, crds: &crds };
    let apps = (cluster.apps.iter())
        .map(|(name, app)| {
            let mut about_app = Findings::default();
            let placed = resolver.app(name, app, &mut about_app);
            own.extend(about_app.distinct().map(|finding| finding.app(name)));
            placed
        })
        .collect();
    // What could not be read would only lead to verdicts that are wrong.
    own.retain(|finding| !cluster.is_damaged || finding.rule.is_fatal());
    findings.extend(own.map(|finding| finding.cluster(&cluster.name)));
    Plan { cluster, inventory, crds, apps }
}
