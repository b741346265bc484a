//! GitHub Actions' workflow commands, which become annotations on a pull request.

use std::io::{self, Write};

use super::finding::{checkout_path, paragraph};
use super::outcome::{Outcome, Section};
use super::terminal::Colour;
use super::text;
use crate::diagnostic::{Finding, Severity};

pub fn write(outcome: &Outcome, checkout_prefix: &str, out: &mut impl Write) -> io::Result<()> {
    for finding in outcome.annotations() {
        writeln!(out, "{}", workflow_command(&finding, checkout_prefix))?;
    }

    let mut log = String::new();
    for section in &outcome.sections {
        let is_in_annotations = outcome.fails && matches!(section, Section::Diffs(_));
        if !is_in_annotations {
            log.push_str(&text::render_section(section, Colour::Off));
        }
    }
    write!(out, "{}", escape_log(&log))
}

fn workflow_command(finding: &Finding, checkout_prefix: &str) -> String {
    let level = match finding.severity {
        Severity::Note => "notice",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };

    let mut properties = Vec::new();
    if let Some(path) = checkout_path(finding, checkout_prefix) {
        properties.push(format!("file={}", escape_property(&path)));
        if let Some(span) = &finding.span {
            properties.push(format!("line={}", span.line()));
        }
    }
    properties.push(format!("title={}", finding.rule.id()));

    let message = escape_message(paragraph(finding).trim_end());
    format!("::{level} {}::{message}", properties.join(","))
}

fn escape_message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

/// Breaks up what the runner would obey: a line that starts with `::`, and `##[` anywhere.
fn escape_log(text: &str) -> String {
    text.replace("::", ": :").replace("##[", "# #[")
}
