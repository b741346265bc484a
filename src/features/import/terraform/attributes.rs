//! Reads labels and taints into a pool, and records where a plan does not know them all.

use std::collections::BTreeSet;

use super::unknown::is_unknown;
use crate::config::topology::Unknown;
use crate::features::import::draft::PoolDraft;
use crate::features::import::taint::DraftTaint;
use crate::yaml::Node;

pub fn add_labels(draft: &mut PoolDraft, labels: Option<&Node>) {
    let Some(labels) = labels else { return };
    if is_unknown(labels) {
        draft.unknown.insert(Unknown::Labels);
    }

    for (key, value) in labels.entries() {
        if is_unknown(value) {
            draft.unknown.insert(Unknown::Labels);
        } else if let Some(value) = value.text() {
            draft.labels.insert(key.to_string(), value.into());
        }
    }
}

pub fn add_taints(draft: &mut PoolDraft, taints: Option<&Node>) {
    draft.taints.extend(known_taints(taints));

    if let Some(taints) = taints
        && (is_unknown(taints) || taints.items().iter().any(is_unknown_taint))
    {
        draft.unknown.insert(Unknown::Taints);
    }
}

/// The taints of a list that are known in full.
pub fn known_taints(taints: Option<&Node>) -> BTreeSet<DraftTaint> {
    let Some(taints) = taints else { return BTreeSet::new() };
    taints.items().iter().filter(|taint| !is_unknown_taint(taint)).map(DraftTaint::read).collect()
}

pub fn is_unknown_taint(taint: &Node) -> bool {
    is_unknown(taint) || taint.entries().any(|(_, field)| is_unknown(field))
}
