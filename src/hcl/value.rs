//! Terraform's values. Any leaf of one may be unknown.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::fault::{Fault, Outcome};
use crate::diagnostic::{Doubt, Span};
use crate::yaml::{self, Node, marker};

/// What a value counts for against the limit of size, besides its text.
const LEAST_BYTES: u64 = 16;

#[derive(Clone)]
pub struct Value {
    pub kind: Kind,
    /// Where it is written.
    pub span: Option<Span>,
    /// Values share their parts, so these are kept to make a check of the whole cost nothing.
    pub(super) bytes: u64,
    pub(super) depth: usize,
    has_unknown: bool,
}

#[derive(Clone)]
pub enum Kind {
    Unknown(Arc<Doubt>, Hint),
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    Sequence(SequenceType, Arc<[Value]>),
    Mapping(MappingType, Arc<Entries>),
}

pub type Entries = BTreeMap<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub enum SequenceType {
    Tuple,
    List,
    Set,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MappingType {
    Object,
    Map,
}

/// What is known of an unknown value all the same.
#[derive(Clone)]
pub enum Hint {
    None,
    /// It is this text, with a [marker] for each part that is not known.
    Text(Arc<str>),
    /// It is the Base64 of such a text.
    Base64(Arc<str>),
    /// It is this instance of a resource or a module, whose attributes are worked out one by one.
    Instance(usize),
    /// It is an attribute of this instance of a resource.
    AttributeOf(usize),
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Self {
        let mut value =
            Self { kind: Kind::Null, span: None, bytes: LEAST_BYTES, depth: 0, has_unknown: false };

        match &kind {
            Kind::Text(text) | Kind::Unknown(_, Hint::Text(text) | Hint::Base64(text)) => {
                value.bytes += text.len() as u64;
            }
            Kind::Mapping(_, entries) => {
                value.bytes += entries.keys().map(|key| key.len() as u64).sum::<u64>()
            }
            _ => {}
        }
        for child in kind.children() {
            value.bytes = value.bytes.saturating_add(child.bytes);
            value.depth = value.depth.max(child.depth + 1);
            value.has_unknown |= child.has_unknown;
        }

        value.has_unknown |= matches!(kind, Kind::Unknown(..));
        Self { kind, ..value }
    }
}

impl Kind {
    fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, entries) = match self {
            Self::Sequence(_, items) => (&items[..], None),
            Self::Mapping(_, entries) => (&[][..], Some(entries.values())),
            _ => (&[][..], None),
        };
        items.iter().chain(entries.into_iter().flatten())
    }
}

impl Value {
    pub fn null() -> Self {
        Kind::Null.into()
    }

    pub fn unknown(doubt: Doubt, hint: Hint) -> Self {
        Kind::Unknown(Arc::new(doubt), hint).into()
    }

    /// Text that has a marker in it if there is a `doubt`.
    pub fn text_with(text: &str, doubt: Option<Doubt>) -> Self {
        match doubt {
            Some(doubt) => Self::unknown(doubt, Hint::Text(text.into())),
            None => text.into(),
        }
    }

    pub fn sequence(of_type: SequenceType, items: impl IntoIterator<Item = Self>) -> Self {
        Kind::Sequence(of_type, items.into_iter().collect()).into()
    }

    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence(SequenceType::Tuple, items)
    }

    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::sequence(SequenceType::List, items.into_iter().map(T::into))
    }

    /// An unknown item may be the same as another, so then not even the length is known.
    pub fn set(mut items: Vec<Self>) -> Outcome<Self> {
        for item in &items {
            item.outside()?;
        }
        items.sort_by(Self::order);
        items.dedup_by(|a, b| !a.has_unknown && a.order(b).is_eq());
        Ok(Self::sequence(SequenceType::Set, items))
    }

    pub fn mapping(of_type: MappingType, entries: Entries) -> Self {
        Kind::Mapping(of_type, Arc::new(entries)).into()
    }

    pub fn object<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        Self::mapping(MappingType::Object, entries.collect())
    }

    /// A tree of YAML or JSON, in which each text with a marker is unknown by `doubt`.
    pub fn of_node(node: &Node, doubt: Option<&Doubt>) -> Self {
        let is_marked = |text: &str| doubt.is_some() && marker::first_in(text).is_some();

        let value = match (&node.value, doubt) {
            (yaml::Value::Map(map), Some(doubt)) if map.keys().any(|key| is_marked(key)) => {
                Self::unknown(doubt.clone(), Hint::None)
            }
            (yaml::Value::Map(map), _) => Self::object(
                map.iter().map(|(key, inner)| (key.as_str(), Self::of_node(inner, doubt))),
            ),
            (yaml::Value::List(items), _) => {
                Self::tuple(items.iter().map(|item| Self::of_node(item, doubt)))
            }
            _ => match node.to_json() {
                serde_json::Value::String(text) => {
                    Self::text_with(&text, doubt.filter(|_| is_marked(&text)).cloned())
                }
                serde_json::Value::Bool(flag) => flag.into(),
                other => other.as_f64().map_or_else(Self::null, Self::from),
            },
        };
        value.or_at(node.span.as_ref())
    }

    /// Puts it at `span`, unless it has a place already, or that is no line of a user's.
    pub fn or_at(self, span: Option<&Span>) -> Self {
        let span = self.span.or_else(|| span.filter(|span| !span.is_in_render()).cloned());
        Self { span, ..self }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// Whether it is unknown, and may turn out to be of any type, or null.
    pub fn may_be_anything(&self) -> bool {
        matches!(self.kind, Kind::Unknown(_, Hint::None | Hint::AttributeOf(_)))
    }

    /// Its kind, unless that is unknown. What is inside may still be.
    pub fn outside(&self) -> Outcome<&Kind> {
        match &self.kind {
            Kind::Unknown(doubt, _) => Err(Fault::Unknown(Doubt::clone(doubt))),
            kind => Ok(kind),
        }
    }

    /// The cause of its first unknown leaf.
    pub fn doubt(&self) -> Option<&Doubt> {
        match &self.kind {
            Kind::Unknown(doubt, _) => Some(doubt),
            kind => kind.children().find(|child| child.has_unknown)?.doubt(),
        }
    }

    /// Itself, if it is known throughout.
    pub fn known(&self) -> Outcome<&Self> {
        self.doubt().map_or(Ok(self), |doubt| Err(Fault::Unknown(doubt.clone())))
    }

    pub fn text(&self) -> Outcome<Arc<str>> {
        match self.outside()? {
            Kind::Text(text) => Ok(Arc::clone(text)),
            Kind::Bool(flag) => Ok(flag.to_string().into()),
            // Adding 0 makes a negative zero plain.
            Kind::Number(number) => Ok((number + 0.0).to_string().into()),
            _ => Err(Fault::invalid("a string is required")),
        }
    }

    /// Its text with a marker for what is unknown, and the cause of that.
    pub fn outline(&self) -> Outcome<(Arc<str>, Option<Doubt>)> {
        match &self.kind {
            Kind::Unknown(doubt, Hint::Text(text)) => {
                Ok((Arc::clone(text), Some(Doubt::clone(doubt))))
            }
            Kind::Unknown(doubt, _) => {
                Ok((marker::of_terraform().into(), Some(Doubt::clone(doubt))))
            }
            _ => Ok((self.text()?, None)),
        }
    }

    pub fn number(&self) -> Outcome<f64> {
        let number = match self.outside()? {
            Kind::Number(number) => Some(*number),
            Kind::Text(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        };
        number.ok_or_else(|| Fault::invalid("a number is required"))
    }

    pub fn whole_number(&self) -> Outcome<i64> {
        let number = self.number()?;
        if number.fract() == 0.0 {
            Ok(number as i64)
        } else {
            Err(Fault::invalid("a whole number is required"))
        }
    }

    pub fn index(&self) -> Outcome<usize> {
        usize::try_from(self.whole_number()?)
            .map_err(|_| Fault::invalid("the number must not be negative"))
    }

    pub fn flag(&self) -> Outcome<bool> {
        match self.outside()? {
            Kind::Bool(flag) => Ok(*flag),
            Kind::Text(text) if matches!(&**text, "true" | "1") => Ok(true),
            Kind::Text(text) if matches!(&**text, "false" | "0") => Ok(false),
            _ => Err(Fault::invalid("`true` or `false` is required")),
        }
    }

    pub fn items(&self) -> Outcome<&[Self]> {
        match self.outside()? {
            Kind::Sequence(_, items) => Ok(items),
            _ => Err(Fault::invalid("a list, a set or a tuple is required")),
        }
    }

    pub fn entries(&self) -> Outcome<&Entries> {
        match self.outside()? {
            Kind::Mapping(_, entries) => Ok(entries),
            _ => Err(Fault::invalid("a map or an object is required")),
        }
    }

    pub fn is_sequence(&self, wanted: SequenceType) -> bool {
        matches!(self.kind, Kind::Sequence(of_type, _) if of_type == wanted)
    }

    pub fn is_mapping(&self, wanted: MappingType) -> bool {
        matches!(self.kind, Kind::Mapping(of_type, _) if of_type == wanted)
    }

    /// The key and the value of each round of a loop over it.
    pub fn rounds(&self) -> Outcome<Vec<(Self, Self)>> {
        Ok(match self.outside()? {
            Kind::Sequence(SequenceType::Set, items) => {
                items.iter().map(|item| (item.clone(), item.clone())).collect()
            }
            Kind::Sequence(_, items) => {
                (0_usize..).map(Self::from).zip(items.iter().cloned()).collect()
            }
            _ => self
                .entries()?
                .iter()
                .map(|(key, value)| (key.as_str().into(), value.clone()))
                .collect(),
        })
    }

    /// The order of a set's items. For known values, equality in it is that of `==`.
    pub fn order(&self, other: &Self) -> Ordering {
        match (&self.kind, &other.kind) {
            (Kind::Bool(a), Kind::Bool(b)) => a.cmp(b),
            (Kind::Number(a), Kind::Number(b)) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
            (Kind::Text(a), Kind::Text(b)) => a.cmp(b),
            (a, b) if rank(a) != rank(b) => rank(a).cmp(&rank(b)),
            (Kind::Mapping(_, a), Kind::Mapping(_, b)) if a.keys().ne(b.keys()) => {
                a.keys().cmp(b.keys())
            }
            (a, b) => {
                let mut inner = a.children().zip(b.children()).map(|(a, b)| a.order(b));
                let by_length = || a.children().count().cmp(&b.children().count());
                inner.find(|order| order.is_ne()).unwrap_or_else(by_length)
            }
        }
    }
}

/// Values of two types are never equal: a tuple is no list.
fn rank(kind: &Kind) -> u8 {
    match kind {
        Kind::Bool(_) => 0,
        Kind::Number(_) => 1,
        Kind::Text(_) => 2,
        Kind::Null => 3,
        Kind::Unknown(..) => 4,
        Kind::Sequence(of_type, _) => 5 + *of_type as u8,
        Kind::Mapping(of_type, _) => 8 + *of_type as u8,
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Kind::Text(text.into()).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Kind::Bool(flag).into()
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Kind::Number(number).into()
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Kind::Number(number as f64).into()
    }
}
