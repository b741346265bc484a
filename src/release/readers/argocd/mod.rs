//! Argo CD. It has no offline program, so this follows its documentation and its source.
//!
//! 1. Read the objects at the [`start`] of the deployment.
//! 2. Turn each ApplicationSet into its Applications ([`set`]).
//! 3. Turn each [`application`] into releases, one for each of its sources. They are this cluster's
//!    if its [`destination`] is.
//! 4. Go on with the Applications and ApplicationSets that those releases hold.

mod application;
mod destination;
mod directory;
mod generators;
mod git_generator;
mod helm;
mod set;
mod start;
mod template;

use std::collections::HashSet;

use destination::{Cluster, Site, Target};
use rayon::prelude::*;

use super::{Context, endless};
use crate::config::topology::Destination;
use crate::diagnostic::{Result, invalid, limits};
use crate::k8s::manifest::Manifest;
use crate::release::{ChartRef, Deployed, Deployer, Deployment, Release, RenderError};
use crate::workload::Identity;
use crate::yaml;
use crate::yaml::Located;

const GROUP: &str = "argoproj.io";
const NAMESPACE: &str = "argocd";

/// An Application or an ApplicationSet.
struct Pending {
    object: Manifest,
    /// Where the Argo CD runs that it is given to.
    site: Site,
}

/// What one object comes to.
#[derive(Default)]
struct Followed {
    releases: Vec<Deployed>,
    elsewhere: Vec<Deployed>,
    children: Vec<Pending>,
}

pub fn read(
    context: &Context,
    path: &Located<String>,
    values: &[Located<String>],
    destination: &Destination,
    deployment: &mut Deployment,
) -> Result<()> {
    let cluster = Cluster::new(destination, context.cluster);
    let start = start::read(context, path, values)?;
    let mut releases = Vec::new();

    let mut pending = deployer_objects(&start.objects.objects, cluster.site_of_argo_cd());
    if pending.is_empty() && start.objects.left_out.is_empty() {
        return Err(invalid(format!(
            "`{}` gives no Application and no ApplicationSet",
            start.path
        ))
        .into());
    }

    let mut seen = HashSet::new();
    for depth in 0.. {
        // An Application is one object however often it is reached, as one is that manages itself.
        pending.retain(|Pending { object, site }| {
            let destination = object.dig("spec.destination").map(yaml::emit_inline);
            seen.insert((Identity::of(object, NAMESPACE), *site, destination))
        });
        if pending.is_empty() {
            break;
        }
        if depth > limits::DEPLOYER_DEPTH || seen.len() > limits::DEPLOYER_OBJECTS {
            return Err(endless());
        }

        let followed: Vec<_> =
            pending.par_iter().map(|next| follow(context, &cluster, next)).collect();
        for done in pending.drain(..) {
            deployment.mark_followed(&done.object);
        }
        for one in followed {
            releases.extend(one.releases);
            deployment.elsewhere.extend(one.elsewhere);
            pending.extend(one.children);
        }
    }

    releases.extend(start.own_releases(context, &cluster, &releases));
    deployment.releases.extend(releases);
    Ok(())
}

fn deployer_objects(objects: &[Manifest], site: Site) -> Vec<Pending> {
    let is_followed = |object: &&Manifest| {
        ["Application", "ApplicationSet"].iter().any(|kind| object.resource_type().is(GROUP, kind))
    };
    objects
        .iter()
        .filter(is_followed)
        .map(|object| Pending { object: object.clone(), site })
        .collect()
}

fn follow(context: &Context, cluster: &Cluster, Pending { object, site }: &Pending) -> Followed {
    let blank = Deployed::blank(Deployer::ArgoCd, object, NAMESPACE);
    let failed = |error| Followed { releases: vec![blank.failed(error)], ..Followed::default() };

    if object.resource_type().kind == "ApplicationSet" {
        let (applications, errors) =
            set::applications(context, &cluster.as_seen_from(*site), object);
        let releases = errors.into_iter().map(|error| blank.failed(error)).collect();
        let mut elsewhere = Vec::new();
        if set::has_clusters_generator(object) {
            let reason = "its `clusters` generator may serve more clusters";
            elsewhere.push(blank.failed(RenderError::Unchecked(reason.into())));
        }
        return Followed { releases, elsewhere, children: deployer_objects(&applications, *site) };
    }

    match cluster.target_of(object, *site) {
        Target::Unknown(reason) => failed(RenderError::Unchecked(reason)),
        Target::This => follow_own(context, application::releases(context, object, &blank)),
        Target::Hub => follow_for_hub(context, application::releases(context, object, &blank)),
        Target::Other => follow_for_other(context, application::releases(context, object, &blank)),
    }
}

fn follow_own(context: &Context, releases: Vec<Deployed>) -> Followed {
    let mut children = Vec::new();

    // What keeps a release from being rendered is reported when it is judged.
    for release in releases.iter().filter_map(|deployed| deployed.content.as_ref().ok()) {
        let objects = context.objects_in_group(release, GROUP).unwrap_or_default();
        children.extend(deployer_objects(&objects, Site::Here));
    }
    Followed { releases, children, elsewhere: Vec::new() }
}

/// The hub's own releases are not judged. One that can't be read is a gap in this cluster's
/// deployment, unless it is an ordinary chart from a chart repository.
fn follow_for_hub(context: &Context, releases: Vec<Deployed>) -> Followed {
    let mut followed = Followed { elsewhere: releases.clone(), ..Followed::default() };

    for deployed in releases {
        let objects = deployed
            .content
            .as_ref()
            .map_err(RenderError::clone)
            .and_then(|release| context.objects_in_group(release, GROUP));

        match objects {
            Ok(objects) => followed.children.extend(deployer_objects(&objects, Site::Elsewhere)),
            Err(error) if error.stops_every_render() => {
                followed.releases.push(deployed.failed(error))
            }
            Err(_) if is_ordinary_remote_chart(context, &deployed) => {}
            Err(error) => {
                let reason = format!(
                    "it is the hub's, and may hold Applications for this cluster: {}",
                    error.reason()
                );
                followed.releases.push(Deployed {
                    chart: None,
                    ..deployed.failed(RenderError::Unchecked(reason))
                });
            }
        }
    }
    followed
}

/// The hub may be known by a name of its own, so an app of apps for any cluster is followed as far
/// as that needs no download.
fn follow_for_other(context: &Context, releases: Vec<Deployed>) -> Followed {
    let mut followed = Followed::default();

    for deployed in releases.iter().filter(|deployed| !is_ordinary_remote_chart(context, deployed))
    {
        if let Ok(release) = &deployed.content {
            let objects = context.objects_in_group(release, GROUP).unwrap_or_default();
            followed.children.extend(deployer_objects(&objects, Site::Elsewhere));
        }
    }
    Followed { elsewhere: releases, ..followed }
}

/// A public chart can make Applications only from values that name their sources.
fn is_ordinary_remote_chart(context: &Context, deployed: &Deployed) -> bool {
    let Ok(Release::Helm(release)) = &deployed.content else { return false };
    matches!(release.chart, ChartRef::Remote { .. })
        && !release.values_mention(&context.repository.source, "repoURL")
}
