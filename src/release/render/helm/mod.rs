//! The user's own Helm, 3 or 4. Renders stay in memory, since they hold secrets.

mod arguments;
mod assigned;
mod chart;
mod chart_files;
mod go_template;

use std::sync::Arc;

use arguments::Arguments;
use assigned::Assigned;
pub use chart::Chart;
pub use go_template::Expansion;

use super::Invocation;
use crate::config::repository::Repository;
use crate::diagnostic::{File, Origin};
use crate::release::Hooks;
use crate::release::Values;
use crate::release::complaint::Vocabulary;
use crate::release::{HelmRelease, Job, RenderError, Renderer};
use crate::source;
use crate::yaml;

const SEPARATOR: &str = "\n---\n";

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
        let source = &repository.source;
        let chart = self.prepared(repository, release)?;
        let assigned = Assigned::of(source, release)?;

        let retyping_copy = match assigned.template_for_types() {
            Some(text) => Some(chart.copy_with(source, &assigned::template_path(), &text)?),
            None => None,
        };
        let chart_path = match &retyping_copy {
            Some(copy) => copy.path().to_string_lossy().into_owned(),
            None => chart.path(source)?,
        };

        let mut arguments = Arguments::to_template(source, release, &assigned, pass)?;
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

        let output = output.map_err(|error| {
            error.map_complaint(|said| said.showing(&self.vocabulary(repository, release)))
        });
        let name = format!("<render of {}>", release.chart);
        let render = source::decode(&name, &output?, Origin::Render)?;
        if release.post_renderers.is_empty() {
            Ok(render)
        } else {
            self.post_render_all(repository, release, &render)
        }
    }

    fn post_render_all(
        &self,
        repository: &Repository,
        release: &HelmRelease,
        render: &File,
    ) -> Result<Arc<File>, RenderError> {
        let is_kept_out = |document: &&str| {
            release.hooks == Hooks::AsRendered
                && yaml::parse_text(document).is_some_and(|object| {
                    object.at(["metadata", "annotations", "helm.sh/hook"]).is_some()
                })
        };
        let (hooks, others): (Vec<_>, Vec<_>) = render.text.split(SEPARATOR).partition(is_kept_out);

        let mut patched = File::new(&render.path, others.join(SEPARATOR), Origin::Render);
        for kustomization in &release.post_renderers {
            patched = self.post_render(repository, &patched, kustomization)?;
        }

        let text = [&[patched.text.as_str()], hooks.as_slice()].concat().join(SEPARATOR);
        Ok(File::new(&patched.path, text, Origin::Render))
    }

    /// What Helm may say of a release without quoting a value.
    fn vocabulary(&self, repository: &Repository, release: &HelmRelease) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        vocabulary.add(&format!("{} {} {}", release.name, release.namespace, release.chart));
        if let Some(version) = &release.capabilities.kube_version {
            vocabulary.add(&format!("{version} v{version}.0"));
        }

        // What can't be read adds no words, and the error then shows less.
        if let Ok(chart) = self.chart(repository, release) {
            chart.add_words_to(&mut vocabulary);
        }
        for path in release.values_files() {
            vocabulary.add(path);
        }
        for layer in &release.values {
            if let Ok(values) = Values::of(&repository.source, std::slice::from_ref(layer)) {
                vocabulary.add_values(&values.merged());
            }
        }
        vocabulary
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
