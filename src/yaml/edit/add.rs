//! Adds an item or a key to one document of a file, in the style of what is around it.

use std::sync::Arc;

use super::splices::{Splices, entry_range};
use crate::diagnostic::File;
use crate::yaml::{self, KeyPath, Node, Step, emit_compact, emit_inline};

#[derive(Clone, PartialEq)]
pub enum Addition {
    /// At the end of the list at this path, which is made if it is missing.
    Item(KeyPath, Node),
    /// At a path that has no value yet.
    Value(KeyPath, Node),
    /// The map at this path becomes the one item of a list, under its key with an `s`.
    Plural(KeyPath),
}

/// The new text. `None` where it would not read as intended, as through an anchor.
pub fn with_addition(file: &Arc<File>, document: usize, addition: &Addition) -> Option<String> {
    let mut documents = yaml::parse_values(file).ok()?;
    let old = documents.get(document)?.clone();
    let new = &mut documents[document];
    let mut splices = Splices::new(file);

    match addition {
        Addition::Item(path, item) => {
            let list = old.at_path(path).filter(|list| !list.is_empty());
            let items = list.map_or(Some(&[][..]), Node::as_list)?;
            if items.contains(item) {
                return Some(file.text.clone());
            }

            let all: Node = items.iter().chain([item]).cloned().collect();
            match list {
                Some(list) => splices.add_item(list, item)?,
                None => splices.add_value(&old, path, &all)?,
            }
            new.set_path(path, all);
        }
        Addition::Value(path, value) if old.at_path(path) == Some(value) => {}
        Addition::Value(path, value) => {
            splices.add_value(&old, path, value)?;
            new.set_path(path, value.clone());
        }
        Addition::Plural(path) => {
            let (parent, name) = (old.at_path(&path.parent())?, path.last_key());
            let Some(only) = parent.get(name) else { return Some(file.text.clone()) };
            splices.make_list(parent.key(name)?.span.as_ref()?.range().end, only)?;

            new.at_path_mut(&path.parent()).remove(name);
            new.set_path(
                &path.parent().child(format!("{name}s").as_str()),
                Node::from_iter([only.clone()]),
            );
        }
    }
    splices.prove_by(|edited| yaml::parse_values(edited).is_ok_and(|read| read == documents))
}

impl Splices<'_> {
    fn add_item(&mut self, list: &Node, item: &Node) -> Option<()> {
        let first = list.items().first()?.span.as_ref()?.range().start;
        let last = list.items().last()?.span.as_ref()?;
        let end = last.range().start + last.text().trim_end().len();

        if is_flow(list) {
            self.insert(end, format!(", {}", emit_inline(item)));
            return Some(());
        }

        let text = &self.file.text;
        let dash = text[..first].rfind('-')?;
        let indent = " ".repeat(dash - self.file.line_start(dash));
        let lines = emit_compact(item);
        let lines: Vec<_> = lines.lines().collect();

        let line_end = self.file.line_end(end.saturating_sub(1));
        let line_break = if text[..line_end].ends_with('\n') { "" } else { "\n" };
        self.insert(
            line_end,
            format!("{line_break}{indent}- {}\n", lines.join(&format!("\n{indent}  "))),
        );
        Some(())
    }

    /// Writes `value`, with the maps on the way to it that are missing or empty.
    fn add_value(&mut self, root: &Node, path: &KeyPath, value: &Node) -> Option<()> {
        let has_entries = |depth: &usize| {
            root.at_path(&path[..*depth]).is_some_and(|map| map.entries().next().is_some())
        };
        let depth = (0..path.len()).rev().find(has_entries)?;
        let (map, key) = (root.at_path(&path[..depth])?, path.get(depth).and_then(Step::as_key)?);

        let mut added = Node::empty_map();
        added.set_path(&path[depth..], value.clone());
        let as_flow = emit_inline(&added);
        let as_flow = as_flow.strip_prefix('{')?.strip_suffix('}')?;

        let (last_key, last_value) = map.entries().last()?;
        match map.entries().find(|(own, _)| own.as_str() == key) {
            Some((own, empty)) => self.replace(entry_range(own, empty)?, as_flow),
            None if is_flow(map) => {
                self.insert(entry_range(last_key, last_value)?.end, format!(", {as_flow}"))
            }
            None => self.append(map, &added),
        }
        Some(())
    }

    fn make_list(&mut self, end_of_key: usize, map: &Node) -> Option<()> {
        let span = map.span.as_ref()?;
        self.insert(end_of_key, "s");

        if is_flow(map) {
            self.insert(span.range().start, "[");
            self.insert(span.range().start + span.text().trim_end().len(), "]");
        } else {
            // The dash takes the place of two spaces, so that no other line moves.
            let (first_key, _) = map.entries().next()?;
            let start = first_key.span.as_ref()?.range().start;
            self.replace(start.checked_sub(2)?..start, "- ");
        }
        Some(())
    }
}

fn is_flow(collection: &Node) -> bool {
    collection.span.as_ref().is_some_and(|span| span.text().starts_with(['{', '[']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Origin;

    fn edited(text: &str, addition: &Addition) -> Option<String> {
        with_addition(&File::new("a.yaml", text.into(), Origin::Data), 0, addition)
    }

    #[test]
    fn an_item_is_added_in_the_style_of_its_list_and_keeps_every_other_byte() {
        let addition = Addition::Item(KeyPath::new(["a", "b"]), "new".into());

        for (before, after) in [
            ("a:\n  b:\n  - one # c\nz: 1\n", "a:\n  b:\n  - one # c\n  - new\nz: 1\n"),
            ("a:\r\n  b:\r\n    - 'one'", "a:\r\n  b:\r\n    - 'one'\r\n    - new\r\n"),
            ("a: {b: [one]}  # c\n", "a: {b: [one, new]}  # c\n"),
            ("a: {c: 1}\n", "a: {c: 1, b: [new]}\n"),
            ("a:\n  b: []\n", "a:\n  b: [new]\n"),
            ("a:\nz: 1\n", "a: {b: [new]}\nz: 1\n"),
            ("a:\n  c: |\n    text\n---\nz: 1\n", "a:\n  c: |\n    text\n  b: [new]\n---\nz: 1\n"),
            ("a: {b: [new]}\n", "a: {b: [new]}\n"),
        ] {
            assert_eq!(edited(before, &addition).as_deref(), Some(after), "{before}");
        }
        assert_eq!(edited("a: {b: &shared [one]}\nz: *shared\n", &addition), None);
    }

    #[test]
    fn a_map_becomes_a_list_without_moving_its_lines() {
        let addition = Addition::Plural(KeyPath::new(["source"]));

        assert_eq!(
            edited("source:\n  a: 1\n  b: 2\n", &addition).unwrap(),
            "sources:\n- a: 1\n  b: 2\n"
        );
        assert_eq!(edited("source: {a: 1}\n", &addition).unwrap(), "sources: [{a: 1}]\n");
    }
}
