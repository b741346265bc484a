//! Trees to YAML that Helm reads back as the same data. These bytes are pinned by golden files.
//!
//! They are a contract, so no library writes them. Strings such as `on` and `1_000` are quoted, since
//! Helm would take them for a boolean and a number.

use super::{Key, Node, Value, scalar};

const INDENT: usize = 2;
/// The longest collection that [`emit_compact`] keeps on one line, in bytes.
const LONGEST_INLINE: usize = 80;

/// Writes block style throughout, so that a diff shows one change a line.
pub fn emit(node: &Node) -> String {
    Emitter::new(Style::Block).document(node)
}

/// Writes for files that people go on to edit: a short collection of scalars stays on one line.
pub fn emit_compact(node: &Node) -> String {
    Emitter::new(Style::Compact).document(node)
}

/// Writes one line, which is right at any indentation.
pub fn emit_inline(node: &Node) -> String {
    let mut out = String::new();
    push_inline(&mut out, node);
    out
}

struct Emitter {
    out: String,
    style: Style,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Block,
    Compact,
}

/// What stands before a value on its line.
#[derive(Clone, Copy)]
enum After {
    Key,
    Dash,
}

impl Emitter {
    fn new(style: Style) -> Self {
        Self { out: String::with_capacity(1024), style }
    }

    fn document(mut self, root: &Node) -> String {
        if has_members(root) {
            self.members(root, 0, 0);
        } else {
            push_inline(&mut self.out, root);
            self.out.push('\n');
        }
        self.out
    }

    /// Writes a collection in block style, with `first_indent` spaces before its first member.
    fn members(&mut self, collection: &Node, indent: usize, first_indent: usize) {
        let indent_of = |index| if index == 0 { first_indent } else { indent };

        for (index, (key, value)) in collection.entries().enumerate() {
            self.spaces(indent_of(index));
            self.key(key);
            self.value(value, indent + INDENT, After::Key);
        }

        for (index, item) in collection.items().iter().enumerate() {
            self.spaces(indent_of(index));
            self.out.push('-');
            self.value(item, indent + INDENT, After::Dash);
        }
    }

    fn key(&mut self, key: &Key) {
        if key.bare && !key.is_empty() {
            push_bare(&mut self.out, key);
        } else {
            push_string(&mut self.out, key);
        }
        self.out.push(':');
    }

    /// Writes the rest of a line that a key or a dash has begun, and any lines below it.
    fn value(&mut self, node: &Node, indent: usize, after: After) {
        if let Value::Text(text) = &node.value
            && fits_literal_block(text)
        {
            self.literal_block(text, indent);
        } else if !has_members(node) {
            self.out.push(' ');
            push_inline(&mut self.out, node);
            self.out.push('\n');
        } else {
            self.collection(node, indent, after);
        }
    }

    fn collection(&mut self, collection: &Node, indent: usize, after: After) {
        if self.style == Style::Compact
            && let Some(line) = as_short_line(collection)
        {
            self.out.extend([" ", &line, "\n"]);
            return;
        }

        match after {
            After::Key => {
                self.out.push('\n');
                self.members(collection, indent, indent);
            }
            // The first member shares the dash's line.
            After::Dash => self.members(collection, indent, 1),
        }
    }

    fn literal_block(&mut self, text: &str, indent: usize) {
        self.out.push_str(if text.ends_with('\n') { " |\n" } else { " |-\n" });

        for line in text.lines() {
            if !line.is_empty() {
                self.spaces(indent);
                self.out.push_str(line);
            }
            self.out.push('\n');
        }
    }

    fn spaces(&mut self, count: usize) {
        self.out.extend(std::iter::repeat_n(' ', count));
    }
}

fn has_members(node: &Node) -> bool {
    node.is_collection() && !node.is_empty()
}

/// A collection on one line, if it is flat and short.
fn as_short_line(collection: &Node) -> Option<String> {
    if collection.children().any(has_members) {
        return None;
    }

    let line = emit_inline(collection);
    (line.len() <= LONGEST_INLINE).then_some(line)
}

/// Whether `text` has several lines, and reads back unchanged from under a `|` or a `|-`.
fn fits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && !text.lines().any(|line| line.ends_with(' '))
        && !text.contains(|c| c != '\n' && needs_escape(c))
}

fn push_inline(out: &mut String, node: &Node) {
    let separator = |index| if index == 0 { "" } else { ", " };

    match &node.value {
        Value::Bare(text) if text.is_empty() => out.push_str("null"),
        Value::Bare(text) => push_bare(out, text),
        Value::Text(text) => push_string(out, text),
        Value::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(separator(index));
                push_inline(out, item);
            }
            out.push(']');
        }
        Value::Map(map) => {
            out.push('{');
            for (index, (key, value)) in map.iter().enumerate() {
                out.push_str(separator(index));
                push_string(out, key);
                out.push_str(": ");
                push_inline(out, value);
            }
            out.push('}');
        }
    }
}

/// Writes an unquoted scalar. What is no string stays as it was typed: `0644` must go on meaning
/// what it meant.
fn push_bare(out: &mut String, text: &str) {
    if scalar::is_string(text) {
        push_string(out, text);
    } else {
        out.push_str(text);
    }
}

/// Writes a string, in quotes unless it is safe without them.
fn push_string(out: &mut String, text: &str) {
    if scalar::is_safe_bare(text) {
        out.push_str(text);
        return;
    }

    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            c if needs_escape(c) => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => out.push(c),
        }
    }
    out.push('"');
}

/// Whether YAML 1.1 refuses `c`, or takes it for a line break.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::yaml::{Map, parse_text, repeatable};

    const AWKWARD_PIECES: &[&str] = &[
        "a", "on", "010", " ", "\n", ":", "#", "-", "\"", "'", "\\", "\t", "é", "\u{85}", "{", "]",
        ",", "~", "<<", "\r", "*", "---",
    ];

    fn any_text() -> impl Strategy<Value = String> {
        vec(select(AWKWARD_PIECES), 0..5).prop_map(|pieces| pieces.concat())
    }

    fn any_tree() -> impl Strategy<Value = Node> {
        let string = any_text().prop_map(|text| Node::from(text.as_str()));
        let number = any::<i16>().prop_map(Node::bare);

        prop_oneof![string, number].prop_recursive(3, 24, 3, |child| {
            let key = any_text().prop_map(|text| Key::from(text.as_str()));
            let map = vec((key, child.clone()), 0..4).prop_map(Map::from_iter);
            let list = vec(child, 0..4).prop_map(Node::from_iter);
            prop_oneof![map.prop_map(Node::from), list]
        })
    }

    proptest! {
        #![proptest_config(repeatable(1500))]

        #[test]
        fn every_style_reads_back_as_the_same_tree(tree in any_tree()) {
            for text in [emit(&tree), emit_compact(&tree), emit_inline(&tree)] {
                prop_assert_eq!(parse_text(&text), Some(tree.clone()), "{}", text);
            }
        }
    }
}
