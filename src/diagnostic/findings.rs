//! The report of a run: all its findings, in the order that they were made.

use std::collections::HashSet;

use super::{Finding, Rule, Severity, Span};

/// A step that can't give its result says why, in as many findings as it has.
pub type Result<T> = std::result::Result<T, Findings>;

#[derive(Clone, Debug, Default)]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub fn push(&mut self, finding: Finding) {
        self.0.push(finding);
    }

    /// Gives the value of `result`, or adds its failure to the report.
    pub fn record<T>(&mut self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(failure) => {
                self.extend(failure);
                None
            }
        }
    }

    /// Runs `work`, and passes all that it reports through `label`, as to name the app that it is
    /// about.
    pub fn scoped<T>(
        &mut self,
        label: impl FnMut(Finding) -> Finding,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut inner = Self::default();
        let value = work(&mut inner);
        self.extend(inner.map(label));
        value
    }

    /// `value` if the report is empty, and otherwise the report as a failure.
    pub fn into_result<T>(self, value: T) -> Result<T> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }

    pub fn has_errors(&self) -> bool {
        self.iter().any(|finding| finding.severity == Severity::Error)
    }

    pub fn has_fatal(&self) -> bool {
        self.iter().any(|finding| finding.rule.is_fatal())
    }

    pub fn retain(&mut self, is_kept: impl FnMut(&Finding) -> bool) {
        self.0.retain(is_kept);
    }

    /// Takes out the findings that pass `test`, and gives them back.
    pub fn take_where(&mut self, test: impl Fn(&Finding) -> bool) -> Vec<Finding> {
        self.0.extract_if(.., |finding| test(finding)).collect()
    }

    pub fn map(self, change: impl FnMut(Finding) -> Finding) -> Self {
        self.into_iter().map(change).collect()
    }

    /// Puts the findings that have no line of their own at `span`.
    pub fn or_at(self, span: Option<&Span>) -> Self {
        self.map(|finding| finding.or_at(span))
    }

    /// Drops repeats: a fault in a shared profile shows up once for each user of it.
    pub fn distinct(mut self) -> Self {
        let mut seen = HashSet::new();

        self.retain(|finding| {
            let is_in_an_input = finding.rule == Rule::InvalidInput && finding.span.is_some();
            let subject = if is_in_an_input {
                None
            } else {
                Some((finding.cluster.clone(), finding.app.clone(), finding.workload.clone()))
            };
            let position = (finding.file.clone(), finding.span.as_ref().map(Span::range));

            seen.insert((finding.rule, finding.full_message(), position, subject))
        });
        self
    }

    /// The order for reading: the fatal findings last, by file and line, and the others as they
    /// are.
    pub fn sorted(mut self) -> Self {
        self.0.sort_by_cached_key(|finding| {
            if !finding.rule.is_fatal() {
                return None;
            }
            Some((finding.file.clone(), finding.span.as_ref().map(|span| span.range().start)))
        });
        self
    }
}

impl std::ops::Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.0
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        self.0.extend(findings);
    }
}

impl From<Finding> for Findings {
    fn from(finding: Finding) -> Self {
        Self(vec![finding])
    }
}

impl FromIterator<Finding> for Findings {
    fn from_iter<I: IntoIterator<Item = Finding>>(findings: I) -> Self {
        Self(Vec::from_iter(findings))
    }
}

impl IntoIterator for Findings {
    type Item = Finding;
    type IntoIter = std::vec::IntoIter<Finding>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
