//! The user's own Helm, 3 or 4. Renders stay in memory, since they hold secrets.

mod arguments;
mod chart;
mod chart_files;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use arguments::Arguments;
pub use chart::Chart;

use super::process::{self, Stopped};
use super::store::ChartStore;
use super::{ChartRef, HelmRelease, RenderError};
use crate::diagnostic::{File, Origin};
use crate::k8s::duration::GoDuration;
use crate::source::{self, Source};

pub struct HelmCli {
    program: PathBuf,
    timeout: GoDuration,
    /// The working tree. Helm runs at its root.
    source: Source,
    store: ChartStore,
    pub progress: Box<dyn Progress>,
}

/// Told of renders as they are planned and done.
pub trait Progress: Sync {
    fn expect(&self, more: usize);
    fn step(&self, release: &str);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// With the chart's `crds/` folder too.
    Install,
    Upgrade,
    /// An install, of which only the workloads matter.
    Probe,
}

impl HelmCli {
    /// `program` is a name on PATH, or a path from the current folder.
    pub fn new(
        program: &Path,
        timeout: GoDuration,
        root: &Path,
        progress: Box<dyn Progress>,
    ) -> Self {
        let is_on_path = program.components().count() == 1;
        let program = match std::path::absolute(program) {
            Ok(absolute) if !is_on_path => absolute,
            _ => program.into(),
        };

        let source = Source::working_tree(root);
        Self { program, timeout, source, store: ChartStore::default(), progress }
    }

    /// An error once Ctrl-C has cut a render short, so that nothing is concluded from what is
    /// missing.
    pub fn was_not_interrupted(&self) -> Result<(), RenderError> {
        if process::is_interrupted() { Err(RenderError::Interrupted) } else { Ok(()) }
    }

    /// `helm template`, with the values files as `source` has them.
    pub fn template(
        &self,
        source: &Source,
        release: &HelmRelease,
        pass: Pass,
    ) -> Result<Arc<File>, RenderError> {
        let chart_path = self.path_of(&release.chart)?;
        let arguments = Arguments::to_template(source, release, &chart_path, pass)?;

        let output = self.run(&arguments, &release.chart);
        self.progress.step(&release.name);

        let name = format!("<render of {}>", release.chart);
        Ok(source::decode(&name, &output?, Origin::Render)?)
    }

    /// A chart's own files.
    pub fn chart(&self, chart: &ChartRef) -> Result<Chart, RenderError> {
        let path = self.source.root().join(self.path_of(chart)?);
        Ok(Chart::read(&self.source, &path.to_string_lossy())?)
    }

    fn path_of(&self, chart: &ChartRef) -> Result<String, RenderError> {
        self.store.path_of(chart, |folder| {
            self.run(&Arguments::to_pull(chart, folder), chart)?;
            Ok(())
        })
    }

    fn run(&self, arguments: &Arguments, chart: &ChartRef) -> Result<Vec<u8>, RenderError> {
        let mut command = Command::new(&self.program);
        command.current_dir(self.source.root()).args(&arguments.words);

        let limit = Duration::from_secs(self.timeout.seconds());
        let chart = chart.clone();
        match process::run(&mut command, arguments.stdin.as_bytes(), limit) {
            Ok(finished) if finished.status.success() => Ok(finished.stdout),
            Ok(finished) => {
                Err(RenderError::Refused { chart, said: source::decode_lossy(&finished.stderr) })
            }
            Err(Stopped::NotStarted(error)) => Err(RenderError::NotInstalled {
                program: self.program.clone(),
                cause: error.to_string(),
            }),
            Err(Stopped::Interrupted) => Err(RenderError::Interrupted),
            Err(Stopped::TimedOut) => Err(RenderError::TimedOut { chart, limit: self.timeout }),
            Err(Stopped::TooMuchOutput) => Err(RenderError::TooMuchOutput { chart }),
        }
    }
}
