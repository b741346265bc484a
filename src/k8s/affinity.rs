//! Node affinity, pod affinity, and how two affinities become one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use super::label::{self, Labels};
use super::selector::{LabelSelector, Operator, Requirement, RequirementRef};
use super::validation::{Validity, require, validated};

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
        require((1..=100).contains(&weight), "a weight is from 1 to 100")?;
        Ok(Self(weight))
    }
}

impl NodeSelector {
    fn validate(&self) -> Validity {
        require(!self.terms.is_empty(), "`nodeSelectorTerms` needs at least one term")?;

        // The API server checks values here, and not in preferred terms.
        for requirement in self.terms.iter().flat_map(|term| &term.match_expressions) {
            requirement.check_values()?;
        }
        Ok(())
    }

    /// The selector for the nodes that match both: each term of one with each term of the other.
    fn and(&self, other: &Self) -> Self {
        let mut terms = Vec::new();
        for term in &self.terms {
            terms.extend(other.terms.iter().map(|other_term| term.and(other_term)));
        }
        Self { terms }
    }
}

impl Term {
    /// The term that asks for the same as this `nodeSelector`.
    pub fn of(labels: &Labels) -> Self {
        labels.pairs().map(|(key, value)| Requirement::is_in(key, [value])).collect()
    }

    /// Requirements on the node's name count as ones on a label `metadata.name`.
    pub fn requirements(&self) -> impl Iterator<Item = RequirementRef<'_>> + Clone {
        self.match_expressions.iter().chain(&self.match_fields).map(Requirement::as_ref)
    }

    pub fn is_empty(&self) -> bool {
        self.match_expressions.is_empty() && self.match_fields.is_empty()
    }

    /// The term for the nodes that match both.
    fn and(&self, other: &Self) -> Self {
        // An empty term matches no node, whatever it is combined with.
        if self.is_empty() || other.is_empty() {
            return Self::default();
        }

        let mut both = self.clone();
        append_new(&mut both.match_expressions, &other.match_expressions);
        append_new(&mut both.match_fields, &other.match_fields);
        both
    }

    fn validate(&self) -> Validity {
        require(
            !self.requirements().any(is_karpenter_only),
            "`Gte` and `Lte` are Karpenter's; a pod takes `Gt` and `Lt`",
        )?;
        require(
            self.match_fields.iter().all(names_one_node),
            "`matchFields` takes `metadata.name`, `In` or `NotIn`, and one node name",
        )
    }
}

fn is_karpenter_only(requirement: RequirementRef) -> bool {
    matches!(requirement.operator, Operator::Gte | Operator::Lte)
}

fn names_one_node(field: &Requirement) -> bool {
    field.key == label::NODE_NAME
        && matches!(field.operator, Operator::In | Operator::NotIn)
        && matches!(field.values.as_slice(), [name] if label::is_dns_subdomain(name))
}

impl FromIterator<Requirement> for Term {
    fn from_iter<I: IntoIterator<Item = Requirement>>(requirements: I) -> Self {
        Self { match_expressions: Vec::from_iter(requirements), match_fields: Vec::new() }
    }
}

impl Affinity {
    /// Requires a node that matches one of `terms`. With no terms, it requires nothing.
    pub fn requiring(terms: Vec<Term>) -> Self {
        let mut affinity = Self::default();
        if !terms.is_empty() {
            affinity.node_affinity.required = Some(NodeSelector { terms });
        }
        affinity
    }

    /// Prefers each of `terms`, with the highest weight.
    pub fn preferring(terms: Vec<Term>) -> Self {
        let prefer = |preference| PreferredTerm { weight: Weight::HIGHEST, preference };
        let preferred = terms.into_iter().map(prefer).collect();
        Self { node_affinity: NodeAffinity { required: None, preferred }, ..Self::default() }
    }

    /// The required node terms; none where any node will do.
    pub fn terms(&self) -> &[Term] {
        match &self.node_affinity.required {
            Some(required) => &required.terms,
            None => &[],
        }
    }

    /// Adds `other`, so that the result asks for both.
    pub fn narrow(&mut self, other: &Self) {
        self.node_affinity.narrow(&other.node_affinity);
        self.pod_affinity.narrow(&other.pod_affinity);
        self.pod_anti_affinity.narrow(&other.pod_anti_affinity);
    }
}

impl NodeAffinity {
    fn narrow(&mut self, other: &Self) {
        if let Some(added) = &other.required {
            self.required = match &self.required {
                Some(required) => Some(required.and(added)),
                None => Some(added.clone()),
            };
        }
        append_new(&mut self.preferred, &other.preferred);
    }
}

impl PodAffinity {
    fn narrow(&mut self, other: &Self) {
        append_new(&mut self.required, &other.required);
        append_new(&mut self.preferred, &other.preferred);
    }
}

/// Appends what `list` did not hold before. Repeats within `more` stay as they were written.
pub fn append_new<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    let old_length = list.len();
    for item in more {
        if !list[..old_length].contains(item) {
            list.push(item.clone());
        }
    }
}
