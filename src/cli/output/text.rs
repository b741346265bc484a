//! The format for people.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::outcome::{Outcome, Section};
use super::terminal::{self, Colour, printable};
use super::{diff, snippet};
use crate::diagnostic::Finding;
use crate::generate::drift::{FileChange, FileStatus};

/// Writes the results to `out`, and then the fatal findings to stderr, even if `out` is closed.
pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let written = write_results(outcome, out);

    write_to_stderr(outcome.findings.iter().filter(|finding| finding.rule.is_fatal()));
    written
}

fn write_results(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let colour = Colour::of(&io::stdout());

    if let lead @ [_, ..] = outcome.lead() {
        writeln!(out, "{}", render_section(&Section::Line(lead.join("\n")), colour))?;
    }
    for finding in outcome.findings.iter().filter(|finding| !finding.rule.is_fatal()) {
        writeln!(out, "{}\n", snippet::render(finding, colour))?;
    }
    for section in &outcome.sections {
        write!(out, "{}", render_section(section, colour))?;
    }
    out.flush()
}

pub fn write_to_stderr<'a>(findings: impl IntoIterator<Item = &'a Finding>) {
    let colour = Colour::of(&io::stderr());

    for finding in findings {
        let text = snippet::render(finding, colour) + "\n\n";
        // If stderr fails, there is nowhere left to say so.
        _ = io::stderr().write_all(text.as_bytes());
    }
}

pub fn render_section(section: &Section, colour: Colour) -> String {
    match section {
        Section::Line(text) => text.split('\n').map(|line| printable(line) + "\n").collect(),
        Section::Document(text) => text.clone(),
        Section::Written(changes) => changes.iter().map(render_written).collect(),
        Section::Diffs(changes) => {
            changes.iter().map(|change| render_diff(change, colour)).collect()
        }
        Section::Table(table) => table.aligned(terminal::width()),
        Section::Lead(_) | Section::Data(..) | Section::Unchecked(_) => String::new(),
    }
}

fn render_written(change: &FileChange) -> String {
    let verb = if change.status == FileStatus::Orphaned { "deleted" } else { "wrote" };
    format!("{verb} {}\n", change.path)
}

fn render_diff(change: &FileChange, colour: Colour) -> String {
    let plain = format!("{}: {}\n{}", change.status, change.path, diff::unified(change));
    let mut text = String::new();

    for (index, line) in plain.lines().enumerate() {
        let style = match colour {
            Colour::On => diff_style(index, line),
            Colour::Off => Style::new(),
        };
        text.push_str(&format!("{style}{}{style:#}\n", printable(line)));
    }
    text + "\n"
}

fn diff_style(index: usize, line: &str) -> Style {
    // The status, and the two file names.
    const HEADER_LINES: usize = 3;

    if index < HEADER_LINES {
        return Style::new().bold();
    }
    match line.chars().next() {
        Some('+') => AnsiColor::Green.on_default(),
        Some('-') => AnsiColor::Red.on_default(),
        Some('@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}
