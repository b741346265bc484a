//! `deliver: flux`: a patch on each HelmRelease, and the Component that applies them all.

use crate::config::topology::ObjectName;
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::yaml::Node;

const GROUP: &str = "helm.toolkit.fluxcd.io";
const HELM_RELEASE: ResourceType =
    ResourceType { api_version: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease" };

/// The path of an app's patch, under its cluster's folder.
pub fn patch_path(app: &str) -> String {
    format!("{app}/helmrelease.yaml")
}

pub fn patch(release: &ObjectName, values: Node) -> Manifest {
    let mut patch = Manifest::new(HELM_RELEASE, &release.name, release.namespace.as_deref());
    patch.0.set(["spec", "values"], values);
    patch
}

/// An entry of the Component's `patches`. With a `target`, it is no fault where nothing matches,
/// and the HelmRelease may have any version.
pub fn patch_entry(app: &str, release: &ObjectName) -> Node {
    // kustomize takes these for regular expressions.
    let exactly = |name: &str| Node::from(name.replace('.', "[.]").as_str());

    let mut target = Node::map([("group", GROUP.into()), ("kind", HELM_RELEASE.kind.into())]);
    target.set(["name"], exactly(&release.name));
    if let Some(namespace) = &release.namespace {
        target.set(["namespace"], exactly(namespace));
    }

    Node::map([("path", patch_path(app).as_str().into()), ("target", target)])
}
