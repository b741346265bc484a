//! What a command gives back, before it has a format.

use std::process::ExitCode;

use serde::Serialize;
use serde_json::value::RawValue;

use super::diff;
use super::table::Table;
use crate::diagnostic::{Finding, Findings};
use crate::generate::drift::FileChange;

/// The command could not do its job.
pub(super) const FATAL_EXIT_CODE: u8 = 2;

#[derive(Default)]
pub struct Outcome {
    pub findings: Findings,
    pub sections: Vec<Section>,
    /// Exit code 1, though no finding is an error.
    pub fails: bool,
    /// In Markdown it has to fit a comment on a pull request.
    pub is_comment: bool,
    /// The file at which SARIF shows a finding that has none.
    pub home: Option<String>,
}

pub enum Section {
    /// For people, before the findings: a headline, and the lines that explain it.
    Lead(Vec<String>),
    /// For people; JSON leaves it out.
    Line(String),
    /// The whole output, whatever the format: a schema or a script.
    Document(String),
    /// Files that were written or deleted.
    Written(Vec<FileChange>),
    /// Files that differ, and were left as they are.
    Diffs(Vec<FileChange>),
    Table(Table),
    /// Notes on the unchecked workloads, for the formats that have only findings.
    Unchecked(Vec<Finding>),
    /// For scripts: a field of the JSON object.
    Data(&'static str, Box<RawValue>),
}

impl Section {
    pub fn data(field: &'static str, value: &impl Serialize) -> Self {
        Self::Data(field, serde_json::value::to_raw_value(value).unwrap_or_default())
    }
}

impl Outcome {
    pub fn new(findings: Findings, sections: impl IntoIterator<Item = Section>) -> Self {
        Self { findings, sections: Vec::from_iter(sections), ..Self::default() }
    }

    /// An outcome with no findings.
    pub fn of(sections: impl IntoIterator<Item = Section>) -> Self {
        Self::new(Findings::default(), sections)
    }

    pub fn document(text: impl Into<String>) -> Self {
        Self::of([Section::Document(text.into())])
    }

    pub fn for_a_comment(self) -> Self {
        Self { is_comment: true, ..self }
    }

    pub fn failing_if(self, fails: bool) -> Self {
        Self { fails: self.fails || fails, ..self }
    }

    /// This outcome, followed by another.
    pub fn and(mut self, more: Self) -> Self {
        self.findings.extend(more.findings);
        self.sections.extend(more.sections);
        self.failing_if(more.fails)
    }

    pub(super) fn lead(&self) -> &[String] {
        match self.sections.first() {
            Some(Section::Lead(lines)) => lines,
            _ => &[],
        }
    }

    pub(super) fn exit_code(&self) -> ExitCode {
        if self.findings.has_fatal() {
            ExitCode::from(FATAL_EXIT_CODE)
        } else if self.fails || self.findings.has_errors() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        }
    }

    /// For formats that know only findings: those, and one for each unchecked workload and for each
    /// file that fails a check.
    pub(super) fn annotations(&self) -> Vec<Finding> {
        let mut annotations = self.findings.to_vec();
        for section in &self.sections {
            match section {
                Section::Unchecked(notes) => annotations.extend_from_slice(notes),
                Section::Diffs(changes) if self.fails => {
                    annotations.extend(
                        changes
                            .iter()
                            .map(|change| change.finding().details([diff::unified(change)])),
                    );
                }
                _ => {}
            }
        }
        annotations
    }
}

impl From<Findings> for Outcome {
    fn from(findings: Findings) -> Self {
        Self::new(findings, [])
    }
}
