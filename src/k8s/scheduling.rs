//! The four fields of a pod that say where it may run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::affinity::Affinity;
use super::label::{LabelKey, Labels};
use super::selector::{LabelSelector, Operator, RequirementRef};
use super::taint::Toleration;
use super::{Validity, is_default, require, validated};
use crate::yaml::Node;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    NodeSelector,
    Tolerations,
    Affinity,
    /// Not a pod's field: some charts and resources take this part of `affinity` by itself.
    NodeAffinity,
    TopologySpreadConstraints,
}

impl Field {
    pub const OF_POD: [Self; 4] =
        [Self::NodeSelector, Self::Tolerations, Self::Affinity, Self::TopologySpreadConstraints];
    pub const ALL: [Self; 5] = [
        Self::NodeSelector,
        Self::Tolerations,
        Self::Affinity,
        Self::NodeAffinity,
        Self::TopologySpreadConstraints,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::NodeSelector => "nodeSelector",
            Self::Tolerations => "tolerations",
            Self::Affinity => "affinity",
            Self::NodeAffinity => "nodeAffinity",
            Self::TopologySpreadConstraints => "topologySpreadConstraints",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.name() == name)
    }

    /// The field that a key is, or is a slip for: `nodeselector`, `node_selector`, `toleration`.
    pub fn named_roughly(key: &str) -> Option<Self> {
        Self::named(key).or_else(|| Self::ALL.into_iter().find(|field| field.is_misspelt_as(key)))
    }

    /// The field that a chart's key may hold: `tolerations`, but also `extraTolerations` and
    /// `podNodeSelector`.
    pub fn named_at_end_of(key: &str) -> Option<Self> {
        const OTHER_AFFINITIES: [&str; 3] = ["podaffinity", "antiaffinity", "sessionaffinity"];

        let key = String::from_iter(significant_letters(key));
        if OTHER_AFFINITIES.iter().any(|other| key.contains(other)) {
            return None;
        }

        // `nodeAffinity` ends in `affinity` too, so the longest name wins.
        Self::ALL
            .into_iter()
            .filter(|field| key.ends_with(&String::from_iter(significant_letters(field.name()))))
            .max_by_key(|field| field.name().len())
    }

    /// The two fields that a placement on one pool writes.
    pub fn is_selector_or_tolerations(self) -> bool {
        matches!(self, Self::NodeSelector | Self::Tolerations)
    }

    fn is_misspelt_as(self, key: &str) -> bool {
        let typed = significant_letters(key);
        let meant = significant_letters(self.name());

        // This runs on every key of every pod, so most are ruled out before any distance is taken.
        typed.clone().next() == meant.clone().next()
            && typed.clone().count().abs_diff(meant.clone().count()) <= 1
            && strsim::osa_distance(&String::from_iter(typed), &String::from_iter(meant)) <= 1
    }
}

/// A key without its case, its separators and its plural.
fn significant_letters(key: &str) -> impl Iterator<Item = char> + Clone {
    let singular = key.trim_end_matches(['s', 'S']);
    singular.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase())
}

impl std::fmt::Display for Field {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Scheduling {
    #[serde(skip_serializing_if = "is_default")]
    pub node_selector: Labels,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    #[serde(skip_serializing_if = "is_default")]
    pub affinity: Affinity,
    #[serde(skip_serializing_if = "is_default")]
    pub topology_spread_constraints: Spread,
}

impl Scheduling {
    /// The field as YAML, unless it is empty.
    pub fn field(&self, field: Field) -> Option<Node> {
        fn filled<T: Serialize + Default + PartialEq>(value: &T) -> Option<Node> {
            (!is_default(value)).then(|| Node::of(value))
        }
        match field {
            Field::NodeSelector => filled(&self.node_selector),
            Field::Tolerations => filled(&self.tolerations),
            Field::Affinity => filled(&self.affinity),
            Field::NodeAffinity => filled(&self.affinity.node_affinity),
            Field::TopologySpreadConstraints => filled(&self.topology_spread_constraints),
        }
    }

    /// Every requirement of the selector and of the required terms.
    pub fn requirements(&self) -> impl Iterator<Item = RequirementRef<'_>> {
        RequirementRef::all_of(&self.node_selector)
            .chain(self.affinity.terms().iter().flat_map(|term| term.requirements()))
    }

    /// The values that the pod asks for under `key`.
    pub fn asked_for<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let asking = self
            .requirements()
            .filter(move |test| test.key == key && test.operator == Operator::In);
        asking.flat_map(|test| test.values).map(String::as_str)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", transparent)]
#[schemars(!remote)]
pub struct Spread(pub Vec<SpreadConstraint>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", deny_unknown_fields)]
#[schemars(!remote)]
pub struct SpreadConstraint {
    pub max_skew: i32,
    pub topology_key: String,
    pub when_unsatisfiable: WhenUnsatisfiable,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_selector: Option<LabelSelector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_domains: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_affinity_policy: Option<InclusionPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_taints_policy: Option<InclusionPolicy>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_label_keys: Vec<LabelKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum WhenUnsatisfiable {
    DoNotSchedule,
    ScheduleAnyway,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum InclusionPolicy {
    Honor,
    Ignore,
}

validated!(Spread, SpreadConstraint);

impl Spread {
    /// The labels that a node must have to take the pod.
    pub fn required_keys(&self) -> impl Iterator<Item = &str> + Clone {
        let required =
            self.0.iter().filter(|c| c.when_unsatisfiable == WhenUnsatisfiable::DoNotSchedule);
        required.map(|constraint| constraint.topology_key.as_str())
    }

    /// Adds `more`, which replaces what the API server would take for a duplicate.
    pub fn overlay(&mut self, more: impl IntoIterator<Item = SpreadConstraint>) {
        for constraint in more {
            self.0.retain(|old| old.identity() != constraint.identity());
            self.0.push(constraint);
        }
    }

    fn validate(&self) -> Validity {
        let mut seen = std::collections::HashSet::new();
        require(
            self.0.iter().all(|constraint| seen.insert(constraint.identity())),
            "two spread constraints have the same `topologyKey` and `whenUnsatisfiable`",
        )
    }
}

impl SpreadConstraint {
    pub fn even(topology_key: &str, pod_labels: Labels) -> Self {
        Self {
            max_skew: 1,
            topology_key: topology_key.into(),
            when_unsatisfiable: WhenUnsatisfiable::ScheduleAnyway,
            label_selector: Some(pod_labels.into()),
            min_domains: None,
            node_affinity_policy: None,
            node_taints_policy: None,
            match_label_keys: Vec::new(),
        }
    }

    /// What the API server takes two constraints to be the same by.
    pub fn identity(&self) -> (&str, WhenUnsatisfiable) {
        (&self.topology_key, self.when_unsatisfiable)
    }

    fn validate(&self) -> Validity {
        require(self.max_skew > 0, "`maxSkew` must be above zero")?;
        require(!self.topology_key.is_empty(), "`topologyKey` can't be empty")?;
        require(
            self.min_domains.is_none_or(|domains| domains > 0),
            "`minDomains` must be above zero",
        )?;
        require(
            self.min_domains.is_none()
                || self.when_unsatisfiable == WhenUnsatisfiable::DoNotSchedule,
            "`minDomains` needs `whenUnsatisfiable: DoNotSchedule`",
        )?;
        require(
            self.match_label_keys.is_empty() || self.label_selector.is_some(),
            "`matchLabelKeys` needs a `labelSelector`",
        )
    }
}
