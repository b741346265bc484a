//! Removes entries from maps, and keeps the comments among them.

use std::ops::Range;

use super::splices::{Splices, entry_range};
use crate::yaml::{KeyPath, Node};

impl Splices<'_> {
    /// Removes the entries at `paths`, and gives the data that should remain.
    /// A map that this empties becomes `{}`, since null would delete a chart's defaults.
    pub fn remove(&mut self, root: &Node, paths: &[KeyPath]) -> Node {
        let mut intended = root.clone();
        for path in paths {
            intended.at_path_mut(&path.parent()).remove(path.last_key());
        }

        for path in paths {
            let Some(entry) = entry_at(root, path) else { continue };
            let has_braces = self.is_in_flow_map(&entry);
            match comma_before(&self.file.text, &entry) {
                // The last entry that stays must end in no comma, or JSON would not be JSON.
                Some(comma) if has_braces && is_among_last(root, path, paths) => {
                    self.delete(comma..entry.end);
                }
                _ => self.remove_entry(entry),
            }

            let map_path = path.parent();
            if !has_braces && intended.at_path(&map_path).is_some_and(Node::is_empty) {
                self.write_braces(root, &map_path);
            }
        }
        intended
    }

    pub(super) fn remove_entry(&mut self, entry: Range<usize>) {
        if self.is_in_flow_map(&entry) {
            self.remove_with_comma(entry);
        } else {
            self.remove_lines(entry);
        }
    }

    fn is_in_flow_map(&self, entry: &Range<usize>) -> bool {
        self.file.text[entry.end..].trim_start().starts_with([',', '}'])
    }

    /// Removes an entry with the comma after it, or else the one before it.
    fn remove_with_comma(&mut self, mut entry: Range<usize>) {
        let text = &self.file.text;

        if let Some(after) = text[entry.end..].trim_start().strip_prefix(',') {
            entry.end = text.len() - after.trim_start().len();
        } else if let Some(comma) = comma_before(text, &entry) {
            entry.start = comma;
        }
        self.delete(entry);
    }

    /// Removes the lines of an entry. A comment stays, at its line's indentation.
    fn remove_lines(&mut self, entry: Range<usize>) {
        let file = self.file;
        let mut start = file.line_start(entry.start);
        let end = file.line_end(entry.end.saturating_sub(1));

        for line in file.text[start..end].split_inclusive('\n') {
            let content = line.trim_start();
            let line_end = start + line.len();
            let content_start = line_end - content.len();

            match comment_start(content) {
                Some(comment) => self.delete(content_start..content_start + comment),
                None => self.delete(start..line_end),
            }
            start = line_end;
        }
    }

    /// Writes `{}` for the block map at `path`, which has lost its last entry.
    fn write_braces(&mut self, root: &Node, path: &KeyPath) {
        let Some(map) = root.at_path(path).and_then(|map| map.span.as_ref()) else { return };
        let Some(key_end) = end_of_key(root, path) else {
            self.insert(self.file.line_start(map.range().start), "{}\n");
            return;
        };

        // An alias, or a map that only merges another, is emptied along with its anchor.
        if map.text().starts_with('*') || map.text().contains("<<") {
            return;
        }

        // The braces go after the colon and any anchor, and before any comment.
        let rest_of_line = &self.file.text[key_end..self.file.line_end(key_end)];
        let before_comment = rest_of_line.split(" #").next().unwrap_or_default();
        self.insert(key_end + before_comment.trim_end().len(), " {}");
    }
}

fn comma_before(text: &str, entry: &Range<usize>) -> Option<usize> {
    text[..entry.start].trim_end().strip_suffix(',').map(str::len)
}

/// Whether each entry that follows the one at `path` in its map is `removed` too.
fn is_among_last(root: &Node, path: &KeyPath, removed: &[KeyPath]) -> bool {
    let map_path = path.parent();
    let keys = root.at_path(&map_path).map(Node::entries).unwrap_or_default().map(|(key, _)| key);

    keys.skip_while(|key| key.as_str() != path.last_key())
        .all(|key| removed.contains(&map_path.child(key.as_str())))
}

fn entry_at(root: &Node, path: &KeyPath) -> Option<Range<usize>> {
    let map = root.at_path(&path.parent())?.as_map()?;
    let (key, value) = map.get_key_value(path.last_key())?;
    entry_range(key, value)
}

/// Where the last key of `path` ends in the file. The top level and a list's item have no key.
fn end_of_key(root: &Node, path: &KeyPath) -> Option<usize> {
    if path.is_empty() {
        return None;
    }

    let key = root.at_path(&path.parent())?.key(path.last_key())?;
    Some(key.span.as_ref()?.range().end)
}

/// The offset of the `#` that starts a line's comment.
fn comment_start(line: &str) -> Option<usize> {
    if line.starts_with('#') { Some(0) } else { line.find(" #").map(|space| space + 1) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::{File, Origin};
    use crate::yaml;

    fn without(text: &str, paths: &[&str]) -> Option<String> {
        let file = File::new("t.yaml", text.into(), Origin::Config);
        let root = yaml::parse(&file).unwrap();
        let paths: Vec<_> = paths.iter().map(|path| path.parse().unwrap()).collect();

        let mut splices = Splices::new(&file);
        let intended = splices.remove(&root, &paths);
        splices.prove(&intended)
    }

    #[test]
    fn removal_keeps_every_other_byte() {
        for (text, paths, expected) in [
            ("a: 1\r\nb:\r\n- x\r\n# next\r\nc: '2'", &["b"][..], "a: 1\r\n# next\r\nc: '2'"),
            (
                "p: &p # why\n  s:\n    # inner\n    k: v # side\nq: *p\n",
                &["p.s", "q.s"],
                "p: &p {} # why\n    # inner\n    # side\nq: *p\n",
            ),
            ("p: {a: 1, s: {k: v}, t: [x]}\n", &["p.s", "p.t"], "p: {a: 1}\n"),
            ("{\n  \"a\": 1,\n  \"s\": 2,\n  \"t\": 3\n}\n", &["s", "t"], "{\n  \"a\": 1\n}\n"),
            ("p: {s: {k: v}}\n", &["p.s"], "p: {}\n"),
            ("# head\ns: |\n  k: v\n", &["s"], "# head\n{}\n"),
            (
                "b: &b\n  s: 1\n  r: 2\nw:\n  <<: *b\n",
                &["b.s", "w.s"],
                "b: &b\n  r: 2\nw:\n  <<: *b\n",
            ),
        ] {
            assert_eq!(without(text, paths).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn removal_that_would_change_other_data_is_refused() {
        assert_eq!(without("s: &s {k: v}\nlist:\n  - s: *s\n", &["s"]), None);
        assert_eq!(without("b: &b\n  s: 1\n  r: 2\nw: *b\n", &["b.s"]), None);
    }
}
