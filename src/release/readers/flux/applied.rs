//! The objects in the cluster that Kustomizations and HelmReleases refer to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::holder::Holder;
use super::{GROUP, OPERATOR_GROUP, namespace_of};
use crate::k8s::manifest::Manifest;
use crate::release::values_file::from_base64;
use crate::workload::Identity;
use crate::yaml::Node;

/// Flux's sources, providers of inputs, ConfigMaps and Secrets, and helm-controller.
#[derive(Clone, Default, PartialEq)]
pub struct Applied(BTreeMap<(String, String, String), Entry>);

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

        if resource.group().ends_with(GROUP)
            || resource.group() == OPERATOR_GROUP
            || resource.is("", "ConfigMap")
            || resource.is("", "Secret")
            || resource.kind == "Deployment" && object.name() == "helm-controller"
        {
            let key = (resource.kind.into(), namespace_of(&object).into(), object.name().into());
            self.0.insert(key, Entry { object, holder: holder.cloned() });
        }
    }

    pub fn get(&self, id: &Identity) -> Option<&Entry> {
        self.0.get(&(id.kind.clone(), id.namespace.clone(), id.name.clone()))
    }

    pub fn all_of<'a>(
        &'a self,
        kind: &'a str,
        namespace: &'a str,
    ) -> impl Iterator<Item = &'a Manifest> {
        let objects = self.0.values().map(|entry| &entry.object);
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
