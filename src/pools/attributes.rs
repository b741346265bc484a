//! Reads labels and taints into a pool, and records what the input does not know of it.

use std::collections::BTreeSet;

use super::draft::{NodeCount, PoolDraft};
use super::taint::DraftTaint;
use super::unknown::{doubt_in, is_marked, is_unknown, nested_attribute};
use crate::config::topology::Unknown;
use crate::yaml::Node;

/// What an argument has a say in, beside the labels and taints that a pool lists.
pub enum Bearing {
    Size,
    Zones,
    /// These labels of the platform's.
    Labels(&'static [&'static str]),
    /// These labels, and a taint that comes with them.
    Taint(&'static [&'static str]),
}

/// One unknown value leaves the other labels known.
pub fn add_labels(draft: &mut PoolDraft, labels: Option<&Node>) {
    let Some(labels) = labels else { return };
    if is_unknown(labels) {
        mark_unknown(draft, Unknown::Labels, labels);
    }

    for (key, value) in labels.entries() {
        if is_marked(key) {
            mark_unknown(
                draft,
                Unknown::Labels,
                &Node::from(key.as_str()).all_at(key.span.as_ref()),
            );
        } else if is_unknown(value) {
            draft.unknown_labels.insert(key.to_string());
        } else if let Some(text) = value.text() {
            draft.labels.insert(key.to_string(), text.into());
            draft.places.extend(value.span.clone().map(|span| (key.to_string(), span)));
        }
    }
}

pub fn add_taints(draft: &mut PoolDraft, taints: Option<&Node>) {
    let Some(taints) = taints else { return };
    if is_unknown(taints) {
        mark_unknown(draft, Unknown::Taints, taints);
    }

    for written in taints.items() {
        if is_unknown_taint(written) {
            mark_unknown(draft, Unknown::Taints, written);
        } else {
            let taint = DraftTaint::read(written);
            draft.places.extend(written.span.clone().map(|span| (taint.to_string(), span)));
            draft.taints.insert(taint);
        }
    }
}

/// Takes back what the draft assumes, wherever the source does not know one of these `arguments`.
pub fn doubt_assumptions(draft: &mut PoolDraft, values: &Node, arguments: &[(&str, Bearing)]) {
    for (path, bearing) in arguments {
        let Some(value) = nested_attribute(values, path).filter(|value| doubt_in(value).is_some())
        else {
            continue;
        };

        match bearing {
            Bearing::Size => draft.nodes = NodeCount::default(),
            Bearing::Zones => (draft.zones, draft.nodes) = Default::default(),
            Bearing::Labels(keys) | Bearing::Taint(keys) => {
                draft.unknown_labels.extend(keys.iter().map(|key| key.to_string()));
            }
        }
        if let Bearing::Taint(_) = bearing {
            mark_unknown(draft, Unknown::Taints, value);
        }
    }
}

pub fn mark_unknown(draft: &mut PoolDraft, part: Unknown, value: &Node) {
    draft.unknown.insert(part);
    draft.doubt = draft.doubt.take().or_else(|| doubt_in(value));
}

/// The taints of a list that are known in full.
pub fn known_taints(taints: Option<&Node>) -> BTreeSet<DraftTaint> {
    let Some(taints) = taints else { return BTreeSet::new() };
    taints.items().iter().filter(|taint| !is_unknown_taint(taint)).map(DraftTaint::read).collect()
}

pub fn is_unknown_taint(taint: &Node) -> bool {
    is_unknown(taint) || taint.entries().any(|(_, field)| is_unknown(field))
}
