//! The folder that Flux starts at, the Kustomization that applies it, and where their source begins.

use std::collections::BTreeSet;

use super::applied::referent;
use super::{NAMESPACE, instance, is_kustomization, namespace_of, scan};
use crate::diagnostic::{Doubt, Result, invalid};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::release::readers::Context;
use crate::source;
use crate::workload::Identity;
use crate::yaml::{Located, Node};

pub struct Bootstrap {
    /// From the repository's root.
    pub folder: String,
    pub kustomization: Manifest,
    /// The folder does not have it. An installer has made it, or a FluxInstance from elsewhere.
    pub is_assumed: bool,
    /// Its source, which is this repository whatever address it has.
    pub source: Identity,
    /// The top of that source, from the repository's root.
    pub top: String,
    /// Why another folder may be that top.
    pub doubt: Option<Doubt>,
}

impl Bootstrap {
    pub fn find(
        context: &Context,
        pattern: &Located<String>,
        root: Option<&Located<String>>,
    ) -> Result<Self> {
        let source = &context.repository.source;
        let folder = context.existing_path(pattern)?;
        if !source.is_folder(&folder) {
            let message = format!("`{folder}` is a file, and Flux is bootstrapped with a folder");
            return Err(invalid(message).into());
        }

        let objects = objects_in(context, &folder)?;
        let whole_path = source::resolve(&source.root().to_string_lossy(), &folder);
        let from_top = context.sources.way_from(&context.repository.top_of_checkout(), &folder);
        let leads_here = |object: &&Manifest| {
            let path = path_of(object);
            // A first Kustomization has the name of its source, which may start at any folder.
            let source = source_of(object);
            let is_first = source.name == object.name() && source.kind != "ExternalArtifact";
            path == folder
                || from_top.as_ref() == Some(&path)
                || is_first && whole_path.ends_with(&format!("/{path}"))
        };

        let mut candidates = objects.iter().filter(|object| is_kustomization(object));
        let by_path = candidates.clone().find(leads_here);
        let in_git = by_path.or_else(|| candidates.find(|object| object.name() == NAMESPACE));
        let mut kustomization = in_git.cloned().unwrap_or_else(|| assumed(&objects, pattern));

        // A path tells where its source starts, also in a copy that is no git checkout.
        let own_source = source_of(&kustomization);
        let (top, doubt) = match (root, by_path) {
            (Some(root), _) => (given_top(context, root, &folder)?, None),
            (None, Some(first)) => {
                (source::resolve(&folder, &source::path_between(&path_of(first), "")), None)
            }
            (None, None) => likely_top(context, &folder, &own_source, &objects),
        };

        if let Some(path) = context.sources.way_from(&top, &folder)
            && path != path_of(&kustomization)
        {
            kustomization.0.set(["spec", "path"], path.as_str().into());
        }
        let is_assumed = in_git.is_none();
        Ok(Self { folder, kustomization, is_assumed, source: own_source, top, doubt })
    }
}

/// The objects of the folder, and those that its FluxInstance stands for. What fails here fails again
/// in the walk, and is reported then.
fn objects_in(context: &Context, folder: &str) -> Result<Vec<Manifest>> {
    let repository = context.repository;
    let plain =
        scan::kustomization(&repository.source, &repository.top_of_checkout(), folder, None)?;
    let mut objects = context.build(&plain).unwrap_or_default().objects;

    if let Some(instance) = objects.iter().find(|object| instance::is_instance(object)) {
        objects.extend(instance::objects(context, instance).unwrap_or_default());
    }
    Ok(objects)
}

fn path_of(kustomization: &Manifest) -> String {
    source::normalize(
        kustomization.text_at("spec.path").unwrap_or_default().trim_start_matches('/'),
    )
}

fn source_of(kustomization: &Manifest) -> Identity {
    let reference = kustomization.dig("spec.sourceRef").cloned().unwrap_or_default();
    referent(&reference, namespace_of(kustomization))
}

/// If the folder's Kustomizations name just one source that it does not have, that must be the one that
/// Flux was started with: nothing could come to apply it.
fn assumed(objects: &[Manifest], pattern: &Located<String>) -> Manifest {
    let mut lacking: Vec<_> =
        objects.iter().filter(|object| is_kustomization(object)).map(source_of).collect();
    lacking.retain(|id| id.kind != "ExternalArtifact");
    lacking.retain(|id| !objects.iter().any(|object| Identity::of(object, NAMESPACE) == *id));
    lacking.dedup();

    let (kind, namespace, name) =
        match (&lacking[..], lacking.iter().find(|id| id.name == NAMESPACE)) {
            (_, Some(id)) | ([id], _) => {
                (id.kind.as_str(), id.namespace.as_str(), id.name.as_str())
            }
            _ => ("GitRepository", NAMESPACE, NAMESPACE),
        };

    let resource =
        ResourceType { api_version: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization" };
    let is_taken = objects.iter().any(|object| is_kustomization(object) && object.name() == name);
    let own_name = if is_taken { NAMESPACE } else { name };
    let mut kustomization = Manifest::new(resource, own_name, Some(namespace));

    let reference = Node::map([("kind", kind.into()), ("name", name.into())]);
    kustomization.0.set(["spec", "sourceRef"], reference);
    kustomization.0.span = pattern.span().cloned();
    kustomization
}

fn given_top(context: &Context, root: &Located<String>, folder: &str) -> Result<String> {
    let top = context.existing_path(root)?;
    if context.sources.way_from(&top, folder).is_none() {
        let message = format!("`root` must be a folder that holds `{folder}`");
        return Err(invalid(message).at(root.span()).into());
    }
    Ok(top)
}

/// A git repository starts at its top. An artifact is pushed from the folder at which most of the paths
/// into it lead somewhere.
fn likely_top(
    context: &Context,
    folder: &str,
    own_source: &Identity,
    objects: &[Manifest],
) -> (String, Option<Doubt>) {
    let checkout = context.repository.top_of_checkout();
    let is_user = |object: &&Manifest| is_kustomization(object) && source_of(object) == *own_source;
    let paths: Vec<_> = objects.iter().filter(is_user).map(path_of).collect();
    if own_source.kind == "GitRepository" || paths.is_empty() {
        return (checkout, None);
    }

    let mut tops = BTreeSet::from([checkout.as_str(), "", folder]);
    tops.extend(folder.match_indices('/').map(|(end, _)| &folder[..end]));
    let count_at = |top: &str| {
        let source = &context.repository.source;
        paths.iter().filter(|path| source.is_folder(&source::resolve(top, path))).count()
    };

    let most = tops.iter().map(|top| count_at(top)).max();
    tops.retain(|top| Some(count_at(top)) == most);
    match Vec::from_iter(tops)[..] {
        [only] => (only.into(), None),
        _ => {
            let cause = format!(
                "git does not say which folder its {} is made from: give that as `root` in `deploy`",
                own_source.kind
            );
            (checkout.clone(), Some(cause.into()))
        }
    }
}
