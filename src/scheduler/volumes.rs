//! A pod's claims, the volumes and classes behind them, and the nodes that can mount those.

use std::collections::HashMap;

use crate::diagnostic::limits;
use crate::k8s::affinity::{Affinity, Term};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::storage::{PersistentVolume, Sharing, StorageClass, VolumeClaim};
use crate::platform::NodeGroup;
use crate::workload::{PodVolume, SharedObjects};

/// A cluster's claims, volumes and classes.
pub struct Storage<'a> {
    objects: &'a SharedObjects,
    /// By the namespace and the name of the claim that each is kept for.
    kept_volumes: HashMap<(&'a str, &'a str), &'a PersistentVolume>,
    /// By class.
    other_volumes: HashMap<&'a str, Vec<&'a PersistentVolume>>,
    default_class: Option<&'a str>,
}

/// A claim that the input has, and what it gets.
pub struct Mount<'a> {
    pub claim: &'a VolumeClaim,
    pub source: VolumeSource<'a>,
}

pub enum VolumeSource<'a> {
    Bound(&'a PersistentVolume),
    Class(&'a str, &'a StorageClass),
    Unknown,
}

/// A volume that only some nodes can mount.
pub struct VolumeLimit {
    pub name: String,
    pub is_bound: bool,
    /// The nodes that can mount it.
    pub terms: Vec<Term>,
    /// Those of them that the pod selects.
    pub selection: Scheduling,
}

impl<'a> Storage<'a> {
    pub fn of(objects: &'a SharedObjects) -> Self {
        let mut kept_volumes = HashMap::new();
        let mut other_volumes = HashMap::<_, Vec<_>>::new();
        for volume in objects.volumes.values() {
            if let Some((namespace, name)) = &volume.claim {
                kept_volumes.insert((namespace.as_str(), name.as_str()), volume);
            }
            if let Some(class) = &volume.class {
                other_volumes.entry(class.as_str()).or_default().push(volume);
            }
        }

        let mut defaults = objects.storage_classes.iter().filter(|(_, class)| class.is_default);
        let only_default = defaults.next().filter(|_| defaults.next().is_none());
        Self {
            objects,
            kept_volumes,
            other_volumes,
            default_class: only_default.map(|(name, _)| name.as_str()),
        }
    }

    /// `None` where the claim is not in the input.
    pub fn mount<'m>(&self, volume: &'m PodVolume, namespace: &str) -> Option<Mount<'m>>
    where
        'a: 'm,
    {
        let (claim, kept) = match volume {
            PodVolume::Shared { claim: name, .. } => {
                let claim = self.objects.claims.get(namespace)?.get(name)?;
                (claim, self.kept_volumes.get(&(namespace, name.as_str())).copied())
            }
            PodVolume::OfReplica { claim, .. } | PodVolume::Ephemeral { claim, .. } => {
                (claim, None)
            }
        };

        let source = if let Some(name) = &claim.volume {
            self.objects.volumes.get(name).map(VolumeSource::Bound)
        } else if let Some(volume) = kept {
            Some(VolumeSource::Bound(volume))
        } else {
            let name = claim.class.as_deref().or(self.default_class);
            let class = name.and_then(|name| self.objects.storage_classes.get_key_value(name));
            class.map(|(name, class)| VolumeSource::Class(name, class))
        };
        Some(Mount { claim, source: source.unwrap_or(VolumeSource::Unknown) })
    }

    pub fn class_of<'c>(&'c self, claim: &'c VolumeClaim) -> Option<&'c str> {
        claim.class.as_deref().or(self.default_class)
    }

    /// Whether a volume lasts, and nothing shows that it can follow its pod to another zone.
    pub fn may_be_zonal(&self, volume: &PodVolume, namespace: &str) -> bool {
        if matches!(volume, PodVolume::Ephemeral { .. }) {
            return false;
        }

        self.mount(volume, namespace).is_none_or(|mount| match mount.source {
            // The filters know where such a volume is.
            VolumeSource::Bound(_) => false,
            VolumeSource::Class(_, class) => class.is_zonal,
            VolumeSource::Unknown => mount.claim.sharing != Sharing::ManyNodes,
        })
    }

    /// The limits that its `volumes` put on a pod.
    pub fn limits(
        &self,
        volumes: &[PodVolume],
        namespace: &str,
        pod: &Scheduling,
        groups: &[NodeGroup],
    ) -> Vec<VolumeLimit> {
        let mut limits = Vec::<VolumeLimit>::new();
        for volume in volumes {
            let Some(mount) = self.mount(volume, namespace) else { continue };
            let terms = on_known_labels(self.terms_of(&mount.source), groups);
            if terms.is_empty() || limits.iter().any(|limit| limit.terms == terms) {
                continue;
            }

            let mut selection = limits.last().map_or(pod, |limit| &limit.selection).clone();
            if selection.affinity.terms().len().max(1) * terms.len() > limits::AFFINITY_TERMS {
                continue;
            }
            selection.affinity.narrow(&Affinity::requiring(terms.clone()));

            let is_bound = matches!(mount.source, VolumeSource::Bound(_));
            limits.push(VolumeLimit { name: volume.name().into(), is_bound, terms, selection });
        }
        limits
    }

    /// The nodes that can mount a volume from `source`. With no terms, all can.
    fn terms_of(&self, source: &VolumeSource) -> Vec<Term> {
        let (name, class) = match source {
            VolumeSource::Bound(volume) => return volume.terms.clone(),
            VolumeSource::Class(name, class) => (*name, *class),
            VolumeSource::Unknown => return Vec::new(),
        };

        // A claim may also get a volume of its class that is there already.
        let existing = self.other_volumes.get(name).map(Vec::as_slice).unwrap_or_default();
        if class.terms.is_empty()
            || existing.len() > limits::AFFINITY_TERMS
            || existing.iter().any(|volume| volume.terms.is_empty())
        {
            return Vec::new();
        }
        class
            .terms
            .iter()
            .chain(existing.iter().flat_map(|volume| &volume.terms))
            .cloned()
            .collect()
    }
}

/// A storage driver labels the nodes itself, so a label that no pool has rules nothing out.
fn on_known_labels(mut terms: Vec<Term>, groups: &[NodeGroup]) -> Vec<Term> {
    for term in &mut terms {
        term.match_expressions.retain(|requirement| {
            groups.iter().any(|group| group.nodes.labels.contains_key(&requirement.key))
        });
    }

    if terms.iter().any(Term::is_empty) { Vec::new() } else { terms }
}
