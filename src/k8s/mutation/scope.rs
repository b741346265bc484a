//! Which pods a policy is for.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::k8s::label::Labels;
use crate::k8s::namespace::NAME_LABEL;
use crate::k8s::selector::LabelSelector;
use crate::yaml::{self, Dialect, Node};

/// In this order, so that "and" is the least of two answers, and "or" the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applies {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Applies {
    fn from(applies: bool) -> Self {
        if applies { Self::Yes } else { Self::No }
    }
}

/// A workload, as far as a policy looks at it.
pub struct Subject<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
    /// `None` where they are not all known.
    pub pod_labels: Option<&'a Labels>,
    pub namespace_labels: Option<&'a Labels>,
}

/// The pods that pass every one of `all`, one of `any` if it has some, and none of `except`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scope {
    pub(super) all: Vec<Filter>,
    pub(super) any: Vec<Filter>,
    pub(super) except: Vec<Filter>,
}

/// An empty list lets everything pass. Names and namespaces may have `*` and `?`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Filter {
    pub kinds: Vec<String>,
    pub names: Vec<String>,
    pub namespaces: Vec<String>,
    pub selector: Option<LabelSelector>,
    pub namespace_selector: Option<LabelSelector>,
    /// It also asks something that git does not show, such as who makes the pod.
    pub asks_more: bool,
}

impl Scope {
    pub fn covers(&self, subject: &Subject) -> Applies {
        let answers =
            |filters: &[Filter]| Vec::from_iter(filters.iter().map(|one| one.passes(subject)));

        let by_all = answers(&self.all).into_iter().min().unwrap_or(Applies::Yes);
        let by_any = answers(&self.any).into_iter().max().unwrap_or(Applies::Yes);
        let by_exceptions = match answers(&self.except).into_iter().max() {
            None | Some(Applies::No) => Applies::Yes,
            Some(Applies::Maybe) => Applies::Maybe,
            Some(Applies::Yes) => Applies::No,
        };
        by_all.min(by_any).min(by_exceptions)
    }
}

impl Filter {
    pub fn unknown() -> Self {
        Self { asks_more: true, ..Self::default() }
    }

    pub fn of_namespaces(namespaces: Vec<String>) -> Self {
        Self { namespaces, ..Self::default() }
    }

    /// A selector that can't be read, as one with a wildcard, may match anything.
    pub fn with_selectors(mut self, of_object: Option<&Node>, of_namespace: Option<&Node>) -> Self {
        let mut read = |selector: Option<&Node>| {
            let decoded = yaml::decode(selector?, Dialect::Kubernetes).ok();
            self.asks_more |= decoded.is_none();
            decoded.filter(|selector| *selector != LabelSelector::default())
        };

        (self.selector, self.namespace_selector) = (read(of_object), read(of_namespace));
        self
    }

    fn passes(&self, subject: &Subject) -> Applies {
        let is_for_pods = self.kinds.is_empty() || matches_any(&self.kinds, "Pod");
        if !is_for_pods && !matches_any(&self.kinds, subject.kind)
            || !self.namespaces.is_empty() && !matches_any(&self.namespaces, subject.namespace)
        {
            return Applies::No;
        }

        let by_labels = match (&self.selector, subject.pod_labels) {
            (None, _) => Applies::Yes,
            (Some(selector), Some(labels)) if is_for_pods => selector.matches(labels).into(),
            (Some(_), _) => Applies::Maybe,
        };
        let by_rest = if self.asks_more { Applies::Maybe } else { Applies::Yes };

        by_labels
            .min(by_rest)
            .min(self.by_name(subject, is_for_pods))
            .min(self.by_namespace(subject))
    }

    /// A pod's name is its workload's, with an ending that is not known.
    fn by_name(&self, subject: &Subject, is_for_pods: bool) -> Applies {
        if self.names.is_empty() {
            return Applies::Yes;
        }
        if !is_for_pods || subject.kind == "Pod" {
            return matches_any(&self.names, subject.name).into();
        }

        let could_match = |pattern: &String| {
            let start = pattern.split(['*', '?']).next().unwrap_or_default();
            start.starts_with(subject.name) || subject.name.starts_with(start)
        };
        let is_named_otherwise = subject.pod_labels.is_none();
        Applies::from(is_named_otherwise || self.names.iter().any(could_match)).min(Applies::Maybe)
    }

    fn by_namespace(&self, subject: &Subject) -> Applies {
        let mut applies = Applies::Yes;

        for requirement in self.namespace_selector.iter().flat_map(LabelSelector::requirements) {
            applies = applies.min(match subject.namespace_labels {
                _ if requirement.key == NAME_LABEL => {
                    requirement.passes(Some(subject.namespace)).into()
                }
                Some(labels) => requirement.passes(labels.value(requirement.key)).into(),
                None => Applies::Maybe,
            });
        }
        applies
    }
}

fn matches_any(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| WildMatch::new(pattern).matches(text))
}
