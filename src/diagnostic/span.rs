//! Files as text, and spans of them.

use std::ops::Range;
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
    line_starts: OnceLock<Vec<usize>>,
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
        Arc::new(Self { path: path.into(), text, origin, encoding, line_starts: OnceLock::new() })
    }

    pub fn is_quotable(&self) -> bool {
        self.origin == Origin::Config
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        // Every input is limited to far less than 4 GiB.
        let offset = |at: usize| self.text.floor_char_boundary(at) as u32;
        let start = offset(range.start);
        Span { file: Arc::clone(self), start, end: offset(range.end).max(start) }
    }

    /// The line, counted from 1, that holds `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        starts.partition_point(|&start| start <= offset)
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    /// The offset after the line break that ends the line at `offset`.
    pub fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at + 1)
    }
}

#[derive(Clone)]
pub struct Span {
    pub file: Arc<File>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_in_render(&self) -> bool {
        self.file.origin == Origin::Render
    }

    pub fn line(&self) -> usize {
        self.file.line_of(self.start as usize)
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range()]
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.file.path == other.file.path
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.path, self.line())
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
