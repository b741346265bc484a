//! The Flux Operator's FluxInstance. Its `sync` stands for a source and a first Kustomization.

use crate::diagnostic::{File, Origin};
use crate::k8s::manifest::{self, Manifest, ResourceType};
use crate::release::readers::Context;
use crate::release::{RenderError, fields};
use crate::yaml::{self, Node};

use super::{OPERATOR_GROUP, namespace_of};

pub fn is_instance(object: &Manifest) -> bool {
    object.resource_type().is(OPERATOR_GROUP, "FluxInstance")
}

/// The FluxInstance that the chart `flux-instance` makes of these values.
pub fn in_values(values: &Node, namespace: &str) -> Option<Manifest> {
    let sync = values.dig("instance.sync").filter(|sync| sync.get("url").is_some())?;
    let api_version = &format!("{OPERATOR_GROUP}/v1");
    let resource = ResourceType { api_version, kind: "FluxInstance" };

    let mut instance = Manifest::new(resource, "flux", Some(namespace));
    instance.0.span.clone_from(&sync.span);
    instance.0.set(["spec", "sync"], sync.clone());
    instance
        .0
        .set(["spec", "kustomize"], values.dig("instance.kustomize").cloned().unwrap_or_default());
    Some(instance)
}

/// The source and the Kustomization, with the instance's patches. None where it syncs nothing.
pub fn objects(context: &Context, instance: &Manifest) -> Result<Vec<Manifest>, RenderError> {
    fields::check_object(instance)?;
    let Some(sync) = instance.dig("spec.sync") else { return Ok(Vec::new()) };
    let objects = as_written(sync, namespace_of(instance));

    // Most patches are for the controllers, which are not among these objects.
    let is_for_these = |patch: &&Node| {
        let kind = patch.text_at("target.kind");
        kind.is_some_and(|kind| objects.iter().any(|own| kind.contains(own.resource_type().kind)))
    };
    let patches: Node =
        instance.items_at("spec.kustomize.patches").iter().filter(is_for_these).cloned().collect();
    if patches.is_empty() {
        return Ok(objects.into());
    }

    let text = objects.map(|object| yaml::emit(&object)).join("---\n");
    let render = File::new("<sync>", text, Origin::Render);
    let kustomization = Node::map([("patches", patches)]);
    let patched = context.renderer.post_render(context.repository, &render, &kustomization)?;

    let at_sync = |object: Manifest| Manifest(object.all_at(sync.span.as_ref()));
    Ok(manifest::all(&patched)?.into_iter().map(at_sync).collect())
}

fn as_written(sync: &Node, namespace: &str) -> [Manifest; 2] {
    let name = sync.text_at("name").filter(|name| !name.is_empty()).unwrap_or(namespace);
    let kind = sync.text_at("kind").unwrap_or("GitRepository");
    let given = |key| sync.get(key).cloned().unwrap_or_default();

    let object = |api_version, kind, spec| {
        let mut object = Manifest::new(ResourceType { api_version, kind }, name, Some(namespace));
        object.0.set(["spec"], spec);
        object.0.span.clone_from(&sync.span);
        object
    };

    let source = match kind {
        "Bucket" => Node::map([("bucketName", given("ref"))]),
        "OCIRepository" => {
            Node::map([("url", given("url")), ("ref", Node::map([("tag", given("ref"))]))])
        }
        _ => Node::map([("url", given("url")), ("ref", Node::map([("name", given("ref"))]))]),
    };
    let reference = Node::map([("kind", kind.into()), ("name", name.into())]);
    let kustomization = Node::map([("path", given("path")), ("sourceRef", reference)]);

    [
        object("source.toolkit.fluxcd.io/v1", kind, source),
        object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", kustomization),
    ]
}
