//! From a block to the placement that writes it again: on known pools, or on inferred ones.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::topology::pool_name;
use crate::k8s::label::{self, Labels};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::k8s::selector::RequirementRef;
use crate::k8s::taint::{self, Effect, Taint, Toleration};
use crate::platform::{CLASS_LABEL, GroupKind, Inventory, NodeGroup};
use crate::yaml::Node;

/// The part of a selector that can mean a pool. Every chart asks for Linux.
pub fn telling(selector: &Labels) -> Labels {
    selector
        .pairs()
        .filter(|(key, value)| !(key.ends_with(label::OS) && *value == "linux"))
        .collect()
}

/// One pool for each selector that no pool of `known` has, tainted with what all its blocks
/// tolerate.
pub fn infer<'a>(blocks: impl Iterator<Item = &'a Scheduling>, known: &[NodeGroup]) -> Node {
    let mut by_selector = BTreeMap::<Labels, Vec<&Scheduling>>::new();
    blocks.for_each(|block| {
        by_selector.entry(telling(&block.node_selector)).or_default().push(block)
    });
    by_selector.retain(|selector, _| {
        !selector.is_empty()
            && known.iter().all(|group| group.selector.as_ref().ok() != Some(selector))
    });
    let mut taken: BTreeSet<_> = known.iter().map(|group| group.name.clone()).collect();
    let mut pools = Node::empty_map();
    for (selector, blocks) in by_selector {
        let mut taints = Vec::<Taint>::new();
        for taint in blocks[0].tolerations.iter().filter_map(suggested_taint) {
            let is_new =
                taints.iter().all(|other| (&other.key, other.effect) != (&taint.key, taint.effect));
            taints.extend(
                (is_new && blocks.iter().all(|block| taint.is_tolerated_by(&block.tolerations)))
                    .then_some(taint),
            );
        }
        let mut pool = Node::map([("labels", Node::of(&selector))]);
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
        pools.set([pool_name(selector.pairs(), "pool", &mut taken)], pool);
    }
    pools
}

/// A toleration with a time limit is for a node's condition, and one with no key names no taint.
fn suggested_taint(toleration: &Toleration) -> Option<Taint> {
    let is_for_a_pool = !toleration.key().is_empty()
        && toleration.toleration_seconds.is_none()
        && !label::is_under(toleration.key(), &["node.kubernetes.io"]);
    let (key, value) = (toleration.key().into(), toleration.value().into());
    is_for_a_pool.then(|| Taint {
        key,
        value,
        effect: toleration.effect.unwrap_or(Effect::NoSchedule),
    })
}

/// The taints that a block tolerates, and that repeat one of the labels it selects.
pub fn own_taints(block: &Scheduling) -> impl Iterator<Item = Taint> {
    let taints = block.tolerations.iter().filter_map(suggested_taint);
    taints.filter(|taint| block.node_selector.value(&taint.key) == Some(&taint.value))
}

/// The block's own fields, as literals.
pub fn literal(block: &Scheduling) -> Node {
    Node::of(block)
}

/// Why a block with a selector can't be a placement on this cluster's pools.
pub enum Mismatch<'a> {
    NoPool,
    Untolerated(&'a NodeGroup, &'a Taint),
}

pub fn placement<'a>(block: &Scheduling, inventory: &'a Inventory) -> Result<Node, Mismatch<'a>> {
    let wanted = telling(&block.node_selector);
    if wanted.is_empty() {
        return Ok(literal(block));
    }
    let has_the_labels = |group: &&NodeGroup| match group.is_inferred {
        true => group.selector.as_ref().ok() == Some(&wanted),
        false => {
            group.nodes.meet(RequirementRef::all_of(&block.node_selector)).is_possible()
                && wanted.pairs().any(|(key, value)| group.nodes.has(key, value))
        }
    };
    let class = wanted.value(CLASS_LABEL).filter(|class| inventory.has_class(class));
    let kind = if class.is_some() { GroupKind::Class } else { GroupKind::Pool };
    let selected: Vec<_> =
        inventory.groups.iter().filter(|group| group.kind == kind).filter(has_the_labels).collect();
    let injected = inventory.injected(block);
    let tolerated: Vec<_> = block.tolerations.iter().chain(&injected).cloned().collect();
    let untolerated = |group: &'a NodeGroup| {
        group.nodes.taints.iter().find(|taint| taint.blocks() && !taint.is_tolerated_by(&tolerated))
    };
    let targets: Vec<_> =
        selected.iter().copied().filter(|group| untolerated(group).is_none()).collect();
    let target = match (class, &targets[..], selected.first()) {
        (_, [], Some(group)) => {
            return Err(untolerated(group)
                .map_or(Mismatch::NoPool, |taint| Mismatch::Untolerated(group, taint)));
        }
        (Some(class), ..) => ("computeClass", class.into()),
        (None, [], None) => return Err(Mismatch::NoPool),
        (None, [only], _) => ("pool", only.name.as_str().into()),
        (None, several, _) => {
            ("pool", several.iter().map(|group| group.name.as_str().into()).collect())
        }
    };
    let mut placement = Node::map([target]);
    let mut rest = block.clone();
    let is_shared = |selector: &&Labels| {
        wanted.includes(selector)
            && targets.iter().all(|group| group.selector.as_ref().ok() == Some(selector))
    };
    let derived = match (
        class,
        targets.first().and_then(|group| group.selector.as_ref().ok()).filter(is_shared),
    ) {
        (Some(class), _) => Labels::one(CLASS_LABEL, class),
        (_, Some(selector)) => selector.clone(),
        _ => {
            let common: Labels = wanted
                .pairs()
                .filter(|(key, value)| {
                    targets.iter().all(|group| group.nodes.label(key).single() == Some(value))
                })
                .collect();
            if common.is_empty() {
                return Ok(literal(block));
            }
            placement.set(["selectBy"], common.keys().map(|key| key.as_str().into()).collect());
            common
        }
    };
    rest.node_selector.retain(|key, _| !derived.contains_key(key));
    // Derived tolerations come first, so they can stand for the start of the list, and only if
    // nothing later covers them.
    let all_taints = targets.iter().flat_map(|group| group.lasting_taints());
    let taints = taint::needing_tolerations(all_taints, &injected);
    if !taints.iter().all(|taint| taint.is_tolerated_by(&block.tolerations)) {
        return Ok(literal(block));
    }
    let derived: Vec<_> = taints.iter().map(|taint| taint.toleration()).collect();
    if let Some(later) = block
        .tolerations
        .strip_prefix(&derived[..])
        .filter(|later| !taints.iter().any(|taint| taint.is_tolerated_by(*later)))
    {
        rest.tolerations = later.to_vec();
    }
    Field::OF_POD.into_iter().for_each(|field| {
        rest.field(field).into_iter().for_each(|node| placement.set([field.name()], node))
    });
    Ok(placement)
}

/// Whether the block is written for this group.
pub fn is_for(block: &Scheduling, group: &NodeGroup) -> bool {
    let wanted = telling(&block.node_selector);
    !wanted.is_empty() && wanted.pairs().all(|(key, value)| group.nodes.has(key, value))
}
