//! Pools guessed from the blocks, for a cluster whose real ones are not known.

use std::collections::{BTreeMap, BTreeSet};

use super::block::HandWritten;
use super::placement::{KEPT_AS_IT_IS, affinity_as_selector, pool_labels};
use crate::config::topology::pool_name;
use crate::diagnostic::{Finding, Rule};
use crate::k8s::label::{self, Labels};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::{Effect, Taint, Toleration};
use crate::platform::NodeGroup;
use crate::yaml::Node;

/// One pool for each selector that no pool of `known` has, by name.
pub fn pools(files: &[&HandWritten], known: &[NodeGroup]) -> Vec<(String, Node)> {
    let mut by_selector = BTreeMap::<Labels, Vec<&Scheduling>>::new();
    for block in files.iter().flat_map(|file| file.blocks.values()) {
        let with_selector = affinity_as_selector(&block.scheduling);
        let selector =
            pool_labels(&with_selector.as_ref().unwrap_or(&block.scheduling).node_selector);
        let is_known = known.iter().any(|group| group.selector.as_ref().ok() == Some(&selector));

        if !selector.is_empty() && !is_known {
            by_selector.entry(selector).or_default().push(&block.scheduling);
        }
    }

    let mut taken: BTreeSet<_> = known.iter().map(|group| group.name.clone()).collect();
    let mut pools = Vec::new();
    for (selector, blocks) in by_selector {
        let name = pool_name(selector.pairs(), "pool", &mut taken);
        pools.push((name, pool(&selector, &tolerated_by_all(&blocks))));
    }
    pools
}

fn pool(selector: &Labels, taints: &[Taint]) -> Node {
    let mut pool = Node::map([("labels", Node::of(selector))]);

    if !taints.is_empty() {
        pool.set(
            ["taints"],
            taints.iter().map(|taint| taint.to_string().as_str().into()).collect(),
        );
    }
    if selector.len() > 1 {
        pool.set(["selector"], selector.keys().map(|key| key.as_str().into()).collect());
    }
    pool.set(["inferred"], Node::bare(true));
    pool
}

fn tolerated_by_all(blocks: &[&Scheduling]) -> Vec<Taint> {
    let Some(first) = blocks.first() else { return Vec::new() };
    let mut taints = Vec::<Taint>::new();

    for taint in first.tolerations.iter().filter_map(suggested_taint) {
        // A node has at most one taint for a key and an effect.
        let is_repeat =
            taints.iter().any(|other| other.key == taint.key && other.effect == taint.effect);

        if !is_repeat && blocks.iter().all(|block| taint.is_tolerated_by(&block.tolerations)) {
            taints.push(taint);
        }
    }
    taints
}

/// The taint that a toleration was written for. One with a time limit is for a node's condition,
/// and one with no key names no taint.
fn suggested_taint(toleration: &Toleration) -> Option<Taint> {
    let key = toleration.key();
    if key.is_empty()
        || toleration.toleration_seconds.is_some()
        || label::is_under(key, &["node.kubernetes.io"])
    {
        return None;
    }

    let effect = toleration.effect.unwrap_or(Effect::NoSchedule);
    Some(Taint { key: key.into(), value: toleration.value().into(), effect })
}

/// The blocks that lack a toleration which others with their selector have. With no pools to go by,
/// that is the one sign of a taint.
pub fn forgotten_tolerations(files: &[&HandWritten]) -> Vec<Finding> {
    let selects = |block: &Scheduling, taint: &Taint| {
        block.node_selector.value(&taint.key) == Some(&taint.value)
    };

    let mut likely_taints = BTreeSet::new();
    for block in files.iter().flat_map(|file| file.blocks.values()) {
        let taints = block.scheduling.tolerations.iter().filter_map(suggested_taint);
        likely_taints.extend(taints.filter(|taint| selects(&block.scheduling, taint)));
    }

    let mut findings = Vec::new();
    for file in files {
        for (path, block) in &file.blocks {
            let fields = &block.scheduling;
            let is_forgotten = |taint: &&Taint| {
                selects(fields, taint) && !taint.is_tolerated_by(&fields.tolerations)
            };

            if let Some(taint) = likely_taints.iter().find(is_forgotten) {
                let message = format!(
                    "the block at `{path}` does not tolerate {taint}, as others with its selector \
                     do"
                );
                findings
                    .push(file.finding(Rule::Oddity, message).at(block.span()).help(KEPT_AS_IT_IS));
            }
        }
    }
    findings
}
