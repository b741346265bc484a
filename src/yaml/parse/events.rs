//! The YAML parser's events, each with its range in the file.

use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Options, Parser, StrInput};

use crate::diagnostic::{File, Result, invalid};

pub struct SpannedEvent<'a> {
    pub event: Event<'a>,
    pub range: Range<usize>,
}

pub struct Events<'a> {
    file: &'a Arc<File>,
    /// Where in the file the parser's input starts.
    offset: usize,
    parser: Parser<'a, StrInput<'a>>,
}

impl<'a> Events<'a> {
    pub fn new(file: &'a Arc<File>, range: Range<usize>) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);

        let offset = range.start;
        let parser = Parser::new_from_str_with_options(&file.text[range], options);
        Self { file, offset, parser }
    }

    /// The next event. After the last one, it is always the end of the stream.
    pub fn next(&mut self) -> Result<SpannedEvent<'a>> {
        match self.parser.next() {
            Some(Ok((event, span))) => {
                let Range { start, end } = span.byte_range().unwrap_or_default();
                Ok(SpannedEvent { event, range: self.offset + start..self.offset + end })
            }
            Some(Err(error)) => {
                let at = self.offset + error.marker().byte_offset().unwrap_or_default();
                let finding = invalid(format!("not valid YAML: {}", error.info()));
                Err(finding.at(&self.file.span(at..at + 1)).into())
            }
            None => Ok(SpannedEvent { event: Event::stream_end(), range: 0..0 }),
        }
    }
}
