//! The objects in a release that lead to further releases, such as the Applications of an app of apps.

use std::sync::Arc;

use super::Context;
use super::references::DEPLOYER_KINDS;
use crate::diagnostic::{File, Origin, Span};
use crate::k8s::manifest::Manifest;
use crate::release::render::facts::Question;
use crate::release::render::helm::Pass;
use crate::release::{ChartRef, HelmRelease, Release, RenderError};
use crate::source;
use crate::yaml;

impl Context<'_> {
    /// The objects of a release whose API group is or ends in `group`, such as `argoproj.io`. A
    /// chart that can't have any is not rendered.
    pub fn objects_in_group(
        &self,
        release: &Release,
        group: &str,
    ) -> Result<Vec<Manifest>, RenderError> {
        let is_in_group = |object: &Manifest| object.resource_type().group().ends_with(group);
        let release = match release {
            Release::Manifests(objects) => {
                return Ok(objects.iter().filter(|o| is_in_group(o)).cloned().collect());
            }
            Release::Helm(release) => release,
        };

        let mut objects = Vec::new();
        let Self { renderer, repository, .. } = *self;
        let may_have_any = self.may_render(release, &format!("{group}/v"))?
            && (!self.skims_charts || self.has_deployer_kind(release)?)
            || !self.skims_charts && renderer.chart_mentions(repository, release, ".Files.")?;

        // The facts tell whether there are any, and so whether the whole render is worth keeping.
        let install = Question { release, pass: Pass::Install, sought: &[] };
        if may_have_any && renderer.facts(repository, &install)?.has_object_in(group) {
            objects = self.rendered_objects(release, Pass::Probe)?;
            objects.retain(is_in_group);
        }
        Ok(objects)
    }

    /// Whether a render may have `word` in it. A first look downloads no chart to tell.
    pub(super) fn may_render(
        &self,
        release: &HelmRelease,
        word: &str,
    ) -> Result<bool, RenderError> {
        let mentions = |word| release.values_mention(&self.repository.source, word);
        if self.skims_charts
            && matches!(release.chart, ChartRef::Remote { .. })
            && !mentions(word)
            && !mentions("repoURL")
        {
            return Ok(false);
        }
        self.renderer.may_render(self.repository, release, word)
    }

    fn has_deployer_kind(&self, release: &HelmRelease) -> Result<bool, RenderError> {
        for kind in DEPLOYER_KINDS {
            if self.renderer.may_render(self.repository, release, kind)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn rendered_objects(
        &self,
        release: &HelmRelease,
        pass: Pass,
    ) -> Result<Vec<Manifest>, RenderError> {
        let render = self.renderer.cached_template(self.repository, release, pass)?;

        let mut objects = Vec::new();
        yaml::parse_stream(&render, |node| objects.extend(Manifest::from_node(node).ok()))?;

        // No line of a render is of use, so each object points at its template, or else at the
        // chart.
        let description = self
            .repository
            .source
            .read(&source::join(&release.chart.to_string(), "Chart.yaml"), Origin::Data);
        for object in &mut objects {
            let template = object.span.as_ref().and_then(|span| self.template_of(release, span));
            let file = template.or(description.as_ref().ok().cloned());
            object.0.span = file.map(|file| file.span(0..0)).or(object.span.clone());
        }
        Ok(objects)
    }

    /// The template of a local chart that Helm names in the comment above an object.
    fn template_of(&self, release: &HelmRelease, object: &Span) -> Option<Arc<File>> {
        let (_, comment) = object.file.text[..object.range().start].rsplit_once("# Source: ")?;
        let (_chart_name, path) = comment.lines().next()?.split_once('/')?;

        self.repository
            .source
            .read(&source::join(&release.chart.to_string(), path), Origin::Data)
            .ok()
    }
}
