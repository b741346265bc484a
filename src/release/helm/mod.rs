//! The user's own Helm, 3 or 4. Renders stay in memory, since they hold secrets.

mod arguments;
mod chart;
mod chart_files;
mod go_template;
pub mod pod_templates;

use std::sync::Arc;

use arguments::Arguments;
pub use chart::Chart;
pub use go_template::Expansion;

use super::renderer::Invocation;
use super::{HelmRelease, Job, RenderError, Renderer};
use crate::config::repository::Repository;
use crate::diagnostic::{File, Origin};
use crate::source;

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
        let chart_path = self.prepared(repository, release)?.path(&repository.source)?;
        let mut arguments = Arguments::to_template(&repository.source, release, pass)?;
        if self.skips_schema(repository, release)? {
            arguments.words.push("--skip-schema-validation".into());
        }
        arguments.words.extend(["--".into(), release.name.clone(), chart_path]);

        let output = self.run(Invocation {
            job: Job::Chart(release.chart.clone()),
            folder: repository.source.root(),
            arguments: &arguments.words,
            stdin: &arguments.stdin,
        });
        self.progress.step(&release.name);

        let name = format!("<render of {}>", release.chart);
        let mut render = source::decode(&name, &output?, Origin::Render)?;
        for kustomization in &release.post_renderers {
            render = self.post_render(repository, &render, kustomization)?;
        }
        Ok(render)
    }

    /// The files of a release's chart, with its dependencies.
    pub fn chart(
        &self,
        repository: &Repository,
        release: &HelmRelease,
    ) -> Result<Chart, RenderError> {
        let path = self.prepared(repository, release)?.path(&repository.source)?;
        Ok(Chart::read(&repository.source, &path)?)
    }

    /// Runs any other command of Helm's. No operand can be taken for a flag.
    pub(super) fn helm(
        &self,
        repository: &Repository,
        job: Job,
        command: &[&str],
        options: &[String],
        operands: &[&str],
    ) -> Result<Vec<u8>, RenderError> {
        let options = options.iter().map(String::as_str);
        let words =
            command.iter().copied().chain(options).chain(["--"]).chain(operands.iter().copied());

        let arguments: Vec<_> = words.map(String::from).collect();
        self.run(Invocation {
            job,
            folder: repository.source.root(),
            arguments: &arguments,
            stdin: "",
        })
    }
}
