//! From a target's names to groups of nodes, and to the selector that picks out just those.

use std::collections::BTreeSet;

use super::Resolver;
use crate::config::topology::{Placement, Target};
use crate::diagnostic::Findings;
use crate::k8s::affinity::Term;
use crate::k8s::label::Labels;
use crate::k8s::selector::Requirement;

/// How pods are steered to a target.
pub enum Selection {
    Selector(Labels),
    Terms(Vec<Term>),
}

impl Selection {
    pub fn into_terms(self) -> Vec<Term> {
        match self {
            Self::Selector(labels) => vec![Term::of(&labels)],
            Self::Terms(terms) => terms,
        }
    }

    /// `selectors` come in the order of their pools' names.
    fn of(mut selectors: Vec<Labels>) -> Option<Self> {
        let mut seen = BTreeSet::new();
        selectors.retain(|selector| seen.insert(selector.clone()));
        let first = selectors.first()?;
        if selectors.len() == 1 {
            return selectors.pop().map(Self::Selector);
        }
        let values = |key: &str| {
            selectors.iter().filter_map(|labels| labels.value(key)).collect::<BTreeSet<_>>()
        };
        let one_key_tells_them_apart =
            selectors.iter().all(|labels| labels.keys().eq(first.keys()))
                && first.keys().filter(|key| values(key).len() > 1).count() == 1;
        Some(Self::Terms(if one_key_tells_them_apart {
            vec![first.keys().map(|key| Requirement::is_in(key, values(key))).collect()]
        } else {
            selectors.iter().map(Term::of).collect()
        }))
    }
}

impl Resolver<'_> {
    /// Indices into the inventory, in its order. `os` is what the pods run on.
    pub(super) fn groups_of(
        &self,
        target: Target,
        os: &str,
        findings: &mut Findings,
    ) -> Vec<usize> {
        let inventory = self.inventory;
        let found: BTreeSet<usize> = match target {
            Target::Pools(names) => {
                names.iter().filter_map(|name| findings.record(inventory.pool(name))).collect()
            }
            Target::Class(name) => findings.record(inventory.class(name)).into_iter().collect(),
            Target::Cover(names) => names
                .iter()
                .filter_map(|name| findings.record(inventory.named(name)))
                .flatten()
                .collect(),
            Target::CoverAll => (0..inventory.groups.len())
                .filter(|&index| inventory.groups[index].runs(os))
                .collect(),
            Target::Servers(name) => {
                findings.record(super::claim::server_pool(self.cluster, name));
                BTreeSet::new()
            }
        };
        found.into_iter().collect()
    }

    pub(super) fn selection(
        &self,
        placement: &Placement,
        groups: &[usize],
        findings: &mut Findings,
    ) -> Option<Selection> {
        let selector = |&index: &usize| {
            let group = &self.inventory.groups[index];
            let selector = match &placement.select_by {
                Some(keys) => group.selector_by(keys.as_slice()),
                None => group.selector.clone(),
            };
            if self.cluster.is_damaged { selector.ok() } else { findings.record(selector) }
        };
        let selectors: Vec<_> = groups.iter().map(selector).collect();
        Selection::of(selectors.into_iter().collect::<Option<_>>()?)
    }
}
