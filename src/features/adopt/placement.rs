//! From a block to the placement that writes it again.

use crate::k8s::affinity::{Affinity, Term};
use crate::k8s::label::{self, Labels};
use crate::k8s::nodes::Fit;
use crate::k8s::scheduling::Scheduling;
use crate::k8s::selector::RequirementRef;
use crate::k8s::taint::{self, Taint, Toleration};
use crate::placement::Selection;
use crate::platform::{CLASS_LABEL, GroupKind, Inventory, NodeGroup};
use crate::pools::OtherClusters;
use crate::yaml::Node;

/// The help for a block that looks wrong.
pub const KEPT_AS_IT_IS: &str = "it is kept as it is, so that no pod changes; correct it next";

/// The part of a selector that can mean a pool. Every chart asks for Linux.
pub fn pool_labels(selector: &Labels) -> Labels {
    let asks_for_linux = |key: &str, value: &str| key.ends_with(label::OS) && value == "linux";
    selector.pairs().filter(|(key, value)| !asks_for_linux(key, value)).collect()
}

/// The block's own fields, with no target.
pub fn as_literals(block: &Scheduling) -> Node {
    Node::of(block)
}

/// Why a block with a selector can't be a placement on this cluster's pools.
pub enum Mismatch<'a> {
    NoPool,
    Untolerated(&'a NodeGroup, &'a Taint),
}

/// The block as a target, with literals for what the target does not give. Where no target would
/// write the same fields, it is all literals.
pub fn on_pools<'a>(block: &Scheduling, inventory: &'a Inventory) -> Result<Node, Mismatch<'a>> {
    let wanted = pool_labels(&block.node_selector);
    if wanted.is_empty() {
        let placement =
            by_plain_affinity(block, inventory).or_else(|| by_affinity(block, inventory));
        return Ok(placement.unwrap_or_else(|| as_literals(block)));
    }

    let class = wanted.value(CLASS_LABEL).filter(|class| inventory.has_class(class));
    let injected = inventory.injected(block);
    let kind = if class.is_some() { GroupKind::Class } else { GroupKind::Pool };
    let targets = targets(block, &injected, inventory, kind)?;

    let mut placement = Node::empty_map();
    let selected = if let Some(class) = class {
        placement.set(["computeClass"], class.into());
        Labels::one(CLASS_LABEL, class)
    } else if targets.is_empty() {
        return Err(Mismatch::NoPool);
    } else {
        select_pools(&targets, &wanted, inventory, &mut placement)
    };

    if selected.is_empty() {
        return Ok(as_literals(block));
    }
    let Some(tolerations) = literal_tolerations(block, &targets, &injected) else {
        return Ok(as_literals(block));
    };

    let mut rest = Scheduling { tolerations, ..block.clone() };
    rest.node_selector.retain(|key, _| !selected.contains_key(key));
    placement.merge(&as_literals(&rest));
    Ok(placement)
}

/// The groups of one kind that the block selects and tolerates. It is a mismatch if it selects
/// some, and tolerates none of them.
fn targets<'a>(
    block: &Scheduling,
    injected: &[Toleration],
    inventory: &'a Inventory,
    kind: GroupKind,
) -> Result<Vec<&'a NodeGroup>, Mismatch<'a>> {
    let tolerations = [&block.tolerations, injected].concat();
    let mut targets = Vec::new();
    let mut first_mismatch = None;

    for group in &inventory.groups {
        if group.kind != kind || !selects(block, group) {
            continue;
        }

        let mut taints = group.nodes.taints.iter();
        match taints.find(|taint| taint.blocks() && !taint.is_tolerated_by(&tolerations)) {
            Some(taint) => {
                first_mismatch = first_mismatch.or(Some(Mismatch::Untolerated(group, taint)))
            }
            None => targets.push(group),
        }
    }

    match first_mismatch {
        Some(mismatch) if targets.is_empty() => Err(mismatch),
        _ => Ok(targets),
    }
}

fn selects(block: &Scheduling, group: &NodeGroup) -> bool {
    let wanted = pool_labels(&block.node_selector);
    if group.is_inferred {
        return group.selector.as_ref().ok() == Some(&wanted);
    }

    group.nodes.meet(RequirementRef::all_of(&block.node_selector)).is_possible()
        && wanted.pairs().any(|(key, value)| group.nodes.has(key, value))
}

/// Names `pools` in `placement`, and gives the part of `wanted` that this then selects.
fn select_pools(
    pools: &[&NodeGroup],
    wanted: &Labels,
    inventory: &Inventory,
    placement: &mut Node,
) -> Labels {
    if let Some(shared) = shared_labels(pools, wanted, inventory) {
        placement.set(["pool"], Node::of(&shared));
        return shared;
    }
    placement.set(["pool"], names_of(pools));

    if let Some(Ok(selector)) = pools.first().map(|pool| &pool.selector)
        && wanted.includes(selector)
        && pools.iter().all(|pool| pool.selector.as_ref().ok() == Some(selector))
    {
        return selector.clone();
    }

    let is_on_every_node = |(key, value): &(&str, &str)| {
        pools.iter().all(|pool| pool.nodes.label(key).single() == Some(value))
    };
    let common: Labels = wanted.pairs().filter(is_on_every_node).collect();
    placement.set(["selectBy"], common.keys().map(|key| key.as_str().into()).collect());
    common
}

fn names_of(pools: &[&NodeGroup]) -> Node {
    match pools {
        [only] => only.name.as_str().into(),
        several => several.iter().map(|pool| pool.name.as_str().into()).collect(),
    }
}

/// The part of `wanted` that several pools have, and no other. As a target it follows new pools.
fn shared_labels(pools: &[&NodeGroup], wanted: &Labels, inventory: &Inventory) -> Option<Labels> {
    let has = |pool: &NodeGroup, (key, value): (&str, &str)| {
        pool.nodes.label(key).single() == Some(value)
    };
    let shared: Labels =
        wanted.pairs().filter(|label| pools.iter().all(|pool| has(pool, *label))).collect();

    let all = inventory.groups.iter().filter(|group| shared.pairs().all(|label| has(group, label)));
    (pools.len() > 1 && !shared.is_empty() && all.count() == pools.len()).then_some(shared)
}

/// The same block with a selector, if its affinity says no more than one would.
pub fn affinity_as_selector(block: &Scheduling) -> Option<Scheduling> {
    let asked = block.affinity.terms().first()?.requirements();
    let labels: Labels =
        asked.filter_map(|asked| Some((asked.key, asked.values.first()?.as_str()))).collect();

    let is_plain = block.node_selector.is_empty()
        && block.affinity == Affinity::requiring(vec![Term::of(&labels)]);
    is_plain.then(|| Scheduling {
        node_selector: labels,
        affinity: Affinity::default(),
        ..block.clone()
    })
}

fn by_plain_affinity(block: &Scheduling, inventory: &Inventory) -> Option<Node> {
    let mut placement = on_pools(&affinity_as_selector(block)?, inventory).ok()?;
    placement.get("pool")?;
    placement.set(["selectWith"], "affinity".into());
    Some(placement)
}

/// A block whose required affinity picks some pools, as a target on those. The affinity is left to the
/// target where that writes just the same.
fn by_affinity(block: &Scheduling, inventory: &Inventory) -> Option<Node> {
    let terms = block.affinity.terms();
    let injected = inventory.injected(block);
    let tolerations = [&block.tolerations[..], &injected].concat();

    let all: Vec<_> = inventory
        .groups
        .iter()
        .filter(|group| group.kind == GroupKind::Pool && !group.is_inferred)
        .collect();
    let mut pools = all.clone();
    pools.retain(|pool| {
        terms.iter().any(|term| matches!(pool.nodes.meet(term.requirements()), Fit::Yes))
    });
    if pools.is_empty() || pools.len() == all.len() {
        return None;
    }
    pools.retain(|pool| {
        pool.nodes.taints.iter().all(|taint| !taint.blocks() || taint.is_tolerated_by(&tolerations))
    });
    if pools.is_empty() {
        return None;
    }

    let mut rest =
        Scheduling { tolerations: literal_tolerations(block, &pools, &injected)?, ..block.clone() };
    let mut placement = Node::map([("pool", names_of(&pools))]);

    let selectors: Option<Vec<_>> = pools.iter().map(|pool| pool.selector.clone().ok()).collect();
    match selectors.and_then(Selection::any_of) {
        Some(Selection::Terms(own)) if Affinity::requiring(own.clone()) == block.affinity => {
            rest.affinity = Affinity::default()
        }
        _ => {
            let asked = terms.iter().flat_map(|term| term.requirements());
            let labels: Labels = asked
                .flat_map(|asked| asked.values.iter().map(move |value| (asked.key, value.as_str())))
                .collect();
            if let Some(shared) = shared_labels(&pools, &labels, inventory) {
                placement.set(["pool"], Node::of(&shared));
            }
            placement.set(["mode"], "tolerate".into());
        }
    }

    placement.merge(&as_literals(&rest));
    Some(placement)
}

/// The tolerations that must be written as literals, for the generated list to be the block's.
/// `None` where the targets would add one that the block lacks.
fn literal_tolerations(
    block: &Scheduling,
    targets: &[&NodeGroup],
    injected: &[Toleration],
) -> Option<Vec<Toleration>> {
    let all_taints = targets.iter().flat_map(|group| group.lasting_taints());
    let taints = taint::needing_tolerations(all_taints, injected);
    if !taints.iter().all(|taint| taint.is_tolerated_by(&block.tolerations)) {
        return None;
    }

    // Derived tolerations come first, and are left out where a literal covers their taint.
    let derived: Vec<_> = taints.iter().map(|taint| taint.toleration()).collect();
    if let Some(later) = block.tolerations.strip_prefix(&derived[..])
        && !taints.iter().any(|taint| taint.is_tolerated_by(later))
    {
        return Some(later.to_vec());
    }
    Some(block.tolerations.clone())
}

impl Mismatch<'_> {
    /// What the block does, as the rest of a sentence.
    pub fn describe(&self, block: &Scheduling, cluster: &str, others: &OtherClusters) -> String {
        if let Self::Untolerated(group, taint) = self {
            return format!("selects `{}`, and does not tolerate its taint {taint}", group.name);
        }

        let description = format!("selects {}, which matches no pool here", block.node_selector);
        let wanted = pool_labels(&block.node_selector);
        let home = others
            .outside(cluster)
            .find(|(_, group)| wanted.pairs().all(|(key, value)| group.nodes.has(key, value)));

        match home {
            Some((other, group)) => {
                format!("{description}, but matches `{}` in the cluster `{other}`", group.name)
            }
            None => description,
        }
    }
}
