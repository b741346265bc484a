//! The ways in which a render fails.

use std::path::PathBuf;

use super::{ChartRef, Complaint};
use crate::diagnostic::Doubt;
use crate::diagnostic::{Finding, Findings, Rule, invalid, limits};
use crate::k8s::duration::GoDuration;

/// What a program was asked to render.
#[derive(Clone)]
pub enum Job {
    Chart(ChartRef),
    /// The index of a chart repository, or an OCI registry, by its address.
    Repository(String),
    /// By its folder.
    Kustomization(String),
}

#[derive(Clone)]
pub enum RenderError {
    /// Something that the release needs is not at hand, or can't be followed. That is no fault: the
    /// release is `unchecked`, for this reason, which names the key that would supply it.
    Unchecked(Doubt),
    /// The program could not be started, so no render can work.
    NotInstalled {
        job: Job,
        program: PathBuf,
        cause: String,
    },
    /// Ctrl-C.
    Interrupted,
    TimedOut {
        job: Job,
        limit: GoDuration,
    },
    TooMuchOutput {
        job: Job,
    },
    /// The program ran, and refused its input in these words.
    Refused {
        job: Job,
        said: Complaint,
    },
    /// One of the release's inputs, or its render, could not be read.
    Unreadable(Findings),
}

impl RenderError {
    pub fn unchecked(doubt: impl Into<Doubt>) -> Self {
        Self::Unchecked(doubt.into())
    }

    /// Whether this is a fault of the whole run, and of no release in particular.
    pub fn stops_every_render(&self) -> bool {
        matches!(self, Self::NotInstalled { .. } | Self::Interrupted)
    }

    /// Whether many releases have this one fault, so that it is reported once.
    pub fn is_shared(&self) -> bool {
        self.stops_every_render()
            || matches!(
                self,
                Self::Refused { job: Job::Repository(_), .. }
                    | Self::TimedOut { job: Job::Repository(_), .. }
            )
    }

    /// The fault in one line, for a release that is unchecked because of it.
    pub fn reason(&self) -> String {
        let findings = Findings::from(self.clone());
        findings.first().map(|finding| finding.message.clone()).unwrap_or_default()
    }

    /// The start of what the program said, as one line.
    pub fn opening_words(&self) -> String {
        let said = self.said();
        let opening: Vec<_> = said.iter().take(2).map(|line| line.trim()).collect();
        opening.join(" ")
    }

    /// What may be shown of what the program said. Empty where it did not get as far.
    pub fn said(&self) -> Vec<String> {
        match self {
            Self::Refused { said, .. } => said.lines().to_vec(),
            _ => Vec::new(),
        }
    }

    /// The same error, with `change` made to what the program said, if it said anything.
    pub(super) fn map_complaint(self, change: impl FnOnce(Complaint) -> Complaint) -> Self {
        match self {
            Self::Refused { job, said } => Self::Refused { job, said: change(said) },
            other => other,
        }
    }

    /// Whether the program refused with these words.
    pub fn says(&self, words: &str) -> bool {
        matches!(self, Self::Refused { said, .. } if said.unfiltered().contains(words))
    }
}

impl From<Doubt> for RenderError {
    fn from(doubt: Doubt) -> Self {
        Self::Unchecked(doubt)
    }
}

impl From<Findings> for RenderError {
    fn from(findings: Findings) -> Self {
        Self::Unreadable(findings)
    }
}

impl From<Finding> for RenderError {
    fn from(finding: Finding) -> Self {
        Self::Unreadable(finding.into())
    }
}

impl From<RenderError> for Findings {
    fn from(error: RenderError) -> Self {
        let finding = match &error {
            RenderError::Unchecked(doubt) => invalid(&doubt.cause).at(&doubt.at),
            RenderError::NotInstalled { job, program, cause } => {
                let (title, name) = match job {
                    Job::Chart(_) | Job::Repository(_) => ("Helm", "helm"),
                    Job::Kustomization(_) => ("kustomize", "kustomize"),
                };
                invalid(format!("can't run {title} as `{}`: {cause}", program.display()))
                    .help(format!("put `{name}` on PATH, or name it with `--{name}`"))
            }
            RenderError::Interrupted => invalid("interrupted"),
            RenderError::TimedOut { job, limit } => {
                failed(job, &format!(" within {limit}")).help("allow more with `--timeout`")
            }
            RenderError::TooMuchOutput { job } => {
                let limit = limits::in_mib(limits::STREAM_BYTES);
                failed(job, &format!(" within the limit of {limit}"))
            }
            RenderError::Refused { job: job @ Job::Chart(chart), said } => {
                failed(job, "").details(error.said()).help(remedy(chart, said.unfiltered()))
            }
            RenderError::Refused { job: job @ Job::Repository(_), .. } => {
                failed(job, "").details(error.said()).help(
                    "for credentials, use `helm repo add` or `helm registry login`; for a copy or \
                     a mirror, use `[sources]`; `--offline` leaves its charts unchecked",
                )
            }
            RenderError::Refused { job, .. } => failed(job, "").details(error.said()),
            RenderError::Unreadable(findings) => return findings.clone(),
        };
        finding.into()
    }
}

fn failed(job: &Job, circumstance: &str) -> Finding {
    Rule::RenderFailed.finding(match job {
        Job::Chart(chart) => format!("Helm can't render `{chart}`{circumstance}"),
        Job::Repository(url) => {
            format!("Helm can't reach the chart repository `{url}`{circumstance}")
        }
        Job::Kustomization(folder) => format!("kustomize can't build `{folder}`{circumstance}"),
    })
}

fn remedy(chart: &ChartRef, said: &str) -> String {
    if said.contains("missing in charts/") {
        return "give that dependency a `repository` in Chart.yaml, or put it under `charts/`"
            .into();
    }
    if said.contains("kubeVersion") {
        return "set the cluster's `kubeVersion`".into();
    }

    let remedy = match chart {
        ChartRef::Local(_) => {
            "if the chart needs values, give them in its deployment, in the app's `helm.values`, \
             or with `-f` for `learn`"
        }
        ChartRef::Remote { name, repo, .. } if repo.is_some() || name.contains("://") => {
            "check the chart's name, its version and the values that it is given"
        }
        ChartRef::Remote { .. } => {
            "a local chart's path starts at the repository's root; another needs `repo` or an \
             `oci://` name"
        }
    };
    remedy.into()
}
