//! Flux. Its controllers build with kustomize, and so does this, on a copy.
//!
//! 1. Find the Kustomization that applies the [`bootstrap`] folder.
//! 2. Build each [`kustomization`] from its [`artifact`], and put in its [`variables`].
//! 3. Turn each HelmRelease into a release ([`helm_release`]).
//! 4. Expand the Flux Operator's [`instance`] and each [`resource_set`].
//! 5. Go on with the objects of these kinds that all those hold.
//!
//! In a cluster, an object waits until the sources, ConfigMaps and Secrets that it names are there.
//! Here the whole walk is repeated with what the last one has applied, until that stays the same.
//!
//! `flux build` would not do: it writes into the folders that it builds, downloads remote bases even in
//! a dry run, and can't say that a variable is unknown. A test holds the result to it.

mod applied;
mod artifact;
mod bootstrap;
mod chart;
mod envsubst;
mod helm_release;
mod holder;
mod hooks;
mod inputs;
pub mod instance;
mod kustomization;
mod resource_set;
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
use crate::release::{Deployed, Deployer, Deployment, Release, RenderError, Wiring};
use crate::workload::Identity;
use crate::yaml::Located;

const GROUP: &str = "fluxcd.io";
const OPERATOR_GROUP: &str = "fluxcd.controlplane.io";
const NAMESPACE: &str = "flux-system";

/// A variable can come from a ConfigMap that has a variable in it, but not at such length.
const MOST_WALKS: usize = 8;

/// What each step of a walk reads.
struct Flux<'a> {
    context: &'a Context<'a>,
    bootstrap: &'a Bootstrap,
    /// The bootstrap's Kustomization, as the last walk has found it.
    first: Manifest,
    /// The topology's `substitute`.
    stand_ins: &'a BTreeMap<String, String>,
    builds: &'a Builds,
    applied: Applied,
}

/// An object that [leads on](leads_on).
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
    root: Option<&Located<String>>,
    stand_ins: &BTreeMap<String, String>,
    deployment: &mut Deployment,
) -> Result<()> {
    let bootstrap = &Bootstrap::find(context, path, root)?;
    let builds = &Builds::default();
    let first = bootstrap.kustomization.clone();
    let mut flux =
        Flux { context, bootstrap, first, stand_ins, builds, applied: Applied::default() };

    let mut walked = Deployment::default();
    for _ in 0..MOST_WALKS {
        let before = (flux.applied.clone(), flux.first.clone());
        walked = flux.walk()?;
        if (&flux.applied, &flux.first) == (&before.0, &before.1) {
            break;
        }
    }

    deployment.extend(walked);
    Ok(())
}

impl Flux<'_> {
    fn walk(&mut self) -> Result<Deployment> {
        let mut deployment = Deployment::default();
        let mut pending = vec![Pending { object: self.first.clone(), holder: None }];
        let mut first_as_applied = None;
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
                if *first == self.first {
                    first_as_applied = Some(object.clone());
                } else {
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
                    if leads_on(&object) {
                        pending.push(Pending { object, holder: holder.clone() });
                    } else {
                        self.applied.add(object, holder.as_ref());
                    }
                }
            }
        }

        if let Some(mut first) = first_as_applied.filter(|_| self.bootstrap.is_assumed) {
            first.0.set(["spec", "path"], self.first.dig("spec.path").cloned().unwrap_or_default());
            first.0.set(
                ["spec", "sourceRef"],
                self.first.dig("spec.sourceRef").cloned().unwrap_or_default(),
            );
            self.first = first;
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

        let applied = match object.resource_type().kind {
            "HelmRelease" => return self.follow_helm_release(object, holder.as_deref(), blank),
            "Kustomization" => {
                kustomization::apply(self, object).map(|(objects, holder)| (objects, Some(holder)))
            }
            "ResourceSet" => resource_set::objects(self, object).map(|objects| (objects, None)),
            _ => {
                let objects = instance::objects(self.context, object);
                return objects
                    .map_or_else(failed, |objects| Followed { objects, ..Followed::default() });
            }
        };

        match applied {
            Ok((objects, holder)) => {
                let blank = Deployed {
                    is_only_context: (!objects.objects.is_empty() || !objects.left_out.is_empty())
                        && !self.context.has_workload(&objects.objects),
                    namespace: "default".into(),
                    wiring: holder.as_ref().map_or(Wiring::Unknown, |holder| holder.wiring.clone()),
                    ..blank.clone()
                };
                Followed {
                    objects: objects.objects.clone(),
                    releases: objects.into_releases(&blank),
                    holder,
                }
            }
            Err(error) => failed(error),
        }
    }

    fn follow_helm_release(
        &self,
        object: &Manifest,
        holder: Option<&Holder>,
        blank: Deployed,
    ) -> Followed {
        let deployed = helm_release::read(self, object, holder, blank);

        // What keeps a release from being rendered is reported when it is judged.
        let mut objects = Vec::new();
        if let Ok(release) = &deployed.content {
            for group in [GROUP, OPERATOR_GROUP] {
                objects.extend(self.context.objects_in_group(release, group).unwrap_or_default());
            }
        }
        for object in objects.iter_mut().filter(|object| object.namespace().is_none()) {
            object.0.set(["metadata", "namespace"], deployed.namespace.as_str().into());
        }

        // Much hangs on the instance, so its values serve where its chart is not at hand.
        if let Ok(Release::Helm(release)) = &deployed.content
            && release.chart.to_string().contains("flux-instance")
            && !objects.iter().any(instance::is_instance)
            && let Ok(values) = release.resolve(&self.context.repository.source)
        {
            objects.extend(instance::in_values(&values.merged(), &deployed.namespace));
        }
        Followed { releases: vec![deployed], objects, holder: None }
    }
}

fn leads_on(object: &Manifest) -> bool {
    let resource = object.resource_type();

    is_kustomization(object)
        || instance::is_instance(object)
        || resource.is("helm.toolkit.fluxcd.io", "HelmRelease")
        || resource.is(OPERATOR_GROUP, "ResourceSet")
}

fn is_kustomization(object: &Manifest) -> bool {
    object.resource_type().is("kustomize.toolkit.fluxcd.io", "Kustomization")
}

fn namespace_of(object: &Manifest) -> &str {
    object.namespace().unwrap_or(NAMESPACE)
}
