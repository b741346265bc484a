//! The nodes of one pool, as a pool on which each pod fares as it does on them.

use std::collections::BTreeSet;

use super::LiveNode;
use crate::config::topology::{Platform, Provisioner, Unknown};
use crate::k8s::label;
use crate::k8s::nodes::Label;
use crate::k8s::resources::{Quantity, Resource, Resources};
use crate::k8s::selector::Requirement;
use crate::platform::{self, detect, gke};
use crate::pools::draft::PoolDraft;
use crate::pools::taint::DraftTaint;
use crate::yaml::Node;

pub struct LivePool<'a> {
    /// There is at least one.
    pub nodes: Vec<&'a LiveNode>,
    pub platform: Platform,
    pub name_label: Option<&'static str>,
}

impl LivePool<'_> {
    /// The pool, with what all its nodes share.
    pub fn draft(&self) -> PoolDraft {
        let provisioner = self.provisioner();
        let mut draft = PoolDraft {
            labels: self.labels().filter(|(key, value)| self.all_have_label(key, value)).collect(),
            taints: self.taints().filter(|taint| self.all_have_taint(taint)).cloned().collect(),
            // The name label says that much of the other two.
            provisioner: Some(provisioner)
                .filter(|own| !matches!(own, Provisioner::Managed | Provisioner::Karpenter)),
            name_label: self
                .name_label
                .filter(|key| Some(*key) != platform::name_label(self.platform)),
            os: self.shared_value(label::OS).filter(|os| os != label::LINUX),
            arch: self.shared_value(label::ARCH).filter(|arch| arch != label::AMD64),
            spot: self.nodes.iter().all(|node| detect::is_spot(&node.labels, self.platform)),
            preemptible: self.all_have_label(gke::PREEMPTIBLE, "true"),
            gpu: self.shared_value(gke::ACCELERATOR).map(|model| model.as_str().into()),
            sandbox: self.shared_value(gke::SANDBOX),
            ..PoolDraft::default()
        };

        self.add_machines(&mut draft);
        if !self.has_plain_node_everywhere(&draft) {
            draft.unknown.insert(Unknown::Taints);
        }
        draft
    }

    fn provisioner(&self) -> Provisioner {
        detect::provisioner(&self.nodes[0].labels, self.platform)
    }

    /// Adds the zones and types of the machines, as far as they hold for the pool.
    fn add_machines(&self, draft: &mut PoolDraft) {
        // Karpenter's next node may have another zone or type than any that is there now.
        if self.provisioner().is_karpenter() {
            let architectures = self.values(label::ARCH);
            if architectures.len() > 1 {
                draft.requirements =
                    Some(Node::of(&[Requirement::is_in(label::ARCH, architectures)]));
            }
            return;
        }
        if self.provisioner() == Provisioner::Fargate {
            return;
        }

        draft.zones = self.values_if_all_have(label::ZONE);
        draft.allocatable = self.allocatable();

        // Nothing adds a host to those that are in no cloud's group.
        let hosts = self.values_if_all_have(label::HOSTNAME);
        if self.name_label.is_none()
            && self.platform == Platform::Kubernetes
            && hosts.len() == self.nodes.len()
        {
            draft.hosts = hosts;
        }

        // A list of types would say that each is to be had in each zone.
        let types = self.values_if_all_have(label::INSTANCE_TYPE);
        if places(self.nodes.iter()).len() == types.len() * draft.zones.len().max(1) {
            draft.machine_types = types;
        }
    }

    /// The most that any of its nodes has of each resource.
    fn allocatable(&self) -> Option<Node> {
        let mut most = Resources::default();
        for node in &self.nodes {
            node.allocatable.get(&Resource::Cpu)?;
            most.raise_to(&node.allocatable);
        }

        let amounts = most.iter().filter(|(_, amount)| **amount > Quantity::ZERO);
        Some(Node::map(amounts.map(|(resource, amount)| {
            (resource.name(), Node::bare(resource.show_rounded_up(*amount)))
        })))
    }

    /// Whether each zone and type has a node with no taints but the pool's. Then the others' don't
    /// matter.
    fn has_plain_node_everywhere(&self, draft: &PoolDraft) -> bool {
        places(self.nodes.iter().filter(|node| node.taints == draft.taints))
            == places(self.nodes.iter())
    }

    /// Compares what the draft implies with what the nodes have, and records each difference.
    pub fn add_what_is_not_implied(&self, draft: &mut PoolDraft, name: &str) {
        // One label may follow from another, so a correction may call for more.
        while let Some(implied) = draft.nodes(self.platform, name) {
            let mut keys: BTreeSet<_> =
                self.nodes.iter().flat_map(|node| node.labels.keys()).collect();
            keys.extend(implied.labels.keys());

            let mut has_changed = false;
            for key in keys {
                has_changed |= self.correct_label(key, implied.label(key), draft);
            }
            if !has_changed {
                break;
            }
        }

        // The platform's taints are left out, unless the nodes show that it does not add them.
        let implied = draft.implied_taints(self.platform);
        if implied.is_subset(&draft.taints) {
            draft.taints.retain(|taint| !implied.contains(taint));
        } else {
            draft.platform_taints = Some(false);
        }
    }

    /// Whether it added anything.
    fn correct_label(&self, key: &str, implied: &Label, draft: &mut PoolDraft) -> bool {
        let seen = self.values(key);
        if seen.is_empty() {
            // A kubelet always sets these, so only a trimmed input lacks them.
            let is_kubelets = [label::OS, label::ARCH].contains(&label::current_name(key))
                && self.values(label::current_name(key)).is_empty();
            let is_wrong = matches!(implied, Label::OneOf(_) | Label::Present)
                && !is_kubelets
                && key != label::HOSTNAME;
            return is_wrong && draft.absent_labels.insert(key.into());
        }

        let all_have_it = !self.values_if_all_have(key).is_empty();
        let (is_exact, is_no_contradiction) = match implied {
            Label::OneOf(values) => {
                (all_have_it && seen.iter().eq(BTreeSet::from_iter(values)), false)
            }
            Label::Present => (false, all_have_it),
            Label::OnDemand(_) | Label::Unknown => (false, true),
            Label::Absent => (false, false),
        };

        match self.shared_value(key) {
            _ if is_exact => false,
            Some(value) if self.is_lasting(key, &value) => {
                draft.platform_labels.insert(key.into(), value).is_none()
            }
            _ => !is_no_contradiction && draft.unknown_labels.insert(key.into()),
        }
    }

    /// Whether the pool's next node will have this label too.
    fn is_lasting(&self, key: &str, value: &str) -> bool {
        let is_of_machine = [label::ZONE, label::INSTANCE_TYPE].contains(&label::current_name(key))
            || key.contains("/zone")
            || key.contains("/instance-")
            || key.contains("/sku-")
            || key.contains("/capacity-");
        let is_made_on_demand =
            self.provisioner().is_karpenter() || self.provisioner() == Provisioner::Fargate;

        let may_change = key == label::HOSTNAME
            || value == self.nodes[0].name
            || detect::is_volatile_label(key)
            || (is_made_on_demand && is_of_machine);
        !may_change
    }

    /// The keys of the declared labels, and the taints, that only some nodes have.
    pub fn unshared(&self) -> BTreeSet<String> {
        let labels = self.labels().filter(|(key, value)| !self.all_have_label(key, value));
        let taints = self.taints().filter(|taint| !self.all_have_taint(taint));
        labels.map(|(key, _)| key.to_owned()).chain(taints.map(DraftTaint::to_string)).collect()
    }

    /// Each declared label that any node has, once, less the pool's name.
    fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        let labels: BTreeSet<_> =
            self.nodes.iter().flat_map(|node| node.declared_labels(self.platform)).collect();
        labels.into_iter().filter(|(key, _)| Some(*key) != self.name_label)
    }

    /// Each taint that any node has, once.
    fn taints(&self) -> impl Iterator<Item = &DraftTaint> {
        let taints: BTreeSet<_> = self.nodes.iter().flat_map(|node| &node.taints).collect();
        taints.into_iter()
    }

    /// Each value that any node has for a label.
    fn values(&self, key: &str) -> BTreeSet<String> {
        self.nodes.iter().filter_map(|node| node.labels.get(key)).cloned().collect()
    }

    fn values_if_all_have(&self, key: &str) -> BTreeSet<String> {
        if self.nodes.iter().all(|node| node.labels.contains_key(key)) {
            self.values(key)
        } else {
            BTreeSet::new()
        }
    }

    /// The value that every node has for a label.
    fn shared_value(&self, key: &str) -> Option<String> {
        self.nodes[0].labels.get(key).filter(|value| self.all_have_label(key, value)).cloned()
    }

    fn all_have_label(&self, key: &str, value: &str) -> bool {
        self.nodes.iter().all(|node| node.labels.value(key) == Some(value))
    }

    fn all_have_taint(&self, taint: &DraftTaint) -> bool {
        self.nodes.iter().all(|node| node.taints.contains(taint))
    }
}

/// Each pair of a zone and a type that some of `nodes` have.
fn places<'a>(nodes: impl Iterator<Item = &'a &'a LiveNode>) -> BTreeSet<[Option<&'a str>; 2]> {
    nodes
        .map(|node| [label::ZONE, label::INSTANCE_TYPE].map(|key| node.labels.value(key)))
        .collect()
}
