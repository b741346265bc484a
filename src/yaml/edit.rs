//! Edits that keep every other byte of a user's file. Each result is parsed again and compared with
//! what was meant.

use std::ops::Range;
use std::sync::Arc;

use super::{Key, KeyPath, Node, emit_compact, emit_inline};
use crate::diagnostic::{File, Findings, Span};

/// Ranges of one file, each with the text that takes its place.
pub struct Splices<'a> {
    file: &'a Arc<File>,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Splices<'a> {
    pub fn new(file: &'a Arc<File>) -> Self {
        Self { file, splices: Vec::new() }
    }

    /// The new text, if it reads as `intended`. An anchor or an unusual layout can make it read
    /// otherwise.
    pub fn prove(mut self, intended: &Node) -> Option<String> {
        self.splices.sort_by_key(|(range, _)| (range.start, range.end));
        // An alias leads to the same place twice.
        self.splices.dedup();
        let (old, mut text, mut done) = (&self.file.text, String::new(), 0);
        let line_break = if old.contains("\r\n") { "\r\n" } else { "\n" };
        for (range, new) in &self.splices {
            text.push_str(&old[done..range.start.max(done)]);
            text.push_str(&new.replace('\n', line_break));
            done = done.max(range.end);
        }
        let edited = File::new(&self.file.path, text + &old[done..], self.file.origin);
        let read = if edited.path.ends_with(".toml") {
            super::parse_own(&edited, &mut Findings::default())
        } else {
            super::parse(&edited).ok()
        };
        (read? == *intended).then(|| edited.text.clone())
    }

    /// Swaps `old` for `new` inside a scalar or a key, within whatever quotes it has.
    pub fn rename(&mut self, span: &Span, old: &str, new: &str) {
        let Some(at) = span.text().rfind(old) else { return };
        let is_toml = self.file.path.ends_with(".toml");
        let needs_quotes = span.text() == old
            && if is_toml { new.contains('.') } else { !super::scalar::is_string(new) };
        let start = span.range().start + at;
        self.splices.push((
            start..start + old.len(),
            if needs_quotes { format!("\"{new}\"") } else { new.into() },
        ));
    }

    /// Removes the entries at `paths`, and gives the data that should remain.
    /// A map that this empties becomes `{}`, since null would delete a chart's defaults.
    pub fn remove(&mut self, root: &Node, paths: &[KeyPath]) -> Node {
        let mut intended = root.clone();
        for path in paths {
            intended.at_path_mut(&path.parent()).remove(path.last_key());
        }
        for path in paths {
            let parent_path = path.parent();
            let Some(parent) = root.at_path(&parent_path) else { continue };
            let Some((key, value)) =
                parent.as_map().and_then(|map| map.get_key_value(path.last_key()))
            else {
                continue;
            };
            if self.remove_entry(key, value)
                && intended.at_path(&parent_path).is_some_and(Node::is_empty)
            {
                self.mark_empty(root, &parent_path);
            }
        }
        intended
    }

    /// Tells whether the entry had lines of its own. Comments in those stay.
    fn remove_entry(&mut self, key: &Key, value: &Node) -> bool {
        let Some(entry) = extent(key, value) else { return false };
        let text = &self.file.text;
        let (before, after) = (text[..entry.start].trim_end(), text[entry.end..].trim_start());
        if after.starts_with([',', '}']) {
            let range = match (after.strip_prefix(','), before.strip_suffix(',')) {
                (Some(rest), _) => entry.start..text.len() - rest.trim_start().len(),
                (None, Some(rest)) => rest.len()..entry.end,
                (None, None) => entry,
            };
            self.splices.push((range, String::new()));
            return false;
        }
        let mut start = self.file.line_start(entry.start);
        for line in
            text[start..self.file.line_end(entry.end.saturating_sub(1))].split_inclusive('\n')
        {
            let content = line.trim_start();
            let comment = if content.starts_with('#') {
                Some(0)
            } else {
                content.find(" #").map(|at| at + 1)
            };
            let indent = start + line.len() - content.len();
            self.splices.push((
                comment.map_or(start..start + line.len(), |at| indent..indent + at),
                String::new(),
            ));
            start += line.len();
        }
        true
    }

    fn mark_empty(&mut self, root: &Node, path: &KeyPath) {
        let Some(map) = root.at_path(path).and_then(|map| map.span.as_ref()) else { return };
        let Some(key) = root
            .at_path(&path.parent())
            .and_then(|above| above.key(path.last_key())?.span.as_ref())
            .filter(|_| !path.is_empty())
        else {
            let start = self.file.line_start(map.range().start);
            return self.splices.push((start..start, "{}\n".into()));
        };
        // An alias, or a map that only merges another, is emptied along with its anchor.
        if map.text().starts_with('*') || map.text().contains("<<") {
            return;
        }
        let rest = &self.file.text[key.range().end..self.file.line_end(key.range().end)];
        let end = key.range().end + rest.split(" #").next().unwrap_or(rest).trim_end().len();
        self.splices.push((end..end, " {}".into()));
    }

    /// Makes the block map `old` into `new`, touching only the entries that differ.
    pub fn update(&mut self, old: &Node, new: &Node) {
        let mut added = Node::empty_map();
        new.entries()
            .filter(|(key, _)| old.key(key).is_none())
            .for_each(|(key, value)| added.set([&**key], value.clone()));
        for (key, was) in old.entries() {
            match (new.as_map().and_then(|map| map.get(key)), extent(key, was)) {
                (Some(is), _) if is == was => {}
                (Some(is), _) if is_block_map(was) && is.as_map().is_some() && !is.is_empty() => {
                    self.update(was, is)
                }
                (Some(is), Some(entry))
                    if was
                        .span
                        .as_ref()
                        .is_some_and(|span| span.text().starts_with(['{', '['])) =>
                {
                    self.splices.push((
                        entry,
                        format!("{}: {}", emit_inline(&(**key).into()), emit_inline(is)),
                    ));
                }
                (Some(is), Some(entry)) => {
                    let lines = self.indented(&Node::map([(&**key, is.clone())]), entry.start);
                    self.splices.push((entry, lines.trim().into()));
                }
                _ => _ = self.remove_entry(key, was),
            }
        }
        let entries = || old.entries().filter_map(|(key, value)| extent(key, value));
        if let (Some(first), Some(last), false) =
            (entries().next(), entries().last(), added.is_empty())
        {
            let end = self.file.line_end(last.end.saturating_sub(1));
            let lead = if self.file.text[..end].ends_with('\n') { "" } else { "\n" };
            self.splices.push((end..end, format!("{lead}{}", self.indented(&added, first.start))));
        }
    }

    /// `entries` as lines, indented like what stands at `like`.
    fn indented(&self, entries: &Node, like: usize) -> String {
        let indent = " ".repeat(like - self.file.line_start(like));
        emit_compact(entries).lines().map(|line| format!("{indent}{line}\n")).collect()
    }
}

fn is_block_map(node: &Node) -> bool {
    node.as_map().is_some()
        && node.span.as_ref().is_some_and(|span| !span.text().starts_with(['{', '*']))
}

/// From the start of a key to the end of its value.
fn extent(key: &Key, value: &Node) -> Option<Range<usize>> {
    let (key, value) = (key.span.as_ref()?, value.span.as_ref()?);
    Some(
        key.range().start
            ..(value.range().start + value.text().trim_end().len()).max(key.range().end),
    )
}

/// `file` with its data changed to `new`. Where that can't be done in place, its comments are
/// gathered at the top.
pub fn updated(file: &Arc<File>, old: &Node, new: &Node) -> String {
    let mut splices = Splices::new(file);
    splices.update(old, new);
    splices.prove(new).unwrap_or_else(|| {
        let comments = file.text.lines().filter_map(|line| {
            Some(&line[line.find('#').filter(|&at| at == 0 || line[..at].ends_with(' '))?..])
        });
        comments.map(|comment| format!("{comment}\n")).chain([emit_compact(new)]).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Origin;

    fn file(text: &str) -> (Arc<File>, Node) {
        let file = File::new("t.yaml", text.into(), Origin::Config);
        let node = crate::yaml::parse(&file).unwrap();
        (file, node)
    }

    fn without(text: &str, paths: &[&str]) -> Option<String> {
        let (file, root) = file(text);
        let mut splices = Splices::new(&file);
        let intended = splices
            .remove(&root, &paths.iter().map(|path| path.parse().unwrap()).collect::<Vec<_>>());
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
            ("p: {a: 1, s: {k: v}, t: [x]}\n", &["p.s", "p.t"], "p: {a: 1, }\n"),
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

    #[test]
    fn an_update_keeps_comments_in_place_and_gives_the_new_data() {
        let mut rng = fastrand::Rng::with_seed(5);
        let text = "# head\nc:\n  # about a\n  a: # side\n    path: x # why\n    list: [1, 2]\n    empty:\n  b: {path: y}\nz:\n  - 1\n";
        let paths =
            ["c.a.path", "c.a.list", "c.a.empty", "c.a.new", "c.b.path", "c.new.deep", "z", "top"];
        for _ in 0..500 {
            let (file, old) = file(text);
            let mut new = old.clone();
            for _ in 0..rng.usize(1..4) {
                let values = [
                    Node::from("on"),
                    Node::from_iter([Node::map([("k", "v".into())])]),
                    Node::map([("k", Node::bare(1))]),
                ];
                new.set(paths[rng.usize(..paths.len())].split('.'), values[rng.usize(..3)].clone());
            }
            let edited = updated(&file, &old, &new);
            assert_eq!(self::file(&edited).1, new, "{edited}");
            assert!(
                edited.starts_with("# head\nc:\n  # about a\n  a: # side\n")
                    && edited.contains("# why"),
                "{edited}"
            );
        }
    }
}
