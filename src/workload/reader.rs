//! Sorts manifests into [`Contents`]. The rest, Secrets included, is dropped as it is read.

use super::Reader;
use super::bearing::Bearing;
use std::sync::Arc;

use super::contents::CustomResource;
use super::{Contents, Identity, Workload, cluster_api, config_map, described, inferred};
use crate::diagnostic::{File, Result};
use crate::k8s::manifest::Manifest;
use crate::yaml::{self, Node};

/// A document of a render as an object, with `""` for an `apiVersion` or a `kind` that it lacks.
/// One with neither, such as Helm's line about a pulled chart, is no object.
pub fn object_of(mut document: Node) -> Option<Manifest> {
    let missing: Vec<_> =
        ["apiVersion", "kind"].into_iter().filter(|key| document.text_at(key).is_none()).collect();

    match missing[..] {
        [] => {}
        [key] => document.set([key], "".into()),
        _ => return None,
    }
    Some(Manifest(document))
}

impl Reader<'_> {
    /// Reads Helm's output, with `patches` applied as kustomize would apply them.
    pub fn render(self, file: &Arc<File>, patches: &[Manifest]) -> Result<Contents> {
        let mut contents = Contents::default();

        yaml::parse_stream(file, |node| {
            let Some(mut manifest) = object_of(node) else { return };

            for patch in patches {
                if Identity::of(patch, self.namespace) == Identity::of(&manifest, self.namespace) {
                    manifest.0.merge(patch);
                }
            }
            self.add(manifest, &mut contents);
        })?;

        Ok(contents)
    }

    /// Adds what one manifest holds to `contents`.
    pub fn add(self, manifest: Manifest, contents: &mut Contents) {
        contents.manifest_count += 1;
        match Bearing::of(&manifest, self.kinds) {
            Some(Bearing::Pods(kind)) => {
                contents.workloads.extend(described::workloads(&manifest, &kind, self))
            }
            Some(Bearing::Custom | Bearing::SelectsNodes) => {
                contents.workloads.extend(inferred::workloads(&manifest, None, self));
                contents.custom.push(CustomResource::new(manifest, self.namespace));
            }
            Some(Bearing::PodTemplates) => {
                contents.workloads.extend(config_map::workloads(&manifest, self))
            }
            Some(Bearing::Incomplete) => {
                let reason = "it lacks its `apiVersion` or its `kind`, so it can't be installed: \
                              a `-}}` after a comment does that";
                contents.workloads.push(Workload::new(
                    &manifest,
                    self.namespace,
                    Err(reason.into()),
                ));
            }
            Some(Bearing::Deploys) => {
                contents.deployer_objects.push(Identity::of(&manifest, self.namespace))
            }
            // A malformed CRD is the API server's to refuse, and says nothing here.
            Some(Bearing::Crd) => _ = contents.crds.add(manifest),
            Some(Bearing::Claim) => {
                contents.claims.push((Identity::of(&manifest, self.namespace), manifest))
            }
            Some(Bearing::Machines) => contents.machines.extend(cluster_api::objects_in(manifest)),
            Some(Bearing::Nodes(_)) => contents.node_sources.push(manifest),
            Some(Bearing::Shared(kind)) => contents.shared.add(kind, &manifest, self.namespace),
            None => {}
        }
    }
}
