//! Label keys and values, and the ones that Kubernetes itself defines.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::Validity;
use crate::diagnostic::words::join;

pub const OS: &str = "kubernetes.io/os";
pub const ARCH: &str = "kubernetes.io/arch";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";

/// Each deprecated label, and the label that it repeats.
pub const DEPRECATED: [(&str, &str); 5] = [
    ("beta.kubernetes.io/os", OS),
    ("beta.kubernetes.io/arch", ARCH),
    ("beta.kubernetes.io/instance-type", INSTANCE_TYPE),
    ("failure-domain.beta.kubernetes.io/zone", ZONE),
    ("failure-domain.beta.kubernetes.io/region", REGION),
];

const SYNTAX: &str =
    "letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit";

fn is_word(text: &str, inner: impl Fn(u8) -> bool) -> bool {
    let edges = [text.bytes().next(), text.bytes().next_back()];
    edges.iter().all(|edge| edge.is_some_and(|b| b.is_ascii_alphanumeric()))
        && text.bytes().all(inner)
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, |b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}

pub fn is_dns_subdomain(text: &str) -> bool {
    let is_part =
        |part| is_word(part, |b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
    text.len() <= 253 && text.split('.').all(is_part)
}

pub fn check_key(key: &str) -> Validity {
    match key.split_once('/') {
        Some((prefix, _)) if !is_dns_subdomain(prefix) => Err(format!(
            "invalid label key `{key}`: the part before `/` must be a lower-case DNS name"
        )),
        Some((_, name)) if is_name(name) => Ok(()),
        None if is_name(key) => Ok(()),
        _ => Err(format!("invalid label key `{key}`: a name has 1 to 63 {SYNTAX}")),
    }
}

pub fn check_value(value: &str) -> Validity {
    if value.is_empty() || is_name(value) {
        return Ok(());
    }
    Err(format!("invalid label value `{value}`: a value has up to 63 {SYNTAX}"))
}

/// Whether the key's prefix is one of `domains`, or lies under one.
pub fn is_under(key: &str, domains: &[&str]) -> bool {
    let Some((prefix, _)) = key.split_once('/') else { return false };
    let holds = |domain: &&str| {
        prefix.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
    };
    domains.iter().any(holds)
}

#[derive(
    Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct LabelKey(pub String);

impl TryFrom<String> for LabelKey {
    type Error = String;

    fn try_from(key: String) -> Result<Self, String> {
        check_key(&key).map(|()| Self(key))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct LabelValue(pub String);

impl TryFrom<String> for LabelValue {
    type Error = String;

    fn try_from(value: String) -> Result<Self, String> {
        check_value(&value).map(|()| Self(value))
    }
}

/// Labels, or a `nodeSelector`, sorted by key.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema,
)]
#[schemars(inline)]
pub struct Labels(pub BTreeMap<String, String>);

impl Labels {
    pub fn one(key: &str, value: &str) -> Self {
        Self::from_iter([(key, value)])
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.pairs().all(|(key, value)| self.value(key) == Some(value))
    }
}

impl<'de> Deserialize<'de> for Labels {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let checked = BTreeMap::<LabelKey, LabelValue>::deserialize(deserializer)?;
        Ok(checked.into_iter().map(|(key, value)| (key.0, value.0)).collect())
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl std::ops::Deref for Labels {
    type Target = BTreeMap<String, String>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::ops::DerefMut for Labels {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl std::fmt::Display for Labels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&join(self.pairs().map(|(key, value)| format!("{key}={value}"))))
    }
}
