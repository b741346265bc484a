//! The format for people. Colour only on a terminal.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use super::{Outcome, Section, diagnostic, diff, printable};
use crate::diagnostic::Finding;
use crate::generate::drift::{FileChange, FileStatus};

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let (faults, results): (Vec<_>, Vec<_>) =
        outcome.findings.iter().partition(|finding| finding.rule.is_fatal());
    let written = results
        .iter()
        .try_for_each(|finding| writeln!(out, "{}\n", diagnostic::render(finding, has_colour)));
    let written = written.and_then(|()| {
        outcome.sections.iter().try_for_each(|section| write_section(section, has_colour, out))
    });
    let written = written.and_then(|()| out.flush());
    write_to_stderr(faults);
    written
}

pub fn write_to_stderr<'a>(findings: impl IntoIterator<Item = &'a Finding>) {
    let has_colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    for finding in findings {
        // There is nowhere left to report a failure to report.
        _ = io::stderr()
            .write_all(format!("{}\n\n", diagnostic::render(finding, has_colour)).as_bytes());
    }
}

pub fn write_section(section: &Section, has_colour: bool, out: &mut impl Write) -> io::Result<()> {
    match section {
        Section::Line(text) => {
            text.split('\n').try_for_each(|line| writeln!(out, "{}", printable(line)))
        }
        Section::Document(text) => out.write_all(text.as_bytes()),
        Section::Written(changes) => changes.iter().try_for_each(|change| {
            let verb = if change.status == FileStatus::Orphaned { "deleted" } else { "wrote" };
            writeln!(out, "{verb} {}", change.path)
        }),
        Section::Diffs(changes) => {
            changes.iter().try_for_each(|change| write_diff(change, has_colour, out))
        }
        Section::Table(table) => table.write_aligned(out),
        Section::Data(..) => Ok(()),
    }
}

fn write_diff(change: &FileChange, has_colour: bool, out: &mut impl Write) -> io::Result<()> {
    let text = format!("{}: {}\n{}", change.status, change.path, diff::unified(change));
    for (index, line) in text.lines().enumerate() {
        let style = match line.as_bytes().first() {
            _ if !has_colour => Style::new(),
            _ if index < 3 => Style::new().bold(),
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        writeln!(out, "{style}{}{style:#}", printable(line))?;
    }
    writeln!(out)
}
