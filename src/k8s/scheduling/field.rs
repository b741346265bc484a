//! The names of the scheduling fields, and the keys that resemble them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

    /// What `key` has before this field's name: `web` for `webTolerations` and `web_node_selector`.
    /// `pod` and `node` say nothing of whose field it is, and are left out.
    pub fn prefix_in(self, key: &str) -> String {
        let letters = String::from_iter(significant_letters(key));
        let name = String::from_iter(significant_letters(self.name()));

        let prefix = letters.strip_suffix(&name).unwrap_or_default();
        prefix.trim_end_matches("node").trim_end_matches("pod").into()
    }

    /// Whether `text` has the name of a field, or of another key that decides where a pod runs.
    pub fn is_in_text(text: &str) -> bool {
        let mut names =
            Self::ALL.map(Self::name).into_iter().chain(["runtimeClassName", "schedulerName"]);
        names.any(|name| text.contains(name))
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
