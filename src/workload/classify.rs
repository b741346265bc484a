//! The one place that says whether an object makes pods.

use crate::config::library::inferred::object;
use crate::config::library::{KindSpec, Kinds};
use crate::k8s::crd::Schema;
use crate::k8s::label;
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Located, Node};

pub enum MakesPods {
    /// A kind file, a schema, the table or its own pod templates say where their scheduling fields
    /// are.
    Yes(Located<KindSpec>),
    /// It is a deployer's object, such as a HelmRelease, and stands for further manifests.
    Indirectly,
    No,
    Unknown,
}

pub struct Classified {
    pub makes_pods: MakesPods,
    /// Maps that look like a pod's scheduling, though nothing says that they are.
    pub unproven: Option<Located<KindSpec>>,
}

const DEPLOYER_OBJECTS: [(&str, &[&str]); 5] = [
    ("argoproj.io", &["Application", "ApplicationSet"]),
    ("helm.toolkit.fluxcd.io", &["HelmRelease"]),
    ("kustomize.toolkit.fluxcd.io", &["Kustomization"]),
    ("fluxcd.controlplane.io", &["FluxInstance", "ResourceSet"]),
    ("helm.cattle.io", &["HelmChart"]),
];

/// API groups whose tolerations and templates are about something else: policies for other objects,
/// machines, and the workloads of other clusters and of cloud services.
const GROUPS_WITHOUT_PODS: [&str; 16] = [
    "kyverno.io",
    "gatekeeper.sh",
    "apiextensions.crossplane.io",
    "kro.run",
    "kueue.x-k8s.io",
    "cluster.x-k8s.io",
    "karpenter.sh",
    "metal.ironcore.dev",
    "karmada.io",
    "open-cluster-management.io",
    "node.k8s.io",
    "provisioning.cattle.io",
    "cnrm.cloud.google.com",
    "machinelearningservices.azure.com",
    "compute.coreweave.com",
    "resource.streamnative.io",
];

/// `schema` is that of the object's CRD, where that is at hand.
pub fn classify(manifest: &Manifest, kinds: &Kinds, schema: Option<Schema>) -> Classified {
    let resource = manifest.resource_type();
    let only = |makes_pods| Classified { makes_pods, unproven: None };

    if let Some(kind) = kinds.of(resource) {
        return only(MakesPods::Yes(kind.clone()));
    }
    if is_deployer_object(resource) {
        return only(MakesPods::Indirectly);
    }
    if is_of_group_without_pods(resource) {
        return only(MakesPods::No);
    }

    // A built-in kind with containers and no kind file is misspelt, or of a group that is gone.
    if resource.is_built_in() {
        return only(if has_containers(manifest) { MakesPods::Unknown } else { MakesPods::No });
    }

    let shown = object::read(manifest, kinds.inferred.of(resource, schema));
    let makes_pods = match shown.sure {
        Some(kind) if !kind.components.is_empty() => MakesPods::Yes(kind),
        _ if shown.unproven.is_some() => MakesPods::Unknown,
        Some(_) => MakesPods::No,
        // Kubernetes' own projects add kinds such as routes and snapshots, which run nothing.
        None if resource.group().ends_with(".k8s.io") && !has_containers(manifest) => MakesPods::No,
        None => MakesPods::Unknown,
    };
    Classified { makes_pods, unproven: shown.unproven }
}

/// Each key of an object that is named like a scheduling field and has something in it.
pub fn scheduling_fields(manifest: &Manifest) -> Vec<(KeyPath, Node)> {
    let mut fields = Vec::new();

    manifest.walk(&mut |path, key, node| {
        if Field::named(key).is_some() && !node.is_empty() {
            fields.push((KeyPath::new(path), node.clone()));
            return false;
        }
        key.as_str() != "metadata" && !path[0].is("status")
    });
    fields
}

/// Whether an object that makes no pods by the table has a field that a newer CRD may give to some.
pub(super) fn may_make_pods_by_its_crd(manifest: &Manifest) -> bool {
    let resource = manifest.resource_type();

    !resource.is_built_in()
        && !is_of_group_without_pods(resource)
        && !scheduling_fields(manifest).is_empty()
}

pub fn is_deployer_object(resource: ResourceType) -> bool {
    DEPLOYER_OBJECTS
        .iter()
        .any(|(group, kinds)| *group == resource.group() && kinds.contains(&resource.kind))
}

/// A project's `operator.` group installs the project itself, which is pods.
fn is_of_group_without_pods(resource: ResourceType) -> bool {
    let group = resource.group();
    !group.starts_with("operator.") && label::is_under(&format!("{group}/"), &GROUPS_WITHOUT_PODS)
}

fn has_containers(manifest: &Manifest) -> bool {
    let mut has_some = false;

    manifest.walk(&mut |path, key, node| {
        has_some |= key.as_str() == "containers" && node.as_list().is_some();
        path[0].is("spec") && !has_some
    });
    has_some
}
