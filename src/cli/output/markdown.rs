//! Markdown, for a comment on a pull request.

use std::io::{self, Write};

use super::finding::paragraph;
use super::outcome::{Outcome, Section};
use super::terminal::Colour;
use super::{diff, text};
use crate::diagnostic::Finding;
use crate::generate::drift::FileChange;

/// The most that GitHub takes in a comment is 65,536 characters.
const COMMENT_BYTES: usize = 64_000;

/// A heading that stays, and lines that may be cut from the end.
#[derive(Default)]
struct Block {
    head: String,
    lines: Vec<String>,
    tail: String,
}

/// Writes the findings as a list, the gravest first, and then each section.
pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let mut findings: Vec<_> = outcome.findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));

    let mut blocks = Vec::new();
    if let [headline, reasons @ ..] = outcome.lead() {
        blocks.push(Block {
            head: format!("**{}**\n\n", escape(headline)),
            lines: reasons.iter().map(|reason| format!("{}<br>\n", escape(reason))).collect(),
            ..Block::default()
        });
    }
    if !findings.is_empty() {
        blocks.push(Block {
            lines: findings.into_iter().map(list_item).collect(),
            ..Block::default()
        });
    }
    blocks.extend(outcome.sections.iter().filter_map(block_of));

    // Each block has an equal share of what those before it left.
    let mut room = if outcome.is_comment { COMMENT_BYTES } else { usize::MAX };
    let mut texts = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let text = block.within(room / (blocks.len() - index));
        room = room.saturating_sub(text.len());
        texts.push(text);
    }
    write!(out, "{}", texts.join("\n"))
}

fn block_of(section: &Section) -> Option<Block> {
    Some(match section {
        Section::Table(table) => Block {
            head: format!("{}|{}\n", table_row(&table.header), " --- |".repeat(table.header.len())),
            lines: table.rows.iter().map(|row| table_row(row)).collect(),
            ..Block::default()
        },
        Section::Diffs(changes) => {
            Block { lines: changes.iter().map(fenced_diff).collect(), ..Block::default() }
        }
        Section::Line(_) | Section::Document(_) | Section::Written(_) => {
            // The last line has the counts.
            let plain = text::render_section(section, Colour::Off);
            let mut lines: Vec<_> = plain.trim_end().split('\n').collect();
            let tail = escape(lines.pop()?) + "\n";
            Block {
                lines: lines.into_iter().map(|line| escape(line) + "<br>").collect(),
                tail,
                ..Block::default()
            }
        }
        Section::Lead(_) | Section::Data(..) | Section::Unchecked(_) => return None,
    })
}

impl Block {
    fn within(&self, bytes: usize) -> String {
        let mut text = self.head.clone();
        for (index, line) in self.lines.iter().enumerate() {
            if text.len() + line.len() > bytes {
                text += &format!(
                    "\n{} more are left out here; `--format json` has all.\n\n",
                    self.lines.len() - index
                );
                break;
            }
            text += line;
        }
        text + &self.tail
    }
}

fn list_item(finding: &Finding) -> String {
    let place = match &finding.span {
        Some(span) => escape(&format!(" ({span})")),
        None => String::new(),
    };
    let message = escape(&paragraph(finding));

    format!("- **{}** `{}`{place}: {message}\n", finding.severity, finding.rule.id())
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
