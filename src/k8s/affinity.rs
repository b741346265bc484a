//! Node affinity, pod affinity, and how two affinities become one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::label::{self, Labels};
use super::selector::{LabelSelector, Operator, Requirement, RequirementRef};
use super::{Validity, is_default, require, validated};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Affinity {
    #[serde(skip_serializing_if = "is_default")]
    pub node_affinity: NodeAffinity,
    #[serde(skip_serializing_if = "is_default")]
    pub pod_affinity: PodAffinity,
    #[serde(skip_serializing_if = "is_default")]
    pub pod_anti_affinity: PodAffinity,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NodeAffinity {
    #[serde(
        rename = "requiredDuringSchedulingIgnoredDuringExecution",
        skip_serializing_if = "Option::is_none"
    )]
    pub required: Option<NodeSelector>,
    #[serde(
        rename = "preferredDuringSchedulingIgnoredDuringExecution",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub preferred: Vec<PreferredTerm>,
}

/// Terms are alternatives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", deny_unknown_fields)]
#[schemars(!remote)]
pub struct NodeSelector {
    #[serde(rename = "nodeSelectorTerms")]
    pub terms: Vec<Term>,
}

/// Every requirement must hold, and an empty term matches no node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", deny_unknown_fields)]
#[schemars(!remote)]
pub struct Term {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_expressions: Vec<Requirement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_fields: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreferredTerm {
    pub weight: Weight,
    #[serde(default)]
    pub preference: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "i64")]
pub struct Weight(i64);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PodAffinity {
    #[serde(
        rename = "requiredDuringSchedulingIgnoredDuringExecution",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub required: Vec<PodTerm>,
    #[serde(
        rename = "preferredDuringSchedulingIgnoredDuringExecution",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub preferred: Vec<WeightedPodTerm>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PodTerm {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_selector: Option<LabelSelector>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<LabelSelector>,
    pub topology_key: label::LabelKey,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_label_keys: Vec<label::LabelKey>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mismatch_label_keys: Vec<label::LabelKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WeightedPodTerm {
    pub weight: Weight,
    pub pod_affinity_term: PodTerm,
}

validated!(NodeSelector, Term);

impl Weight {
    pub const HIGHEST: Self = Self(100);
}

impl TryFrom<i64> for Weight {
    type Error = String;

    fn try_from(weight: i64) -> Result<Self, String> {
        require((1..=100).contains(&weight), "a weight is from 1 to 100").map(|()| Self(weight))
    }
}

impl NodeSelector {
    fn validate(&self) -> Validity {
        require(!self.terms.is_empty(), "`nodeSelectorTerms` needs at least one term")?;
        // The API server checks values here, and not in preferred terms.
        self.terms
            .iter()
            .flat_map(|term| &term.match_expressions)
            .try_for_each(Requirement::check_values)
    }
}

impl Term {
    pub fn of(labels: &Labels) -> Self {
        labels.pairs().map(|(key, value)| Requirement::is_in(key, [value])).collect()
    }

    /// Requirements on the node's name count as ones on a label `metadata.name`.
    pub fn requirements(&self) -> impl Iterator<Item = RequirementRef<'_>> + Clone {
        self.match_expressions.iter().chain(&self.match_fields).map(Requirement::as_ref)
    }

    fn and(&self, other: &Self) -> Self {
        if is_default(self) || is_default(other) {
            return Self::default();
        }
        let mut both = self.clone();
        append_new(&mut both.match_expressions, &other.match_expressions);
        append_new(&mut both.match_fields, &other.match_fields);
        both
    }

    fn validate(&self) -> Validity {
        let is_karpenters =
            |test: RequirementRef| matches!(test.operator, Operator::Gte | Operator::Lte);
        require(
            !self.requirements().any(is_karpenters),
            "`Gte` and `Lte` are Karpenter's; a pod takes `Gt` and `Lt`",
        )?;
        let names_one_node = |field: &Requirement| {
            field.key == super::nodes::NODE_NAME
                && matches!(field.operator, Operator::In | Operator::NotIn)
                && matches!(&field.values[..], [name] if label::is_dns_subdomain(name))
        };
        require(
            self.match_fields.iter().all(names_one_node),
            "`matchFields` takes `metadata.name`, `In` or `NotIn`, and one node name",
        )
    }
}

impl FromIterator<Requirement> for Term {
    fn from_iter<I: IntoIterator<Item = Requirement>>(requirements: I) -> Self {
        Self { match_expressions: Vec::from_iter(requirements), match_fields: Vec::new() }
    }
}

impl Affinity {
    pub fn requiring(terms: Vec<Term>) -> Self {
        let required = (!terms.is_empty()).then_some(NodeSelector { terms });
        Self { node_affinity: NodeAffinity { required, preferred: Vec::new() }, ..Self::default() }
    }

    pub fn preferring(terms: Vec<Term>) -> Self {
        let prefer = |preference| PreferredTerm { weight: Weight::HIGHEST, preference };
        let preferred = terms.into_iter().map(prefer).collect();
        Self { node_affinity: NodeAffinity { required: None, preferred }, ..Self::default() }
    }

    /// The required node terms; none where any node will do.
    pub fn terms(&self) -> &[Term] {
        self.node_affinity.required.as_ref().map_or(&[], |required| &required.terms)
    }

    /// Adds `other`, so that the result asks for both.
    pub fn narrow(&mut self, other: &Self) {
        let (own, more) = (self.terms(), other.terms());
        let terms = if own.is_empty() || more.is_empty() {
            [own, more].concat()
        } else {
            own.iter().flat_map(|term| more.iter().map(|more| term.and(more))).collect()
        };
        self.node_affinity.required = Self::requiring(terms).node_affinity.required;
        append_new(&mut self.node_affinity.preferred, &other.node_affinity.preferred);
        for (own, more) in [
            (&mut self.pod_affinity, &other.pod_affinity),
            (&mut self.pod_anti_affinity, &other.pod_anti_affinity),
        ] {
            append_new(&mut own.required, &more.required);
            append_new(&mut own.preferred, &more.preferred);
        }
    }
}

/// Appends what `list` did not hold before. Repeats within `more` stay as they were written.
pub fn append_new<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    let before = list.len();
    for item in more {
        if !list[..before].contains(item) {
            list.push(item.clone());
        }
    }
}
