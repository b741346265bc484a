//! The user's own Helm, 3 or 4: the only subprocess. Renders stay in memory, since they hold
//! secrets.

mod chart;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

pub use chart::Chart;

use super::Release;
use super::process::{self, Stopped};
use crate::cli::progress::Progress;
use crate::diagnostic::{File, Findings, Privacy, Result, Rule, Span, invalid, limits};
use crate::k8s::duration::GoDuration;
use crate::source;
use crate::yaml::{self, Node};

#[derive(clap::Args)]
#[command(next_help_heading = "Helm")]
pub struct Options {
    /// The Helm program
    #[arg(long, value_name = "PATH", default_value = "helm")]
    helm: PathBuf,
    /// The time limit for one render
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = |text: &str| GoDuration::try_from(text.to_owned()))]
    timeout: GoDuration,
    /// Renders at a time [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
}

pub struct HelmCli {
    program: PathBuf,
    timeout: GoDuration,
    root: PathBuf,
    pub progress: Progress,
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
    pub fn new(options: &Options, root: &Path) -> Self {
        if let Some(jobs) = options.jobs {
            // This fails only where work has begun, and then the default stands.
            _ = rayon::ThreadPoolBuilder::new().num_threads(jobs.into()).build_global();
        }
        let is_on_path = options.helm.components().count() == 1;
        let program = std::path::absolute(&options.helm)
            .ok()
            .filter(|_| !is_on_path)
            .unwrap_or_else(|| options.helm.clone());
        Self { program, timeout: options.timeout, root: root.into(), progress: Progress::new() }
    }

    /// An error once Ctrl-C has cut a render short, so that nothing is concluded from what is
    /// missing.
    pub fn was_not_interrupted(&self) -> Result<()> {
        if process::is_interrupted() { Err(invalid("interrupted").into()) } else { Ok(()) }
    }

    /// `helm template`, with `last_values` after the release's own files.
    ///
    /// A chart's failure is `render-failed`. Any other rule means that no render can work.
    pub fn template(
        &self,
        release: &Release,
        pass: Pass,
        last_values: Option<&Node>,
    ) -> Result<Arc<File>> {
        let of_pass = match pass {
            Pass::Install => Some("--include-crds"),
            Pass::Upgrade => Some("--is-upgrade"),
            Pass::Probe => None,
        };
        let flags = release.flags();
        let flags = flags
            .iter()
            .map(String::as_str)
            .chain(of_pass)
            .chain(last_values.map(|_| "--values=-"));
        let words =
            ["template"].into_iter().chain(flags).chain(["--", &release.name, &release.chart]);
        let output = self.run(words, &last_values.map(yaml::emit).unwrap_or_default(), release);
        self.progress.step(&release.name);
        source::as_text(&format!("{RENDER}{}>", release.chart), output?, Privacy::Private)
    }

    /// The release with its chart on this machine, pulled once if it is not.
    pub fn fetch(&self, release: &Release) -> Result<Local> {
        if release.is_local {
            return Ok(Local { release: release.clone(), _folder: None });
        }
        let unusable = |error| invalid(format!("can't use a temporary folder: {error}"));
        let folder = tempfile::tempdir().map_err(unusable)?;
        let flags: Vec<_> = release
            .source_flags()
            .chain([format!("--destination={}", folder.path().display())])
            .collect();
        self.run(
            ["pull"]
                .into_iter()
                .chain(flags.iter().map(String::as_str))
                .chain(["--", &release.chart]),
            "",
            release,
        )?;
        let archive = std::fs::read_dir(&folder)
            .and_then(|mut entries| entries.next().transpose())
            .map_err(unusable)?;
        let chart = archive
            .map(|archive| archive.path().to_string_lossy().into_owned())
            .unwrap_or_default();
        Ok(Local {
            release: Release {
                chart,
                is_local: true,
                repo: None,
                version: None,
                ..release.clone()
            },
            _folder: Some(folder),
        })
    }

    fn run<'a>(
        &self,
        words: impl Iterator<Item = &'a str>,
        input: &str,
        release: &Release,
    ) -> Result<Vec<u8>> {
        let limit = Duration::from_secs(self.timeout.seconds());
        let ended = process::run(
            Command::new(&self.program).current_dir(&self.root).args(words),
            input.as_bytes(),
            limit,
        );
        let failed = |why: &str| {
            Rule::RenderFailed.finding(format!("Helm can't render `{}`{why}", release.chart))
        };
        Err(Findings::from(match ended {
            Ok(ended) if ended.status.success() => return Ok(ended.stdout),
            Ok(ended) => {
                let message = String::from_utf8_lossy(&ended.stderr);
                let lines = message
                    .lines()
                    .filter(|line| !line.trim().is_empty() && !line.starts_with("Use --debug"));
                failed("")
                    .details(lines.map(|line| format!("{line:.2000}")).take(500))
                    .help(remedy(&message, release))
            }
            Err(Stopped::NotStarted(error)) => {
                invalid(format!("can't run Helm as `{}`: {error}", self.program.display()))
                    .help("put `helm` on PATH, or name it with `--helm`")
            }
            Err(Stopped::Interrupted) => invalid("interrupted"),
            Err(Stopped::TimedOut) => {
                failed(&format!(" within {}", self.timeout)).help("allow more with `--timeout`")
            }
            Err(Stopped::TooMuchOutput) => {
                failed(&format!(" within the limit of {}", limits::in_mib(limits::STREAM_BYTES)))
            }
        }))
    }
}

/// A release whose chart is a file or a folder, for as long as this lives.
pub struct Local {
    pub release: Release,
    _folder: Option<tempfile::TempDir>,
}

const RENDER: &str = "<render of ";

/// A line of a render is no place that a user can go to.
pub fn is_render(span: &Span) -> bool {
    span.file.path.starts_with(RENDER)
}

fn remedy(message: &str, release: &Release) -> String {
    if message.contains("missing in charts/") {
        format!("run `helm dependency build {}`", release.chart)
    } else if message.contains("kubeVersion") {
        "set the cluster's `kubeVersion`".into()
    } else if release.is_local {
        "if the chart needs values, name their file in the app's \
         `helm.values`, or with `-f` for `learn`"
            .into()
    } else {
        "a local chart's path starts at the repository's root; \
         another needs `repo` or an `oci://` name"
            .into()
    }
}
