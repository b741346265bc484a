//! The ways in which a render fails.

use std::path::PathBuf;

use super::ChartRef;
use crate::diagnostic::{Finding, Findings, Rule, invalid, limits};
use crate::k8s::duration::GoDuration;

#[derive(Clone)]
pub enum RenderError {
    /// The program could not be started, so no render can work.
    NotInstalled {
        program: PathBuf,
        cause: String,
    },
    /// Ctrl-C.
    Interrupted,
    TimedOut {
        chart: ChartRef,
        limit: GoDuration,
    },
    TooMuchOutput {
        chart: ChartRef,
    },
    /// Helm ran, and refused the chart or its values, in these words.
    Refused {
        chart: ChartRef,
        said: String,
    },
    /// One of the release's inputs, or its render, could not be read.
    Unreadable(Findings),
}

impl RenderError {
    /// Whether this is a fault of the whole run, and of no release in particular.
    pub fn stops_every_render(&self) -> bool {
        matches!(self, Self::NotInstalled { .. } | Self::Interrupted)
    }

    /// What Helm said, a line at a time. Empty where it did not get as far.
    pub fn said(&self) -> Vec<String> {
        const MOST_LINES: usize = 500;
        let Self::Refused { said, .. } = self else { return Vec::new() };

        let is_telling = |line: &&str| !line.trim().is_empty() && !line.starts_with("Use --debug");
        let lines = said.lines().filter(is_telling).take(MOST_LINES);
        lines.map(|line| format!("{line:.2000}")).collect()
    }
}

impl From<Findings> for RenderError {
    fn from(findings: Findings) -> Self {
        Self::Unreadable(findings)
    }
}

impl From<RenderError> for Findings {
    fn from(error: RenderError) -> Self {
        let finding = match &error {
            RenderError::NotInstalled { program, cause } => {
                invalid(format!("can't run Helm as `{}`: {cause}", program.display()))
                    .help("put `helm` on PATH, or name it with `--helm`")
            }
            RenderError::Interrupted => invalid("interrupted"),
            RenderError::TimedOut { chart, limit } => {
                failed(chart, &format!(" within {limit}")).help("allow more with `--timeout`")
            }
            RenderError::TooMuchOutput { chart } => {
                let limit = limits::in_mib(limits::STREAM_BYTES);
                failed(chart, &format!(" within the limit of {limit}"))
            }
            RenderError::Refused { chart, said } => {
                failed(chart, "").details(error.said()).help(remedy(chart, said))
            }
            RenderError::Unreadable(findings) => return findings.clone(),
        };
        finding.into()
    }
}

fn failed(chart: &ChartRef, circumstance: &str) -> Finding {
    Rule::RenderFailed.finding(format!("Helm can't render `{chart}`{circumstance}"))
}

fn remedy(chart: &ChartRef, said: &str) -> String {
    if said.contains("missing in charts/") {
        return format!("run `helm dependency build {chart}`");
    }
    if said.contains("kubeVersion") {
        return "set the cluster's `kubeVersion`".into();
    }

    let remedy = match chart {
        ChartRef::Local(_) => {
            "if the chart needs values, name their file in the app's `helm.values`, or with `-f` \
             for `learn`"
        }
        ChartRef::Remote { .. } => {
            "a local chart's path starts at the repository's root; another needs `repo` or an \
             `oci://` name"
        }
    };
    remedy.into()
}
