//! What to do with a resource that no kind file describes.

use crate::config::library::{Kinds, telling_steps};
use crate::diagnostic::{Finding, invalid, nearest};
use crate::k8s::crd::Schema;
use crate::k8s::manifest::ResourceType;
use crate::k8s::scheduling::Field;
use crate::source;
use crate::yaml::{self, Node};

/// The error, with a kind file to start from.
pub fn unknown(
    resource: ResourceType,
    schema: Option<Schema>,
    kinds: &Kinds,
    templates: &str,
) -> Finding {
    let finding =
        invalid(format!("unknown kind `{}` of `{}`", resource.kind, resource.api_version));
    let groups = schema.map(Schema::pod_groups).unwrap_or_default();
    if let Some(near) = nearest(resource.kind, kinds.kind_names())
        .filter(|near| groups.is_empty() && *near != resource.kind)
    {
        return finding
            .help(format!("did you mean `{near}`? Otherwise describe it in `{templates}/kinds/`"));
    }
    let mut components = Node::empty_map();
    for (path, offered) in &groups {
        let mut component = Node::map([("path", Node::of(path))]);
        for field in Field::OF_POD.into_iter().filter(|field| !offered.contains(field)) {
            component.set(["fields", field.name()], Node::bare(false));
        }
        let name = telling_steps(path).collect::<Vec<_>>().join("-");
        components.set([if name.is_empty() { "pods" } else { &name }], component);
    }
    let advice = if groups.is_empty() {
        components.set(["pods", "path"], "spec".into());
        "with the path of its scheduling fields, or `components: {}` if it makes no pods"
    } else {
        "which follows from its CRD"
    };
    let file = Node::map([
        ("apiVersion", resource.api_version.into()),
        ("kind", resource.kind.into()),
        ("components", components),
    ]);
    let path = source::join(templates, &format!("kinds/{}.yaml", resource.kind.to_lowercase()));
    finding
        .help(format!("save this as {path}, {advice}:\n{}", yaml::emit_compact(&file).trim_end()))
}
