//! The only printer. A command's outcome is data, and this gives it a format and an exit code.

mod diagnostic;
mod diff;
mod github;
mod html;
mod json;
mod markdown;
mod sarif;
mod table;
mod text;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

pub use html::{HTML_MARK, html};
pub use table::Table;

use crate::config::settings;
use crate::diagnostic::{Finding, Findings, Severity};
use crate::generate::drift::FileChange;
use crate::source::join;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
    Markdown,
    Csv,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Findings,
    pub sections: Vec<Section>,
    /// Exit code 1, though no finding is an error.
    pub fails: bool,
}

pub enum Section {
    /// For people; JSON leaves it out.
    Line(String),
    /// The whole output, whatever the format: a schema or a script.
    Document(String),
    /// Files that were written or deleted.
    Written(Vec<FileChange>),
    /// Files that differ, and were left as they are.
    Diffs(Vec<FileChange>),
    Table(Table),
    /// For scripts: a field of the JSON object.
    Data(&'static str, Box<serde_json::value::RawValue>),
}

impl Section {
    pub fn data(field: &'static str, value: &impl serde::Serialize) -> Self {
        Self::Data(field, serde_json::value::to_raw_value(value).unwrap_or_default())
    }
}

impl Outcome {
    pub fn new(findings: Findings, sections: impl IntoIterator<Item = Section>) -> Self {
        Self { findings, sections: Vec::from_iter(sections), fails: false }
    }

    pub fn document(text: impl Into<String>) -> Self {
        Self::new(Findings::default(), [Section::Document(text.into())])
    }

    pub fn failing_if(self, fails: bool) -> Self {
        Self { fails: self.fails || fails, ..self }
    }

    pub fn and(mut self, more: Self) -> Self {
        self.findings.extend(more.findings);
        self.sections.extend(more.sections);
        self.failing_if(more.fails)
    }

    fn exit_code(&self) -> u8 {
        if self.findings.has_fatal() {
            2
        } else {
            u8::from(self.fails || self.findings.has_errors())
        }
    }

    /// The findings, and one for each file that fails a check: for formats that know only findings.
    fn annotations(&self) -> Vec<Finding> {
        let drifted =
            self.sections.iter().filter(|_| self.fails).flat_map(|section| match section {
                Section::Diffs(changes) => &changes[..],
                _ => &[],
            });
        let annotation = |change: &FileChange| change.finding().details([diff::unified(change)]);
        self.findings.iter().cloned().chain(drifted.map(annotation)).collect()
    }
}

impl From<Findings> for Outcome {
    fn from(findings: Findings) -> Self {
        Self::new(findings, [])
    }
}

pub struct Printer {
    format: Format,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        Self { format }
    }

    pub fn print(&self, mut outcome: Outcome) -> ExitCode {
        outcome.findings = outcome.findings.distinct().sorted();
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match self.write(&outcome, &mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                _ = writeln!(io::stderr(), "error: can't write the result: {error}");
                ExitCode::from(2)
            }
            // A reader that has seen enough changes no verdict.
            _ => ExitCode::from(outcome.exit_code()),
        }
    }

    fn write(&self, outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
        match (self.format, &outcome.sections[..]) {
            (_, [Section::Document(text)]) => out.write_all(text.as_bytes()),
            (Format::Text, _) => text::write(outcome, out),
            (Format::Json, _) => json::write(outcome, out),
            (Format::Github, _) => github::write(outcome, out),
            (Format::Sarif, _) => sarif::write(outcome, out),
            (Format::Markdown, _) => markdown::write(outcome, out),
            (Format::Csv, _) => table::write_csv(outcome, out),
        }
    }
}

impl Severity {
    fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Finding {
    /// `cluster/app: Kind/name`, as far as it is known.
    fn subject(&self) -> String {
        let scope = [&self.cluster, &self.app]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("/");
        [Some(&scope).filter(|scope| !scope.is_empty()), self.workload.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join(": ")
    }

    /// Everything, for formats that have one field of text.
    fn as_paragraph(&self) -> String {
        let subject = Some(self.subject())
            .filter(|subject| !subject.is_empty())
            .map(|subject| subject + ": ");
        let related = self.related.as_ref().map(|(span, caption)| format!("\n{caption}: {span}"));
        let help = self.help.as_ref().map(|help| format!("\nhelp: {help}"));
        [subject, Some(self.full_message()), related, help].into_iter().flatten().collect()
    }
}

/// Code hosts want paths from the top of the checkout, of which topogen's root may be a subfolder.
fn checkout_prefix() -> String {
    let root = settings::find_root(&std::env::current_dir().unwrap_or_default());
    crate::source::checkout_prefix(&root)
}

/// `None` for what is no file in the checkout, such as `<stdin>`.
fn checkout_path(prefix: &str, finding: &Finding) -> Option<String> {
    let file = finding.file.as_ref().filter(|file| !file.starts_with('<'))?;
    Some(if file.starts_with('/') { file.clone() } else { join(prefix, file) })
}

/// Text from an input can't move the cursor or start a line of its own.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}
