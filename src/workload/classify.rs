//! The one place that says whether an object makes pods.

use super::reader::Bearing;
use crate::config::library::{KindSpec, Kinds};
use crate::k8s::crd::Schema;
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Located, Node};

pub enum MakesPods<'a> {
    /// A kind file says where their scheduling fields are.
    Yes(&'a Located<KindSpec>),
    /// It is a deployer's object, such as a HelmRelease, and stands for further manifests.
    Indirectly,
    No,
    Unknown(Evidence),
}

/// What speaks for pods in an object that no kind file describes.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// It has a pod template, or a scheduling field.
    Shown,
    /// Its CRD offers scheduling fields, or it has keys such as `image` and `replicas`.
    Hinted,
    None,
}

/// Custom resources that often share a file with a workload, and make no pods that a placement
/// could steer.
const COMPANIONS: [(&str, &[&str]); 6] = [
    ("cert-manager.io", &["Certificate"]),
    ("external-secrets.io", &["ExternalSecret", "SecretStore"]),
    ("kafka.strimzi.io", &["KafkaTopic", "KafkaUser"]),
    ("monitoring.coreos.com", &["PodMonitor", "Probe", "PrometheusRule", "ServiceMonitor"]),
    ("postgresql.cnpg.io", &["Backup", "Database", "ScheduledBackup"]),
    ("cluster.x-k8s.io", &["MachineDeployment", "MachineHealthCheck"]),
];

const DEPLOYER_OBJECTS: [(&str, &[&str]); 5] = [
    ("argoproj.io", &["Application", "ApplicationSet"]),
    ("helm.toolkit.fluxcd.io", &["HelmRelease"]),
    ("kustomize.toolkit.fluxcd.io", &["Kustomization"]),
    ("fluxcd.controlplane.io", &["FluxInstance", "ResourceSet"]),
    ("helm.cattle.io", &["HelmChart"]),
];

/// `schema` is that of the object's CRD, where that is at hand.
pub fn classify<'a>(
    manifest: &Manifest,
    kinds: &'a Kinds,
    schema: Option<Schema>,
) -> MakesPods<'a> {
    let resource = manifest.resource_type();

    if let Some(kind) = kinds.of(resource) {
        return MakesPods::Yes(kind);
    }
    if is_among(resource, &DEPLOYER_OBJECTS) {
        return MakesPods::Indirectly;
    }
    if is_among(resource, &COMPANIONS) {
        return MakesPods::No;
    }
    if has_pod_template(manifest) {
        return MakesPods::Unknown(Evidence::Shown);
    }

    // A StorageClass or a PersistentVolume has node affinity too, and no pods.
    if resource.is_built_in() || schema.is_some_and(has_no_place_for_scheduling) {
        return MakesPods::No;
    }

    let evidence = if !scheduling_fields(manifest).is_empty() {
        Evidence::Shown
    } else if schema.is_some_and(|schema| !schema.pod_groups().is_empty()) || sizes_pods(manifest) {
        Evidence::Hinted
    } else {
        Evidence::None
    };
    MakesPods::Unknown(evidence)
}

/// Each key of an object that is named like a scheduling field and has something in it.
pub fn scheduling_fields(manifest: &Manifest) -> Vec<(KeyPath, Node)> {
    let mut fields = Vec::new();

    manifest.walk(&mut |path, key, node| {
        if Field::named(key).is_some() && !node.is_empty() {
            fields.push((KeyPath::new(path), node.clone()));
            return false;
        }
        !path[0].is_any_of(&["metadata", "status"])
    });
    fields
}

fn is_among(resource: ResourceType, kinds_by_group: &[(&str, &[&str])]) -> bool {
    kinds_by_group
        .iter()
        .any(|(group, kinds)| *group == resource.group() && kinds.contains(&resource.kind))
}

/// Whatever its kind, and also where that is misspelt.
fn has_pod_template(manifest: &Manifest) -> bool {
    let mut has_one = false;

    manifest.walk(&mut |path, key, node| {
        has_one |= match key.as_str() {
            "podTemplate" => true,
            "containers" => node.as_list().is_some(),
            _ => false,
        };
        path[0].is("spec") && !has_one
    });
    has_one
}

fn has_no_place_for_scheduling(schema: Schema) -> bool {
    let keeps_any_key = schema.keeps(&KeyPath::new(["spec", "tolerations"]));
    schema.pod_groups().is_empty() && !keeps_any_key
}

fn sizes_pods(manifest: &Manifest) -> bool {
    const SIZING_KEYS: [&str; 6] =
        ["image", "replicas", "replicaCount", "containers", "resources", "storage"];
    let mut has_one = false;

    manifest.walk(&mut |path, key, _| {
        has_one |= SIZING_KEYS.contains(&key.as_str());
        path[0].is("spec") && path.len() < 4
    });
    has_one
}

/// Whether an object would get a verdict of its own, as a workload or a claim does.
pub fn gets_a_verdict(manifest: &Manifest, kinds: &Kinds) -> bool {
    matches!(Bearing::of(manifest, kinds), Some(Bearing::Pods(_) | Bearing::UnknownPods | Bearing::Claim))
}
