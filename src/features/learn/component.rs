//! Groups the workloads that share their knobs into components.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::knob::Knob;
use super::reach::LearnedWorkload;
use super::workload_id::RELEASE;
use crate::k8s::affinity::append_new;
use crate::k8s::label::Labels;
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::KeyPath;

pub struct Grouping<'a> {
    pub components: Vec<LearnedComponent<'a>>,
    /// The workloads that are in no component, without Helm's test pods.
    pub unsteerable: Vec<&'a LearnedWorkload>,
}

impl<'a> Grouping<'a> {
    /// The unsteerable workloads, and those whose component has only half of what they need.
    pub fn not_steered(&self) -> Vec<&'a LearnedWorkload> {
        let members = self.components.iter().flat_map(|component| &component.members);
        let half_steered = members.filter(|member| !member.can_be_placed() && !member.pods.is_test);

        self.unsteerable.iter().chain(half_steered).copied().collect()
    }
}

pub fn group(workloads: &[LearnedWorkload]) -> Grouping<'_> {
    // A selector without tolerations, or the reverse, can strand a pod. So a workload with only one
    // of them gets a component only where no workload of the chart has both.
    let is_any_steered = workloads.iter().any(LearnedWorkload::is_steered);
    let is_usable = |workload: &&LearnedWorkload| {
        if is_any_steered { workload.can_be_placed() } else { !workload.knobs.is_empty() }
    };
    let (mut usable, mut unsteerable): (Vec<_>, Vec<_>) = workloads.iter().partition(is_usable);
    unsteerable.retain(|workload| !workload.pods.is_test);

    // Those with the most knobs come first, so that one that lacks only affinity or spread joins
    // its fuller sibling.
    usable.sort_by_key(|workload| {
        (workload.pods.is_test, Reverse(workload.knobs.len()), workload.pods.is_hook)
    });

    let mut components = Vec::<LearnedComponent>::new();
    for workload in usable {
        match components.iter_mut().find(|component| component.has_all_knobs_of(workload)) {
            Some(component) => component.members.push(workload),
            None => components.push(LearnedComponent { lead: workload, members: vec![workload] }),
        }
    }
    components.sort_by_key(LearnedComponent::telling_path);

    Grouping { components, unsteerable }
}

/// The workloads that one set of knobs steers.
pub struct LearnedComponent<'a> {
    /// The first member, which has all of the knobs.
    lead: &'a LearnedWorkload,
    pub members: Vec<&'a LearnedWorkload>,
}

impl LearnedComponent<'_> {
    pub fn knobs(&self) -> &BTreeMap<Field, Knob> {
        &self.lead.knobs
    }

    fn has_all_knobs_of(&self, workload: &LearnedWorkload) -> bool {
        workload.knobs.iter().all(|(field, knob)| self.knobs().get(field) == Some(knob))
    }

    /// The map that holds its first knob, which is the selector where it has one.
    pub fn path(&self) -> KeyPath {
        self.knobs().values().next().map(|knob| knob.path.parent()).unwrap_or_default()
    }

    /// The path that says most about which component this is: `api` for `api.nodeSelector`, but all
    /// of `nodeSelector.api`.
    pub fn telling_path(&self) -> KeyPath {
        let Some(Knob { field, path, .. }) = self.knobs().values().next() else {
            return KeyPath::default();
        };

        let ends_in_field = path.last_key().to_lowercase().contains(&field.name().to_lowercase());
        if ends_in_field { path.parent() } else { path.clone() }
    }

    pub fn is_daemon_set(&self) -> bool {
        self.members.iter().any(|member| member.pods.is_daemon_set)
    }

    /// Whether all of its pods are needed on every node.
    pub fn is_node_agent(&self) -> bool {
        self.members.iter().all(|member| {
            member.pods.is_node_agent || member.is_agent_without_selector() || member.pods.is_test
        }) && self.is_daemon_set()
    }

    /// Whether some of its pods don't read the affinity that the others do.
    pub fn has_partial_affinity(&self) -> bool {
        let takes_affinity = |member: &LearnedWorkload| {
            member.knobs.contains_key(&Field::Affinity)
                || member.knobs.contains_key(&Field::NodeAffinity)
        };
        takes_affinity(self.lead)
            && self.members.iter().any(|member| !member.pods.is_test && !takes_affinity(member))
    }

    pub fn chart_selector(&self) -> &Labels {
        &self.lead.chart_selector
    }

    /// The labels that its members' pods have in common.
    pub fn pod_labels(&self) -> Labels {
        let mut labels = self.lead.pods.labels.clone();

        // A value with the release inside a longer text changes shape with the release's name.
        labels.retain(|_, value| value == RELEASE || !value.contains(RELEASE));

        for member in self.members.iter().filter(|member| !member.pods.labels.is_empty()) {
            labels.retain(|key, value| member.pods.labels.get(key) == Some(value));
        }
        labels
    }

    /// The lead's defaults, with the default tolerations of every member.
    pub fn defaults(&self) -> Scheduling {
        let mut defaults = self.lead.defaults.clone();
        for member in &self.members {
            append_new(&mut defaults.tolerations, &member.defaults.tolerations);
        }
        defaults
    }
}

/// `path` as a profile has it: without the app's `valuesPrefix`.
pub fn without_prefix(path: &KeyPath, values_prefix: &KeyPath) -> KeyPath {
    KeyPath::new(path.strip_prefix(&values_prefix[..]).unwrap_or(path))
}
