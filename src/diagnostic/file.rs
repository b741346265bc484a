//! A file as text, with its lines.

use std::sync::{Arc, OnceLock};

/// Where a text comes from, which decides what a report may do with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// One of topogen's own formats. A report may quote its lines.
    Config,
    /// Values, manifests or Terraform's state, which may hold secrets. A report gives only the
    /// number of a line.
    Data,
    /// A program's output. It may hold secrets too, and has no line that a user could go to.
    Render,
}

/// How a text was saved, which an edit has to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16,
}

#[derive(Debug)]
pub struct File {
    pub path: String,
    pub text: String,
    pub origin: Origin,
    pub encoding: Encoding,
    /// The offset of each `\n`, found when a line's number is first asked for.
    line_breaks: OnceLock<Vec<usize>>,
}

impl File {
    pub fn new(path: impl Into<String>, text: String, origin: Origin) -> Arc<Self> {
        Self::saved_as(Encoding::Utf8, path, text, origin)
    }

    pub fn saved_as(
        encoding: Encoding,
        path: impl Into<String>,
        text: String,
        origin: Origin,
    ) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text, origin, encoding, line_breaks: OnceLock::new() })
    }

    /// Whether a report may show its lines.
    pub fn is_quotable(&self) -> bool {
        self.origin == Origin::Config
    }

    /// Where a line starts, counted from 1. Past the end, it is the last one.
    pub fn span_of_line(self: &Arc<Self>, line: usize) -> super::Span {
        let breaks = self.line_breaks();
        let start =
            breaks[..breaks.len().min(line.saturating_sub(1))].last().map_or(0, |end| end + 1);
        self.span(start..start)
    }

    /// The line, counted from 1, that holds `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_breaks().partition_point(|&line_break| line_break < offset) + 1
    }

    fn line_breaks(&self) -> &[usize] {
        self.line_breaks.get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at).collect())
    }

    /// The offset at which the line that holds `offset` starts.
    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    /// The offset after the line break that ends the line at `offset`.
    pub fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at + 1)
    }
}
