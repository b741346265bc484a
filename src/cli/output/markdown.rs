//! Markdown, for a comment on a pull request.

use std::io::{self, Write};

use super::{Outcome, Section, Table, diff, text};

pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    for finding in outcome.findings.iter() {
        let span = finding.span.as_ref().map(|span| format!(" ({span})")).unwrap_or_default();
        let (severity, rule) = (finding.severity.word(), finding.rule.id());
        writeln!(
            out,
            "- **{severity}** `{rule}`{}: {}",
            escape(&span),
            escape(&finding.as_paragraph())
        )?;
    }
    let mut is_first = outcome.findings.is_empty();
    for section in outcome.sections.iter().filter(|section| !matches!(section, Section::Data(..))) {
        if !std::mem::take(&mut is_first) {
            writeln!(out)?;
        }
        match section {
            Section::Table(table) => write_table(table, out)?,
            Section::Diffs(changes) => {
                changes.iter().try_for_each(|change| write_fenced(&diff::unified(change), out))?
            }
            _ => {
                let mut plain = Vec::new();
                text::write_section(section, false, &mut plain)?;
                writeln!(out, "{}", escape(String::from_utf8_lossy(&plain).trim_end()))?;
            }
        }
    }
    Ok(())
}

fn write_table(table: &Table, out: &mut impl Write) -> io::Result<()> {
    let line =
        |cells: &[String]| cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | ");
    writeln!(out, "| {} |\n|{}", line(&table.header), " --- |".repeat(table.header.len()))?;
    table.rows.iter().try_for_each(|row| writeln!(out, "| {} |", line(row)))
}

fn write_fenced(diff: &str, out: &mut impl Write) -> io::Result<()> {
    let longest_run = diff.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    writeln!(out, "{fence}diff\n{diff}{fence}")
}

/// On one line, with no markup and no mentions.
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
            c => escaped.push(if c.is_control() { ' ' } else { c }),
        }
    }
    escaped
}
