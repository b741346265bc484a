//! Which of a pool's labels select it.

use super::group::NodeGroup;
use crate::config::topology::{Pool, ServerPool};
use crate::diagnostic::{Findings, Result, Span, invalid};
use crate::k8s::label::Labels;
use crate::k8s::nodes::Nodes;
use crate::k8s::taint::Taint;
use crate::yaml::Located;

/// A node pool's selector: the keys that it names, else the usual labels, else its name label.
///
/// A wrong key is reported at once. Having no selector matters only once something is placed there.
pub fn of_pool(
    name: &str,
    pool: &Located<Pool>,
    nodes: &Nodes,
    name_label: Option<&str>,
    findings: &mut Findings,
) -> Result<Labels> {
    let keys = pool.selector.as_slice();
    if !keys.is_empty() {
        let selector = pick(name, keys, &uniform_labels(nodes));
        if let Err(faults) = &selector {
            findings.extend(faults.clone());
        }
        return selector;
    }

    if let Some(selector) = usual_selector(&pool.labels, &pool.taints) {
        return Ok(selector);
    }
    if let Some(key) = name_label
        && let Some(value) = nodes.label(key).single()
    {
        return Ok(Labels::one(key, value));
    }
    Err(no_selector(name, pool.span()))
}

/// A server pool's selector, by the same rule as a node pool's.
pub fn server_selector(
    name: &str,
    pool: &Located<ServerPool>,
    keys: &[Located<String>],
) -> Result<Labels> {
    if !keys.is_empty() {
        return pick(name, keys, &pool.labels);
    }
    usual_selector(&pool.labels, &pool.taints).ok_or_else(|| no_selector(name, pool.span()))
}

impl NodeGroup {
    /// The selector that uses these keys of the group's labels.
    pub fn selector_by(&self, keys: &[Located<String>]) -> Result<Labels> {
        pick(&self.name, keys, &uniform_labels(&self.nodes))
    }
}

/// The labels that share key and value with a taint; else the only label.
fn usual_selector<E>(labels: &Labels, taints: &[Located<Taint<E>>]) -> Option<Labels> {
    let is_also_taint = |&(key, value): &(&str, &str)| {
        taints.iter().any(|taint| taint.key == key && taint.value == value)
    };
    let shared: Labels = labels.pairs().filter(is_also_taint).collect();

    if !shared.is_empty() {
        Some(shared)
    } else if labels.len() == 1 {
        Some(labels.clone())
    } else {
        None
    }
}

/// The labels that have the same known value on every node.
fn uniform_labels(nodes: &Nodes) -> Labels {
    nodes.labels.keys().filter_map(|key| Some((key, nodes.label(key).single()?))).collect()
}

/// Those of `labels` that `keys` name.
fn pick(pool: &str, keys: &[Located<String>], labels: &Labels) -> Result<Labels> {
    let mut picked = Labels::default();

    for key in keys {
        let Some(value) = labels.value(key) else {
            let message = format!("the pool `{pool}` has no single value for the label `{key}`");
            return Err(invalid(message).at(key.span()).suggest(key, labels.keys()).into());
        };
        picked.insert(key.to_string(), value.into());
    }
    Ok(picked)
}

fn no_selector(pool: &str, span: Option<&Span>) -> Findings {
    invalid(format!("topogen can't tell which labels select the pool `{pool}`"))
        .at(span)
        .help("give the pool `selector: [KEY]`, with the keys of the labels that set it apart")
        .into()
}
