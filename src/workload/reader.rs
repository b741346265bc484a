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

/// How an object bears on verdicts.
pub(super) enum Bearing<'a> {
    Pods(&'a KindSpec),
    UnknownPods,
    Deploys,
    Crd,
    Claim,
    Machines,
    RuntimeClass,
    Autoscaler,
}

impl<'a> Bearing<'a> {
    /// `None` for an object that does not.
    pub fn of(manifest: &Manifest, kinds: &'a Kinds) -> Option<Self> {
        let resource = manifest.resource_type();

        Some(match classify(manifest, kinds, None) {
            MakesPods::Yes(kind) => Self::Pods(kind),
            MakesPods::Indirectly => Self::Deploys,
            _ if crd::is_crd(manifest) => Self::Crd,
            _ if resource.is(metal::GROUP, "ServerClaim") => Self::Claim,
            _ if resource.group() == "cluster.x-k8s.io" && resource.kind.starts_with("Machine") => {
                Self::Machines
            }
            _ if resource.is("node.k8s.io", "RuntimeClass") => Self::RuntimeClass,
            _ if resource.is("autoscaling", "HorizontalPodAutoscaler") => Self::Autoscaler,
            MakesPods::Unknown(Evidence::Shown) => Self::UnknownPods,
            MakesPods::No | MakesPods::Unknown(_) => return None,
        })
    }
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
        match Bearing::of(&manifest, self.kinds) {
            Some(Bearing::Pods(kind)) => self.add_workloads(&manifest, kind, contents),
            Some(Bearing::UnknownPods) => self.add_unknown_workload(&manifest, contents),
            Some(Bearing::Deploys) => {
                contents.deployer_objects.push(Identity::of(&manifest, self.namespace))
            }
            // A malformed CRD is the API server's to refuse, and says nothing here.
            Some(Bearing::Crd) => _ = contents.crds.add(manifest),
            Some(Bearing::Claim) => {
                contents.claims.push((Identity::of(&manifest, self.namespace), manifest))
            }
            Some(Bearing::Machines) => contents.machines.push(manifest),
            Some(Bearing::RuntimeClass) => add_runtime_class(&manifest, contents),
            Some(Bearing::Autoscaler) => self.add_autoscaler(&manifest, contents),
            None => {}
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
