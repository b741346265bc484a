//! What a stream of manifests holds that bears on scheduling.

use std::collections::{HashMap, HashSet};

use super::runs::Surroundings;
use super::shared::SharedObjects;
use super::{Described, Identity, Reader, Workload, inferred, is_skipped_by_argo_cd};
use crate::config::library::Kinds;
use crate::k8s::affinity::append_new;
use crate::k8s::crd::Crds;
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Scheduling;
use crate::yaml::{self, Dialect, Node};

#[derive(Clone, Default)]
pub struct Contents {
    /// How many manifests were read, of any kind.
    pub manifest_count: usize,
    pub workloads: Vec<Workload>,
    /// The resources without a kind file, to read again once the cluster's CRDs are known.
    pub custom: Vec<CustomResource>,
    /// metal-operator's ServerClaims.
    pub claims: Vec<(Identity, Manifest)>,
    /// Cluster API's MachineDeployments, MachineHealthChecks and the like.
    pub machines: Vec<Manifest>,
    /// NodePools, their node classes, and ComputeClasses.
    pub node_sources: Vec<Manifest>,
    /// Applications, HelmReleases and the like, whose pods are in no render but their own.
    pub deployer_objects: Vec<Identity>,
    pub crds: Crds,
    pub shared: SharedObjects,
}

#[derive(Clone)]
pub struct CustomResource {
    manifest: Manifest,
    pub id: Identity,
}

impl CustomResource {
    pub(super) fn new(manifest: Manifest, namespace: &str) -> Self {
        Self { id: Identity::of(&manifest, namespace), manifest }
    }
}

impl Contents {
    /// Reads each custom resource again whose CRD is among `crds`.
    pub fn read_by_schemas(&mut self, crds: &Crds, kinds: &Kinds) {
        let mut read_again = HashSet::new();
        let mut workloads = Vec::new();

        for CustomResource { manifest, id } in &self.custom {
            if let Ok(Some(schema)) = crds.schema(manifest.resource_type()) {
                read_again.insert((manifest.resource_type().api_version, id.clone()));
                workloads.extend(inferred::workloads(
                    manifest,
                    Some(schema),
                    Reader { kinds, namespace: &id.namespace },
                ));
            }
        }

        self.workloads.retain(|workload| {
            !read_again.contains(&(workload.api_version.as_str(), workload.id.of_object()))
        });
        self.workloads.extend(workloads);
    }

    pub fn add_to(&self, surroundings: &mut Surroundings) {
        for workload in &self.workloads {
            surroundings.add_defaults_in(workload);
        }
        for CustomResource { manifest, id } in &self.custom {
            surroundings.add_resource(manifest, id);
        }
    }

    /// Reads each workflow and each run again, with what the rest of the cluster has for it.
    pub fn read_among(&mut self, surroundings: &Surroundings) {
        let mut read_again = HashSet::new();
        let mut workloads = Vec::new();

        for CustomResource { manifest, id } in &self.custom {
            if let Some(own) = surroundings.workloads(manifest, &id.namespace) {
                read_again.insert(id.clone());
                workloads.extend(own);
            }
        }
        self.workloads.retain(|workload| !read_again.contains(&workload.id.of_object()));
        self.workloads.extend(workloads);

        for workload in &mut self.workloads {
            workload.may_be_only_defaults |= surroundings.has_heirs(workload);
        }
    }

    /// Leaves out each text of unknown meaning whose scheduling has a verdict all the same: the app's
    /// profile describes its later pods, or a workload has those very fields. `holds_values` says
    /// whether a ConfigMap is a deployer's input.
    pub fn skip_explained_texts(&mut self, holds_values: impl Fn(&Identity) -> bool) {
        let is_text =
            |workload: &Workload| matches!(workload.described, Described::ByUnknownText(_));
        if !self.workloads.iter().any(is_text) {
            return;
        }

        let has_profile = self.workloads.iter().any(Workload::is_made_at_run_time);
        let pods = self.workloads.iter().filter_map(Workload::scheduling);
        let judged: Vec<_> = pods.cloned().collect();
        let is_judged = |fields: &Node| {
            let Ok(set) = yaml::decode::<Scheduling>(fields, Dialect::Kubernetes) else {
                return false;
            };
            !fields.is_null()
                && judged.iter().any(|pod| {
                    pod.node_selector == set.node_selector
                        && pod.tolerations == set.tolerations
                        && pod.affinity.terms() == set.affinity.terms()
                })
        };

        self.workloads.retain(|workload| match &workload.described {
            Described::ByUnknownText(sets) => {
                !has_profile && !sets.items().iter().all(is_judged) && !holds_values(&workload.id)
            }
            _ => true,
        });
    }

    /// Leaves out the hooks that Argo CD does not run.
    pub fn skip_as_argo_cd(&mut self) {
        self.workloads.retain(|workload| !workload.is_skipped_by_argo_cd);
        self.custom.retain(|resource| !is_skipped_by_argo_cd(&resource.manifest));
    }

    /// Leaves out the hooks that run only on one of these `actions`.
    pub fn skip_hooks_of(&mut self, actions: &[&str]) {
        let is_skipped = |event: &String| actions.iter().any(|action| event.ends_with(action));
        self.workloads
            .retain(|workload| !workload.is_hook() || !workload.hook_events.iter().all(is_skipped));
    }

    /// Adds what only the upgrade has, or has differently. Gives the index of the first such
    /// workload.
    pub fn add_upgrade(&mut self, upgrade: Self) -> usize {
        let first_added = self.workloads.len();
        let added = self.unlike_any_here(upgrade.workloads);
        self.workloads.extend(added);

        for claim in upgrade.claims {
            if !self.claims.contains(&claim) {
                self.claims.push(claim);
            }
        }
        append_new(&mut self.machines, &upgrade.machines);

        let changed: HashSet<_> =
            self.workloads[first_added..].iter().map(|workload| workload.id.of_object()).collect();
        self.custom
            .extend(upgrade.custom.into_iter().filter(|resource| changed.contains(&resource.id)));

        first_added
    }

    /// Adds what another source of the same app has. Of two copies of one object, the later counts.
    pub fn extend(&mut self, later: Self) {
        self.manifest_count += later.manifest_count;

        let replaced: HashSet<_> = later.workloads.iter().map(|workload| &workload.id).collect();
        self.workloads.retain(|workload| !replaced.contains(&workload.id));
        self.workloads.extend(later.workloads);

        let replaced: HashSet<_> = later.custom.iter().map(|resource| &resource.id).collect();
        self.custom.retain(|resource| !replaced.contains(&resource.id));
        self.custom.extend(later.custom);

        self.claims.extend(later.claims);
        self.machines.extend(later.machines);
        self.node_sources.extend(later.node_sources);
        self.deployer_objects.extend(later.deployer_objects);
        self.crds.extend(&later.crds);
        self.shared.extend(&later.shared);
    }

    /// Those of `workloads` that need a verdict of their own.
    fn unlike_any_here(&self, mut workloads: Vec<Workload>) -> Vec<Workload> {
        let mut by_id = HashMap::<&Identity, Vec<&Workload>>::new();
        for workload in &self.workloads {
            by_id.entry(&workload.id).or_default().push(workload);
        }
        let is_here = |workload: &Workload| {
            let namesakes = by_id.get(&workload.id);
            namesakes.is_some_and(|namesakes| namesakes.iter().any(|here| here.is_like(workload)))
        };

        // A test pod may have a random name, and is still the same pod.
        workloads.retain(|workload| !workload.is_test && !is_here(workload));
        workloads
    }
}
