//! Finds the workloads whose pods a pod affinity term or a spread constraint selects.

use std::collections::HashMap;

use crate::k8s::affinity::PodTerm;
use crate::k8s::label::{LabelKey, Labels};
use crate::k8s::namespace;
use crate::k8s::scheduling::SpreadConstraint;
use crate::k8s::selector::{LabelSelector, Operator, RequirementRef};
use crate::scheduler::Schedule;
use crate::scheduler::landing::Landing;
use crate::workload::Extent;

/// The labels that set one revision of a workload apart. Its controller adds them.
const REVISION_LABELS: [&str; 3] =
    ["pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"];

/// No more workloads than these are looked at for one selector. Fewer only prove less.
const CANDIDATES: usize = 512;

/// Indices into a cluster's checks, by namespace and by label. `None` stands for any.
#[derive(Default)]
pub struct PodIndex<'a>(HashMap<(Option<&'a str>, Option<Pair<'a>>), Vec<usize>>);

type Pair<'a> = (&'a str, &'a str);

/// Some pods, as the pod of `owner` names them.
#[derive(Clone, Copy)]
pub struct PodSelector<'a> {
    owner: &'a Landing<'a>,
    labels: Option<&'a LabelSelector>,
    same_in: &'a [LabelKey],
    different_in: &'a [LabelKey],
    namespaces: &'a [String],
    namespace_selector: Option<&'a LabelSelector>,
}

/// The other workloads that a selector matches.
pub struct Matches<'a> {
    pub landings: Vec<&'a Landing<'a>>,
    /// There may be more.
    pub is_partial: bool,
}

impl<'a> PodIndex<'a> {
    pub fn of(landings: &[Landing<'a>]) -> Self {
        let mut index = Self::default();
        let selects_pods = |landing: &Landing| {
            landing.admitted().is_some_and(|pod| pod.scheduling.depends_on_other_pods())
        };
        if !landings.iter().any(selects_pods) {
            return index;
        }

        for landing in landings.iter().filter(|landing| !landing.workload.is_test) {
            let Ok(pods) = &landing.workload.pods else { continue };
            for namespace in [None, Some(landing.workload.id.namespace.as_str())] {
                for pair in pods.labels.pairs().map(Some).chain([None]) {
                    index.0.entry((namespace, pair)).or_default().push(landing.index);
                }
            }
        }
        index
    }
}

impl<'a> PodSelector<'a> {
    pub fn of_term(term: &'a PodTerm, owner: &'a Landing<'a>) -> Self {
        Self {
            owner,
            labels: term.label_selector.as_ref(),
            same_in: &term.match_label_keys,
            different_in: &term.mismatch_label_keys,
            namespaces: &term.namespaces,
            namespace_selector: term.namespace_selector.as_ref(),
        }
    }

    pub fn of_spread(constraint: &'a SpreadConstraint, owner: &'a Landing<'a>) -> Self {
        Self {
            owner,
            labels: constraint.label_selector.as_ref(),
            same_in: &constraint.match_label_keys,
            different_in: &[],
            namespaces: &[],
            namespace_selector: None,
        }
    }

    /// Whether a new revision's pods pass over the old one's.
    pub fn is_per_revision(self) -> bool {
        self.same_in.iter().any(|key| REVISION_LABELS.contains(&key.0.as_str()))
    }

    pub fn matches_owner(self, schedule: &Schedule) -> bool {
        self.different_in.is_empty() && self.matches(self.owner, schedule)
    }

    /// Whether it is known to select the pods of `landing`.
    pub fn matches(self, landing: &Landing, schedule: &Schedule) -> bool {
        let (Some(selector), Ok(own), Ok(pods)) =
            (self.labels, &self.owner.workload.pods, &landing.workload.pods)
        else {
            return false;
        };
        let is_owner = landing.workload.id == self.owner.workload.id;

        // An operator's pods have more labels than are known.
        let are_all_known = is_owner || pods.requests.extent == Extent::Whole;
        let is_same = |key: &LabelKey| {
            own.labels.get(&key.0).map(|value| pods.labels.get(&key.0) == Some(value))
        };

        selector
            .requirements()
            .all(|requirement| surely_passes(requirement, &pods.labels, are_all_known))
            && (is_owner || !self.is_per_revision())
            && self.same_in.iter().all(|key| is_same(key) != Some(false))
            && self.different_in.iter().all(|key| is_same(key) == Some(false))
            && self.reaches(&landing.workload.id.namespace, schedule)
    }

    fn reaches(self, name: &str, schedule: &Schedule) -> bool {
        if self.namespaces.iter().any(|listed| listed == name) {
            return true;
        }
        let Some(selector) = self.namespace_selector else {
            return self.namespaces.is_empty() && name == self.owner.workload.id.namespace;
        };

        let known = schedule.admitter.objects.namespaces.get(name);
        let mut labels = known.map(|namespace| namespace.labels.clone()).unwrap_or_default();
        labels.insert(namespace::NAME_LABEL.into(), name.into());
        selector
            .requirements()
            .all(|requirement| surely_passes(requirement, &labels, known.is_some()))
    }

    /// The workloads other than its owner that it selects.
    pub fn others<'c>(self, schedule: &'c Schedule<'c>) -> Matches<'c>
    where
        'a: 'c,
    {
        let is_local = self.namespaces.is_empty() && self.namespace_selector.is_none();
        let namespace = is_local.then_some(self.owner.workload.id.namespace.as_str());
        let listed = |pair| {
            schedule.by_label.0.get(&(namespace, pair)).map(Vec::as_slice).unwrap_or_default()
        };

        let mut candidates = listed(None);
        for requirement in self.labels.iter().flat_map(|selector| selector.requirements()) {
            if let (Operator::In, [value]) = (requirement.operator, requirement.values) {
                candidates = std::cmp::min_by_key(
                    candidates,
                    listed(Some((requirement.key, value))),
                    |list| list.len(),
                );
            }
        }

        let mut landings: Vec<_> =
            candidates.iter().take(CANDIDATES).map(|&index| &schedule.landings[index]).collect();
        landings.retain(|landing| {
            landing.workload.id != self.owner.workload.id && self.matches(landing, schedule)
        });
        Matches { landings, is_partial: candidates.len() > CANDIDATES }
    }
}

fn surely_passes(requirement: RequirementRef, labels: &Labels, are_all_known: bool) -> bool {
    let value = labels.value(requirement.key);
    (are_all_known || value.is_some()) && requirement.passes(value)
}
