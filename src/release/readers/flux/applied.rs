//! The objects in the cluster that Kustomizations and HelmReleases refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::holder::Holder;
use super::{GROUP, OPERATOR_GROUP, namespace_of};
use crate::k8s::manifest::Manifest;
use crate::release::values_file::from_base64;
use crate::workload::Identity;
use crate::yaml::Node;

/// Flux's sources, providers of inputs, ConfigMaps and Secrets, and helm-controller.
#[derive(Clone, Default, PartialEq)]
pub struct Applied {
    /// By kind, namespace and name.
    entries: BTreeMap<(String, String, String), Entry>,
    /// The namespace and the name of each Secret that an operator makes from an object in git.
    supplied_secrets: BTreeSet<(String, String)>,
}

/// The kinds from which an operator makes a Secret, each with the path of that Secret's name. Without
/// one it has the object's own.
const SUPPLIERS: [(&str, &str); 6] = [
    ("ExternalSecret", "spec.target.name"),
    ("SealedSecret", "spec.template.metadata.name"),
    ("OnePasswordItem", "metadata.name"),
    ("VaultStaticSecret", "spec.destination.name"),
    ("InfisicalSecret", "spec.managedSecretReference.secretName"),
    ("DopplerSecret", "spec.managedSecret.name"),
];

#[derive(Clone)]
pub struct Entry {
    pub object: Manifest,
    pub holder: Option<Arc<Holder>>,
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.object == other.object
    }
}

/// One value of a ConfigMap or a Secret.
pub enum Datum {
    /// A string.
    Clear(Node),
    Encrypted,
}

/// What a reference such as `sourceRef` names, in an object of `namespace`.
pub fn referent(reference: &Node, namespace: &str) -> Identity {
    let text = |key| reference.text_at(key).filter(|text| !text.is_empty());

    Identity {
        kind: text("kind").unwrap_or_default().into(),
        namespace: text("namespace").unwrap_or(namespace).into(),
        name: text("name").unwrap_or_default().into(),
        part: None,
    }
}

impl Applied {
    pub fn add(&mut self, object: Manifest, holder: Option<&Arc<Holder>>) {
        let resource = object.resource_type();

        if let Some((_, path)) = SUPPLIERS.iter().find(|(kind, _)| *kind == resource.kind) {
            let name = object.text_at(path).unwrap_or(object.name());
            self.supplied_secrets.insert((namespace_of(&object).into(), name.into()));
        }

        if resource.group().ends_with(GROUP)
            || resource.group() == OPERATOR_GROUP
            || resource.is("", "ConfigMap")
            || resource.is("", "Secret")
            || resource.kind == "Deployment" && object.name() == "helm-controller"
        {
            let key = (resource.kind.into(), namespace_of(&object).into(), object.name().into());
            self.entries.insert(key, Entry { object, holder: holder.cloned() });
        }
    }

    pub fn get(&self, id: &Identity) -> Option<&Entry> {
        self.entries.get(&(id.kind.clone(), id.namespace.clone(), id.name.clone()))
    }

    pub fn will_be_supplied(&self, id: &Identity) -> bool {
        id.kind == "Secret"
            && self.supplied_secrets.contains(&(id.namespace.clone(), id.name.clone()))
    }

    pub fn all_of<'a>(
        &'a self,
        kind: &'a str,
        namespace: &'a str,
    ) -> impl Iterator<Item = &'a Manifest> {
        let objects = self.entries.values().map(|entry| &entry.object);
        objects.filter(move |object| {
            object.resource_type().kind == kind && namespace_of(object) == namespace
        })
    }
}

impl Entry {
    /// The data of a ConfigMap or a Secret, by key.
    pub fn data(&self) -> BTreeMap<&str, Datum> {
        let is_secret = self.object.resource_type().kind == "Secret";
        let mut data = BTreeMap::new();

        for (key, value) in self.object.entries_at("data") {
            let value = if is_secret { from_base64(value) } else { Some(value.clone()) };
            data.insert(key.as_str(), value.map_or(Datum::Encrypted, datum));
        }
        for (key, value) in self.object.entries_at("stringData") {
            data.insert(key.as_str(), datum(value.clone()));
        }
        data
    }
}

fn datum(value: Node) -> Datum {
    if value.text().is_some_and(is_encrypted) { Datum::Encrypted } else { Datum::Clear(value) }
}

/// Whether it is a value or a file that SOPS has encrypted.
pub fn is_encrypted(text: &str) -> bool {
    text.contains("ENC[AES256_GCM,")
}
