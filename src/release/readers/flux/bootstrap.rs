//! The folder that Flux was bootstrapped with, and the Kustomization that applies it.

use super::applied::referent;
use super::{NAMESPACE, is_kustomization, namespace_of, scan};
use crate::diagnostic::{Result, invalid};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::release::readers::Context;
use crate::source;
use crate::workload::Identity;
use crate::yaml::{Located, Node};

pub struct Bootstrap {
    /// From the repository's root.
    pub folder: String,
    pub kustomization: Manifest,
    /// Its source, which is this repository whatever address it has.
    pub source: Identity,
    /// The top of that source, from the repository's root.
    pub top: String,
}

impl Bootstrap {
    pub fn find(context: &Context, pattern: &Located<String>) -> Result<Self> {
        let source = &context.repository.source;
        let folder = context.existing_path(pattern)?;
        if !source.is_folder(&folder) {
            return Err(invalid(format!(
                "`{folder}` is a file, and Flux is bootstrapped with a folder"
            ))
            .into());
        }

        // A build that fails here fails again as the first Kustomization's, and is reported then.
        let mut top = context.repository.top_of_checkout();
        let plain = scan::kustomization(source, &top, &folder, None)?;
        let mut candidates = context.build(&plain).unwrap_or_default().objects;
        candidates.retain(is_kustomization);

        let prefix = context.sources.prefix_from(&top).unwrap_or_default();
        let from_top = format!("{prefix}{folder}");
        let path_of = |object: &Manifest| {
            source::normalize(
                object.text_at("spec.path").unwrap_or_default().trim_start_matches('/'),
            )
        };

        // `flux bootstrap` commits that Kustomization. Terraform and the Flux Operator may not.
        let by_path =
            candidates.iter().find(|object| [&from_top, &folder].contains(&&path_of(object)));
        let by_name = candidates.iter().find(|object| object.name() == NAMESPACE);
        let mut kustomization =
            by_path.or(by_name).cloned().unwrap_or_else(|| usual_kustomization(pattern));

        // Its path tells where its source starts, also in a copy that is no git checkout.
        let path = path_of(&kustomization);
        if source::resolve(&source.root().to_string_lossy(), &folder).ends_with(&format!("/{path}"))
        {
            top = source::resolve(&folder, &source::path_between(&path, ""));
        } else {
            kustomization.0.set(["spec", "path"], from_top.as_str().into());
        }

        let reference = kustomization.dig("spec.sourceRef").cloned().unwrap_or_default();
        let source = referent(&reference, namespace_of(&kustomization));
        Ok(Self { folder, kustomization, source, top })
    }
}

fn usual_kustomization(pattern: &Located<String>) -> Manifest {
    let resource =
        ResourceType { api_version: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization" };
    let mut kustomization = Manifest::new(resource, NAMESPACE, Some(NAMESPACE));

    let reference = Node::map([("kind", "GitRepository".into()), ("name", NAMESPACE.into())]);
    kustomization.0.set(["spec", "sourceRef"], reference);
    kustomization.0.span = pattern.span().cloned();
    kustomization
}
