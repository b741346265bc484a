//! An Application or an ApplicationSet, and what it comes to.

use std::sync::{Arc, OnceLock};

use super::destination::Site;
use crate::config::topology::Destination;
use crate::k8s::manifest::Manifest;
use crate::release::{Deployed, Deployer, RenderError};
use crate::workload::Identity;
use crate::yaml;

pub const GROUP: &str = "argoproj.io";
pub const NAMESPACE: &str = "argocd";

pub struct Object {
    pub manifest: Manifest,
    /// The same for one object, however often it is reached. Each cluster may have its own folder
    /// of Applications with the same names, so the destination is part of it.
    pub key: Arc<str>,
    pub kind_and_name: Arc<(String, String)>,
    /// What it comes to for each cluster that it is not about.
    pub shared: OnceLock<Arc<Followed>>,
}

#[derive(Default)]
pub struct Followed {
    pub releases: Vec<Deployed>,
    pub elsewhere: Vec<Arc<Deployed>>,
    pub children: Vec<Arc<Object>>,
    /// The clusters that its Secrets tell Argo CD of.
    pub registered: Vec<Arc<Destination>>,
    /// Where the Argo CD runs that its children are given to. `None` for the one that has itself.
    pub site: Option<Site>,
}

impl Object {
    pub fn all_in(manifests: &[Manifest]) -> Vec<Arc<Self>> {
        let is_followed = |manifest: &&Manifest| {
            ["Application", "ApplicationSet"]
                .iter()
                .any(|kind| manifest.resource_type().is(GROUP, kind))
        };
        manifests.iter().filter(is_followed).map(|manifest| Arc::new(Self::new(manifest))).collect()
    }

    fn new(manifest: &Manifest) -> Self {
        let id = Identity::of(manifest, NAMESPACE);
        let cluster = ["server", "name"]
            .map(|key| manifest.at(["spec", "destination", key]).map(yaml::emit_inline));

        Self {
            manifest: manifest.clone(),
            key: format!("{id:?} {cluster:?}").into(),
            kind_and_name: Arc::new((id.kind, id.name)),
            shared: OnceLock::new(),
        }
    }

    pub fn id(&self) -> Identity {
        Identity::of(&self.manifest, NAMESPACE)
    }

    pub fn is_set(&self) -> bool {
        self.kind_and_name.0 == "ApplicationSet"
    }

    pub fn blank(&self) -> Deployed {
        Deployed::blank(Deployer::ArgoCd, &self.manifest, NAMESPACE)
    }

    pub fn failed(&self, error: RenderError) -> Followed {
        Followed { releases: vec![self.blank().failed(error)], ..Followed::default() }
    }
}
