//! Requirements on labels, and the selectors that are made of them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use super::label::{self, Labels};
use super::validation::{Validity, require, validated};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    /// Karpenter only.
    Gte,
    /// Karpenter only.
    Lte,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", deny_unknown_fields)]
#[schemars(!remote)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

validated!(Requirement, LabelSelector);

impl Requirement {
    pub fn is_in(key: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            key: key.into(),
            operator: Operator::In,
            values: values.into_iter().map(Into::into).collect(),
        }
    }

    pub fn as_ref(&self) -> RequirementRef<'_> {
        RequirementRef { key: &self.key, operator: self.operator, values: &self.values }
    }

    /// Checks that each value could be a label's.
    pub fn check_values(&self) -> Validity {
        for value in &self.values {
            label::check_value(value)?;
        }
        Ok(())
    }

    pub fn is_comparison(&self) -> bool {
        matches!(self.operator, Operator::Gt | Operator::Lt | Operator::Gte | Operator::Lte)
    }

    fn validate(&self) -> Validity {
        label::check_key(&self.key)?;

        let (is_valid, wanted) = match self.operator {
            Operator::In | Operator::NotIn => (!self.values.is_empty(), "at least one value"),
            Operator::Exists | Operator::DoesNotExist => (self.values.is_empty(), "no values"),
            Operator::Gt | Operator::Lt | Operator::Gte | Operator::Lte => {
                (self.values.len() == 1, "exactly one value")
            }
        };
        if !is_valid {
            return Err(format!("operator `{:?}` takes {wanted}", self.operator));
        }
        Ok(())
    }
}

/// A borrowed requirement, which a `nodeSelector` entry is too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RequirementRef<'a> {
    pub key: &'a str,
    pub operator: Operator,
    pub values: &'a [String],
}

impl<'a> RequirementRef<'a> {
    /// One `In` requirement for each entry of a `nodeSelector` or of `matchLabels`.
    pub fn all_of(labels: &'a Labels) -> impl Iterator<Item = Self> + Clone {
        labels.iter().map(|(key, value)| Self {
            key,
            operator: Operator::In,
            values: std::slice::from_ref(value),
        })
    }

    /// Whether a label with this value, or no label, passes.
    pub fn passes(&self, label: Option<&str>) -> bool {
        match self.operator {
            Operator::In => self.lists(label),
            Operator::NotIn => !self.lists(label),
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
            Operator::Gt => self.compare(label).is_some_and(Ordering::is_gt),
            Operator::Lt => self.compare(label).is_some_and(Ordering::is_lt),
            Operator::Gte => self.compare(label).is_some_and(Ordering::is_ge),
            Operator::Lte => self.compare(label).is_some_and(Ordering::is_le),
        }
    }

    fn lists(&self, label: Option<&str>) -> bool {
        label.is_some_and(|label| self.values.iter().any(|value| value == label))
    }

    /// How the label compares with this requirement's value, where both are integers.
    fn compare(&self, label: Option<&str>) -> Option<Ordering> {
        let actual: i64 = label?.parse().ok()?;
        let bound: i64 = self.values.first()?.parse().ok()?;
        Some(actual.cmp(&bound))
    }
}

impl std::fmt::Display for RequirementRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.operator, self.values) {
            (Operator::In, [value]) => write!(f, "{}={value}", self.key),
            (operator, []) => write!(f, "{} {operator:?}", self.key),
            (operator, values) => write!(f, "{} {operator:?} [{}]", self.key, values.join(", ")),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", default, deny_unknown_fields)]
#[schemars(!remote, !default)]
pub struct LabelSelector {
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "Option<BTreeMap<String, String>>")]
    pub match_labels: Labels,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
}

impl LabelSelector {
    pub fn requirements(&self) -> impl Iterator<Item = RequirementRef<'_>> + Clone {
        RequirementRef::all_of(&self.match_labels)
            .chain(self.match_expressions.iter().map(Requirement::as_ref))
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.requirements().all(|requirement| requirement.passes(labels.value(requirement.key)))
    }

    fn validate(&self) -> Validity {
        for requirement in &self.match_expressions {
            require(!requirement.is_comparison(), "a label selector can't compare numbers")?;
            requirement.check_values()?;
        }
        Ok(())
    }
}

impl From<Labels> for LabelSelector {
    fn from(match_labels: Labels) -> Self {
        Self { match_labels, match_expressions: Vec::new() }
    }
}
