//! One node as it is read: what it holds in the run's dialect, and the words for when it doesn't.

use super::fault::{Decoded, Fault, NodeId};
use super::run::{Dialect, Run};
use super::secrets;
use crate::diagnostic::{Severity, Span, invalid};
use crate::yaml::{Key, Node, Value, scalar};

/// A struct's field with this name is read from the keys that the struct lacks. It is serde's
/// `flatten`, without the buffering that loses places and turns `1.10` into `1.1`.
pub const FLATTENED: &str = "..";

#[derive(Clone, Copy)]
pub struct Decoder<'a> {
    pub node: &'a Node,
    /// `None` for the root, and for a list's item.
    key: Option<&'a Key>,
    run: &'a Run,
    /// For a [`FLATTENED`] field, the fields of the struct around it.
    outer_fields: &'static [&'static str],
}

impl<'a> Decoder<'a> {
    pub fn new(node: &'a Node, run: &'a Run) -> Self {
        Self { node, key: None, run, outer_fields: &[] }
    }

    /// The same node, read as the [`FLATTENED`] field of a struct with these fields.
    pub fn flattened_into(self, outer_fields: &'static [&'static str]) -> Self {
        Self { outer_fields, ..self }
    }

    /// A list's items, less those that are left out.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let kept = self.node.items().iter().filter(move |item| !self.is_left_out(item));
        kept.map(move |item| Self::new(item, self.run))
    }

    /// A map's entries, less those that are left out.
    pub fn entries(self) -> impl Iterator<Item = (&'a Key, Self)> {
        let kept = self.node.entries().filter(move |(_, value)| !self.is_left_out(value));
        kept.map(move |(key, value)| (key, Self { key: Some(key), ..Self::new(value, self.run) }))
    }

    fn is_left_out(self, child: &Node) -> bool {
        self.run.is_left_out(NodeId::of(child))
    }

    /// The place to report: a scalar is best shown by itself, and anything else by its key.
    pub fn span(self) -> Option<&'a Span> {
        if self.node.text().is_some() {
            self.node.span.as_ref()
        } else {
            self.key_span().or(self.node.span.as_ref())
        }
    }

    fn key_span(self) -> Option<&'a Span> {
        self.key?.span.as_ref()
    }

    pub fn text(self) -> Decoded<&'a str> {
        if self.run.dialect == Dialect::AsTyped
            && let Value::Bare(text) | Value::Text(text) = &self.node.value
        {
            return Ok(text);
        }
        if self.node.is_null() {
            return Ok("");
        }
        if let Some(text) = self.node.as_string() {
            return Ok(text);
        }

        let mut fault = self.expected("a string");
        fault.finding.help = self.node.text().map(|text| format!("quote it: \"{text}\""));
        Err(fault)
    }

    /// A boolean, even in quotes: Terraform turns the booleans of a mixed map into strings.
    pub fn boolean(self) -> Decoded<bool> {
        let boolean = self.node.text().and_then(scalar::boolean);
        boolean.ok_or_else(|| self.expected("`true` or `false`"))
    }

    /// A whole number. In topogen's files, digits are decimal and may be quoted.
    pub fn integer(self) -> Decoded<i64> {
        if self.run.dialect == Dialect::AsTyped
            && let Some(text) = self.node.text()
            && let Ok(decimal) = text.parse()
        {
            return Ok(decimal);
        }
        self.node.as_int().ok_or_else(|| self.expected("a whole number"))
    }

    /// Passes a list, and null as an empty one.
    pub fn require_list(self) -> Decoded<()> {
        if self.node.as_list().is_none() && !self.node.is_null() {
            return Err(self.expected("a list"));
        }
        Ok(())
    }

    /// Passes a map, and null as an empty one.
    pub fn require_map(self) -> Decoded<()> {
        if self.node.as_map().is_none() && !self.node.is_null() {
            return Err(self.expected("a map"));
        }
        Ok(())
    }

    /// Reports each key that is neither one of `fields` nor an outer struct's, and leaves it out.
    pub fn report_unknown_keys(self, fields: &[&str]) {
        let severity = match self.run.dialect {
            Dialect::AsTyped => Severity::Error,
            Dialect::Kubernetes => Severity::Warning,
        };
        let all_fields = fields.iter().chain(self.outer_fields);

        for (key, value) in self.entries() {
            if all_fields.clone().any(|field| *field == key.as_str()) {
                continue;
            }

            let known = all_fields.clone().filter(|field| **field != FLATTENED);
            let finding = invalid(format!("unknown key `{key}`")).at(&key.span).suggest(key, known);
            self.run.report(finding.severity(severity));
            self.run.leave_out(NodeId::of(value.node));
        }
    }

    /// Places `fault` at this node, unless a node inside it has taken the blame.
    pub fn take_blame(self, fault: Fault) -> Fault {
        if fault.culprit.is_some() {
            return fault;
        }

        let is_follow_on = self.run.dialect == Dialect::AsTyped
            && self.node.children().any(|child| self.is_left_out(child));
        Fault {
            finding: Box::new(secrets::hide_values(fault.finding.at(self.span()), self.node)),
            culprit: Some(NodeId::of(self.node)),
            is_follow_on,
        }
    }

    /// Places `fault` at this node's key.
    pub fn blame_key(self, fault: Fault) -> Fault {
        let key = self.key.map_or("", Key::as_str);

        Fault {
            finding: Box::new(secrets::hide(fault.finding.at(self.key_span()), key)),
            culprit: Some(NodeId::of(self.node)),
            is_follow_on: false,
        }
    }

    fn expected(self, wanted: &str) -> Fault {
        let actual = self.description();
        let message = match self.key {
            Some(key) => format!("expected {wanted} for `{key}`, found {actual}"),
            None => format!("expected {wanted}, found {actual}"),
        };
        invalid(message).into()
    }

    /// What this node is, for a message. A manifest's strings may be secret, and are not quoted.
    fn description(self) -> String {
        match &self.node.value {
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a map".into(),
            Value::Bare(text) if scalar::is_null(text) => "nothing".into(),
            Value::Bare(text) if !scalar::is_string(text) => {
                let is_quotable = self.span().is_none_or(|span| span.file.is_quotable());
                if is_quotable || self.node.as_bool().is_some() {
                    format!("an unquoted `{text}`")
                } else {
                    "an unquoted number".into()
                }
            }
            Value::Bare(text) | Value::Text(text) => match self.run.dialect {
                Dialect::AsTyped => format!("the text `{text:.60}`"),
                Dialect::Kubernetes => "a string".into(),
            },
        }
    }
}
