//! One declared pool as a group of nodes.

use super::{GroupKind, NodeGroup, aks, eks, gke, karpenter};
use crate::config::topology::{Platform, Pool, ServerPool, Unknown};
use crate::diagnostic::{Findings, Result, Span, invalid};
use crate::k8s::label::{self, LabelValue, Labels};
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::taint::Taint;
use crate::yaml::Located;

pub fn name_label(platform: Platform) -> Option<&'static str> {
    match platform {
        Platform::Kubernetes => None,
        Platform::Gke | Platform::GkeAutopilot => Some(gke::NAME_LABEL),
        Platform::Eks => Some(eks::NAME_LABEL),
        Platform::Aks => Some(aks::NAME_LABEL),
    }
}

pub fn group(
    platform: Platform,
    name: &str,
    pool: &Located<Pool>,
    findings: &mut Findings,
) -> NodeGroup {
    let mut nodes = declared(pool, findings);
    let is_karpenters = karpenter::manages(pool);
    let name_label = (pool.name_label.as_ref().map(|key| key.0.as_str()))
        .or(is_karpenters.then_some(karpenter::NAME_LABEL))
        .or(name_label(platform))
        .filter(|_| label::check_value(name).is_ok());
    if let Some(key) = name_label {
        // An inferred pool's name is a guess, so its nodes don't carry it.
        nodes.imply(
            key,
            if pool.inferred || pool.generated_name { Label::Present } else { Label::is(name) },
        );
    }
    if is_karpenters {
        karpenter::add(&mut nodes, pool);
    }
    nodes.imply(label::OS, Label::is("linux"));
    nodes.imply(label::ARCH, Label::is("amd64"));
    nodes.imply(label::HOSTNAME, Label::Present);
    match platform {
        _ if is_karpenters => {}
        Platform::Kubernetes => {}
        Platform::Gke | Platform::GkeAutopilot => gke::add(&mut nodes, pool),
        Platform::Eks => eks::add(&mut nodes, pool),
        Platform::Aks => aks::add(&mut nodes, pool),
    }
    if platform != Platform::Kubernetes || is_karpenters {
        add_cloud_labels(&mut nodes, platform);
    }
    let fallback = name_label.and_then(|key| Some(Labels::one(key, nodes.label(key).single()?)));
    let selector = match pool.selector.as_slice() {
        [] => usual_selector(&pool.labels, &pool.taints)
            .or(fallback)
            .ok_or_else(|| no_selector(name, pool.span())),
        keys => pick(name, keys, |key| nodes.label(key).single(), nodes.labels.keys()),
    };
    if let (Err(faults), [_, ..]) = (&selector, pool.selector.as_slice()) {
        findings.extend(faults.clone());
    }
    NodeGroup {
        startup_taints: pool.startup_taints.iter().map(|taint| Taint::clone(taint)).collect(),
        selector,
        max_nodes: pool.nodes.max,
        is_inferred: pool.inferred,
        span: pool.span().cloned(),
        ..NodeGroup::new(name, GroupKind::Pool, nodes)
    }
}

fn declared(pool: &Located<Pool>, findings: &mut Findings) -> Nodes {
    let mut nodes = Nodes {
        labels: pool.labels.pairs().map(|(key, value)| (key.into(), Label::is(value))).collect(),
        more_labels: pool.inferred || pool.unknown.contains(&Unknown::Labels),
        more_taints: pool.inferred || pool.unknown.contains(&Unknown::Taints),
        ..Nodes::default()
    };
    let machine_types = pool.machine_type.as_ref().map_or(&[][..], |types| types.as_slice());
    let fields: [(_, _, &[LabelValue]); 4] = [
        ("os", label::OS, pool.os.as_slice()),
        ("arch", label::ARCH, pool.arch.as_slice()),
        ("zones", label::ZONE, pool.zones.as_slice()),
        ("machineType", label::INSTANCE_TYPE, machine_types),
    ];
    for (field, key, values) in fields.into_iter().filter(|(.., values)| !values.is_empty()) {
        let label = Label::OneOf(values.iter().map(|value| value.0.clone()).collect());
        if nodes.labels.insert(key.into(), label.clone()).is_some_and(|declared| declared != label)
        {
            findings.push(
                invalid(format!("`{field}` disagrees with the label `{key}`"))
                    .at(pool.span_of(&[field])),
            );
        }
    }
    for taint in &pool.taints {
        nodes.imply_taint(Taint::clone(taint));
        if !nodes.taints.contains(taint) {
            let message =
                format!("a node can't carry two `{}` taints with the same effect", taint.key);
            findings.push(invalid(message).at(taint.span()));
        }
    }
    if let (Some(min), Some(max)) = (pool.nodes.min, pool.nodes.max)
        && min > max
    {
        findings.push(
            invalid(format!("`nodes.min` ({min}) is above `nodes.max` ({max})"))
                .at(pool.span_of(&["nodes"])),
        );
    }
    nodes
}

/// What the cloud controller and the kubelet put on every node of a managed cluster.
pub(super) fn add_cloud_labels(nodes: &mut Nodes, platform: Platform) {
    if let Label::OneOf(zones) = nodes.label(label::ZONE) {
        // `europe-west1-b` and `westeurope-1`, but `us-east-1a`.
        let region = |zone: &str| match platform {
            Platform::Eks => Some(zone.strip_suffix(|c: char| c.is_ascii_lowercase())?.to_owned()),
            Platform::Kubernetes => None,
            _ => Some(zone.rsplit_once('-')?.0.to_owned()),
        };
        if let Some(mut regions) = zones.iter().map(|zone| region(zone)).collect::<Option<Vec<_>>>()
        {
            regions.dedup();
            nodes.imply(label::REGION, Label::OneOf(regions));
        }
    }
    // AKS has regions without zones.
    nodes.imply(
        label::ZONE,
        if platform == Platform::Aks { Label::Unknown } else { Label::Present },
    );
    for key in [label::REGION, label::INSTANCE_TYPE, label::HOSTNAME] {
        nodes.imply(key, Label::Present);
    }
    for (deprecated, key) in label::DEPRECATED {
        nodes.imply(deprecated, nodes.label(key).clone());
    }
}

/// The labels that share key and value with a taint; else the only label.
fn usual_selector<E>(labels: &Labels, taints: &[Located<Taint<E>>]) -> Option<Labels> {
    let is_tainted = |(key, value): &(&str, &str)| {
        taints.iter().any(|taint| taint.key == *key && taint.value == *value)
    };
    let shared: Labels = labels.pairs().filter(is_tainted).collect();
    if shared.is_empty() { (labels.len() == 1).then(|| labels.clone()) } else { Some(shared) }
}

fn no_selector(name: &str, span: Option<&Span>) -> Findings {
    let finding =
        invalid(format!("topogen can't tell which labels select the pool `{name}`")).at(span);
    finding
        .help("give the pool `selector: [KEY]`, with the keys of the labels that set it apart")
        .into()
}

fn pick<'a>(
    pool: &str,
    keys: &[Located<String>],
    value_of: impl Fn(&str) -> Option<&'a str>,
    known: impl Iterator<Item = &'a String> + Clone,
) -> Result<Labels> {
    let pair = |key: &Located<String>| match value_of(key) {
        Some(value) => Ok((key.to_string(), value)),
        None => {
            Err(invalid(format!("the pool `{pool}` has no single value for the label `{key}`"))
                .at(key.span())
                .suggest(key, known.clone().filter(|key| value_of(key).is_some()))
                .into())
        }
    };
    keys.iter().map(pair).collect()
}

impl NodeGroup {
    /// The selector that uses these keys of the group's labels.
    pub fn selector_by(&self, keys: &[Located<String>]) -> Result<Labels> {
        pick(&self.name, keys, |key| self.nodes.label(key).single(), self.nodes.labels.keys())
    }
}

/// A server pool's selector, by the same rule as a node pool's.
pub fn server_selector(
    name: &str,
    pool: &Located<ServerPool>,
    keys: &[Located<String>],
) -> Result<Labels> {
    match keys {
        [] => {
            usual_selector(&pool.labels, &pool.taints).ok_or_else(|| no_selector(name, pool.span()))
        }
        keys => pick(name, keys, |key| pool.labels.value(key), pool.labels.keys()),
    }
}
