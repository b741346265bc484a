//! Where releases are written down. Each file reads one deployer's format.

mod argocd;
mod flux;
pub mod helm_block;
mod manifests;

use super::facts::Question;
use std::sync::Arc;

use super::helm::Pass;
use super::sources::Sources;
use super::{Capabilities, Deployment, Release, RenderError, Renderer};
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::topology::Deploy;
use crate::diagnostic::{Result, invalid};
use crate::k8s::manifest::Manifest;
use crate::placement::Plan;
use crate::source;
use crate::yaml::{self, Located};

/// What every reader of one cluster's deployment needs.
pub struct Context<'a> {
    pub repository: &'a Repository,
    pub renderer: &'a Renderer,
    pub cluster: &'a str,
    pub capabilities: Arc<Capabilities>,
    pub sources: Sources<'a>,
}

/// Follows each of a cluster's `deploy` entries. `None` for a cluster that has none.
///
/// It fails only where an entry itself can't be read. A fault further on is the content of the
/// release that has it, so that all others keep theirs.
pub fn deployment(
    repository: &Repository,
    renderer: &Renderer,
    plan: &Plan,
) -> Result<Option<Deployment>> {
    let entries = repository.deploy_of(&plan.cluster);
    if entries.is_empty() {
        return Ok(None);
    }

    let context = Context {
        repository,
        renderer,
        cluster: &plan.cluster.name,
        capabilities: Capabilities::of(plan),
        sources: Sources::new(repository),
    };
    let mut deployment = Deployment::default();

    for entry in entries {
        let read = match &**entry {
            Deploy::ArgoCd { path, values, destination } => {
                argocd::read(&context, path, values, destination, &mut deployment)
            }
            Deploy::Flux { path, substitute } => {
                flux::read(&context, path, substitute, &mut deployment)
            }
            Deploy::Manifests { path } => manifests::read(&context, path, &mut deployment),
        };
        read.map_err(|faults| faults.or_at(entry.span()))?;
    }
    Ok(Some(deployment))
}

impl Context<'_> {
    /// A path of a `deploy` entry, with `{cluster}` filled in. It must exist.
    pub fn existing_path(&self, pattern: &Located<String>) -> Result<String> {
        let path = source::normalize(&Placeholders::of_cluster(self.cluster).fill(pattern));
        if self.repository.source.exists(&path) {
            return Ok(path);
        }

        let finding = invalid(format!("there is no file or folder `{path}`")).at(pattern.span());
        Err(finding.help("paths start at the repository's root").into())
    }

    /// The objects of a release whose API group is or ends in `group`, such as `argoproj.io`. A
    /// chart that can't have any is not rendered.
    pub fn objects_in_group(
        &self,
        release: &Release,
        group: &str,
    ) -> std::result::Result<Vec<Manifest>, RenderError> {
        let is_in_group = |object: &Manifest| object.resource_type().group().ends_with(group);
        let release = match release {
            Release::Manifests(objects) => {
                return Ok(objects.iter().filter(|o| is_in_group(o)).cloned().collect());
            }
            Release::Helm(release) => release,
        };

        let mut objects = Vec::new();
        let Self { renderer, repository, .. } = *self;
        let may_have_any = renderer.may_render(repository, release, &format!("{group}/"))?
            || renderer.chart_mentions(repository, release, ".Files.")?;

        // The objects hold values, so they are never cached. The facts tell whether there are any.
        let install = Question { release, pass: Pass::Install, sought: &[] };
        if may_have_any && renderer.facts(repository, &install)?.has_object_in(group) {
            let render = renderer.template(repository, release, Pass::Probe)?;
            yaml::parse_stream(&render, |node| {
                objects.extend(Manifest::from_node(node).ok().filter(is_in_group))
            })?;
        }
        Ok(objects)
    }
}
