//! Names of clusters, apps, pools and profiles. They become paths, so each is one plain segment.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

const LONGEST: usize = 200;

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if is_plain_segment(&name) {
            return Ok(Self(name));
        }

        Err(format!(
            "`{name:.250}` can't be a name: it must be one plain path segment of up to {LONGEST} \
             letters, digits, `-`, `_` and `.`, starting with a letter or digit"
        ))
    }
}

fn is_plain_segment(name: &str) -> bool {
    name.len() <= LONGEST
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !name.ends_with('.')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

impl std::str::FromStr for Name {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.to_owned().try_into()
    }
}

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// `stem`, `stem-2`, `stem-3` and so on, without end.
pub fn numbered(stem: &str) -> impl Iterator<Item = String> {
    let with_numbers = (2_u64..).map(move |number| format!("{stem}-{number}"));
    std::iter::once(stem.to_owned()).chain(with_numbers)
}

/// A name for a pool that has none, from the first of its taints and labels that gives one.
/// It is added to `taken`.
pub fn pool_name<'a>(
    keys_and_values: impl IntoIterator<Item = (&'a str, &'a str)>,
    fallback: &'a str,
    taken: &mut BTreeSet<String>,
) -> String {
    let mut candidates = keys_and_values.into_iter().map(|(key, value)| telling_word(key, value));
    let stem = candidates.find(|name| name.parse::<Name>().is_ok()).unwrap_or(fallback);

    let name = numbered(stem).find(|name| !taken.contains(name)).unwrap_or_default();
    taken.insert(name.clone());
    name
}

/// What a label or a taint says about its pool: its value, or for a mere flag the end of its key.
fn telling_word<'a>(key: &'a str, value: &'a str) -> &'a str {
    match value {
        "" | "true" => key.rsplit('/').next().unwrap_or(key),
        _ => value,
    }
}
