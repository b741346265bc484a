//! Holds an object to [the list of its fields](TABLE) before it is read.
//!
//! A reader looks up the fields that it knows, and takes one that it doesn't find for absent. That is
//! sound only after this check: no field is misspelt, new or of another shape.
//!
//! It is a table, since a type for each object would have hundreds of fields that nothing reads. A test
//! holds it to the CRDs.

use std::sync::LazyLock;

use crate::diagnostic::{Doubt, nearest};
use crate::k8s::manifest::Manifest;
use crate::release::unknown;
use crate::yaml::{self, Key, Node};

const NO_BEARING: &str = "no bearing";
const IN_DOUBT: &str = "in doubt";

static TABLE: LazyLock<Node> =
    LazyLock::new(|| yaml::parse_text(include_str!("fields.yaml")).unwrap_or_default());

/// Checks an object by its kind.
pub fn check_object(object: &Manifest) -> Result<(), Doubt> {
    let kind = object.resource_type().kind;
    let Some(shape) = TABLE.get(kind) else { return Ok(()) };

    let checked = Checker { subject: &format!("the {kind}") }.value(object, shape, "");
    checked.map_err(|doubt| doubt.or_at(&object.span))
}

/// Checks a part of an object, by its name in the table.
pub fn check_part(name: &str, part: &Node) -> Result<(), Doubt> {
    let shape = TABLE.get(name).cloned().unwrap_or_default();
    Checker { subject: "it" }.value(part, &shape, name)
}

pub fn has_no_bearing(part: &str, field: &str) -> bool {
    TABLE.at([part, NO_BEARING, field]).is_some()
}

/// Spells the fields of a part as the table does, for a file that is read without regard to case.
pub fn correct_case(name: &str, part: &Node) -> Node {
    with_case_of(&TABLE.get(name).cloned().unwrap_or_default(), part)
}

fn with_case_of(shape: &Node, value: &Node) -> Node {
    let mut corrected = match (shape.items(), shape.as_map()) {
        ([of_items], _) if value.as_list().is_some() => {
            value.items().iter().map(|item| with_case_of(of_items, item)).collect()
        }
        (_, Some(_)) if value.as_map().is_some() => {
            let mut map = Node::empty_map();
            for (key, inner) in value.entries() {
                let mut known = shape.entries().chain(shape.entries_at(NO_BEARING));
                match known.find(|(name, _)| name.eq_ignore_ascii_case(key)) {
                    Some((name, of_field)) => {
                        map.set([name.as_str()], with_case_of(of_field, inner))
                    }
                    None => _ = map.map_mut().insert(key.clone(), inner.clone()),
                }
            }
            map
        }
        _ => return value.clone(),
    };
    corrected.span = value.span.clone();
    corrected
}

struct Checker<'a> {
    subject: &'a str,
}

impl Checker<'_> {
    fn value(&self, value: &Node, shape: &Node, path: &str) -> Result<(), Doubt> {
        if value.is_null() {
            return Ok(());
        }
        if let Some(expected) = unmet_type(value, shape) {
            let cause = format!("{} must have {expected} at `{path}`", self.subject);
            return Err(Doubt::new(cause).or_at(&value.span));
        }

        if let [of_items] = shape.items() {
            for item in value.items() {
                self.value(item, of_items, &format!("{path}[]"))?;
            }
        } else if shape.as_map().is_some() {
            for (key, inner) in value.entries() {
                self.field(key, inner, shape, path).map_err(|doubt| doubt.or_at(&key.span))?;
            }
        }
        Ok(())
    }

    /// `shape` and `parent` are those of the map that has the field.
    fn field(&self, key: &Key, value: &Node, shape: &Node, parent: &str) -> Result<(), Doubt> {
        let subject = self.subject;
        let path = if parent.is_empty() { key.to_string() } else { format!("{parent}.{key}") };

        if let Some(of_field) = shape.get(key) {
            return self.value(value, of_field, &path);
        }
        if let Some(of_field) = shape.at([NO_BEARING, key]) {
            let is_filled_in_later = value.text().and_then(unknown::first_in).is_some();
            return if is_filled_in_later { Ok(()) } else { self.value(value, of_field, &path) };
        }
        if let Some(effect) = shape.at([IN_DOUBT, key]).and_then(Node::text) {
            if value.is_empty() || value.as_bool() == Some(false) {
                return Ok(());
            }
            return Err(format!("{subject} has `{path}`, which {effect}").into());
        }

        let known = shape.entries().chain(shape.entries_at(NO_BEARING));
        let advice = match nearest(key, known.map(|(name, _)| name.as_str())) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "correct it, or waive it if it has no bearing on pods".into(),
        };
        Err(format!("{subject} has the field `{path}`, which topogen does not know: {advice}")
            .into())
    }
}

/// What `shape` asks for, if `value` is not that.
fn unmet_type(value: &Node, shape: &Node) -> Option<String> {
    let is_text = |value: &Node| value.as_string().is_some() || value.is_null();

    let (is_met, expected) = match shape.text() {
        None if shape.as_list().is_some() => (value.as_list().is_some(), "a list"),
        None | Some("map") => (value.as_map().is_some(), "a map"),
        Some("list") => (value.as_list().is_some(), "a list"),
        Some("texts") => {
            (value.as_map().is_some() && value.children().all(is_text), "a map of strings")
        }
        Some("text") => (is_text(value), "a string"),
        Some("flag") => (value.as_bool().is_some(), "`true` or `false`"),
        Some("number") => (value.as_int().is_some(), "a whole number"),
        Some("any") => (true, ""),
        Some(words) => {
            let is_one = words.split('|').any(|word| value.text() == Some(word));
            return (!is_one).then(|| format!("one of {}", words.replace('|', ", ")));
        }
    };
    (!is_met).then(|| expected.into())
}
