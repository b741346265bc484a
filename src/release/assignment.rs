//! Helm's `--set` and its relatives.

use crate::diagnostic::Span;
use crate::diagnostic::{Result, invalid};
use crate::yaml::{self, KeyPath, Node, Step};

/// Helm refuses a higher index.
const MOST_ITEMS: usize = 65_536;

/// One `--set` flag: `a.b=1`, or several such with commas between them.
#[derive(Clone)]
pub struct Assignment {
    pub typing: Typing,
    text: String,
    /// Where it is written.
    span: Option<Span>,
}

impl PartialEq for Assignment {
    fn eq(&self, other: &Self) -> bool {
        self.typing == other.typing && self.text == other.text
    }
}

/// How Helm reads the text after `=`. It applies the kinds in this order, wherever they stand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Typing {
    Json,
    /// `true`, `null` and whole numbers are what they look like.
    Guessed,
    String,
}

impl Assignment {
    /// Text in Helm's own syntax.
    pub fn as_typed(text: &str) -> Self {
        Self { typing: Typing::Guessed, text: text.into(), span: None }
    }

    /// The same, with each value taken for a string.
    pub fn of_strings(text: &str) -> Self {
        Self { typing: Typing::String, text: text.into(), span: None }
    }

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
        vec![Self { typing, text: format!("{path}={text}"), span: value.span.clone() }]
    }

    /// `--set-literal`: `value` is a string, whatever it looks like.
    pub fn of_literal(path: &str, value: &str) -> Self {
        Self::of_strings(&format!("{path}={}", escape(value)))
    }

    pub fn at(self, span: Option<&Span>) -> Self {
        Self { span: span.cloned(), ..self }
    }

    /// As it would be written for Helm.
    pub fn flag(&self) -> String {
        let option = match self.typing {
            Typing::Guessed => "--set",
            Typing::String => "--set-string",
            Typing::Json => "--set-json",
        };
        format!("{option}={}", self.text)
    }

    /// Refuses what Helm would. The text may be a secret, so the error has only a path.
    pub fn check(&self) -> Result<()> {
        let (pairs, rest) = self.parse();
        let has_stray_comma = pairs.iter().any(|(path, _)| split_unescaped(path, ',').is_some());
        if rest.is_empty() && !has_stray_comma {
            return Ok(());
        }

        let path = pairs.first().map_or("", |(path, _)| path).split(',').next().unwrap_or_default();
        let finding = invalid(format!("Helm can't read the value that is set for `{path}`"));
        Err(finding
            .help("a comma starts the next `key=value`: write `\\,` for one in a value")
            .into())
    }

    pub fn paths(&self) -> Vec<KeyPath> {
        self.pairs().into_iter().map(|(path, _)| path).collect()
    }

    /// What it sets, by itself.
    pub fn to_values(&self) -> Node {
        let mut values = Node::empty_map();
        self.apply_to(&mut values);
        values.all_at(self.span.as_ref())
    }

    /// Whether it sets again all that `earlier` sets.
    pub fn replaces(&self, earlier: &Self) -> bool {
        let own = self.pairs();
        earlier.pairs().iter().all(|(path, _)| own.iter().any(|(set, _)| path.starts_with(set)))
    }

    /// Puts its values into `values`.
    pub fn apply_to(&self, values: &mut Node) {
        for (path, text) in self.pairs() {
            // Helm makes the list, and the items, that an index needs.
            for (depth, step) in path.iter().enumerate() {
                if let Step::Index(index) = *step {
                    let list = values.at_path_mut(&path[..depth]);
                    let mut items = list.items().to_vec();
                    items.resize(items.len().max(index.min(MOST_ITEMS) + 1), Node::null());
                    *list = Node::from_iter(items);
                }
            }
            values.set_path(&path, self.value_of(text).all_at(self.span.as_ref()));
        }
    }

    fn value_of(&self, text: &str) -> Node {
        if self.typing == Typing::Json {
            return yaml::parse_text(text).unwrap_or_default();
        }
        if let Some(list) = text.strip_prefix('{').and_then(|list| list.strip_suffix('}')) {
            let mut items = Vec::new();
            let mut rest = list;
            while let Some((item, after)) = split_unescaped(rest, ',') {
                items.push(self.scalar_of(item));
                rest = after;
            }
            items.push(self.scalar_of(rest));
            return Node::from_iter(items);
        }
        self.scalar_of(text)
    }

    fn scalar_of(&self, text: &str) -> Node {
        if self.typing == Typing::Guessed {
            let word = text.to_lowercase();
            if matches!(word.as_str(), "true" | "false" | "null") {
                return Node::bare(word);
            }
            if let Ok(integer) = text.parse::<i64>()
                && (text == "0" || !text.starts_with('0'))
            {
                return Node::bare(integer);
            }
        }

        let mut chars = text.chars();
        let mut unescaped = String::new();
        while let Some(c) = chars.next() {
            unescaped.extend(if c == '\\' { chars.next() } else { Some(c) });
        }
        unescaped.as_str().into()
    }

    /// Each path, with the text of its value.
    fn pairs(&self) -> Vec<(KeyPath, &str)> {
        let (pairs, _) = self.parse();
        pairs.into_iter().map(|(path, value)| (parse_path(path), value)).collect()
    }

    /// The text of each path and of its value, and whatever is left that is no pair.
    fn parse(&self) -> (Vec<(&str, &str)>, &str) {
        let mut pairs = Vec::new();
        let mut rest = self.text.as_str();

        while let Some((path, value)) = split_unescaped(rest, '=') {
            if self.typing == Typing::Json {
                return (vec![(path, value)], "");
            }

            // The commas of a list, `{a,b}`, end no assignment.
            let end_of_list = value.strip_prefix('{').and_then(|list| split_unescaped(list, '}'));
            let after_list = end_of_list.map_or(value, |(_, after)| after);
            let next = split_unescaped(after_list, ',').map(|(_, next)| next);

            let length = next.map_or(value.len(), |next| value.len() - next.len() - 1);
            pairs.push((path, &value[..length]));
            rest = next.unwrap_or_default();
        }
        (pairs, rest)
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
    fn values_are_set_as_helm_sets_them() {
        let mut values = Node::empty_map();
        Assignment::as_typed(r"a.b\.c=x\,y,n=010,l[1].k=true,m={1,z}").apply_to(&mut values);

        let expected = "{a: {b.c: 'x,y'}, n: '010', l: [null, {k: true}], m: [1, z]}";
        assert!(values == yaml::parse_text(expected).unwrap(), "{}", yaml::emit(&values));
    }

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
            let is_on_way = |set: &KeyPath| set.starts_with(&path) || path.starts_with(set);
            assert_eq!(Assignment::as_typed(text).paths().iter().any(is_on_way), touches, "{case}");
        }
    }
}
