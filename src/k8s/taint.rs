//! Taints and tolerations, and the rule that matches them for pods.

use schemars::JsonSchema;
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::label;
use super::validation::{Validity, require, validated};
use crate::diagnostic::nearest;
use crate::yaml::{Shape, schema_as};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

/// The effects of one kind of taint: pods and bare-metal servers have different ones.
pub trait Effects: Copy + std::fmt::Debug {
    /// Reads an effect as a topology spells it; `""` where none is given.
    fn parse(text: &str) -> Result<Self, String>;
}

impl Effects for Effect {
    fn parse(text: &str) -> Result<Self, String> {
        const KNOWN: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
        const ADVICE: &str = "use `NoSchedule`, `PreferNoSchedule` or `NoExecute`";

        // The capitals are how the clouds' APIs spell them.
        match text {
            "NoSchedule" | "NO_SCHEDULE" => Ok(Self::NoSchedule),
            "PreferNoSchedule" | "PREFER_NO_SCHEDULE" => Ok(Self::PreferNoSchedule),
            "NoExecute" | "NO_EXECUTE" => Ok(Self::NoExecute),
            "" => Err(format!("a taint needs an effect, as in `key=value:NoSchedule`; {ADVICE}")),
            "NoBind" | "Evict" => {
                Err(format!("`{text}` is an effect for `serverPools`; on nodes {ADVICE}"))
            }
            _ => match nearest(text, KNOWN) {
                Some(effect) => Err(format!("unknown effect `{text}`; did you mean `{effect}`?")),
                None => Err(format!("unknown effect `{text}`; {ADVICE}")),
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Taint<E = Effect> {
    pub key: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    pub effect: E,
}

impl Taint {
    pub fn no_schedule(key: &str, value: &str) -> Self {
        Self { key: key.into(), value: value.into(), effect: Effect::NoSchedule }
    }

    /// Whether it keeps out a pod that does not tolerate it.
    pub fn blocks(&self) -> bool {
        self.effect != Effect::PreferNoSchedule
    }

    pub fn is_tolerated_by<'a>(
        &self,
        tolerations: impl IntoIterator<Item = &'a Toleration>,
    ) -> bool {
        tolerations.into_iter().any(|toleration| toleration.tolerates(self))
    }
}

impl<E: Effects> Taint<E> {
    pub fn new(key: &str, value: &str, effect: &str) -> Result<Self, String> {
        let in_taint = |problem| format!("in a taint: {problem}");
        label::check_key(key).map_err(in_taint)?;
        label::check_value(value).map_err(in_taint)?;

        Ok(Self { key: key.into(), value: value.into(), effect: E::parse(effect)? })
    }

    /// The narrowest toleration for this taint.
    pub fn toleration(&self) -> Toleration<E> {
        let (operator, value) = if self.value.is_empty() {
            (TolerationOperator::Exists, None)
        } else {
            (TolerationOperator::Equal, Some(self.value.clone()))
        };

        Toleration {
            key: Some(self.key.clone()),
            operator: Some(operator),
            value,
            effect: Some(self.effect),
            toleration_seconds: None,
        }
    }
}

impl<E: Effects> std::str::FromStr for Taint<E> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Self::new(key, value, effect)
    }
}

impl<E: Effects> std::fmt::Display for Taint<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{:?}", self.key, self.value, self.effect)
    }
}

/// A taint; also written `key=value:Effect`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Taint")]
struct TaintFields {
    key: String,
    #[serde(default)]
    value: String,
    #[serde(default)]
    effect: String,
}

impl<'de, E: Effects> Deserialize<'de> for Taint<E> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let taint = match Shape::<String, TaintFields>::deserialize(deserializer)? {
            Shape::Scalar(text) => text.parse(),
            Shape::Collection(fields) => Self::new(&fields.key, &fields.value, &fields.effect),
        };
        taint.map_err(D::Error::custom)
    }
}

schema_as!(<E> Taint<E>, Shape<String, TaintFields>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TolerationOperator {
    Equal,
    Exists,
}

/// Every field is optional so that a toleration is written back as it was given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", deny_unknown_fields)]
#[serde(bound(deserialize = "E: Deserialize<'de>"))]
#[schemars(!remote, bound = "E: JsonSchema + Serialize")]
pub struct Toleration<E = Effect> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(default, deserialize_with = "empty_is_unset", skip_serializing_if = "Option::is_none")]
    pub operator: Option<TolerationOperator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(
        default = "Option::<E>::default",
        deserialize_with = "empty_is_unset",
        skip_serializing_if = "Option::is_none"
    )]
    pub effect: Option<E>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toleration_seconds: Option<i64>,
}

validated!(Toleration);

fn empty_is_unset<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.is_empty() {
        return Ok(None);
    }
    T::deserialize(text.into_deserializer()).map(Some)
}

impl<E> Toleration<E> {
    pub fn key(&self) -> &str {
        self.key.as_deref().unwrap_or_default()
    }

    pub fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    pub fn takes_any_value(&self) -> bool {
        self.operator == Some(TolerationOperator::Exists)
    }
}

impl Toleration {
    /// Tolerates the taints with this key and effect, whatever their value.
    pub fn exists(key: &str, effect: Effect) -> Self {
        Taint { key: key.into(), value: String::new(), effect }.toleration()
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.effect.is_none_or(|effect| effect == taint.effect)
            && (self.key().is_empty() || self.key() == taint.key)
            && (self.takes_any_value() || self.value() == taint.value)
    }

    /// Whether this tolerates every taint that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let covers_effect = self.effect.is_none() || self.effect == other.effect;
        let covers_key = self.key().is_empty() || self.key() == other.key();
        let has_same_value = !other.takes_any_value() && self.value() == other.value();

        covers_effect && covers_key && (self.takes_any_value() || has_same_value)
    }

    fn validate(&self) -> Validity {
        if self.key().is_empty() {
            require(self.takes_any_value(), "a toleration without a key needs `operator: Exists`")?;
        } else {
            label::check_key(self.key())?;
        }

        require(
            !self.takes_any_value() || self.value().is_empty(),
            "a toleration with `operator: Exists` takes no value",
        )?;
        require(
            self.toleration_seconds.is_none() || self.effect == Some(Effect::NoExecute),
            "`tolerationSeconds` needs `effect: NoExecute`",
        )?;
        label::check_value(self.value())
    }
}

impl<E: Effects> std::fmt::Display for Toleration<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.key().is_empty() { "*" } else { self.key() })?;
        if !self.takes_any_value() {
            write!(f, "={}", self.value())?;
        }
        if let Some(effect) = self.effect {
            write!(f, ":{effect:?}")?;
        }
        Ok(())
    }
}

/// The taints that each need a toleration of their own: neither `present` nor the toleration of an
/// earlier one covers them.
pub fn needing_tolerations<'a>(
    taints: impl IntoIterator<Item = &'a Taint>,
    present: &[Toleration],
) -> Vec<&'a Taint> {
    let mut needing = Vec::new();
    let mut added = Vec::new();

    for taint in taints {
        if !taint.is_tolerated_by(present.iter().chain(&added)) {
            needing.push(taint);
            added.push(taint.toleration());
        }
    }
    needing
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &[&str] =
        &["a", "x.io/", "010", "=", "=b", ":", ":NoSchedule", ":NO_EXECUTE", " ", "é", "-"];
    const WELL_FORMED: &str = r"(x\.io/)?(a|010)(=|=b)?:(NoSchedule|PreferNoSchedule|NO_EXECUTE)";

    fn assert_reads_back_and_is_tolerated(taint: &Taint) {
        assert_eq!(taint.to_string().parse().as_ref(), Ok(taint));
        assert!(taint.toleration().tolerates(taint));
        assert_eq!(taint.toleration().validate(), Ok(()));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_well_formed_taint_reads_back_and_is_tolerated(text in WELL_FORMED) {
            assert_reads_back_and_is_tolerated(&text.parse().unwrap());
        }

        #[test]
        fn any_other_text_is_refused_or_does_so_too(pieces in vec(select(PIECES), 0..5)) {
            if let Ok(taint) = pieces.concat().parse() {
                assert_reads_back_and_is_tolerated(&taint);
            }
        }
    }
}
