//! A Karpenter NodePool, with what its node class says of the kubelet.

use crate::config::topology::{Provisioner, Unknown};
use crate::k8s::manifest::Manifest;
use crate::k8s::node_source::NodeSource;
use crate::k8s::resources::{Quantity, Resource};
use crate::pools::attributes::{add_labels, add_taints, known_taints, mark_unknown};
use crate::pools::draft::{NodeCount, PoolDraft, pick};
use crate::pools::fragment::{ClusterRef, Fragment};
use crate::pools::unknown::{has_unknown, is_unknown, known, name_from, nested_attribute};
use crate::yaml::{self, Node};

const PROVISIONER_LABEL: &str = "karpenter.sh/provisioner-name";

pub fn node_pool(manifest: &Manifest, all: &[Manifest], cluster: &ClusterRef) -> Fragment {
    let is_provisioner = manifest.resource_type().kind == "Provisioner";
    let (spec, labels) = if is_provisioner {
        ("spec", "spec.labels")
    } else {
        ("spec.template.spec", "spec.template.metadata.labels")
    };
    let field = |name| nested_attribute(manifest, &format!("{spec}.{name}"));

    let is_of_auto_mode =
        field("nodeClassRef.group").and_then(Node::text) == Some("eks.amazonaws.com");
    let counts =
        ["spec.replicas", "spec.limits.nodes"].map(|path| manifest.text_at(path)?.parse().ok());
    let name = manifest.dig("metadata.name").cloned().unwrap_or_default();

    let mut draft = PoolDraft {
        startup_taints: known_taints(field("startupTaints")),
        nodes: NodeCount::between(None, counts.into_iter().flatten().min()),
        provisioner: is_of_auto_mode.then_some(Provisioner::AutoMode),
        name_label: is_provisioner.then_some(PROVISIONER_LABEL),
        generated_name: is_unknown(&name),
        limits: amounts(
            manifest.dig("spec.limits.resources").or(manifest.dig("spec.limits")),
            |_| true,
        ),
        span: manifest.span.clone(),
        ..PoolDraft::default()
    };
    add_labels(&mut draft, nested_attribute(manifest, labels));
    add_taints(&mut draft, field("taints"));
    add_requirements(&mut draft, field("requirements"));

    let class = field("nodeClassRef").and_then(|reference| node_class(reference, all));
    add_kubelet(&mut draft, field("kubelet").or(class.and_then(|class| class.dig("spec.kubelet"))));
    draft.max_pods = draft.max_pods.or(class.and_then(|class| class.int_at("spec.maxPods")));

    draft.to_fragment(cluster, &name_from(&name).unwrap_or_else(|| "karpenter".into()))
}

/// They are sorted. A label whose values are unknown may have any.
fn add_requirements(draft: &mut PoolDraft, written: Option<&Node>) {
    let mut requirements = Vec::new();

    for requirement in written.map(Node::one_or_many).unwrap_or_default() {
        match known(requirement, "key") {
            _ if !has_unknown(requirement) => {
                requirements.push(pick(requirement, &["key", "operator", "values"]))
            }
            Some(key) => _ = draft.unknown_labels.insert(key.into()),
            None => mark_unknown(draft, Unknown::Labels, requirement),
        }
    }

    requirements.sort_by_cached_key(yaml::emit_inline);
    draft.requirements = Some(requirements.into_iter().collect());
}

/// Where two classes of its name differ, neither is taken.
fn node_class<'a>(reference: &Node, all: &'a [Manifest]) -> Option<&'a Manifest> {
    let name = reference.text_at("name")?;
    let mut classes = all.iter().filter(|object| {
        NodeSource::of(object) == Some(NodeSource::NodeClass) && object.name() == name
    });

    let first = classes.next()?;
    classes.all(|other| other.dig("spec.kubelet") == first.dig("spec.kubelet")).then_some(first)
}

fn add_kubelet(draft: &mut PoolDraft, kubelet: Option<&Node>) {
    let Some(kubelet) = kubelet else { return };
    let is_judged = |resource: &Resource| matches!(resource, Resource::Cpu | Resource::Memory);

    draft.max_pods = kubelet.int_at("maxPods");
    draft.kube_reserved = amounts(kubelet.get("kubeReserved"), is_judged);
    draft.system_reserved = amounts(kubelet.get("systemReserved"), is_judged);
}

/// Those of a map's amounts that are known, and of a wanted resource.
fn amounts(written: Option<&Node>, is_wanted: fn(&Resource) -> bool) -> Option<Node> {
    let is_kept = |(name, amount): &(&str, Node)| {
        Resource::named(name).is_some_and(|resource| is_wanted(&resource))
            && Quantity::read(amount).is_ok()
    };
    let entries = written?.entries().map(|(name, amount)| (name.as_str(), amount.clone()));
    Some(Node::map(entries.filter(is_kept))).filter(|amounts| !amounts.is_empty())
}
