//! The resources that apply a Kubernetes manifest, which may be a pool or a class.

use super::resource::ResourceInstance;
use crate::diagnostic::{Doubt, File, Finding, Findings, Origin, Rule};
use crate::k8s::manifest::{self, Manifest};
use crate::pools::fragment::{ClusterRef, Fragment};
use crate::pools::manifests::{self, ImportedKind};
use crate::pools::unknown::{doubt_in, is_unknown, nested_attribute, outline};
use crate::yaml::Node;

pub const TYPES: [&str; 2] = ["kubernetes_manifest", "kubectl_manifest"];

pub fn fragments(resources: &[ResourceInstance], findings: &mut Findings) -> Vec<Fragment> {
    let mut objects_by_resource = Vec::new();
    for resource in
        resources.iter().filter(|resource| TYPES.contains(&resource.resource_type.as_str()))
    {
        match objects_of(resource) {
            Some(objects) => objects_by_resource.push((resource, objects)),
            None => findings.push(unknown_until_apply(&resource.address)),
        }
    }
    let all: Vec<_> = objects_by_resource.iter().flat_map(|(_, objects)| objects.clone()).collect();

    let mut fragments = Vec::new();
    for (resource, objects) in &objects_by_resource {
        let address = &resource.address;
        if objects.iter().any(manifests::loses_something) {
            let message = format!("part of `{address}` is unknown until apply, and is left out");
            findings.push(
                Rule::UnknownValue
                    .finding(message)
                    .at(&resource.values.span)
                    .help("import again afterwards"),
            );
        }

        let cluster = ClusterRef { address: Some(address.clone()), ..ClusterRef::default() };
        let given = manifests::fragments_among(objects, &all, &cluster);
        fragments.extend(given.into_iter().map(|fragment| resource.vouch_for(fragment)));
    }
    fragments
}

/// Why the source does not tell what kind of object a resource applies.
pub fn doubt_of_kind(resource: &ResourceInstance) -> Option<Doubt> {
    let is_unread =
        TYPES.contains(&resource.resource_type.as_str()) && objects_of(resource).is_none();
    let doubt = doubt_in(&resource.values).filter(|_| is_unread)?;
    Some(doubt.or_at(&resource.values.span))
}

/// Those that are read. `None` where it is not known what they are.
fn objects_of(resource: &ResourceInstance) -> Option<Vec<Manifest>> {
    let Some(written) = resource.values.get("manifest").or(resource.values.get("yaml_body")) else {
        return Some(Vec::new());
    };

    let objects = match outline(written) {
        Some(text) => match manifest::all(&File::new(&resource.address, text.into(), Origin::Data))
        {
            Ok(objects) => {
                objects.iter().map(|object| object.all_at(resource.values.span.as_ref())).collect()
            }
            Err(_) if is_unknown(written) => return None,
            Err(_) => Vec::new(),
        },
        None => vec![without_type_wrapper(written).clone()],
    };

    let is_unknown_at =
        |object: &Node, path| nested_attribute(object, path).is_some_and(is_unknown);
    if objects
        .iter()
        .any(|object| is_unknown_at(object, "apiVersion") || is_unknown_at(object, "kind"))
    {
        return None;
    }

    let read: Vec<_> = objects
        .into_iter()
        .filter_map(|object| Manifest::from_node(object).ok())
        .filter(manifests::is_read)
        .collect();
    let lacks_name = |object: &Manifest| {
        let name = nested_attribute(object, "metadata.name");
        ImportedKind::of(object).is_some()
            && name.is_some_and(|name| is_unknown(name) && doubt_in(name).is_none())
    };
    (!read.iter().any(lacks_name)).then_some(read)
}

fn unknown_until_apply(address: &str) -> Finding {
    Rule::UnknownValue.finding(format!(
        "`{address}` is unknown until apply; if it is a pool or a class, import again then"
    ))
}

/// A raw state wraps a dynamically typed attribute as `{type, value}`.
fn without_type_wrapper(object: &Node) -> &Node {
    match (object.get("type"), object.get("value")) {
        (Some(_), Some(value)) => value,
        _ => object,
    }
}
