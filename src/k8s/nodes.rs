//! The scheduler's filters, applied to a group of nodes of which not everything is known.

use std::collections::BTreeMap;

use super::label;
use super::scheduling::Scheduling;
use super::selector::{Operator, Requirement, RequirementRef};
use super::taint::Taint;

/// The one field that `matchFields` can name.
pub const NODE_NAME: &str = "metadata.name";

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

impl Label {
    pub fn is(value: &str) -> Self {
        Self::OneOf(vec![value.into()])
    }

    pub fn single(&self) -> Option<&str> {
        if let Self::OneOf(values) = self
            && let [value] = &values[..]
        {
            Some(value)
        } else {
            None
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nodes {
    pub labels: BTreeMap<String, Label>,
    /// The platform sets more labels under these domains than are listed.
    pub open_domains: &'static [&'static str],
    pub more_labels: bool,
    pub taints: Vec<Taint>,
    pub more_taints: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit<'a> {
    No(Refusal<'a>),
    Maybe(Doubt<'a>),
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt<'a> {
    Taints,
    Label(&'a str),
}

impl Fit<'_> {
    pub fn is_possible(self) -> bool {
        !matches!(self, Self::No(_))
    }

    fn and(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::No(_) => self,
            Self::Yes => other(),
            Self::Maybe(_) => Some(other()).filter(|other| !other.is_possible()).unwrap_or(self),
        }
    }

    fn or(self, other: Self) -> Self {
        if other == Self::Yes || !self.is_possible() && other.is_possible() { other } else { self }
    }
}

impl Nodes {
    pub fn label(&self, key: &str) -> &Label {
        match self.labels.get(key) {
            _ if key == NODE_NAME => &Label::Present,
            Some(label) => label,
            None if self.more_labels => &Label::Unknown,
            None if !self.open_domains.is_empty() && label::is_under(key, self.open_domains) => {
                &Label::Unknown
            }
            None => &Label::Absent,
        }
    }

    /// Sets a label that is not set yet.
    pub fn imply(&mut self, key: &str, label: Label) {
        self.labels.entry(key.into()).or_insert(label);
    }

    /// Adds a taint, unless one with its key and effect is there: a node can't carry two.
    pub fn imply_taint(&mut self, taint: Taint) {
        if !self.taints.iter().any(|own| own.key == taint.key && own.effect == taint.effect) {
            self.taints.push(taint);
        }
    }

    /// The part of these nodes that has one of a label's values.
    pub fn with(&self, key: &str, value: &str) -> Self {
        let mut part = self.clone();
        part.labels.insert(key.into(), Label::is(value));
        part
    }

    pub fn has(&self, key: &str, value: &str) -> bool {
        matches!(self.label(key), Label::OneOf(values) if values.iter().any(|own| own == value))
    }

    pub fn fit<'a>(&'a self, pod: &'a Scheduling) -> Fit<'a> {
        let spread = || {
            pod.topology_spread_constraints.required_keys().fold(Fit::Yes, |fit, key| {
                fit.and(|| match self.label(key) {
                    Label::Absent => Fit::No(Refusal::Spread(key)),
                    Label::Unknown => Fit::Maybe(Doubt::Label(key)),
                    _ => Fit::Yes,
                })
            })
        };
        self.fit_taints(pod).and(|| self.fit_labels(pod)).and(spread)
    }

    fn fit_taints<'a>(&'a self, pod: &Scheduling) -> Fit<'a> {
        let tolerates = |taint: &Taint| taint.is_tolerated_by(&pod.tolerations);
        if let Some(taint) = self.taints.iter().find(|taint| taint.blocks() && !tolerates(taint)) {
            return Fit::No(Refusal::Taint(taint));
        }
        let tolerates_any =
            |effect| tolerates(&Taint { key: String::new(), value: String::new(), effect });
        use super::taint::Effect::{NoExecute, NoSchedule};
        let is_sure = !self.more_taints || tolerates_any(NoSchedule) && tolerates_any(NoExecute);
        if is_sure { Fit::Yes } else { Fit::Maybe(Doubt::Taints) }
    }

    /// The selector and required affinity alone.
    pub fn fit_labels<'a>(&self, pod: &'a Scheduling) -> Fit<'a> {
        let selector = RequirementRef::all_of(&pod.node_selector);
        let by_term = pod.affinity.terms().iter().map(|term| match term.requirements().next() {
            Some(_) => self.meet(selector.clone().chain(term.requirements())),
            None => Fit::No(Refusal::EmptyTerm),
        });
        by_term.reduce(Fit::or).unwrap_or_else(|| self.meet(selector))
    }

    /// Whether one node can pass all of `tests`.
    pub fn meet<'a>(&self, tests: impl Iterator<Item = RequirementRef<'a>> + Clone) -> Fit<'a> {
        tests.clone().fold(Fit::Yes, |fit, test| {
            fit.and(|| {
                // Tests on one key must be passed by one value.
                let passes = |value: Option<&str>| {
                    tests.clone().all(|t| t.key != test.key || t.passes(value))
                };
                let peers = || tests.clone().filter(|t| t.key == test.key);
                let holds = match self.label(test.key) {
                    Label::Absent => test.passes(None),
                    Label::OneOf(values) if values.len() == 1 => test.passes(Some(&values[0])),
                    Label::OneOf(values) => values.iter().any(|value| passes(Some(value))),
                    Label::OnDemand(limits) => {
                        let limits = limits.iter().map(Requirement::as_ref);
                        let mut values = telling_values(peers())
                            .into_iter()
                            .chain(telling_values(limits.clone()));
                        values.any(|v| {
                            passes(v.as_deref()) && limits.clone().all(|l| l.passes(v.as_deref()))
                        })
                    }
                    unknown => {
                        let values = telling_values(peers()).into_iter();
                        let possible =
                            values.filter(|value| value.is_some() || *unknown == Label::Unknown);
                        let outcomes: Vec<bool> =
                            possible.map(|value| passes(value.as_deref())).collect();
                        if outcomes.contains(&true) && outcomes.contains(&false) {
                            return Fit::Maybe(Doubt::Label(test.key));
                        }
                        outcomes.contains(&true)
                    }
                };
                if holds { Fit::Yes } else { Fit::No(Refusal::Label(test)) }
            })
        })
    }

    /// A refusal in words, with the taint or label named.
    pub fn explain(&self, refusal: Refusal) -> String {
        match refusal {
            Refusal::Taint(taint) => format!("has the untolerated taint {taint}"),
            Refusal::EmptyTerm => "can't match an empty node selector term".into(),
            Refusal::Spread(key) => format!("has no label {key} to spread over"),
            Refusal::Label(test) => match self.label(test.key) {
                Label::Absent => format!("has no label {}, and the pod needs {test}", test.key),
                Label::OneOf(values) => {
                    format!("has {}={}, and the pod needs {test}", test.key, values.join("|"))
                }
                _ => format!("can have no node with {test}"),
            },
        }
    }
}

/// One value from each class of values that `tests` tell apart, and no value.
fn telling_values<'a>(tests: impl Iterator<Item = RequirementRef<'a>>) -> Vec<Option<String>> {
    let mut values = vec![None, Some("none of these".to_owned())];
    for test in tests {
        values.extend(test.values.iter().cloned().map(Some));
        if !matches!(test.operator, Operator::Exists | Operator::In) {
            let numbers = test.values.iter().filter_map(|value| value.parse::<i64>().ok());
            let neighbours = numbers.flat_map(|n| [n.saturating_sub(1), n.saturating_add(1)]);
            values.extend(neighbours.map(|n| Some(n.to_string())));
        }
    }
    values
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

impl std::fmt::Display for Doubt<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Taints => f.write_str("its taints are not known"),
            Self::Label(NODE_NAME) => f.write_str("its nodes' names are not known"),
            Self::Label(key) => write!(f, "its label {key} is not known"),
        }
    }
}
