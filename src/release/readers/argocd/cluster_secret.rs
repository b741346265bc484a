//! The Secrets by which Argo CD knows its clusters.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::config::topology::Destination;
use crate::k8s::manifest::Manifest;
use crate::release::Release;
use crate::release::readers::Context;
use crate::release::render::helm::Pass;
use crate::release::values_file::from_base64;
use crate::yaml::Node;

/// Argo CD finds them by this label.
pub const SECRET_TYPE: (&str, &str) = ("argocd.argoproj.io/secret-type", "cluster");

pub fn all_in(objects: &[Manifest]) -> Vec<Arc<Destination>> {
    objects.iter().filter_map(destination_of).map(Arc::new).collect()
}

/// What keeps a release from being rendered is reported when it is judged.
pub fn in_release(context: &Context, release: &Release) -> Vec<Arc<Destination>> {
    match release {
        Release::Manifests(objects) => all_in(objects),
        Release::Helm(release) => match context.may_render(release, SECRET_TYPE.0) {
            Ok(true) => all_in(&context.rendered_objects(release, Pass::Probe).unwrap_or_default()),
            _ => Vec::new(),
        },
    }
}

/// Of a Secret, or of the template of an object that makes one. What is encrypted or comes from a store
/// stays open, and the object's name then stands for the cluster's.
fn destination_of(object: &Manifest) -> Option<Destination> {
    let secret = match object.resource_type().kind {
        "Secret" => &object.0,
        "SealedSecret" => object.dig("spec.template")?,
        "ExternalSecret" => object.dig("spec.target.template")?,
        _ => return None,
    };
    if secret.at(["metadata", "labels", SECRET_TYPE.0])?.text() != Some(SECRET_TYPE.1) {
        return None;
    }

    let datum = |key| {
        let mut value = secret.at(["data", key]).cloned();
        if object.resource_type().kind == "Secret" {
            value =
                secret.at(["stringData", key]).cloned().or(value.as_ref().and_then(from_base64));
        }
        let text = value?.text()?.trim().to_owned();
        (!text.contains("{{") && !text.starts_with("ENC[")).then_some(text)
    };
    let texts = |section: &str| -> BTreeMap<_, _> {
        let text_of = |value: &Node| value.text().unwrap_or_default().to_owned();
        secret.entries_at(section).map(|(key, value)| (key.to_string(), text_of(value))).collect()
    };

    Some(Destination {
        name: datum("name").or(Some(object.name().into())),
        server: datum("server").map(|server| server.trim_end_matches('/').into()),
        labels: texts("metadata.labels"),
        annotations: texts("metadata.annotations"),
    })
}
