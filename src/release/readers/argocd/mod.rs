//! Argo CD. It has no offline program, so this follows its documentation and its source.
//!
//! 1. Read the objects at the [`start`] of the deployment.
//! 2. Turn each ApplicationSet into its Applications ([`set`]).
//! 3. Turn each [`application`] into releases, one for each of its sources. They are this cluster's
//!    if its [`destination`] is.
//! 4. Go on with the Applications and ApplicationSets that those releases hold.
//!
//! The walk is made again where it has come upon this cluster's own [Secret](cluster_secret).
//!
//! Clusters that one Argo CD serves share the objects at its start, and all that follows from those
//! without regard to the cluster. So a hub is read once, and not once for each of its clusters.

mod application;
mod cluster_secret;
mod destination;
mod directory;
mod elsewhere;
mod generators;
mod git_generator;
mod helm;
mod object;
mod plugin;
mod set;
mod source;
mod start;
mod template;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use destination::is_for_own_cluster;
pub use source::sources_of;

use destination::{Cluster, Site, Target};
use object::{Followed, GROUP, Object};
use rayon::prelude::*;
use start::Start;

use super::namesakes::Namesakes;
use super::{Context, endless};
use crate::config::placeholders::Placeholders;
use crate::config::topology::Destination;
use crate::diagnostic::{Result, limits};
use crate::release::{Deployer, Deployment, RenderError};
use crate::source::Inputs;
use crate::source::Memo;
use crate::yaml::Located;

/// What a run has read of each start, by the start and by what its charts are told of the cluster.
#[derive(Default)]
pub struct Starts(Memo<String, Arc<SharedStart>>);

struct SharedStart {
    read: Result<(Start, Vec<Arc<Object>>)>,
    /// All that was read for the clusters together.
    inputs: Inputs,
}

/// One cluster's way through the objects.
struct Walk<'a> {
    context: &'a Context<'a>,
    /// For the work that other clusters reuse.
    shared: &'a Context<'a>,
    cluster: Cluster,
}

pub fn read(
    context: &Context,
    pattern: &Located<String>,
    values: &[Located<String>],
    destination: &Destination,
    deployment: &mut Deployment,
) -> Result<()> {
    let shared_start = shared_start(context, pattern, values)?;
    context.repository.source.add_inputs(&shared_start.inputs);
    let (start, objects) = shared_start.read.as_ref().map_err(Clone::clone)?;

    let repository = &context.repository.recording(&shared_start.inputs);
    let cluster = Cluster::new(destination, context.cluster).registered_in(&start.registered);
    let mut walk = Walk { context, shared: &context.reading(repository), cluster };

    let mut walked = walk.from(objects)?;
    let registered = walk.cluster.registered_in(&walked.registered);
    if registered != walk.cluster {
        walk.cluster = registered;
        walked = walk.from(objects)?;
    }
    walked.registered.extend_from_slice(&start.registered);

    let own =
        start.own_releases(context, pattern, &walk.cluster, &walked.releases, objects.is_empty());
    walked.releases.extend(own);

    deployment.extend(walked);
    Ok(())
}

/// Follows the Applications that Terraform or a script gives to the cluster's own Argo CD, where no
/// `argocd` entry has led to them.
pub fn read_bootstrapped(context: &Context, deployment: &mut Deployment) -> Result<()> {
    let mut objects = Vec::new();
    for deployed in &deployment.releases {
        if !matches!(deployed.deployer, Deployer::ArgoCd | Deployer::Flux)
            && let Ok(release) = &deployed.content
        {
            objects.extend(Object::all_in(
                &context.objects_in_group(release, GROUP).unwrap_or_default(),
            ));
        }
    }
    objects.retain(|object| !deployment.followed.contains(&object.kind_and_name));

    let cluster = Cluster::new(&Destination::default(), context.cluster);
    let mut walked = Walk { context, shared: context, cluster }.from(&objects)?;

    let known: HashSet<_> = deployment.releases.iter().map(|release| &release.object).collect();
    walked.releases.retain(|release| !known.contains(&release.object));
    deployment.extend(walked);
    Ok(())
}

fn shared_start(
    context: &Context,
    pattern: &Located<String>,
    values: &[Located<String>],
) -> Result<Arc<SharedStart>> {
    let filled = Placeholders::of_cluster(context.cluster).fill(pattern);
    let path = if filled.contains('*') { filled } else { context.existing_path(pattern)? };
    let files =
        values.iter().map(|file| context.existing_path(file)).collect::<Result<Vec<_>>>()?;
    let key =
        format!("{} {path} {files:?} {:?}", context.repository.source.id(), context.capabilities);

    Ok(context.starts.0.get(key, || {
        let inputs = Inputs::default();
        let repository = &context.repository.recording(&inputs);

        let read = start::read(&context.reading(repository), path, files).map(|start| {
            let objects = Object::all_in(&start.objects.objects);
            (start, objects)
        });
        Arc::new(SharedStart { read, inputs })
    }))
}

impl Walk<'_> {
    fn from(&self, start: &[Arc<Object>]) -> Result<Deployment> {
        let mut deployment = Deployment::default();
        let mut namesakes = Namesakes::default();
        let mut seen = HashMap::new();

        let site = self.cluster.site_of_argo_cd();
        let mut pending: Vec<_> = start.iter().map(|object| (Arc::clone(object), site)).collect();

        for depth in 0.. {
            pending.retain(|(object, site)| match seen.entry((Arc::clone(&object.key), *site)) {
                Entry::Vacant(entry) => {
                    entry.insert((Arc::clone(object), depth));
                    true
                }
                Entry::Occupied(entry) => {
                    // An Application that manages itself is met at the start, and then as it is applied.
                    let (first, first_depth) = entry.get();
                    if *first_depth > 0 || depth == 0 || first.manifest.span != object.manifest.span
                    {
                        namesakes.compare(&object.id(), &first.manifest, &object.manifest);
                    }
                    false
                }
            });
            if pending.is_empty() {
                break;
            }
            if depth > limits::DEPLOYER_DEPTH || seen.len() > limits::DEPLOYER_OBJECTS {
                return Err(endless());
            }

            let followed: Vec<_> =
                pending.par_iter().map(|(object, site)| self.follow(object, *site)).collect();
            for ((object, site), one) in std::mem::take(&mut pending).into_iter().zip(followed) {
                deployment.followed.insert(Arc::clone(&object.kind_and_name));
                deployment.releases.extend_from_slice(&one.releases);
                deployment.elsewhere.extend_from_slice(&one.elsewhere);
                deployment.registered.extend_from_slice(&one.registered);

                let site = one.site.unwrap_or(site);
                pending.extend(one.children.iter().map(|child| (Arc::clone(child), site)));
            }
        }

        namesakes.apply_to(&mut deployment.releases);
        Ok(deployment)
    }

    fn follow(&self, object: &Object, site: Site) -> Arc<Followed> {
        let once = |work: &dyn Fn() -> Followed| {
            Arc::clone(object.shared.get_or_init(|| Arc::new(work())))
        };
        let cluster = &self.cluster;

        if object.is_set() {
            return if set::has_clusters_generator(&object.manifest) {
                Arc::new(set::follow(self.context, &cluster.as_seen_from(site), object))
            } else {
                once(&|| set::follow(self.shared, cluster, object))
            };
        }

        match cluster.target_of(&object.manifest, site) {
            Target::This => Arc::new(self.follow_own(object)),
            Target::Hub | Target::Other => once(&|| elsewhere::follow(self.shared, object)),
            Target::Unknown(reason) => Arc::new(object.failed(RenderError::unchecked(reason))),
        }
    }

    fn follow_own(&self, object: &Object) -> Followed {
        let releases = application::releases(self.context, &object.manifest, &object.blank());

        // What keeps a release from being rendered is reported when it is judged.
        let (mut children, mut registered) = (Vec::new(), Vec::new());
        for release in releases.iter().filter_map(|deployed| deployed.content.as_ref().ok()) {
            registered.extend(cluster_secret::in_release(self.context, release));
            if let Ok(objects) = self.context.objects_in_group(release, GROUP) {
                children.extend(Object::all_in(&objects));
            }
        }
        Followed { releases, children, registered, site: Some(Site::Here), elsewhere: Vec::new() }
    }
}
