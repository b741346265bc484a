//! Markdown, for a comment on a pull request.

use std::io::{self, Write};

use super::finding::paragraph;
use super::outcome::{Outcome, Section};
use super::table::Table;
use super::terminal::Colour;
use super::{diff, text};
use crate::diagnostic::Finding;
use crate::generate::drift::FileChange;

/// Writes the findings as a list, and then each section, with a blank line between them.
pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let mut blocks = Vec::new();

    if !outcome.findings.is_empty() {
        blocks.push(outcome.findings.iter().map(list_item).collect());
    }
    for section in &outcome.sections {
        match section {
            Section::Table(contents) => blocks.push(table(contents)),
            Section::Diffs(changes) => blocks.push(changes.iter().map(fenced_diff).collect()),
            Section::Line(_) | Section::Document(_) | Section::Written(_) => {
                let plain = text::render_section(section, Colour::Off);
                blocks.push(escape(plain.trim_end()) + "\n");
            }
            Section::Data(..) => {}
        }
    }
    write!(out, "{}", blocks.join("\n"))
}

fn list_item(finding: &Finding) -> String {
    let place = match &finding.span {
        Some(span) => escape(&format!(" ({span})")),
        None => String::new(),
    };
    let message = escape(&paragraph(finding));

    format!("- **{}** `{}`{place}: {message}\n", finding.severity, finding.rule.id())
}

fn table(table: &Table) -> String {
    let mut text = table_row(&table.header);
    text.push_str(&format!("|{}\n", " --- |".repeat(table.header.len())));

    for row in &table.rows {
        text.push_str(&table_row(row));
    }
    text
}

fn table_row(cells: &[String]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| escape(cell)).collect();
    format!("| {} |\n", cells.join(" | "))
}

/// A diff in a code block, whose fence is longer than any run of backticks inside it.
fn fenced_diff(change: &FileChange) -> String {
    let diff = diff::unified(change);
    let longest_run = diff.split(|c| c != '`').map(str::len).max().unwrap_or_default();

    let fence = "`".repeat((longest_run + 1).max(3));
    format!("{fence}diff\n{diff}{fence}\n")
}

/// Puts `text` on one line, with no markup and no mentions.
fn escape(text: &str) -> String {
    let mut escaped = String::new();

    for c in text.chars() {
        match c {
            '\n' => escaped.push_str("<br>"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@<!-- -->"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => escaped.extend(['\\', c]),
            c if c.is_control() => escaped.push(' '),
            c => escaped.push(c),
        }
    }
    escaped
}
