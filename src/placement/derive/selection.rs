//! From the selectors of several pools to the simplest thing that picks out just those pools.

use std::collections::BTreeSet;

use crate::k8s::affinity::Term;
use crate::k8s::label::Labels;
use crate::k8s::selector::Requirement;

pub enum Selection {
    /// A `nodeSelector` is enough.
    Selector(Labels),
    /// It takes a node affinity, with these terms as alternatives.
    Terms(Vec<Term>),
}

impl Selection {
    /// What selects the nodes that match any of `selectors`. `None` where there are no selectors.
    pub fn any_of(mut selectors: Vec<Labels>) -> Option<Self> {
        // Terms keep the order of their pools, so repeats can't be dropped by sorting.
        let mut seen = BTreeSet::new();
        selectors.retain(|selector| seen.insert(selector.clone()));

        if selectors.len() <= 1 {
            return selectors.pop().map(Self::Selector);
        }
        if let Some(term) = as_one_term(&selectors) {
            return Some(Self::Terms(vec![term]));
        }
        Some(Self::Terms(selectors.iter().map(Term::of).collect()))
    }

    pub fn into_terms(self) -> Vec<Term> {
        match self {
            Self::Selector(labels) => vec![Term::of(&labels)],
            Self::Terms(terms) => terms,
        }
    }

    /// Whether a node with this label can still be selected.
    pub fn allows(&self, key: &str, value: &str) -> bool {
        match self {
            Self::Selector(labels) => labels.value(key).is_none_or(|wanted| wanted == value),
            Self::Terms(terms) => terms.iter().any(|term| term_allows(term, key, value)),
        }
    }
}

/// One term with an `In` list, for selectors that differ only in the value of one key. Were there
/// two such keys, the term would also match mixtures of their values.
fn as_one_term(selectors: &[Labels]) -> Option<Term> {
    let first = selectors.first()?;

    let have_same_keys = selectors.iter().all(|selector| selector.keys().eq(first.keys()));
    let differing_keys = first.keys().filter(|key| values_of(key, selectors).len() > 1);
    if !have_same_keys || differing_keys.count() != 1 {
        return None;
    }

    Some(first.keys().map(|key| Requirement::is_in(key, values_of(key, selectors))).collect())
}

fn values_of<'a>(key: &str, selectors: &'a [Labels]) -> BTreeSet<&'a str> {
    selectors.iter().filter_map(|selector| selector.value(key)).collect()
}

fn term_allows(term: &Term, key: &str, value: &str) -> bool {
    let mut on_key = term.requirements().filter(|requirement| requirement.key == key);
    on_key.all(|requirement| requirement.passes(Some(value)))
}
