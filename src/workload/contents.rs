//! What a stream of manifests holds that bears on scheduling.

use std::collections::{HashMap, HashSet};

use super::{Identity, Workload};
use crate::config::topology::RuntimeClass;
use crate::k8s::affinity::append_new;
use crate::k8s::crd::Crds;
use crate::k8s::manifest::Manifest;

#[derive(Default)]
pub struct Contents {
    /// How many manifests were read, of any kind.
    pub manifest_count: usize,
    pub workloads: Vec<Workload>,
    /// metal-operator's ServerClaims.
    pub claims: Vec<(Identity, Manifest)>,
    /// Cluster API's MachineDeployments, MachineHealthChecks and the like.
    pub machines: Vec<Manifest>,
    /// Applications, HelmReleases and the like, whose pods are in no render but their own.
    pub deployer_objects: Vec<Identity>,
    pub crds: Crds,
    pub runtime_classes: HashMap<String, RuntimeClass>,
    /// From HorizontalPodAutoscalers, by their targets.
    pub min_replicas: HashMap<Identity, i64>,
}

impl Contents {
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

        first_added
    }

    /// Adds what another source of the same app has. Of two copies of one object, the later counts.
    pub fn extend(&mut self, later: Self) {
        self.manifest_count += later.manifest_count;

        let replaced: HashSet<_> = later.workloads.iter().map(|workload| &workload.id).collect();
        self.workloads.retain(|workload| !replaced.contains(&workload.id));
        self.workloads.extend(later.workloads);

        self.claims.extend(later.claims);
        self.machines.extend(later.machines);
        self.deployer_objects.extend(later.deployer_objects);
        self.crds.extend(&later.crds);
        self.runtime_classes.extend(later.runtime_classes);
        self.min_replicas.extend(later.min_replicas);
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
