//! Sorts manifests into [`Contents`]. The rest, Secrets included, is dropped as it is read.

use std::sync::Arc;

use super::classify::{Evidence, MakesPods, classify, scheduling_fields};
use super::{Contents, Identity, Pods, Workload};
use crate::config::library::{KindSpec, Kinds};
use crate::diagnostic::{File, Result};
use crate::k8s::manifest::Manifest;
use crate::k8s::{crd, metal};
use crate::yaml::{self, Dialect, Node};

/// How to read one stream.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub kinds: &'a Kinds,
    /// For manifests that name none.
    pub namespace: &'a str,
}

impl Reader<'_> {
    /// Reads Helm's output, with `patches` applied as kustomize would apply them.
    pub fn render(self, file: &Arc<File>, patches: &[Manifest]) -> Result<Contents> {
        let mut contents = Contents::default();

        yaml::parse_stream(file, |node| {
            // The output may start with a line about a pulled chart, which is no manifest.
            let Ok(mut manifest) = Manifest::from_node(node) else { return };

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
        let resource = manifest.resource_type();
        let makes_pods = classify(&manifest, self.kinds, None);

        if let MakesPods::Yes(kind) = makes_pods {
            self.add_workloads(&manifest, kind, contents);
        } else if let MakesPods::Indirectly = makes_pods {
            contents
                .deployer_objects
                .push((Identity::of(&manifest, self.namespace), manifest.span.clone()));
        } else if crd::is_crd(&manifest) {
            // A malformed CRD is the API server's to refuse, and says nothing here.
            _ = contents.crds.add(manifest);
        } else if resource.is(metal::GROUP, "ServerClaim") {
            contents.claims.push((Identity::of(&manifest, self.namespace), manifest));
        } else if resource.group() == "cluster.x-k8s.io" && resource.kind.starts_with("Machine") {
            contents.machines.push(manifest);
        } else if resource.is("node.k8s.io", "RuntimeClass") {
            add_runtime_class(&manifest, contents);
        } else if resource.is("autoscaling", "HorizontalPodAutoscaler") {
            self.add_autoscaler(&manifest, contents);
        } else if let MakesPods::Unknown(Evidence::Shown) = makes_pods {
            self.add_unknown_workload(&manifest, contents);
        }
    }

    /// Adds a workload for each group of pods that the kind file finds in `manifest`.
    fn add_workloads(self, manifest: &Manifest, kind: &KindSpec, contents: &mut Contents) {
        let first_added = contents.workloads.len();

        for (name, component) in &kind.components {
            for indices in component.instances(manifest) {
                let pods = Pods::read(manifest, component, &indices);
                let mut workload = Workload::new(manifest, self.namespace, Ok(pods));
                workload.id.part = kind.part_name(name, &indices);
                contents.workloads.push(workload);
            }
        }

        // The CRD judges a resource once, however many workloads it has.
        if let Some(workload) = contents.workloads.get_mut(first_added) {
            carry_scheduling_fields(workload, manifest);
        }
    }

    fn add_unknown_workload(self, manifest: &Manifest, contents: &mut Contents) {
        let resource = manifest.resource_type();
        let reason =
            format!("no kind file describes {} of {}", resource.kind, resource.api_version);

        let mut workload = Workload::new(manifest, self.namespace, Err(reason));
        carry_scheduling_fields(&mut workload, manifest);
        contents.workloads.push(workload);
    }

    fn add_autoscaler(self, autoscaler: &Manifest, contents: &mut Contents) {
        let of_target = |key| autoscaler.at(["spec", "scaleTargetRef", key]).and_then(Node::text);
        let target = Identity {
            kind: of_target("kind").unwrap_or_default().into(),
            name: of_target("name").unwrap_or_default().into(),
            ..Identity::of(autoscaler, self.namespace)
        };

        let min_replicas = autoscaler.int_at("spec.minReplicas").unwrap_or(1);
        contents.min_replicas.insert(target, min_replicas);
    }
}

fn add_runtime_class(manifest: &Manifest, contents: &mut Contents) {
    let scheduling = manifest.get("scheduling").cloned().unwrap_or_default();

    if let Ok(class) = yaml::decode(&scheduling, Dialect::Kubernetes) {
        contents.runtime_classes.insert(manifest.name().into(), class);
    }
}

fn carry_scheduling_fields(workload: &mut Workload, manifest: &Manifest) {
    if !manifest.resource_type().is_built_in() {
        workload.carried = scheduling_fields(manifest);
    }
}
