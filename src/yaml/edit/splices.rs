//! Replacements in a file's text, and the proof that they give the intended data.

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::{File, Findings};
use crate::yaml::{self, Key, Node};

/// Ranges of one file, each with the text that takes its place.
pub struct Splices<'a> {
    pub(super) file: &'a Arc<File>,
    splices: Vec<Splice>,
}

#[derive(PartialEq)]
struct Splice {
    range: Range<usize>,
    text: String,
}

impl<'a> Splices<'a> {
    pub fn new(file: &'a Arc<File>) -> Self {
        Self { file, splices: Vec::new() }
    }

    pub(super) fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.splices.push(Splice { range, text: text.into() });
    }

    pub(super) fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    pub(super) fn delete(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    /// The new text, if it reads as `intended`. An anchor or an unusual layout can make it read
    /// otherwise.
    pub fn prove(self, intended: &Node) -> Option<String> {
        self.prove_by(|edited| {
            let mut faults = Findings::default();
            yaml::parse_own(edited, &mut faults).as_ref() == Some(intended) && faults.is_empty()
        })
    }

    /// The new text, if it passes `is_as_intended`. This is for files in other programs' formats.
    pub fn prove_by(self, is_as_intended: impl FnOnce(&Arc<File>) -> bool) -> Option<String> {
        let file = self.file;
        let edited = File::new(&file.path, self.into_text(), file.origin);

        is_as_intended(&edited).then(|| edited.text.clone())
    }

    /// The file's text with the splices made, and with its own kind of line break.
    fn into_text(mut self) -> String {
        self.splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        // An alias leads to the same place twice.
        self.splices.dedup();

        let old = &self.file.text;
        let line_break = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let mut new = String::new();
        let mut consumed = 0;

        for Splice { range, text } in &self.splices {
            if consumed < range.start {
                new.push_str(&old[consumed..range.start]);
            }
            new.push_str(&text.replace('\n', line_break));
            consumed = consumed.max(range.end);
        }

        new.push_str(&old[consumed..]);
        new
    }
}

/// A map's entry in its file, from the start of the key to the end of the value.
pub(super) fn entry_range(key: &Key, value: &Node) -> Option<Range<usize>> {
    let key = key.span.as_ref()?.range();
    let value = value.span.as_ref()?;

    let value_end = value.range().start + value.text().trim_end().len();
    Some(key.start..value_end.max(key.end))
}
