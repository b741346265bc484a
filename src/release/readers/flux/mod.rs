//! Flux. Its controllers build with kustomize, and so does this, on a copy.
//!
//! 1. Find the Kustomization that applies the [`bootstrap`] folder.
//! 2. Build each [`kustomization`] from its [`artifact`], and put in its [`variables`].
//! 3. Turn each HelmRelease into a release ([`helm_release`]).
//! 4. Go on with the Kustomizations and HelmReleases that those hold.
//!
//! In a cluster, an object waits until the sources, ConfigMaps and Secrets that it names are there.
//! Here the whole walk is repeated with what the last one has applied, until that stays the same.

mod applied;
mod artifact;
mod bootstrap;
mod chart;
mod envsubst;
mod helm_release;
mod holder;
mod hooks;
mod kustomization;
mod scan;
mod variables;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use applied::Applied;
use bootstrap::Bootstrap;
use holder::Holder;
use kustomization::Builds;
use rayon::prelude::*;

use super::namesakes::Namesakes;
use super::{Context, endless};
use crate::diagnostic::{Result, limits};
use crate::k8s::manifest::Manifest;
use crate::release::fields;
use crate::release::{Deployed, Deployer, Deployment, RenderError};
use crate::workload::Identity;
use crate::yaml::Located;

const GROUP: &str = "fluxcd.io";
const NAMESPACE: &str = "flux-system";

/// A variable can come from a ConfigMap that has a variable in it, but not at such length.
const MOST_WALKS: usize = 8;

/// What each step of a walk reads.
struct Flux<'a> {
    context: &'a Context<'a>,
    bootstrap: &'a Bootstrap,
    /// The topology's `substitute`.
    stand_ins: &'a BTreeMap<String, String>,
    builds: &'a Builds,
    applied: Applied,
}

/// A Kustomization or a HelmRelease.
struct Pending {
    object: Manifest,
    /// What applies it. `None` for the first Kustomization, and for an object in a chart.
    holder: Option<Arc<Holder>>,
}

/// What one object comes to.
#[derive(Default)]
struct Followed {
    releases: Vec<Deployed>,
    objects: Vec<Manifest>,
    holder: Option<Arc<Holder>>,
}

pub fn read(
    context: &Context,
    path: &Located<String>,
    stand_ins: &BTreeMap<String, String>,
    deployment: &mut Deployment,
) -> Result<()> {
    let bootstrap = &Bootstrap::find(context, path)?;
    let builds = &Builds::default();
    let mut flux = Flux { context, bootstrap, stand_ins, builds, applied: Applied::default() };

    let mut walked = Deployment::default();
    for _ in 0..MOST_WALKS {
        let before = flux.applied.clone();
        walked = flux.walk()?;
        if flux.applied == before {
            break;
        }
    }

    deployment.extend(walked);
    Ok(())
}

impl Flux<'_> {
    fn walk(&mut self) -> Result<Deployment> {
        let mut deployment = Deployment::default();
        let mut pending =
            vec![Pending { object: self.bootstrap.kustomization.clone(), holder: None }];
        let mut seen = HashMap::<Identity, Manifest>::new();
        let mut namesakes = Namesakes::default();

        for depth in 0.. {
            pending.retain(|Pending { object, .. }| {
                let id = Identity::of(object, NAMESPACE);
                let Some(first) = seen.get(&id) else {
                    seen.insert(id, object.clone());
                    return true;
                };

                // The first Kustomization applies itself.
                if *first != self.bootstrap.kustomization {
                    namesakes.compare(&id, first, object);
                }
                false
            });
            if pending.is_empty() {
                break;
            }
            if depth > limits::DEPLOYER_DEPTH || seen.len() > limits::DEPLOYER_OBJECTS {
                return Err(endless());
            }

            let followed: Vec<_> = pending.par_iter().map(|next| self.follow(next)).collect();
            for done in pending.drain(..) {
                deployment.mark_followed(&done.object);
            }

            for Followed { releases, objects, holder } in followed {
                deployment.releases.extend(releases);
                for object in objects {
                    if is_kustomization(&object)
                        || object.resource_type().is("helm.toolkit.fluxcd.io", "HelmRelease")
                    {
                        pending.push(Pending { object, holder: holder.clone() });
                    } else {
                        self.applied.add(object, holder.as_ref());
                    }
                }
            }
        }
        namesakes.apply_to(&mut deployment.releases);
        Ok(deployment)
    }

    fn follow(&self, Pending { object, holder }: &Pending) -> Followed {
        let blank = Deployed::blank(Deployer::Flux, object, NAMESPACE);
        let failed =
            |error| Followed { releases: vec![blank.failed(error)], ..Followed::default() };

        if let Err(doubt) = fields::check_object(object) {
            return failed(doubt.into());
        }
        if object.dig("spec.kubeConfig").is_some() {
            let reason = "its `kubeConfig` is for another cluster: give that cluster a `deploy` \
                          entry of its own";
            return failed(RenderError::unchecked(reason));
        }

        if is_kustomization(object) {
            return match kustomization::apply(self, object) {
                Ok((objects, holder)) => {
                    let blank = Deployed {
                        is_only_context: !objects.objects.is_empty()
                            && !self.context.has_workload(&objects.objects),
                        namespace: "default".into(),
                        ..blank.clone()
                    };
                    Followed {
                        objects: objects.objects.clone(),
                        releases: objects.into_releases(&blank),
                        holder: Some(holder),
                    }
                }
                Err(error) => failed(error),
            };
        }

        // What keeps a release from being rendered is reported when it is judged.
        let deployed = helm_release::read(self, object, holder.as_deref(), blank);
        let mut objects = Vec::new();
        if let Ok(release) = &deployed.content {
            objects = self.context.objects_in_group(release, GROUP).unwrap_or_default();
        }
        for object in objects.iter_mut().filter(|object| object.namespace().is_none()) {
            object.0.set(["metadata", "namespace"], deployed.namespace.as_str().into());
        }
        Followed { releases: vec![deployed], objects, holder: None }
    }
}

fn is_kustomization(object: &Manifest) -> bool {
    object.resource_type().is("kustomize.toolkit.fluxcd.io", "Kustomization")
}

fn namespace_of(object: &Manifest) -> &str {
    object.namespace().unwrap_or(NAMESPACE)
}
