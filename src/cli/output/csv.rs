//! CSV, for a spreadsheet.

use std::io::{self, Write};

use super::finding::paragraph;
use super::outcome::{Outcome, Section};
use super::table::Table;
use super::text;
use crate::diagnostic::Finding;

/// Writes the outcome's first table, and its findings to stderr. Without a table, the findings are
/// the rows.
pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    if let Some(table) = first_table(outcome) {
        text::write_to_stderr(outcome.findings.iter());
        return write_table(table, out);
    }

    text::write_to_stderr(outcome.findings.iter().filter(|finding| finding.rule.is_fatal()));
    let header = ["severity", "rule", "place", "message"];
    write_table(&Table::new(header, outcome.annotations().iter().map(finding_row)), out)
}

fn first_table(outcome: &Outcome) -> Option<&Table> {
    outcome.sections.iter().find_map(|section| match section {
        Section::Table(table) => Some(table),
        _ => None,
    })
}

fn finding_row(finding: &Finding) -> Vec<String> {
    let place = match &finding.span {
        Some(span) => span.to_string(),
        None => finding.file.clone().unwrap_or_default(),
    };
    vec![finding.severity.to_string(), finding.rule.id().into(), place, paragraph(finding)]
}

fn write_table(table: &Table, out: &mut impl Write) -> io::Result<()> {
    // Not straight to `out`: the crate's error would hide a broken pipe from the caller.
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in table.all_rows() {
        writer.write_record(row.iter().map(|cell| as_text(cell)))?;
    }

    out.write_all(&writer.into_inner().map_err(io::Error::other)?)
}

/// Keeps a cell from being run or converted by a spreadsheet, with a leading apostrophe.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula || would_be_converted(cell) { format!("'{cell}") } else { cell.into() }
}

/// Whether a spreadsheet would show something else: 10 for `010`, or a date for `1-2`.
fn would_be_converted(cell: &str) -> bool {
    let is_boolean = cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false");
    let is_numeric = cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.bytes().all(|byte| byte.is_ascii_digit() || b".-eE".contains(&byte));
    let is_plain_count = cell.parse::<u32>().is_ok_and(|count| count.to_string() == cell);

    is_boolean || (is_numeric && !is_plain_count)
}
