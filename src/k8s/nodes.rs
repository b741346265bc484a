//! The scheduler's filters, applied to a group of nodes of which not everything is known.

use std::collections::BTreeMap;

use super::affinity::Term;
use super::label;
pub use super::label::NODE_NAME;
use super::scheduling::Scheduling;
use super::selector::{Operator, Requirement, RequirementRef};
use super::taint::{Effect, Taint};

/// What is known of one label on a group's nodes.
#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    Absent,
    /// Each node has one of these, and each is to be had.
    OneOf(Vec<String>),
    /// A provisioner makes nodes with any value that meets these requirements.
    OnDemand(Vec<Requirement>),
    /// There, with a value that the topology does not give.
    Present,
    Unknown,
}

/// A group of nodes, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nodes {
    pub labels: BTreeMap<String, Label>,
    /// The platform sets more labels under these domains than are listed.
    pub open_domains: Vec<&'static str>,
    /// The nodes may have any label besides those listed.
    pub more_labels: bool,
    pub taints: Vec<Taint>,
    /// Those of `taints` that the nodes may also lack.
    pub unsure_taints: Vec<Taint>,
    /// The nodes may have any taint besides those listed.
    pub more_taints: bool,
}

/// Whether a pod can be scheduled on some node of a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit<'a> {
    No(Refusal<'a>),
    Maybe(Uncertainty<'a>),
    Yes,
}

/// The first filter that fails, in the scheduler's order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal<'a> {
    Taint(&'a Taint),
    Label(RequirementRef<'a>),
    EmptyTerm,
    Spread(&'a str),
}

/// The unknown that the answer depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Uncertainty<'a> {
    Taints,
    Label(&'a str),
}

impl Nodes {
    pub fn label(&self, key: &str) -> &Label {
        if key == NODE_NAME {
            return &Label::Present;
        }

        match self.labels.get(key) {
            Some(label) => label,
            None if self.more_labels || label::is_under(key, &self.open_domains) => &Label::Unknown,
            None => &Label::Absent,
        }
    }

    /// Whether some of the nodes are known to have this label.
    pub fn has(&self, key: &str, value: &str) -> bool {
        match self.label(key) {
            Label::OneOf(values) => values.iter().any(|listed| listed == value),
            _ => false,
        }
    }

    /// Sets a label that is not set yet.
    pub fn imply(&mut self, key: &str, label: Label) {
        self.labels.entry(key.into()).or_insert(label);
    }

    /// Adds a taint, unless one with its key and effect is there: a node can't carry two.
    pub fn imply_taint(&mut self, taint: Taint) {
        let clashes = |present: &Taint| present.key == taint.key && present.effect == taint.effect;
        if !self.taints.iter().any(clashes) {
            self.taints.push(taint);
        }
    }

    /// The part of these nodes that has one of a label's values.
    pub fn with(&self, key: &str, value: &str) -> Self {
        let mut part = self.clone();
        part.labels.insert(key.into(), Label::is(value));
        part
    }

    /// Applies the scheduler's filters, in its order.
    pub fn fit<'a>(&'a self, pod: &'a Scheduling) -> Fit<'a> {
        self.fit_taints(pod).and(|| self.fit_labels(pod)).and(|| self.fit_spread(pod))
    }

    pub fn fit_taints<'a>(&'a self, pod: &Scheduling) -> Fit<'a> {
        let mut blocking = self
            .taints
            .iter()
            .filter(|taint| taint.blocks() && !taint.is_tolerated_by(&pod.tolerations));
        if let Some(taint) = blocking.clone().find(|taint| !self.unsure_taints.contains(taint)) {
            return Fit::No(Refusal::Taint(taint));
        }

        if blocking.next().is_some() || (self.more_taints && !tolerates_every_taint(pod)) {
            return Fit::Maybe(Uncertainty::Taints);
        }
        Fit::Yes
    }

    /// Applies the selector and the required affinity alone.
    pub fn fit_labels<'a>(&self, pod: &'a Scheduling) -> Fit<'a> {
        let Some((first, others)) = pod.affinity.terms().split_first() else {
            return self.meet(RequirementRef::all_of(&pod.node_selector));
        };

        let mut fit = self.fit_term(pod, first);
        for term in others {
            fit = fit.or(self.fit_term(pod, term));
        }
        fit
    }

    /// One node has to meet both the term and the pod's selector.
    fn fit_term<'a>(&self, pod: &'a Scheduling, term: &'a Term) -> Fit<'a> {
        if term.is_empty() {
            return Fit::No(Refusal::EmptyTerm);
        }
        self.meet(RequirementRef::all_of(&pod.node_selector).chain(term.requirements()))
    }

    fn fit_spread<'a>(&self, pod: &'a Scheduling) -> Fit<'a> {
        let mut fit = Fit::Yes;
        for key in pod.topology_spread_constraints.required_keys() {
            fit = fit.and(|| match self.label(key) {
                Label::Absent => Fit::No(Refusal::Spread(key)),
                Label::Unknown => Fit::Maybe(Uncertainty::Label(key)),
                Label::OneOf(_) | Label::OnDemand(_) | Label::Present => Fit::Yes,
            });
        }
        fit
    }

    /// Whether one node can meet all of `requirements`.
    pub fn meet<'a>(
        &self,
        requirements: impl Iterator<Item = RequirementRef<'a>> + Clone,
    ) -> Fit<'a> {
        let mut fit = Fit::Yes;
        for requirement in requirements.clone() {
            let on_same_key = requirements.clone().filter(|other| other.key == requirement.key);
            fit = fit.and(|| self.label(requirement.key).meet(requirement, on_same_key));
        }
        fit
    }

    /// A refusal in words, with the taint or label named.
    pub fn explain(&self, refusal: Refusal) -> String {
        match refusal {
            Refusal::Taint(taint) => format!("has the untolerated taint {taint}"),
            Refusal::Label(requirement) => self.explain_unmet(requirement),
            Refusal::EmptyTerm => "can't match an empty node selector term".into(),
            Refusal::Spread(key) => format!("has no label {key} to spread over"),
        }
    }

    fn explain_unmet(&self, requirement: RequirementRef) -> String {
        let key = requirement.key;
        match self.label(key) {
            Label::Absent => format!("has no label {key}, and the pod needs {requirement}"),
            Label::OneOf(values) => {
                format!("has {key}={}, and the pod needs {requirement}", values.join("|"))
            }
            _ => format!("can have no node with {requirement}"),
        }
    }
}

pub fn tolerates_every_taint(pod: &Scheduling) -> bool {
    // Only a wildcard tolerates a taint with no key.
    [Effect::NoSchedule, Effect::NoExecute].into_iter().all(|effect| {
        let keyless = Taint { key: String::new(), value: String::new(), effect };
        keyless.is_tolerated_by(&pod.tolerations)
    })
}

impl Label {
    pub fn is(value: &str) -> Self {
        Self::OneOf(vec![value.into()])
    }

    /// Its values, where they are known.
    pub fn values(&self) -> Option<&[String]> {
        match self {
            Self::OneOf(values) => Some(values),
            _ => None,
        }
    }

    /// Whether every node passes `requirement`.
    pub fn always_passes(&self, requirement: RequirementRef) -> bool {
        match self {
            Self::Absent => requirement.passes(None),
            Self::OneOf(values) => values.iter().all(|value| requirement.passes(Some(value))),
            Self::Present => requirement.operator == Operator::Exists,
            Self::OnDemand(_) | Self::Unknown => false,
        }
    }

    /// The value, where every node has the same.
    pub fn single(&self) -> Option<&str> {
        match self.values()? {
            [value] => Some(value),
            _ => None,
        }
    }

    /// Whether this label can meet `requirement`.
    ///
    /// A node has one value for it, so where there is a choice, the chosen value has to pass every
    /// requirement `on_same_key`, of which `requirement` is one.
    fn meet<'a>(
        &self,
        requirement: RequirementRef<'a>,
        on_same_key: impl Iterator<Item = RequirementRef<'a>> + Clone,
    ) -> Fit<'a> {
        let passes_all = |value: Option<&str>| on_same_key.clone().all(|other| other.passes(value));

        let is_met = match self {
            Self::Absent => requirement.passes(None),
            Self::OneOf(values) => match values.as_slice() {
                [only] => requirement.passes(Some(only)),
                _ => values.iter().any(|value| passes_all(Some(value))),
            },
            Self::OnDemand(limits) => {
                let mut with_limits: Vec<_> = on_same_key.collect();
                with_limits.extend(limits.iter().map(Requirement::as_ref));
                can_all_pass(&with_limits)
            }
            Self::Present | Self::Unknown => {
                // The answer is sure only where every value that it might have gives the same.
                let samples = sample_values(on_same_key.clone());
                let mut outcomes: Vec<_> =
                    samples.iter().map(|value| passes_all(Some(value))).collect();
                if *self == Self::Unknown {
                    outcomes.push(passes_all(None));
                }

                if outcomes.contains(&true) && outcomes.contains(&false) {
                    return Fit::Maybe(Uncertainty::Label(requirement.key));
                }
                outcomes.contains(&true)
            }
        };

        if is_met { Fit::Yes } else { Fit::No(Refusal::Label(requirement)) }
    }
}

/// Whether some value of a label, or its absence, passes all of `requirements`.
fn can_all_pass(requirements: &[RequirementRef]) -> bool {
    let passes_all =
        |value: Option<&str>| requirements.iter().all(|requirement| requirement.passes(value));

    passes_all(None)
        || sample_values(requirements.iter().copied()).iter().any(|value| passes_all(Some(value)))
}

/// Values that stand for all others: `requirements` treat any value as they treat one of these.
fn sample_values<'a>(requirements: impl Iterator<Item = RequirementRef<'a>>) -> Vec<String> {
    let mut samples = vec!["none of these".to_owned()];

    for requirement in requirements {
        samples.extend_from_slice(requirement.values);
        if matches!(requirement.operator, Operator::In | Operator::Exists) {
            continue;
        }

        // A bound or an excluded number divides the numbers on either side of it.
        for number in requirement.values.iter().filter_map(|value| value.parse::<i64>().ok()) {
            samples.push(number.saturating_sub(1).to_string());
            samples.push(number.saturating_add(1).to_string());
        }
    }
    samples
}

impl Fit<'_> {
    pub fn is_possible(self) -> bool {
        !matches!(self, Self::No(_))
    }

    /// The worse of two fits, and of equals the first. After a refusal, `next` is not asked.
    fn and(self, next: impl FnOnce() -> Self) -> Self {
        match self {
            Self::No(_) => self,
            Self::Maybe(_) => match next() {
                refused @ Self::No(_) => refused,
                Self::Maybe(_) | Self::Yes => self,
            },
            Self::Yes => next(),
        }
    }

    /// The better of two fits, and of equals the first.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (_, Self::Yes) | (Self::No(_), Self::Maybe(_)) => other,
            _ => self,
        }
    }
}

impl Refusal<'_> {
    /// How kube-scheduler words this in its event.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Taint(_) => "had untolerated taint(s)",
            Self::Label(_) | Self::EmptyTerm => "didn't match Pod's node affinity/selector",
            Self::Spread(_) => {
                "didn't match pod topology spread constraints (missing required label)"
            }
        }
    }
}

impl std::fmt::Display for Uncertainty<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Taints => f.write_str("its taints are not known"),
            Self::Label(NODE_NAME) => f.write_str("its nodes' names are not known"),
            Self::Label(key) => write!(f, "its label {key} is not known"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{self, Dialect};

    struct Case {
        name: &'static str,
        nodes: Nodes,
        pod: String,
        expected: &'static str,
    }

    fn check(cases: impl IntoIterator<Item = Case>) {
        for Case { name, nodes, pod, expected } in cases {
            let pod = yaml::parse_text(&pod).unwrap();
            let pod: Scheduling = yaml::decode(&pod, Dialect::AsTyped).unwrap();

            let answer = match nodes.fit(&pod) {
                Fit::Yes => "yes".to_owned(),
                Fit::Maybe(doubt) => format!("maybe: {doubt}"),
                Fit::No(refusal) => format!("no: {}", nodes.explain(refusal)),
            };
            assert_eq!(answer, expected, "{name}");
        }
    }

    fn labelled(key: &str, label: Label) -> Nodes {
        Nodes { labels: BTreeMap::from([(key.into(), label)]), ..Nodes::default() }
    }

    fn tainted(taint: &str) -> Nodes {
        Nodes { taints: vec![taint.parse().unwrap()], ..Nodes::default() }
    }

    fn with_unknown_taints() -> Nodes {
        Nodes { more_taints: true, ..Nodes::default() }
    }

    fn in_zones_a_and_b() -> Nodes {
        labelled("zone", Label::OneOf(vec!["a".into(), "b".into()]))
    }

    fn made_with_over_4_cpus() -> Nodes {
        let limit =
            Requirement { key: "cpu".into(), operator: Operator::Gt, values: vec!["4".into()] };
        labelled("cpu", Label::OnDemand(vec![limit]))
    }

    /// A pod with one required term for each list of expressions.
    fn requiring(terms: &[&str]) -> String {
        let terms: Vec<_> =
            terms.iter().map(|term| format!("{{matchExpressions: [{term}]}}")).collect();
        let required = "requiredDuringSchedulingIgnoredDuringExecution";
        format!(
            "affinity: {{nodeAffinity: {{{required}: {{nodeSelectorTerms: [{}]}}}}}}",
            terms.join(", ")
        )
    }

    fn spread_over_zones(when_unsatisfiable: &str) -> String {
        let constraint =
            format!("maxSkew: 1, topologyKey: zone, whenUnsatisfiable: {when_unsatisfiable}");
        format!("topologySpreadConstraints: [{{{constraint}}}]")
    }

    #[test]
    fn a_pod_fits() {
        check([
            Case {
                name: "nothing asked, nothing in the way",
                nodes: Nodes::default(),
                pod: "{}".into(),
                expected: "yes",
            },
            Case {
                name: "a tolerated taint",
                nodes: tainted("db=yes:NoSchedule"),
                pod: "tolerations: [{key: db, operator: Exists}]".into(),
                expected: "yes",
            },
            Case {
                name: "a taint that only discourages",
                nodes: tainted("db:PreferNoSchedule"),
                pod: "{}".into(),
                expected: "yes",
            },
            Case {
                name: "unknown taints, and a toleration of all",
                nodes: with_unknown_taints(),
                pod: "tolerations: [{operator: Exists}]".into(),
                expected: "yes",
            },
            Case {
                name: "one of a label's values",
                nodes: in_zones_a_and_b(),
                pod: "nodeSelector: {zone: b}".into(),
                expected: "yes",
            },
            Case {
                name: "a value that the provisioner can make",
                nodes: made_with_over_4_cpus(),
                pod: requiring(&["{key: cpu, operator: Lt, values: ['6']}"]),
                expected: "yes",
            },
            Case {
                name: "the second of two terms",
                nodes: in_zones_a_and_b(),
                pod: requiring(&["{key: gpu, operator: Exists}", "{key: zone, operator: Exists}"]),
                expected: "yes",
            },
            Case {
                name: "a spread that is only a wish",
                nodes: Nodes::default(),
                pod: spread_over_zones("ScheduleAnyway"),
                expected: "yes",
            },
        ]);
    }

    #[test]
    fn a_pod_may_fit() {
        check([
            Case {
                name: "unknown taints",
                nodes: with_unknown_taints(),
                pod: "{}".into(),
                expected: "maybe: its taints are not known",
            },
            Case {
                name: "a label of unknown value",
                nodes: labelled("zone", Label::Present),
                pod: "nodeSelector: {zone: a}".into(),
                expected: "maybe: its label zone is not known",
            },
            Case {
                name: "a label under the platform's domain",
                nodes: Nodes { open_domains: vec!["gke.io"], ..Nodes::default() },
                pod: "nodeSelector: {node.gke.io/kind: a}".into(),
                expected: "maybe: its label node.gke.io/kind is not known",
            },
            Case {
                name: "a doubtful term after a refused one",
                nodes: labelled("zone", Label::Unknown),
                pod: requiring(&["{key: gpu, operator: Exists}", "{key: zone, operator: Exists}"]),
                expected: "maybe: its label zone is not known",
            },
            Case {
                name: "a spread over a label that may be absent",
                nodes: labelled("zone", Label::Unknown),
                pod: spread_over_zones("DoNotSchedule"),
                expected: "maybe: its label zone is not known",
            },
        ]);
    }

    #[test]
    fn a_pod_is_refused() {
        check([
            Case {
                name: "a taint, which is named before a label",
                nodes: tainted("db=yes:NoSchedule"),
                pod: "nodeSelector: {zone: a}".into(),
                expected: "no: has the untolerated taint db=yes:NoSchedule",
            },
            Case {
                name: "a missing label, whatever the unknown taints",
                nodes: with_unknown_taints(),
                pod: "nodeSelector: {zone: a}".into(),
                expected: "no: has no label zone, and the pod needs zone=a",
            },
            Case {
                name: "another value",
                nodes: in_zones_a_and_b(),
                pod: "nodeSelector: {zone: c}".into(),
                expected: "no: has zone=a|b, and the pod needs zone=c",
            },
            Case {
                name: "two values that no one node has",
                nodes: in_zones_a_and_b(),
                pod: "nodeSelector: {zone: a}\n".to_owned()
                    + &requiring(&["{key: zone, operator: In, values: [b]}"]),
                expected: "no: has zone=a|b, and the pod needs zone=a",
            },
            Case {
                name: "a value beyond the provisioner's limits",
                nodes: made_with_over_4_cpus(),
                pod: "nodeSelector: {cpu: '2'}".into(),
                expected: "no: can have no node with cpu=2",
            },
            Case {
                name: "an empty term",
                nodes: Nodes::default(),
                pod: requiring(&[""]),
                expected: "no: can't match an empty node selector term",
            },
            Case {
                name: "a spread over a missing label",
                nodes: Nodes::default(),
                pod: spread_over_zones("DoNotSchedule"),
                expected: "no: has no label zone to spread over",
            },
        ]);
    }
}
