//! Trees to models, through serde, with every fault found and placed in one call.
//!
//! serde stops at the first bad value. The decoder records it, leaves that node out, and reads
//! again. A struct with a field named `..` hands it the keys that the struct lacks: this is
//! `flatten`, without the buffering that loses places and turns `1.10` into `1.1`.

use std::cell::RefCell;
use std::collections::HashSet;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::located::{HANDED, WITH_NODE};
use super::{Key, Node, Value};
use crate::diagnostic::{Finding, Findings, Result, Severity, Span, invalid, limits};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// topogen's files: a scalar is the text that was typed, and an unknown key is an error.
    AsTyped,
    /// The API server's view: a bare `true` is no string, and an unknown key is dropped with a
    /// warning.
    Kubernetes,
}

pub fn decode<T: DeserializeOwned>(node: &Node, dialect: Dialect) -> Result<T> {
    let mut findings = Findings::default();
    match decode_leniently(node, dialect, &mut findings) {
        Some(value) if !findings.has_errors() => Ok(value),
        _ => Err(findings),
    }
}

/// As much of the model as the tree gives, so that later checks can report their faults too.
pub fn decode_leniently<T: DeserializeOwned>(
    node: &Node,
    dialect: Dialect,
    findings: &mut Findings,
) -> Option<T> {
    let run = Run { dialect, left_out: RefCell::default(), findings: RefCell::default() };
    let mut value = None;
    for _ in 0..limits::BAD_VALUES {
        let decoder = Decoder { node, key: None, run: &run, outer: &[] };
        match decoder.placing(T::deserialize(decoder)) {
            Ok(decoded) => value = Some(decoded),
            Err(Fault { finding, node: culprit, is_echo }) => {
                run.findings.borrow_mut().extend((!is_echo).then_some(*finding));
                let is_new = culprit.is_some_and(|id| run.left_out.borrow_mut().insert(id));
                if is_new && culprit != Some(identity(node)) {
                    continue;
                }
            }
        }
        break;
    }
    findings.extend(run.findings.into_inner());
    value
}

const REST: &str = "..";

fn identity(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

struct Run {
    dialect: Dialect,
    left_out: RefCell<HashSet<usize>>,
    findings: RefCell<Vec<Finding>>,
}

#[derive(Debug)]
struct Fault {
    finding: Box<Finding>,
    node: Option<usize>,
    /// Only follows from a fault that is already reported.
    is_echo: bool,
}

type Decoded<T> = std::result::Result<T, Fault>;

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self { finding: Box::new(finding), node: None, is_echo: false }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.finding.message)
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        invalid(message.to_string()).into()
    }

    fn unknown_variant(typed: &str, known: &'static [&'static str]) -> Self {
        invalid(format!("unknown value `{typed}`")).suggest(typed, known).into()
    }

    fn missing_field(field: &'static str) -> Self {
        invalid(format!("`{field}` is missing")).into()
    }
}

#[derive(Clone, Copy)]
struct Decoder<'a> {
    node: &'a Node,
    key: Option<&'a Key>,
    run: &'a Run,
    /// The fields of the struct whose `..` this is.
    outer: &'static [&'static str],
}

impl<'a> Decoder<'a> {
    fn child(self, key: Option<&'a Key>, node: &'a Node) -> Option<Self> {
        let is_left_out = self.run.left_out.borrow().contains(&identity(node));
        (!is_left_out).then_some(Self { node, key, run: self.run, outer: &[] })
    }

    fn entries(self) -> impl Iterator<Item = (&'a Key, Self)> {
        self.node.entries().filter_map(move |(key, node)| Some((key, self.child(Some(key), node)?)))
    }

    /// A scalar is best shown by itself, and a collection by its key.
    fn span(&self) -> Option<&Span> {
        let key = self.key.filter(|_| self.node.text().is_none());
        key.and_then(|key| key.span.as_ref()).or(self.node.span.as_ref())
    }

    /// Blames this node for a fault that no node inside it has taken.
    fn placing<T>(self, result: Decoded<T>) -> Decoded<T> {
        result.map_err(|fault| {
            if fault.node.is_some() {
                return fault;
            }
            let mut children =
                self.node.items().iter().chain(self.node.entries().map(|(_, node)| node));
            Fault {
                is_echo: self.run.dialect == Dialect::AsTyped
                    && children.any(|child| self.child(None, child).is_none()),
                finding: Box::new(fault.finding.at(self.span())),
                node: Some(identity(self.node)),
            }
        })
    }

    fn expected(self, wanted: &str) -> Fault {
        let found = match &self.node.value {
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a map".into(),
            _ if self.node.is_null() => "nothing".into(),
            Value::Bare(text) if self.node.as_string().is_none() => format!("an unquoted `{text}`"),
            _ if self.run.dialect == Dialect::Kubernetes => "a string".into(),
            Value::Bare(text) | Value::Text(text) => format!("the text `{text:.60}`"),
        };
        let subject = self.key.map_or_else(String::new, |key| format!(" for `{key}`"));
        invalid(format!("expected {wanted}{subject}, found {found}")).into()
    }

    fn text(self) -> Decoded<&'a str> {
        match (&self.node.value, self.run.dialect) {
            (Value::Bare(text) | Value::Text(text), Dialect::AsTyped) => Ok(text),
            _ if self.node.is_null() => Ok(""),
            _ => self.node.as_string().ok_or_else(|| {
                let mut fault = self.expected("a string");
                fault.finding.help = self.node.text().map(|text| format!("quote it: \"{text}\""));
                fault
            }),
        }
    }

    fn expect_map(self) -> Decoded<()> {
        // An empty section is an empty map.
        if self.node.as_map().is_some() || self.node.is_null() {
            Ok(())
        } else {
            Err(self.expected("a map"))
        }
    }

    fn report_unknown(self, key: &Key, value: &Node, fields: &[&str]) {
        let known = fields.iter().chain(self.outer).filter(|field| **field != REST);
        let severity = match self.run.dialect {
            Dialect::AsTyped => Severity::Error,
            Dialect::Kubernetes => Severity::Warning,
        };
        let finding = invalid(format!("unknown key `{key}`")).at(&key.span).suggest(key, known);
        self.run.findings.borrow_mut().push(finding.severity(severity));
        self.run.left_out.borrow_mut().insert(identity(value));
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
            self.deserialize_i64(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Decoder<'_> {
    type Error = Fault;

    /// Strings, and whatever no model asks for.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        // Terraform turns the booleans of a mixed map into strings.
        let value = self.node.text().and_then(super::scalar::boolean);
        visitor.visit_bool(value.ok_or_else(|| self.expected("`true` or `false`"))?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let number = match self.run.dialect {
            Dialect::AsTyped => {
                self.node.text().and_then(|text| text.parse().ok()).or_else(|| self.node.as_int())
            }
            Dialect::Kubernetes => self.node.as_int(),
        };
        let number = number.ok_or_else(|| self.expected("a whole number"))?;
        visitor
            .visit_i64(number)
            .map_err(|_: Fault| invalid(format!("{number} is out of range")).into())
    }

    integers!(deserialize_i32 deserialize_u32 deserialize_u64);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Decoded<V::Value> {
        if name == WITH_NODE {
            HANDED.set(Some((self.node.clone(), self.span().cloned())));
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        if self.node.as_list().is_none() && !self.node.is_null() {
            return Err(self.expected("a list"));
        }
        visitor.visit_seq(Items(self.node.items().iter().filter_map(|item| self.child(None, item))))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.expect_map()?;
        let entries = self.entries().map(|(key, value)| (&**key, value));
        visitor.visit_map(Entries { entries, value: None })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Decoded<V::Value> {
        self.expect_map()?;
        let rest = fields.contains(&REST).then_some((REST, Self { outer: fields, ..self }));
        let own = |key: &str| key != REST && fields.contains(&key);
        if rest.is_none() {
            for (key, value) in
                self.entries().filter(|(key, _)| !own(key) && !self.outer.contains(&&***key))
            {
                self.report_unknown(key, value.node, fields);
            }
        }
        let entries = self.entries().filter(|(key, value)| own(key) && !value.node.is_null());
        let entries = entries.map(|(key, value)| (&**key, value)).chain(rest);
        visitor.visit_map(Entries { entries, value: None })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Decoded<V::Value> {
        visitor.visit_enum(self.text()?.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 u8 u16 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

struct Items<I>(I);

impl<'de, 'a, I: Iterator<Item = Decoder<'a>>> de::SeqAccess<'de> for Items<I> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        self.0.next().map(|item| item.placing(seed.deserialize(item))).transpose()
    }
}

struct Entries<'a, I> {
    entries: I,
    value: Option<Decoder<'a>>,
}

impl<'de, 'a, I: Iterator<Item = (&'a str, Decoder<'a>)>> de::MapAccess<'de> for Entries<'a, I> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = Some(value);
        seed.deserialize(key.into_deserializer()).map(Some).map_err(|fault: Fault| Fault {
            finding: Box::new(fault.finding.at(value.key.and_then(|key| key.span.as_ref()))),
            node: Some(identity(value.node)),
            is_echo: false,
        })
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<S::Value> {
        let value = self.value.take().ok_or_else(|| invalid("a value without a key"))?;
        value.placing(seed.deserialize(value))
    }
}
