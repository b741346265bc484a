//! A pod as the scheduler gets it, and the node groups that take it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::selection::{self, Selection};
use super::volumes::VolumeLimit;
use crate::k8s::label;
use crate::k8s::nodes::{Fit, Refusal, Uncertainty};
use crate::k8s::resources::{PodResources, Resources};
use crate::k8s::scheduling::Scheduling;
use crate::platform::machines::TypeSet;
use crate::platform::{Access, NodeGroup};
use crate::workload::{HostPort, Pods};

pub struct AdmittedPod<'a> {
    /// What its manifest says.
    pub declared: &'a Pods,
    /// Its scheduling fields, with all that the cluster adds to them.
    pub scheduling: Scheduling,
    /// For a DaemonSet whose pods admission changes, the fields by which its controller picks nodes.
    pub picked_by: Option<Scheduling>,
    /// What in the repository changes its scheduling, each for a sentence.
    pub changed_by: Vec<String>,
    /// With its namespace's defaults and its RuntimeClass's overhead.
    pub resources: PodResources,
    /// What those add up to.
    pub requests: Resources,
    /// Each narrows the one before.
    pub volume_limits: Vec<VolumeLimit>,
    /// The groups that the scheduler can choose from, whether they fit or not.
    pub groups: Cow<'a, [NodeGroup]>,
    /// Those that may take it.
    pub places: Vec<Place>,
    /// Those that only the other pods rule out.
    pub crowded: Vec<(Place, Crowding)>,
}

/// The part of a group that suits a pod.
pub struct Place {
    /// The index of the group.
    pub group: usize,
    pub types: TypeSet,
    pub is_sure: bool,
}

/// Why a group does not take a pod.
#[derive(Clone, Copy)]
pub enum Obstacle<'a> {
    NoNodes,
    /// For this reason, whatever its labels and taints.
    Closed(&'static str),
    Filter(Refusal<'a>),
    ReservedPort(&'a HostPort),
    Volume(&'a VolumeLimit),
    Crowded(&'a Place, Crowding),
}

/// An obstacle that takes the whole cluster to see.
#[derive(Clone, Copy)]
pub enum Crowding {
    /// No node is large enough, beside its DaemonSets.
    Size,
    /// Anti-affinity keeps it from the DaemonSet that has this index among the landings.
    RepelledBy(usize),
    /// None of the pods that its affinity asks for can be there.
    NoPartner,
}

impl<'a> AdmittedPod<'a> {
    /// Runs the filters that need no other pod.
    pub fn with_places(mut self) -> Self {
        let mut places = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            if let Ok((types, doubt)) = self.filter(group) {
                places.push(Place {
                    group: index,
                    types,
                    is_sure: doubt.is_none() && !group.is_inferred && group.access == Access::Open,
                });
            }
        }

        self.places = places;
        self
    }

    /// Takes away the places for which `crowding`, which is in their order, has an obstacle.
    pub fn rule_out(&mut self, crowding: Vec<Option<Crowding>>) {
        for (place, crowding) in std::mem::take(&mut self.places).into_iter().zip(crowding) {
            match crowding {
                Some(crowding) => self.crowded.push((place, crowding)),
                None => self.places.push(place),
            }
        }
    }

    /// The types that suit the pod, and the unknown that this depends on.
    fn filter<'g>(
        &'g self,
        group: &'g NodeGroup,
    ) -> Result<(TypeSet, Option<Uncertainty<'g>>), Obstacle<'g>> {
        if let Access::Closed(reason) = group.access {
            return Err(Obstacle::Closed(reason));
        }
        if let Some(picked_by) = &self.picked_by
            && let Fit::No(refusal) = group.nodes.fit(picked_by)
        {
            return Err(Obstacle::Filter(refusal));
        }

        let mut doubt = match group.nodes.fit(&self.scheduling) {
            Fit::No(refusal) => return Err(Obstacle::Filter(refusal)),
            Fit::Maybe(doubt) => Some(doubt),
            Fit::Yes => None,
        };
        if !group.can_have_nodes() {
            return Err(Obstacle::NoNodes);
        }

        let is_reserved = |port: &&HostPort| {
            group.reserved_ports.iter().any(|&reserved| port.clashes_with(&HostPort::tcp(reserved)))
        };
        if let Some(port) = self.declared.host_ports.iter().find(is_reserved) {
            return Err(Obstacle::ReservedPort(port));
        }

        for limit in &self.volume_limits {
            match group.nodes.fit_labels(&limit.selection) {
                Fit::No(_) => return Err(Obstacle::Volume(limit)),
                Fit::Maybe(of_volume) => doubt = doubt.or(Some(of_volume)),
                Fit::Yes => {}
            }
        }

        let selection = self.selection(group);
        let types = selection.types();
        if !types.is_clear() {
            return Ok((types, doubt));
        }

        let later_type = group
            .machines
            .as_ref()
            .and_then(|machines| machines.later_type_named_by(selection.pod.requirements()));
        match (later_type, selection.unmet_by_types()) {
            (Some(key), _) => Ok((types, Some(Uncertainty::Label(key)))),
            (None, Some(unmet)) => Err(Obstacle::Filter(Refusal::Label(unmet))),
            (None, None) => Err(Obstacle::NoNodes),
        }
    }

    /// What keeps the pod off `group`, if anything is known to.
    pub fn obstacle<'g>(&'g self, group: &'g NodeGroup) -> Option<Obstacle<'g>> {
        let is_there = |place: &Place| self.group_of(place).is(group.kind, &group.name);
        match self.crowded.iter().find(|(place, _)| is_there(place)) {
            Some((place, crowding)) => Some(Obstacle::Crowded(place, *crowding)),
            None => self.filter(group).err(),
        }
    }

    /// The operating system that it declares or selects, or else Linux.
    pub fn os(&self) -> &str {
        let selected = self.scheduling.asked_for(label::OS).next();
        self.declared.os.as_deref().or(selected).unwrap_or(label::LINUX)
    }

    /// Why it is open whether `group` takes the pod. `None` where that is settled.
    pub fn doubt(&self, group: &NodeGroup) -> Option<String> {
        let (_, by_filters) = self.filter(group).ok()?;
        if group.is_inferred {
            return Some(format!("`{}` is inferred, and proves nothing", group.name));
        }

        let reason = match group.access {
            Access::Unsure(reason) | Access::Fallback(reason) => reason.into(),
            Access::Open | Access::Closed(_) => by_filters?.to_string(),
        };
        Some(format!("`{}` may take it, but {reason}", group.name))
    }

    /// Its selector and its required affinity, with what its volumes add.
    pub fn selecting(&self) -> &Scheduling {
        self.volume_limits.last().map_or(&self.scheduling, |limit| &limit.selection)
    }

    pub fn selection<'g>(&'g self, group: &'g NodeGroup) -> Selection<'g> {
        Selection { pod: self.selecting(), group }
    }

    /// Whether both select the same nodes.
    pub fn selects_like(&self, other: &AdmittedPod) -> bool {
        let (own, other) = (self.selecting(), other.selecting());
        own.node_selector == other.node_selector && own.affinity.terms() == other.affinity.terms()
    }

    pub fn group_of(&self, place: &Place) -> &NodeGroup {
        &self.groups[place.group]
    }

    /// Its place in the group with this index.
    pub fn place_in(&self, group: usize) -> Option<&Place> {
        let found = self.places.binary_search_by_key(&group, |place| place.group);
        found.ok().map(|index| &self.places[index])
    }

    /// The groups that are known to take it.
    pub fn sure_groups(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.places.iter().filter(|place| place.is_sure).map(|place| self.group_of(place))
    }

    /// The groups that may take it, but of which too little is known.
    pub fn unsure_groups(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.places.iter().filter(|place| !place.is_sure).map(|place| self.group_of(place))
    }

    /// The sure groups, and then the unsure ones.
    pub fn possible_groups(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.sure_groups().chain(self.unsure_groups())
    }

    /// The zones in which it may run. `None` where those of some pool are not known.
    pub fn zones(&self) -> Option<BTreeSet<&str>> {
        let mut zones = BTreeSet::new();
        for group in self.possible_groups() {
            zones.extend(self.selection(group).values(label::ZONE)?);
        }
        Some(zones)
    }

    pub fn pool_names(&self) -> Vec<&str> {
        self.possible_groups().map(|group| group.name.as_str()).collect()
    }

    pub fn surely_fits(&self) -> bool {
        self.places.iter().any(|place| place.is_sure)
    }

    pub fn fits_nowhere(&self) -> bool {
        self.places.is_empty()
    }

    /// The most nodes that the pod can have in `groups`.
    pub fn max_nodes_in<'g>(&self, groups: impl Iterator<Item = &'g NodeGroup>) -> u64 {
        let by_size =
            groups.map(|group| self.selection(group).max_nodes()).fold(0, u64::saturating_add);
        by_size.min(selection::named_nodes(self.selecting()))
    }
}
