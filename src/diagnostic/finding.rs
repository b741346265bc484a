//! One thing that topogen has to say about an input, as data.

use super::address::remove_credentials;
use super::spelling::nearest;
use super::words::ticked;
use super::{Rule, Severity, Span, limits};

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    /// Further lines of the message, such as one reason for each pool.
    pub details: Vec<String>,
    pub help: Option<String>,
    pub cluster: Option<String>,
    pub app: Option<String>,
    pub workload: Option<String>,
    pub pools: Vec<String>,
    /// The span's file, or one that the finding is about as a whole.
    pub file: Option<String>,
    pub span: Option<Span>,
    /// A second place and its caption, such as the first of two definitions.
    pub related: Option<(Span, &'static str)>,
}

impl Rule {
    /// Starts a finding of this rule, with its usual severity.
    pub fn finding(self, message: impl Into<String>) -> Finding {
        Finding {
            rule: self,
            severity: self.severity(),
            message: remove_credentials(message.into()),
            details: Vec::new(),
            help: None,
            cluster: None,
            app: None,
            workload: None,
            pools: Vec::new(),
            file: None,
            span: None,
            related: None,
        }
    }
}

/// Starts a finding about an input or an argument that can't be used.
pub fn invalid(message: impl Into<String>) -> Finding {
    Rule::InvalidInput.finding(message)
}

/// Says that a reader has stopped reporting.
pub fn too_many_faults() -> Finding {
    invalid(format!(
        "reading stopped at the limit of {} bad values, and there may be more",
        limits::BAD_VALUES
    ))
    .help("correct these, and run the command again")
}

impl Finding {
    /// Puts it at `span`, where there is one.
    pub fn at<'a>(self, span: impl Into<Option<&'a Span>>) -> Self {
        let Some(span) = span.into() else { return self };
        Self { file: Some(span.file.path.clone()), span: Some(span.clone()), ..self }
    }

    /// Like [`Self::at`], for a finding that has no line of its own.
    pub fn or_at(self, span: Option<&Span>) -> Self {
        if self.span.is_some() { self } else { self.at(span) }
    }

    pub fn in_file(self, path: impl Into<String>) -> Self {
        Self { file: Some(path.into()), ..self }
    }

    pub fn related(self, span: Option<&Span>, caption: &'static str) -> Self {
        Self { related: span.map(|span| (span.clone(), caption)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(remove_credentials(help.into())), ..self }
    }

    pub fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details.into_iter().map(remove_credentials));
        self
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn cluster(self, cluster: &str) -> Self {
        Self { cluster: Some(cluster.into()), ..self }
    }

    pub fn app(self, app: &str) -> Self {
        Self { app: Some(app.into()), ..self }
    }

    pub fn workload(self, workload: impl Into<String>) -> Self {
        Self { workload: Some(workload.into()), ..self }
    }

    pub fn pools<T: ToString>(self, pools: impl IntoIterator<Item = T>) -> Self {
        Self { pools: pools.into_iter().map(|pool| pool.to_string()).collect(), ..self }
    }

    /// Helps with the nearest of `known`, or else with all of them.
    pub fn suggest<T: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = T>) -> Self {
        let known: Vec<T> = known.into_iter().collect();
        let names = known.iter().map(AsRef::as_ref);

        match nearest(typed, names.clone()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if known.is_empty() => self,
            None => self.help(format!("expected one of {}", ticked(names))),
        }
    }

    /// The message with its details, for formats that have one field for both.
    pub fn full_message(&self) -> String {
        let mut text = self.message.clone();
        for detail in &self.details {
            text.extend(["\n", detail]);
        }
        text
    }
}
