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

impl<'p> AppRenderer<'_, 'p> {
    /// An app that can't be rendered is reported and left out, unless that is waived.
    pub fn render_cluster(
        &self,
        findings: &mut Findings,
        waived: &mut Vec<Finding>,
    ) -> Vec<RenderedApp<'p>> {
        let mut results = self.render_each();
        self.render_again_with_added_apis(&mut results);

        let mut rendered = Vec::new();
        for (app, result) in self.cluster.apps.iter().zip(results) {
            let failure = match result {
                Ok(one) => {
                    rendered.push(one);
                    continue;
                }
                Err(failure) => failure,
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

    fn render_each(&self) -> Vec<Result<RenderedApp<'p>>> {
        // Clusters share renders. Each starts at an app of its own, so that they seldom wait for the
        // same one.
        let (apps, clusters) = (&self.cluster.apps, &self.repository.clusters);
        let position = clusters.keys().position(|name| *name == self.plan.cluster.name);
        let first = position.unwrap_or_default() * apps.len() / clusters.len().max(1);

        let in_turn = apps[first..].par_iter().chain(&apps[..first]);
        let mut results: Vec<_> = in_turn.map(|app| self.of_app(app, &[]).run()).collect();
        results.rotate_right(first);
        results
    }

    /// A chart may render more, or at all, once it is told of the CRDs that the releases bring.
    fn render_again_with_added_apis(&self, results: &mut [Result<RenderedApp<'p>>]) {
        let rendered = results.iter().flatten();
        let mut added: BTreeSet<_> =
            rendered.flat_map(|app| app.contents.crds.api_versions()).collect();
        for known in self.plan.crds.api_versions() {
            added.remove(&known);
        }
        if added.is_empty() {
            return;
        }

        results.par_iter_mut().zip(&self.cluster.apps).for_each(|(result, app)| {
            let groups = self.asked_groups(app);
            let is_asked = |version: &&String| groups.contains(manifest::group(version));

            let asked: Vec<_> = added.iter().filter(is_asked).cloned().collect();
            if !asked.is_empty() {
                *result = self.of_app(app, &asked).run();
            }
        });
    }

    /// The API groups that an app's charts may ask about.
    fn asked_groups(&self, app: &App) -> BTreeSet<String> {
        let mut groups = BTreeSet::new();
        for deployed in &app.releases {
            if let Ok(Release::Helm(release)) = &deployed.content
                && let Ok(outline) = self.renderer.outline(self.repository, release)
            {
                groups.extend(outline.asked_groups);
            }
        }
        groups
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
