//! Tables, aligned for a terminal or as CSV.

use std::io::{self, Write};

use super::{Outcome, Section, printable, text};

/// A cell may have several lines.
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<S: ToString>(
        header: impl IntoIterator<Item = S>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(|title| title.to_string()).collect(),
            rows: Vec::from_iter(rows),
        }
    }

    fn all_rows(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }

    pub(super) fn write_aligned(&self, out: &mut impl Write) -> io::Result<()> {
        let width = |column: usize| {
            self.all_rows()
                .flat_map(|row| row[column].lines())
                .map(|line| line.chars().count())
                .max()
        };
        let widths: Vec<_> = (0..self.header.len())
            .map(|column| width(column).unwrap_or_default().min(u16::MAX.into()))
            .collect();
        for row in self.all_rows() {
            let mut cells: Vec<_> = row.iter().map(|cell| cell.lines()).collect();
            for _ in 0..row.iter().map(|cell| cell.lines().count()).max().unwrap_or_default() {
                let padded = cells.iter_mut().zip(&widths).map(|(cell, width)| {
                    format!("{:width$}  ", printable(cell.next().unwrap_or_default()))
                });
                writeln!(out, "{}", padded.collect::<String>().trim_end())?;
            }
        }
        Ok(())
    }
}

/// The outcome's table; a command that has none gives its findings as one.
pub fn write_csv(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    let findings = outcome.annotations();
    let own = outcome
        .sections
        .iter()
        .find_map(|section| if let Section::Table(table) = section { Some(table) } else { None });
    text::write_to_stderr(
        outcome.findings.iter().filter(|finding| own.is_some() || finding.rule.is_fatal()),
    );
    let rows = findings.iter().map(|finding| {
        let span = finding
            .span
            .as_ref()
            .map(ToString::to_string)
            .or(finding.file.clone())
            .unwrap_or_default();
        vec![finding.severity.word().into(), finding.rule.id().into(), span, finding.as_paragraph()]
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in own.unwrap_or(&Table::new(["severity", "rule", "place", "message"], rows)).all_rows()
    {
        writer.write_record(row.iter().map(|cell| as_text(cell)))?;
    }
    out.write_all(&writer.into_inner().map_err(io::Error::other)?)
}

/// A spreadsheet runs `=1+1` and turns `010` into 10, unless the cell starts with an apostrophe.
fn as_text(cell: &str) -> String {
    let is_figure = cell.starts_with(|c: char| c.is_ascii_digit())
        && cell.bytes().all(|b| b.is_ascii_digit() || b".-eE".contains(&b));
    let is_plain_count = cell.parse::<u32>().is_ok_and(|count| count.to_string() == cell);
    let is_retyped = is_figure && !is_plain_count
        || ["true", "false"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    if is_retyped || cell.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{cell}")
    } else {
        cell.into()
    }
}
