//! An Application for another cluster. It is not judged here. But that cluster may be the hub, under
//! any name, and it may then hold Applications for this one.

use std::sync::Arc;

use super::destination::{self, Site};
use super::object::{Followed, GROUP, NAMESPACE, Object};
use super::{application, cluster_secret, source as app_source};
use crate::k8s::manifest::Manifest;
use crate::release::readers::Context;
use crate::release::{ChartRef, Deployed, Release, RenderError};
use crate::source;
use crate::yaml::Node;

pub fn follow(context: &Context, object: &Object) -> Followed {
    let releases = application::releases(context, &object.manifest, &object.blank());
    let mut followed = Followed { site: Some(Site::Elsewhere), ..Followed::default() };

    for deployed in releases.iter().filter(|deployed| !is_ordinary_remote_chart(context, deployed))
    {
        if let Ok(release) = &deployed.content {
            followed.registered.extend(cluster_secret::in_release(context, release));
        }

        let release = deployed.content.as_ref().map_err(RenderError::clone);
        match release.and_then(|release| context.objects_in_group(release, GROUP)) {
            Ok(objects) => followed.children.extend(Object::all_in(&objects)),
            Err(error) if error.stops_every_render() => {
                followed.releases.push(deployed.failed(error))
            }
            Err(error) if may_hold_applications(context, &object.manifest) => {
                let cause = format!(
                    "it is the hub's, and may hold Applications for this cluster: {}",
                    error.reason()
                );
                let unchecked = deployed.failed(RenderError::unchecked(cause));
                followed.releases.push(Deployed { chart: None, ..unchecked });
            }
            Err(_) => {}
        }
    }

    followed.elsewhere = releases.into_iter().map(Arc::new).collect();
    followed
}

/// A public chart can make Applications only from values that name their sources.
fn is_ordinary_remote_chart(context: &Context, deployed: &Deployed) -> bool {
    let Ok(Release::Helm(release)) = &deployed.content else { return false };

    matches!(release.chart, ChartRef::Remote { .. })
        && !release.values_mention(&context.repository.source, "repoURL")
}

/// Argo CD takes Applications from its own cluster and namespace. So for a cluster with any other name,
/// the sign is that namespace, or a folder that has some.
fn may_hold_applications(context: &Context, application: &Manifest) -> bool {
    let sources = app_source::sources_of(application);
    let is_chart = |spec: &Node| spec.get("helm").or(spec.get("chart")).is_some();

    let namespace =
        application.text_at("spec.destination.namespace").filter(|name| !name.is_empty());
    let is_for_own_namespace = namespace.map_or(!sources.iter().any(is_chart), |name| {
        name == application.namespace().unwrap_or(NAMESPACE)
    });

    let has_some = |spec: &Node| {
        let top = context.sources.git_folder(spec.text_at("repoURL")?)?;
        let folder = source::resolve(&top, spec.text_at("path")?.trim_start_matches('/'));

        let files = &context.repository.source;
        Some(files.is_folder(&folder) && source::may_mention(files, &folder, "kind: Application"))
    };

    destination::is_for_own_cluster(application)
        || is_for_own_namespace
        || sources.iter().any(|spec| has_some(spec) == Some(true))
}
