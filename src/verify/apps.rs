//! Renders all of a cluster's apps, since any of them may bear on the verdicts of another.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::render::{AppRender, Delivery};
use super::rendered_app::RenderedApp;
use crate::config::repository::Repository;
use crate::config::waiver;
use crate::diagnostic::{Finding, Findings, Result};
use crate::k8s::manifest;
use crate::placement::Plan;
use crate::release::apps::{App, ClusterApps};
use crate::release::{Release, Renderer};

pub struct AppRenderer<'a, 'p> {
    pub repository: &'a Repository,
    pub renderer: &'a Renderer,
    pub plan: &'p Plan,
    pub cluster: &'a ClusterApps<'p>,
    pub delivery: Delivery,
}

struct Job<'a, 'p> {
    app: &'a App<'p>,
    /// The API groups that its charts may ask about.
    asked_groups: BTreeSet<String>,
    /// The API versions of other releases that it was rendered with.
    told: Vec<String>,
    /// `None` while it waits for others.
    result: Option<Result<RenderedApp<'p>>>,
}

impl<'a, 'p> AppRenderer<'a, 'p> {
    /// An app that can't be rendered is reported and left out, unless that is waived.
    pub fn render_cluster(
        &self,
        findings: &mut Findings,
        waived: &mut Vec<Finding>,
    ) -> Vec<RenderedApp<'p>> {
        let mut rendered = Vec::new();
        for Job { app, result, .. } in self.render_each() {
            let failure = match result {
                Some(Err(failure)) => failure,
                done => {
                    rendered.extend(done.into_iter().flatten());
                    continue;
                }
            };

            let mut left = failure.clone().map(|fault| fault.app(&app.name));
            let silenced = waiver::apply(&self.plan.cluster, &mut left);
            match silenced.first() {
                Some(first) if left.is_empty() => {
                    rendered.push(self.of_app(app, &[]).waived(first))
                }
                _ => findings.extend(failure),
            }
            waived.extend(silenced);
        }
        rendered
    }

    /// A chart may render more, or at all, once it is told of the CRDs that the releases bring. So
    /// those that ask go after those that tell, and few are rendered twice.
    fn render_each(&self) -> Vec<Job<'a, 'p>> {
        // Clusters share renders. Each starts at an app of its own, so that they seldom wait for the
        // same one.
        let (apps, clusters) = (&self.cluster.apps, &self.repository.clusters);
        let position = clusters.keys().position(|name| *name == self.plan.cluster.name);
        let first = position.unwrap_or_default() * apps.len() / clusters.len().max(1);

        let in_turn = apps[first..].par_iter().chain(&apps[..first]);
        let mut jobs: Vec<_> = in_turn.map(|app| self.start(app)).collect();

        // The second round is for the CRDs of those that waited.
        self.render_with_added_apis(&mut jobs);
        self.render_with_added_apis(&mut jobs);

        jobs.rotate_right(first);
        jobs
    }

    /// Renders an app, unless it had better wait for the CRDs of others.
    fn start(&self, app: &'a App<'p>) -> Job<'a, 'p> {
        let mut asked_groups = BTreeSet::new();
        let mut has_crds = false;
        for deployed in &app.releases {
            if let Ok(Release::Helm(release)) = &deployed.content
                && let Ok(outline) = self.renderer.outline(self.repository, release)
            {
                asked_groups.extend(outline.asked_groups);
                has_crds |= outline.has_crds;
            }
        }

        let result = (has_crds || asked_groups.is_empty()).then(|| self.of_app(app, &[]).run());
        Job { app, asked_groups, told: Vec::new(), result }
    }

    fn render_with_added_apis(&self, jobs: &mut [Job<'a, 'p>]) {
        let rendered = jobs.iter().filter_map(|job| job.result.as_ref()?.as_ref().ok());
        let mut added: BTreeSet<_> =
            rendered.flat_map(|app| app.contents.crds.api_versions()).collect();
        for known in self.plan.crds.api_versions() {
            added.remove(&known);
        }

        jobs.par_iter_mut().for_each(|job| {
            let is_asked = |version: &&String| job.asked_groups.contains(manifest::group(version));
            let asked: Vec<_> = added.iter().filter(is_asked).cloned().collect();

            if job.result.is_none() || asked.iter().any(|version| !job.told.contains(version)) {
                job.result = Some(self.of_app(job.app, &asked).run());
                job.told = asked;
            }
        });
    }

    fn of_app<'r>(
        &'r self,
        app: &'r App<'p>,
        more_api_versions: &'r [String],
    ) -> AppRender<'r, 'p> {
        let Self { repository, renderer, plan, cluster, delivery } = *self;
        AppRender { repository, renderer, plan, cluster, app, delivery, more_api_versions }
    }
}
