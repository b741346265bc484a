//! What a stream of manifests holds that bears on scheduling. The rest, Secrets included, is
//! dropped as it is read.

use std::collections::HashMap;
use std::sync::Arc;

use super::classify::{Evidence, MakesPods, classify, scheduling_fields};
use super::{Identity, Pods, Workload};
use crate::config::library::Kinds;
use crate::config::topology::RuntimeClass;
use crate::diagnostic::{File, Result};
use crate::k8s::affinity::append_new;
use crate::k8s::crd::{self, Crds};
use crate::k8s::manifest::Manifest;
use crate::k8s::metal;
use crate::yaml::{self, Dialect, Node};

#[derive(Default)]
pub struct Contents {
    pub manifests: usize,
    pub workloads: Vec<Workload>,
    pub claims: Vec<(Identity, Manifest)>,
    /// Cluster API's objects.
    pub machines: Vec<Manifest>,
    pub crds: Crds,
    pub runtime_classes: HashMap<String, RuntimeClass>,
    /// From HorizontalPodAutoscalers, by their targets.
    pub min_replicas: HashMap<Identity, i64>,
}

/// How to read one stream.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub kinds: &'a Kinds,
    /// For manifests that name none.
    pub namespace: &'a str,
}

impl Reader<'_> {
    /// Helm's output, which may start with a line about a pulled chart. `patches` apply as
    /// kustomize would apply them.
    pub fn render(self, file: &Arc<File>, patches: &[Manifest]) -> Result<Contents> {
        let mut contents = Contents::default();
        yaml::parse_stream(file, |node| {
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

    pub fn add(self, manifest: Manifest, contents: &mut Contents) {
        contents.manifests += 1;
        let resource = manifest.resource_type();
        let first = contents.workloads.len();
        let makes_pods = classify(&manifest, self.kinds, None);
        if let MakesPods::Yes(kind) = makes_pods {
            for (name, component) in &kind.components {
                for indices in component.instances(&manifest) {
                    let pods = Pods::read(&manifest, component, &indices);
                    let mut workload = Workload::new(&manifest, self.namespace, Ok(pods));
                    workload.id.part = kind.part_name(name, &indices);
                    contents.workloads.push(workload);
                }
            }
        } else if crd::is_crd(&manifest) {
            // One that is malformed is the API server's to refuse, and says nothing here.
            return drop(contents.crds.add(manifest));
        } else if resource.is(metal::GROUP, "ServerClaim") {
            return contents.claims.push((Identity::of(&manifest, self.namespace), manifest));
        } else if resource.group() == "cluster.x-k8s.io" && resource.kind.starts_with("Machine") {
            return contents.machines.push(manifest);
        } else if resource.is("node.k8s.io", "RuntimeClass") {
            let scheduling = manifest.get("scheduling").cloned().unwrap_or_default();
            contents.runtime_classes.extend(
                yaml::decode(&scheduling, Dialect::Kubernetes)
                    .map(|class| (manifest.name().into(), class)),
            );
        } else if resource.is("autoscaling", "HorizontalPodAutoscaler") {
            let target = |key| {
                manifest
                    .at(["spec", "scaleTargetRef", key])
                    .and_then(Node::text)
                    .unwrap_or_default()
                    .into()
            };
            let id = Identity {
                kind: target("kind"),
                name: target("name"),
                ..Identity::of(&manifest, self.namespace)
            };
            contents.min_replicas.insert(id, manifest.int_at("spec.minReplicas").unwrap_or(1));
        } else if let MakesPods::Unknown(Evidence::Shown) = makes_pods {
            let reason =
                format!("no kind file describes {} of {}", resource.kind, resource.api_version);
            contents.workloads.push(Workload::new(&manifest, self.namespace, Err(reason)));
        }
        if let Some(workload) =
            contents.workloads.get_mut(first).filter(|_| !resource.is_built_in())
        {
            workload.carried = scheduling_fields(&manifest);
        }
    }
}

impl Contents {
    /// Adds what only the upgrade has, or has differently. Gives the index of the first such
    /// workload.
    pub fn add_upgrade(&mut self, upgrade: Self) -> usize {
        let first = self.workloads.len();
        let mut by_id = HashMap::<_, Vec<_>>::new();
        self.workloads
            .iter()
            .for_each(|workload| by_id.entry(&workload.id).or_default().push(workload));
        // A test pod may have a random name, and is the same pod.
        let is_new = |new: &Workload| {
            !new.is_test
                && !by_id.get(&new.id).is_some_and(|olds| olds.iter().any(|old| old.is_like(new)))
        };
        let added: Vec<_> = upgrade.workloads.into_iter().filter(is_new).collect();
        self.workloads.extend(added);
        for claim in upgrade.claims {
            append_new(&mut self.claims, &[claim]);
        }
        append_new(&mut self.machines, &upgrade.machines);
        first
    }
}
