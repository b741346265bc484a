//! Finds the kind file for a resource, and drafts one where there is none.

use super::listed::ListedResource;
use crate::config::library::{KindSpec, Kinds};
use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Result, invalid, nearest};
use crate::k8s::crd::Schema;
use crate::k8s::manifest::ResourceType;
use crate::placement::Form;
use crate::source;
use crate::workload::{self, MakesPods};
use crate::yaml::{self, Located, Node};

/// The kind file that the entry's `profile` names, else what is known of the resource's kind.
/// `None` for a manifest that makes no pods, and is written as it is.
pub fn choose(
    repository: &Repository,
    resource: &ListedResource,
    schema: Option<Schema>,
) -> Result<Option<Located<KindSpec>>> {
    let ListedResource { entry, form, manifest } = resource;
    let resource_type = manifest.resource_type();
    let kinds = repository.library.kinds()?;

    if let Some(name) = &entry.profile {
        // In a file of several kinds, `profile` is only for those that it describes.
        let named = kinds.named(name)?;
        if *form == Form::Patch || named.names_kind(resource_type.kind) {
            return Ok(Some(named.clone()));
        }
    }

    match workload::classify(manifest, kinds, schema).makes_pods {
        MakesPods::Yes(kind) => Ok(Some(kind)),
        MakesPods::No | MakesPods::Indirectly if *form == Form::Whole => Ok(None),
        MakesPods::No | MakesPods::Indirectly | MakesPods::Unknown => {
            Err(unknown_kind(resource_type, kinds, &repository.settings.templates).into())
        }
    }
}

/// The error for a resource that no kind file describes. Its help is a kind file to start from,
/// unless the kind looks like a slip.
fn unknown_kind(resource: ResourceType, kinds: &Kinds, templates: &str) -> Finding {
    let ResourceType { api_version, kind } = resource;

    let help = if let Some(near) = nearest(kind, kinds.kind_names())
        && near != kind
    {
        format!("did you mean `{near}`? Otherwise describe it in `{templates}/kinds/`")
    } else {
        offer_draft(resource, templates)
    };

    invalid(format!("unknown kind `{kind}` of `{api_version}`")).help(help)
}

/// The help that shows a kind file, and says where to save it.
fn offer_draft(resource: ResourceType, templates: &str) -> String {
    let path = source::join(templates, &format!("kinds/{}.yaml", resource.kind.to_lowercase()));
    let draft = Node::map([
        ("apiVersion", resource.api_version.into()),
        ("kind", resource.kind.into()),
        ("components", Node::map([("pods", Node::map([("path", "spec".into())]))])),
    ]);

    format!(
        "list its CRD under `crds`, or save this as {path}, with the path of its scheduling \
         fields, or `components: {{}}` if it makes no pods:\n{}",
        yaml::emit_compact(&draft).trim_end()
    )
}
