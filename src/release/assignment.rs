//! Helm's `--set` and its relatives.

use crate::yaml::{KeyPath, Node, Step};

/// One `--set` flag: `a.b=1`, or several such with commas between them.
#[derive(Clone, PartialEq)]
pub struct Assignment {
    typing: Typing,
    text: String,
}

/// How Helm reads the text after `=`.
#[derive(Clone, Copy, PartialEq)]
enum Typing {
    /// `true`, `null` and whole numbers are what they look like.
    Guessed,
    String,
    Json,
}

impl Assignment {
    /// Text in Helm's own syntax.
    pub fn as_typed(text: &str) -> Self {
        Self { typing: Typing::Guessed, text: text.into() }
    }

    /// The same, with each value taken for a string.
pub fn of_strings(text: &str) -> Self { Self { typing: Typing::String, text: text.into() } }

/// The assignments that put `value` at `path`, which is in Helm's syntax. The value keeps its
    /// type, and its text stays text.
    pub fn of_value(path: &str, value: &Node) -> Vec<Self> {
        if let Some(map) = value.as_map() {
            let of_entry = |(key, inner): (&crate::yaml::Key, &Node)| {
                Self::of_value(&format!("{path}.{}", escape(key)), inner)
            };
            return map.iter().flat_map(of_entry).collect();
        }

        let (typing, text) = if let Some(text) = value.as_string() {
            (Typing::String, escape(text))
        } else if value.as_int().is_some() || value.as_bool().is_some() {
            (Typing::Guessed, value.to_json().to_string())
        } else {
            (Typing::Json, value.to_json().to_string())
        };
        vec![Self { typing, text: format!("{path}={text}") }]
    }

    /// One word, so that no value can be taken for a flag.
    pub fn flag(&self) -> String {
        let option = match self.typing {
            Typing::Guessed => "--set",
            Typing::String => "--set-string",
            Typing::Json => "--set-json",
        };
        format!("{option}={}", self.text)
    }

    /// Whether it sets the value at `path`, a part of it, or something that holds it.
    pub fn touches(&self, path: &KeyPath) -> bool {
        self.paths().iter().any(|set| set.starts_with(path) || path.starts_with(set))
    }

    /// Whether it sets one value, and that is the string `value`.
    pub fn gives(&self, value: &Node) -> bool {
        let text = split_unescaped(&self.text, '=').map(|(_, text)| text);
        value.as_string().is_some_and(|value| text == Some(value) || text == Some(&escape(value)))
    }

    fn paths(&self) -> Vec<KeyPath> {
        let mut paths = Vec::new();
        let mut rest = self.text.as_str();

        while let Some((path, value)) = split_unescaped(rest, '=') {
            paths.push(parse_path(path));
            if self.typing == Typing::Json {
                break;
            }

            // The commas of a list, `{a,b}`, end no assignment.
            let end_of_list = value.strip_prefix('{').and_then(|list| split_unescaped(list, '}'));
            let value = end_of_list.map_or(value, |(_, after)| after);
            rest = split_unescaped(value, ',').map_or("", |(_, next)| next);
        }
        paths
    }
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\,.=[{".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Splits at the first `separator` that has no backslash before it.
fn split_unescaped(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if c == separator {
            return Some((&text[..at], &text[at + 1..]));
        }
    }
    None
}

/// `a.b[0].c`, where a backslash makes the next character part of a key.
fn parse_path(text: &str) -> KeyPath {
    let mut steps = Vec::new();
    let mut word = String::new();
    let mut chars = text.chars().chain(['.']);

    while let Some(c) = chars.next() {
        match c {
            '\\' => word.extend(chars.next()),
            '.' | '[' if word.is_empty() => {}
            '.' | '[' => steps.push(Step::from(std::mem::take(&mut word).as_str())),
            ']' => steps.push(Step::Index(std::mem::take(&mut word).parse().unwrap_or_default())),
            _ => word.push(c),
        }
    }
    KeyPath::new(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_compared_step_by_step() {
        let path = KeyPath::new(["controller", "nodeSelector"]);

        for (case, text, touches) in [
            ("the key itself", "controller.nodeSelector=null", true),
            ("a key inside it", r"controller.nodeSelector.kubernetes\.io/os=linux", true),
            ("the map that holds it", "controller=null", true),
            ("the second of two", "a={x,y},controller.nodeSelector.a=b", true),
            ("a longer key", "controller.nodeSelectorEnabled=true", false),
            ("a value that looks like it", r"a=b\,controller.nodeSelector=c", false),
            ("a key with a dot in it", r"controller\.nodeSelector=c", false),
            ("an item of a list", "controller[0].nodeSelector=c", false),
        ] {
            assert_eq!(Assignment::as_typed(text).touches(&path), touches, "{case}");
        }
    }
}
