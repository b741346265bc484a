//! Changes a file's data to another tree, touching only the entries that differ.

use std::ops::Range;
use std::sync::Arc;

use super::splices::{Splices, entry_range};
use crate::diagnostic::{File, Result, Span, invalid};
use crate::yaml;
use crate::yaml::{Key, Node, emit_compact, emit_inline};

/// The text of `file` with its data changed from `old` to `new`. Where that can't be done in place,
/// the file is written afresh, with its comments gathered at the top.
pub fn updated(file: &Arc<File>, old: &Node, new: &Node) -> Result<String> {
    if new == old {
        return Ok(file.text.clone());
    }

    let is_toml = yaml::is_toml(file);
    if !is_toml {
        let mut in_place = Splices::new(file);
        in_place.update_map(old, new);
        if let Some(text) = in_place.prove(new) {
            return Ok(text);
        }
    }

    let data = if is_toml { toml::to_string(new).unwrap_or_default() } else { emit_compact(new) };
    let mut afresh = Splices::new(file);
    afresh.replace(0..file.text.len(), comments(&file.text) + &data);

    afresh.prove(new).ok_or_else(|| {
        let message = format!("`{}` can't be written so that it reads as meant", file.path);
        invalid(message).in_file(&file.path).help("it is left as it is").into()
    })
}

impl Splices<'_> {
    /// Makes the block map `old` into `new`.
    fn update_map(&mut self, old: &Node, new: &Node) {
        for (key, old_value) in old.entries() {
            let Some(entry) = entry_range(key, old_value) else { continue };

            match new.as_map().and_then(|map| map.get(key)) {
                Some(new_value) => self.update_entry(entry, key, old_value, new_value),
                None => self.remove_entry(entry),
            }
        }

        let added = new.entries().filter(|(key, _)| old.key(key).is_none());
        let added = Node::map(added.map(|(key, value)| (key.as_str(), value.clone())));
        if !added.is_empty() {
            self.append(old, &added);
        }
    }

    /// Gives an entry its new value, in the style of its old one.
    fn update_entry(&mut self, entry: Range<usize>, key: &Key, old: &Node, new: &Node) {
        if new == old {
            return;
        }

        let written = old.span.as_ref().map(Span::text).unwrap_or_default();
        let was_block_map = old.as_map().is_some() && !written.starts_with(['{', '*']);

        if was_block_map && new.as_map().is_some() && !new.is_empty() {
            self.update_map(old, new);
        } else if written.starts_with(['{', '[']) {
            let key = emit_inline(&key.as_str().into());
            self.replace(entry, format!("{key}: {}", emit_inline(new)));
        } else {
            let lines = self.indented(&Node::map([(key.as_str(), new.clone())]), entry.start);
            self.replace(entry, lines.trim());
        }
    }

    /// Adds the entries of `added` below the last entry of `map`.
    pub(super) fn append(&mut self, map: &Node, added: &Node) {
        let entries: Vec<_> =
            map.entries().filter_map(|(key, value)| entry_range(key, value)).collect();
        let (Some(first), Some(last)) = (entries.first(), entries.last()) else { return };

        let end = self.file.line_end(last.end.saturating_sub(1));
        let mut lines = self.indented(added, first.start);
        if !self.file.text[..end].ends_with('\n') {
            lines.insert(0, '\n');
        }
        self.insert(end, lines);
    }

    /// `entries` as lines that start in the same column as `offset`.
    fn indented(&self, entries: &Node, offset: usize) -> String {
        let indent = " ".repeat(offset - self.file.line_start(offset));
        emit_compact(entries).lines().map(|line| format!("{indent}{line}\n")).collect()
    }
}

/// Each comment of `text`, on a line of its own.
fn comments(text: &str) -> String {
    let mut comments = String::new();

    for line in text.lines() {
        if let Some((before, comment)) = line.split_once('#')
            && (before.is_empty() || before.ends_with(' '))
        {
            comments.extend(["#", comment, "\n"]);
        }
    }
    comments
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::diagnostic::Origin;
    use crate::yaml::{parse, parse_text, repeatable};

    const COMMENTED: &str = "\
# head
c:
  # about a
  a: # side
    path: x # why
    list: [1, 2]
    empty:
  b: {path: y}
z:
  - 1
";
    const PATHS: &[&str] =
        &["c.a.path", "c.a.list", "c.a.empty", "c.a.new", "c.b.path", "c.new.deep", "z", "top"];
    const VALUES: &[&str] = &["'on'", "[{k: v}]", "{k: 1}"];

    proptest! {
        #![proptest_config(repeatable(500))]

        #[test]
        fn an_update_keeps_comments_in_place_and_gives_the_new_data(
            assignments in vec((select(PATHS), select(VALUES)), 1..4),
        ) {
            let file = File::new("t.yaml", COMMENTED.into(), Origin::Config);
            let old = parse(&file).unwrap();
            let mut new = old.clone();
            for (path, value) in assignments {
                new.set(path.split('.'), parse_text(value).unwrap());
            }

            let edited = updated(&file, &old, &new).unwrap();

            prop_assert_eq!(parse_text(&edited), Some(new), "{}", edited);
            prop_assert!(edited.starts_with("# head\nc:\n  # about a\n  a: # side\n"), "{edited}");
            prop_assert!(edited.contains("# why"), "{edited}");
        }
    }
}
