//! A range of a file's text.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{File, Origin};

#[derive(Clone)]
pub struct Span {
    pub file: Arc<File>,
    start: u32,
    end: u32,
}

impl File {
    /// The span of `range`, moved back where needed to lie within the text and between characters.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.floor_char_boundary(range.end).max(start);

        // Every input is limited to far less than 4 GiB.
        Span { file: Arc::clone(self), start: start as u32, end: end as u32 }
    }
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_in_render(&self) -> bool {
        self.file.origin == Origin::Render
    }

    /// The line that it starts on, counted from 1.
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

/// `path:line`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.path, self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
