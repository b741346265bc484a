//! The user's own Helm, 3 or 4. Renders stay in memory, since they hold secrets.

mod arguments;
mod chart;
mod chart_files;

use std::sync::Arc;

use arguments::Arguments;
pub use chart::Chart;

use super::renderer::Invocation;
use super::{ChartRef, HelmRelease, Job, RenderError, Renderer, ValuesLayer};
use crate::config::repository::Repository;
use crate::diagnostic::{File, Origin};
use crate::{source, yaml};

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// With the chart's `crds/` folder too.
    Install,
    Upgrade,
    /// An install, of which only the workloads matter.
    Probe,
}

impl Renderer {
    /// `helm template`, on the files as `repository` has them, and then the post-renderers.
    pub fn template(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        pass: Pass,
    ) -> Result<Arc<File>, RenderError> {
        let chart_path = self.path_of(repository, &release.chart)?;
        let arguments = Arguments::to_template(&repository.source, release, &chart_path, pass)?;

        let output = self.run_helm(repository, &arguments, &release.chart);
        self.progress.step(&release.name);

        let name = format!("<render of {}>", release.chart);
        let mut render = source::decode(&name, &output?, Origin::Render)?;
        for kustomization in &release.post_renderers {
            render = self.post_render(repository, &render, kustomization)?;
        }
        Ok(render)
    }

    /// A chart's own files.
    pub fn chart(&self, repository: &Repository, chart: &ChartRef) -> Result<Chart, RenderError> {
        Ok(Chart::read(&repository.source, &self.path_of(repository, chart)?)?)
    }

    /// Whether a render of `release` may have `word` in it. It is told without a render, from the
    /// chart's templates and from the values.
    pub fn may_render(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        word: &str,
    ) -> Result<bool, RenderError> {
        let chart = self.chart(repository, &release.chart)?;
        let is_in_layer = |layer: &ValuesLayer| match layer {
            ValuesLayer::File(path) => source::may_mention(&repository.source, path, word),
            ValuesLayer::Inline(values) | ValuesLayer::Generated(values) => {
                yaml::emit(values).contains(word)
            }
            ValuesLayer::Set(assignment) => assignment.flag().contains(word),
        };

        Ok(chart.mentions(word)
            || yaml::emit(&chart.declared_values()).contains(word)
            || release.values.iter().any(is_in_layer))
    }

    fn path_of(&self, repository: &Repository, chart: &ChartRef) -> Result<String, RenderError> {
        self.store.path_of(chart, |folder| {
            self.run_helm(repository, &Arguments::to_pull(chart, folder), chart)?;
            Ok(())
        })
    }

    fn run_helm(
        &self,
        repository: &Repository,
        arguments: &Arguments,
        chart: &ChartRef,
    ) -> Result<Vec<u8>, RenderError> {
        self.run(Invocation {
            job: Job::Chart(chart.clone()),
            folder: repository.source.root(),
            arguments: &arguments.words,
            stdin: &arguments.stdin,
        })
    }
}
