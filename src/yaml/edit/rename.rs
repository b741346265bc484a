//! Changes a name within a scalar or a key.

use super::Splices;
use crate::diagnostic::Span;
use crate::yaml::{self, scalar};

impl Splices<'_> {
    /// Swaps the last `old` in `span` for `new`, within whatever quotes it has.
    pub fn rename(&mut self, span: &Span, old: &str, new: &str) {
        let Some(offset) = span.text().rfind(old) else { return };
        let start = span.range().start + offset;
        let range = start..start + old.len();

        let stands_bare = span.text() == old;
        if stands_bare && self.needs_quotes(new) {
            self.replace(range, format!("\"{new}\""));
        } else {
            self.replace(range, new);
        }
    }

    fn needs_quotes(&self, name: &str) -> bool {
        if yaml::is_toml(self.file) { name.contains('.') } else { !scalar::is_string(name) }
    }
}
