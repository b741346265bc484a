//! The workloads that a label selector picks in one namespace.

use std::collections::{HashMap, HashSet};

use super::landing::Landing;
use crate::k8s::selector::{LabelSelector, Operator, RequirementRef};

/// The ends of the labels that a controller gives each pod, and that no template shows.
const ADDED_BY_CONTROLLERS: [&str; 7] = [
    "pod-template-hash",
    "controller-revision-hash",
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "job-name",
    "controller-uid",
    "job-completion-index",
];

pub struct PodsByLabel<'a> {
    /// By namespace, and then by one label or by none.
    known: HashMap<(&'a str, Option<Pair<'a>>), Vec<&'a Landing<'a>>>,
    /// The namespaces with pods whose labels are not all known, such as an operator's.
    with_unknown_labels: HashSet<&'a str>,
}

type Pair<'a> = (&'a str, &'a str);

pub struct Selected<'a> {
    /// The workloads whose every pod it picks.
    pub surely: Vec<&'a Landing<'a>>,
    /// It may pick further pods.
    pub maybe_more: bool,
}

impl<'a> PodsByLabel<'a> {
    pub fn of(landings: &'a [Landing<'a>]) -> Self {
        let mut index = Self { known: HashMap::new(), with_unknown_labels: HashSet::new() };

        for landing in landings.iter().filter(|landing| !landing.workload.is_test) {
            let namespace = landing.workload.id.namespace.as_str();
            let Some(labels) = landing.workload.pod_labels() else {
                index.with_unknown_labels.insert(namespace);
                continue;
            };
            for pair in labels.pairs().map(Some).chain([None]) {
                index.known.entry((namespace, pair)).or_default().push(landing);
            }
        }
        index
    }

    pub fn select(&self, namespace: &'a str, selector: &'a LabelSelector) -> Selected<'a> {
        let is_of_template = |requirement: &RequirementRef| {
            !ADDED_BY_CONTROLLERS.iter().any(|end| requirement.key.ends_with(end))
        };
        let requirements = || selector.requirements().filter(is_of_template);

        let listed =
            |pair| self.known.get(&(namespace, pair)).map(Vec::as_slice).unwrap_or_default();
        let mut candidates = listed(None);
        for requirement in requirements() {
            if let (Operator::In, [value]) = (requirement.operator, requirement.values) {
                let with_label = listed(Some((requirement.key, value)));
                candidates = std::cmp::min_by_key(candidates, with_label, |list| list.len());
            }
        }

        let mut matching = candidates.to_vec();
        matching.retain(|landing| {
            let labels = landing.workload.pod_labels();
            requirements()
                .all(|each| labels.is_some_and(|labels| each.passes(labels.value(each.key))))
        });

        let maybe_more = self.with_unknown_labels.contains(namespace);
        if selector.requirements().all(|requirement| is_of_template(&requirement)) {
            Selected { surely: matching, maybe_more }
        } else {
            Selected { surely: Vec::new(), maybe_more: maybe_more || !matching.is_empty() }
        }
    }
}

impl Selected<'_> {
    pub fn is_surely_none(&self) -> bool {
        self.surely.is_empty() && !self.maybe_more
    }
}
