//! The explanation of one component, as data.

use serde::Serialize;

use crate::diagnostic::Span;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// `None` for an app that has no components.
    pub component: Option<String>,
    /// The pools that it can run on.
    pub pools: Vec<String>,
    pub settings: Vec<ExplainedSetting>,
    pub ruled_out: Vec<RuledOut>,
}

/// One requirement, toleration or spread constraint.
#[derive(Serialize)]
pub struct ExplainedSetting {
    pub field: &'static str,
    pub value: String,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// Where a setting comes from.
#[derive(Serialize)]
pub struct Provenance {
    /// In words, such as "a taint of `db`".
    pub from: String,
    pub file: Option<String>,
    pub line: Option<usize>,
}

#[derive(Serialize)]
pub struct RuledOut {
    pub pool: String,
    pub reason: String,
}

impl ExplainedSetting {
    pub fn new(field: &'static str, value: impl ToString, provenance: Provenance) -> Self {
        Self { field, value: value.to_string(), provenance }
    }
}

impl Provenance {
    pub fn new(from: impl Into<String>, span: Option<&Span>) -> Self {
        Self {
            from: from.into(),
            file: span.map(|span| span.file.path.clone()),
            line: span.map(Span::line),
        }
    }

    /// `file:line`, for a setting that is written somewhere.
    pub fn location(&self) -> Option<String> {
        Some(format!("{}:{}", self.file.as_ref()?, self.line?))
    }
}
