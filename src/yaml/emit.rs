//! Trees to YAML that Helm reads back as the same data. These bytes are pinned by golden files.

use std::fmt::Write;

use super::{Key, Node, Value, scalar};

/// Block style throughout, so that a diff shows one change a line.
pub fn emit(node: &Node) -> String {
    Emitter { out: String::with_capacity(1024), inline_up_to: 0 }.document(node)
}

/// For files that people go on to edit: a short collection of scalars stays on one line.
pub fn emit_compact(node: &Node) -> String {
    Emitter { out: String::new(), inline_up_to: 80 }.document(node)
}

/// One line, which is right at any indentation.
pub fn emit_inline(node: &Node) -> String {
    let joined = |members: Vec<String>| members.join(", ");
    let mut out = String::new();
    match &node.value {
        Value::List(items) => {
            return format!("[{}]", joined(items.iter().map(emit_inline).collect()));
        }
        Value::Map(map) => {
            let entry = |(key, node): (&Key, _)| {
                format!("{}: {}", emit_inline(&(**key).into()), emit_inline(node))
            };
            return format!("{{{}}}", joined(map.iter().map(entry).collect()));
        }
        Value::Bare(text) if text.is_empty() => out.push_str("null"),
        Value::Bare(text) if !scalar::is_string(text) => out.push_str(text),
        Value::Bare(text) | Value::Text(text) => string(&mut out, text),
    }
    out
}

struct Emitter {
    out: String,
    inline_up_to: usize,
}

impl Emitter {
    fn document(mut self, node: &Node) -> String {
        if is_filled_collection(node) {
            self.members(node, 0, false);
        } else {
            self.out = emit_inline(node) + "\n";
        }
        self.out
    }

    fn indent(&mut self, width: usize) {
        self.out.extend(std::iter::repeat_n(' ', width));
    }

    /// `after_dash`: the first member goes on the line that its list item has begun.
    fn members(&mut self, node: &Node, indent: usize, after_dash: bool) {
        let width = |index| if after_dash && index == 0 { 1 } else { indent };
        for (index, (key, value)) in node.entries().enumerate() {
            self.indent(width(index));
            self.scalar(key, key.bare);
            self.out.push(':');
            self.value(value, indent + 2, false);
        }
        for (index, item) in node.items().iter().enumerate() {
            self.indent(width(index));
            self.out.push('-');
            self.value(item, indent + 2, true);
        }
    }

    fn value(&mut self, node: &Node, indent: usize, after_dash: bool) {
        match &node.value {
            Value::Text(text) if fits_block(text) => return self.block(text, indent),
            Value::Bare(text) | Value::Text(text) if !node.is_null() => {
                self.out.push(' ');
                self.scalar(text, matches!(node.value, Value::Bare(_)));
            }
            _ => match self.inline(node) {
                Some(line) => self.out.extend([" ", &line]),
                None => {
                    if !after_dash {
                        self.out.push('\n');
                    }
                    return self.members(node, indent, after_dash);
                }
            },
        }
        self.out.push('\n');
    }

    fn inline(&self, node: &Node) -> Option<String> {
        if !is_filled_collection(node) {
            return Some(emit_inline(node));
        }
        let mut members = node.items().iter().chain(node.entries().map(|(_, value)| value));
        (self.inline_up_to > 0 && !members.any(is_filled_collection))
            .then(|| emit_inline(node))
            .filter(|line| line.len() <= self.inline_up_to)
    }

    /// A number or a boolean stays as it was typed: `0644` must go on meaning what it meant.
    fn scalar(&mut self, text: &str, bare: bool) {
        if bare && !text.is_empty() && !scalar::is_string(text) {
            self.out.push_str(text);
        } else {
            string(&mut self.out, text);
        }
    }

    fn block(&mut self, text: &str, indent: usize) {
        self.out.push_str(if text.ends_with('\n') { " |\n" } else { " |-\n" });
        for line in text.lines() {
            self.indent(if line.is_empty() { 0 } else { indent });
            self.out.extend([line, "\n"]);
        }
    }
}

fn is_filled_collection(node: &Node) -> bool {
    matches!(node.value, Value::List(_) | Value::Map(_)) && !node.is_empty()
}

/// YAML 1.1 takes some of these for line breaks, and refuses the others.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && !text.lines().any(|line| line.ends_with(' '))
        && !text.contains(|c| c != '\n' && needs_escape(c))
}

fn string(out: &mut String, text: &str) {
    if scalar::is_safe_bare(text) {
        return out.push_str(text);
    }
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            c if needs_escape(c) => _ = write!(out, "\\u{:04x}", u32::from(c)),
            c => out.push(c),
        }
    }
    out.push('"');
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::{File, Origin};

    fn random_node(rng: &mut fastrand::Rng, depth: u8) -> Node {
        const PIECES: [&str; 22] = [
            "a", "on", "010", " ", "\n", ":", "#", "-", "\"", "'", "\\", "\t", "é", "\u{85}", "{",
            "]", ",", "~", "<<", "\r", "*", "---",
        ];
        let text = |rng: &mut fastrand::Rng| -> String {
            (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
        };
        match rng.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => text(rng).as_str().into(),
            1 => Node::bare(rng.i16(..)),
            2 => (0..rng.usize(..4)).map(|_| random_node(rng, depth - 1)).collect(),
            _ => (0..rng.usize(..4))
                .map(|_| (text(rng).as_str().into(), random_node(rng, depth - 1)))
                .collect::<crate::yaml::Map>()
                .into(),
        }
    }

    #[test]
    fn every_style_reads_back_as_the_same_tree() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let node = random_node(&mut rng, 3);
            for text in [emit(&node), emit_compact(&node), emit_inline(&node)] {
                let file = File::new("t.yaml", text, Origin::Config);
                assert_eq!(crate::yaml::parse(&file).ok().as_ref(), Some(&node), "{}", file.text);
            }
        }
    }
}
