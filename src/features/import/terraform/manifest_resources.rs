//! The resources that apply a Kubernetes manifest, which may be a pool or a class.

use super::attributes::{add_labels, add_taints, is_unknown_taint, known_taints};
use super::resource::ResourceInstance;
use super::unknown::{has_unknown, is_unknown, known};
use crate::config::topology::Unknown;
use crate::diagnostic::{File, Findings, Origin, Rule};
use crate::features::import::draft::PoolDraft;
use crate::features::import::fragment::{ClusterRef, Fragment};
use crate::features::import::manifests::{self, ImportedKind};
use crate::k8s::manifest::{self, Manifest};
use crate::yaml::Node;

pub const TYPES: [&str; 2] = ["kubernetes_manifest", "kubectl_manifest"];

pub fn fragments(resource: &ResourceInstance, findings: &mut Findings) -> Vec<Fragment> {
    let address = &resource.address;
    let cluster = ClusterRef { address: Some(address.clone()), ..ClusterRef::default() };

    if let Some(text) = known(&resource.values, "yaml_body") {
        let file = File::new(address, text.into(), Origin::Data);
        return manifests::fragments(&manifest::all(&file).unwrap_or_default(), &cluster);
    }

    let Some(object) = resource.values.get("manifest").or(resource.values.get("yaml_body")) else {
        return Vec::new();
    };
    if is_unknown(object) {
        findings.push(Rule::UnknownValue.finding(format!(
            "`{address}` is unknown until apply; if it is a pool or a class, import again then"
        )));
        return Vec::new();
    }

    match Manifest::from_node(without_type_wrapper(object).clone()) {
        Ok(manifest) => known_fragments(manifest, &cluster),
        Err(_) => Vec::new(),
    }
}

/// A raw state wraps a dynamically typed attribute as `{type, value}`.
fn without_type_wrapper(object: &Node) -> &Node {
    match (object.get("type"), object.get("value")) {
        (Some(_), Some(value)) => value,
        _ => object,
    }
}

/// Imports a manifest without the parts of it that are unknown.
fn known_fragments(mut manifest: Manifest, cluster: &ClusterRef) -> Vec<Fragment> {
    match ImportedKind::of(&manifest) {
        Some(ImportedKind::NodePool) => {
            return vec![node_pool(&manifest).to_fragment(cluster, manifest.name())];
        }
        Some(ImportedKind::ComputeClass) => {
            let is_unsettled = |priority: &Node| has_unknown(&manifests::node_settings(priority));
            remove_items(&mut manifest, "spec.priorities", is_unsettled);
        }
        Some(ImportedKind::Server) => {
            remove_items(&mut manifest, "spec.taints", is_unknown_taint);
            if manifest.dig("spec.systemUUID").is_some_and(is_unknown) {
                manifest.0.child_mut("spec").remove("systemUUID");
            }
        }
        Some(ImportedKind::RuntimeClass) | None => {}
    }
    manifests::fragments(&[manifest], cluster)
}

/// Unlike the other kinds, a pool records that more is to come.
fn node_pool(manifest: &Manifest) -> PoolDraft {
    let mut draft = PoolDraft::default();
    add_labels(&mut draft, manifest.dig(manifests::NODE_POOL_LABELS));
    add_taints(&mut draft, manifest.dig(manifests::NODE_POOL_TAINTS));
    draft.startup_taints = known_taints(manifest.dig(manifests::NODE_POOL_STARTUP_TAINTS));

    let requirements = manifest.items_at(manifests::NODE_POOL_REQUIREMENTS);
    let settled = requirements.iter().filter(|requirement| !has_unknown(requirement));
    draft.requirements = Some(manifests::requirements(settled));
    if requirements.iter().any(has_unknown) {
        draft.unknown.insert(Unknown::Labels);
    }
    draft
}

fn remove_items(manifest: &mut Manifest, dotted: &str, is_removed: impl Fn(&Node) -> bool) {
    let kept = manifest.items_at(dotted).iter().filter(|item| !is_removed(item)).cloned().collect();
    manifest.0.set(dotted.split('.'), kept);
}
