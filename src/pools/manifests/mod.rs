//! Pools and classes from Kubernetes manifests. Any part of one may be [unknown](super::unknown).

mod classes;
mod cluster_api;
mod karpenter;
mod servers;

use super::attributes::is_unknown_taint;
use super::draft::PoolDraft;
use super::fragment::{ClusterRef, Fragment};
use super::unknown::{
    doubt_in, has_unknown, is_marked, is_unknown, nested_attribute, without_unknown,
};
use crate::diagnostic::Doubt;
use crate::k8s::manifest::Manifest;
use crate::k8s::metal;
use crate::k8s::node_source::NodeSource;
use crate::yaml::Node;

/// The kinds of manifest that give an entry of the topology.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ImportedKind {
    NodePool,
    ComputeClass,
    RuntimeClass,
    Server,
    Machines,
}

impl ImportedKind {
    pub(super) fn of(manifest: &Manifest) -> Option<Self> {
        let resource = manifest.resource_type();
        match (NodeSource::of(manifest), resource.group(), resource.kind) {
            (Some(NodeSource::NodePool), ..) => Some(Self::NodePool),
            (Some(NodeSource::ComputeClass), ..) => Some(Self::ComputeClass),
            (_, "node.k8s.io", "RuntimeClass") => Some(Self::RuntimeClass),
            (_, metal::GROUP, "Server") => Some(Self::Server),
            (_, cluster_api::GROUP, "MachineDeployment" | "MachinePool") => Some(Self::Machines),
            _ => None,
        }
    }
}

/// Whether it gives an entry, or one that does may refer to it.
pub fn is_read(manifest: &Manifest) -> bool {
    ImportedKind::of(manifest).is_some()
        || NodeSource::of(manifest).is_some()
        || manifest.resource_type().group().ends_with(cluster_api::GROUP)
}

pub fn fragments(manifests: &[Manifest], cluster: &ClusterRef) -> Vec<Fragment> {
    fragments_among(manifests, manifests, cluster)
}

/// `all` has the objects that `manifests` may refer to.
pub(super) fn fragments_among(
    manifests: &[Manifest],
    all: &[Manifest],
    cluster: &ClusterRef,
) -> Vec<Fragment> {
    let mut fragments = Vec::new();
    let mut servers = Vec::new();

    for manifest in manifests {
        let Some(kind) = ImportedKind::of(manifest) else { continue };
        let entry = |section, entry: Node| {
            Fragment::entry(cluster, section, manifest.name(), entry.all_at(manifest.span.as_ref()))
        };

        match kind {
            ImportedKind::NodePool => fragments.push(karpenter::node_pool(manifest, all, cluster)),
            ImportedKind::Machines => fragments.push(cluster_api::pool(manifest, all, cluster)),
            _ if is_marked(manifest.name()) => {
                fragments.extend(stand_in_for_class(manifest, kind, cluster))
            }
            ImportedKind::ComputeClass => {
                fragments.push(entry(
                    "computeClasses",
                    classes::compute_class(&known_parts(manifest, kind)),
                ));
            }
            ImportedKind::RuntimeClass => {
                fragments.push(entry(
                    "runtimeClasses",
                    classes::runtime_class(&known_parts(manifest, kind)),
                ));
            }
            ImportedKind::Server => servers.push(known_parts(manifest, kind)),
        }
    }

    fragments.extend(servers::server_pools(&Vec::from_iter(&servers), cluster));
    fragments
}

/// A pool for the nodes that something may bring, though it can't be read.
pub fn pool_in_doubt(name: &str, doubt: Doubt) -> Fragment {
    PoolDraft::in_doubt(doubt).to_fragment(&ClusterRef::default(), name)
}

fn stand_in_for_class(
    manifest: &Manifest,
    kind: ImportedKind,
    cluster: &ClusterRef,
) -> Option<Fragment> {
    let doubt =
        doubt_in(manifest.get("metadata")?).filter(|_| kind == ImportedKind::ComputeClass)?;
    Some(PoolDraft::in_doubt(doubt).to_fragment(cluster, "compute-class"))
}

/// Whether an entry leaves out something of a class or a server, since that is unknown. A pool records
/// that for itself.
pub(super) fn loses_something(manifest: &Manifest) -> bool {
    let parts: Vec<_> = match ImportedKind::of(manifest) {
        Some(ImportedKind::ComputeClass) => {
            let config = nested_attribute(manifest, "spec.nodePoolConfig");
            if config.is_some_and(is_unknown) {
                return true;
            }
            manifest
                .items_at("spec.priorities")
                .iter()
                .chain(config)
                .map(classes::node_settings)
                .collect()
        }
        Some(ImportedKind::RuntimeClass) => vec![classes::runtime_class(manifest)],
        Some(ImportedKind::Server) => ["metadata.labels", "spec.taints"]
            .iter()
            .filter_map(|path| manifest.dig(path))
            .cloned()
            .collect(),
        _ => Vec::new(),
    };
    parts.iter().any(has_unknown)
}

/// A class or a server, without the parts of it that are unknown.
fn known_parts(manifest: &Manifest, kind: ImportedKind) -> Manifest {
    let mut manifest = manifest.clone();

    match kind {
        ImportedKind::ComputeClass => {
            let is_unsettled = |priority: &Node| has_unknown(&classes::node_settings(priority));
            remove_items(&mut manifest, "spec.priorities", is_unsettled);
            remove_items(&mut manifest, "spec.nodePoolConfig.taints", is_unknown_taint);
        }
        ImportedKind::RuntimeClass => {
            remove_items(&mut manifest, "scheduling.tolerations", has_unknown)
        }
        _ => remove_items(&mut manifest, "spec.taints", is_unknown_taint),
    }
    Manifest(without_unknown(&manifest))
}

fn remove_items(manifest: &mut Manifest, dotted: &str, is_removed: impl Fn(&Node) -> bool) {
    let kept = manifest.items_at(dotted).iter().filter(|item| !is_removed(item)).cloned().collect();
    manifest.0.set(dotted.split('.'), kept);
}
