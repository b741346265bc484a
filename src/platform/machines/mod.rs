//! The machines of a pool: their types, the labels that follow from those, and their sizes.

mod choice;
mod list;
mod reserved;
mod size;
mod table;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::config::topology::{Platform, Pool, PoolLimit};
use crate::k8s::label;
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::resources::{Quantity, Resource, Resources};
use crate::k8s::selector::{Requirement, RequirementRef};
use list::TypeList;
use size::Sizing;

pub use list::TypeSet;
pub use size::NodeSize;
pub use table::{Cloud, MachineType};

/// The types of machine that a pool can have. There is at least one, of which nothing may be known.
pub struct Machines {
    list: Arc<TypeList>,
    /// Those of `list` that the pool allows.
    pub allowed: TypeSet,
    /// Where Karpenter picks from a whole table, how its labels for a type begin.
    label_prefix: Option<&'static str>,
    /// The pool's `arch` counts before that of its types.
    declares_arch: bool,
    sizing: Sizing,
    /// For all of its machines together, by their whole capacity.
    pub limits: Resources,
}

impl Machines {
    /// `nodes` have the labels that the pool declares. `minor` is the version of Kubernetes.
    pub(super) fn of(pool: &Pool, nodes: &Nodes, platform: Platform, minor: Option<u32>) -> Self {
        let choice = choice::choice_of_types(pool, platform);
        let from_table =
            choice.and_then(|(cloud, prefix)| Some((choice::all_types(cloud)?, prefix)));
        let (list, label_prefix) = match from_table {
            Some((list, prefix)) => (list, Some(prefix)),
            None => (Arc::new(declared_types(nodes, platform)), None),
        };

        let mut limits = Resources::default();
        for (limit, amount) in &pool.limits {
            if let PoolLimit::Of(resource) = limit {
                limits.insert(resource.clone(), *amount);
            }
        }

        let mut machines = Self {
            allowed: list.all(),
            list,
            label_prefix,
            declares_arch: label_prefix.is_none() && nodes.labels.contains_key(label::ARCH),
            sizing: Sizing::of(pool, platform, minor),
            limits,
        };
        if label_prefix.is_some() {
            machines.keep_types_allowed_by(pool, nodes);
        }
        machines.drop_types_above_limits();
        machines
    }

    fn keep_types_allowed_by(&mut self, pool: &Pool, nodes: &Nodes) {
        let mut requirements: Vec<_> =
            pool.requirements.iter().flatten().map(|entry| entry.requirement.clone()).collect();
        for (key, label) in &nodes.labels {
            if let Label::OneOf(values) = label {
                requirements.push(Requirement::is_in(key, values));
            }
        }

        let requirements = requirements.iter().map(Requirement::as_ref);
        self.allowed = self.passing(requirements.clone());
        let names_later_type = self.later_type_named_by(requirements).is_some();
        self.allowed.set(self.list.types.len() - 1, names_later_type);
    }

    fn drop_types_above_limits(&mut self) {
        for (resource, limit) in self.limits.iter() {
            for index in 0..self.list.types.len() {
                let takes_some = matches!(resource, Resource::Cpu | Resource::Memory);
                if self
                    .capacity(index, resource)
                    .map_or(takes_some && *limit == Quantity::ZERO, |one| one > *limit)
                {
                    self.allowed.remove(index);
                }
            }
        }
    }

    /// Adds the labels that the types decide. Which type has which value is for [`Self::passing`].
    pub(super) fn add_labels(&self, nodes: &mut Nodes) {
        let architectures: BTreeSet<_> =
            self.types().map(|machine| machine.map(|machine| &machine.arch)).collect();
        let known: Vec<_> = architectures.iter().flatten().map(|arch| arch.to_string()).collect();
        if !known.is_empty() && known.len() == architectures.len() {
            nodes.imply(label::ARCH, Label::OneOf(known));
        } else if !known.is_empty() {
            nodes.imply(label::ARCH, Label::Present);
        }

        if let Some(prefix) = self.label_prefix {
            nodes.imply(label::INSTANCE_TYPE, Label::OnDemand(Vec::new()));
            for key in self.list.provider_labels() {
                nodes.imply(&format!("{prefix}{key}"), Label::OnDemand(Vec::new()));
            }
        }
    }

    /// The allowed types; `None` for one that is in no table.
    pub fn types(&self) -> impl Iterator<Item = Option<&MachineType>> {
        self.allowed.ones().map(|index| self.get(index))
    }

    pub fn get(&self, index: usize) -> Option<&MachineType> {
        self.list.types[index].as_deref()
    }

    /// Whether each of the types has this accelerator.
    pub fn all_have(&self, device: &str) -> bool {
        !self.allowed.is_clear()
            && self.types().all(|machine| {
                machine.is_some_and(|machine| machine.device.as_deref() == Some(device))
            })
    }

    /// Whether the label can differ from one of the types to the next.
    pub fn decides(&self, key: &str) -> bool {
        self.indexed_key(key).is_some()
    }

    fn indexed_key<'k>(&self, key: &'k str) -> Option<&'k str> {
        if self.list.types.len() == 1 {
            return None;
        }

        match label::current_name(key) {
            label::ARCH if self.declares_arch => None,
            key @ (label::ARCH | label::INSTANCE_TYPE) => Some(key),
            _ => key.strip_prefix(self.label_prefix?).filter(|key| self.list.has_label(key)),
        }
    }

    /// The allowed types that may pass all of `requirements`, as far as types decide those.
    pub fn passing<'r>(&self, requirements: impl Iterator<Item = RequirementRef<'r>>) -> TypeSet {
        let mut passing = self.allowed.clone();
        for requirement in requirements {
            if let Some(key) = self.indexed_key(requirement.key) {
                passing.intersect_with(&self.list.passing(key, requirement));
            }
        }

        // A later type has labels that the table can't tell, so nothing rules it out.
        let last = self.list.types.len() - 1;
        if self.label_prefix.is_some() && self.allowed.contains(last) {
            passing.insert(last);
        }
        passing
    }

    /// The key by which `requirements` ask Karpenter for a type that is newer than the table.
    pub fn later_type_named_by<'r>(
        &self,
        mut requirements: impl Iterator<Item = RequirementRef<'r>>,
    ) -> Option<&'r str> {
        self.label_prefix?;
        let is_later = |requirement: &RequirementRef| {
            self.indexed_key(requirement.key)
                .is_some_and(|key| self.list.lacks_value_of(key, *requirement))
        };
        requirements.find(is_later).map(|requirement| requirement.key)
    }

    /// Whether anything is known of what its nodes have.
    pub fn has_size(&self) -> bool {
        !self.limits.is_empty()
            || self.allowed.ones().any(|index| !self.size(index).allocatable.is_empty())
    }

    pub fn size(&self, index: usize) -> NodeSize {
        self.sizing.size_of(self.get(index))
    }

    /// How much of a pool's limit one machine uses.
    pub fn capacity(&self, index: usize, resource: &Resource) -> Option<Quantity> {
        let machine = self.get(index)?;
        match resource {
            Resource::Cpu => Some(Quantity::whole(machine.cpu)),
            // Karpenter counts 7.5% less than the machine has.
            Resource::Memory => Some(Quantity::mebibytes(machine.memory_mib * 925 / 1000)),
            Resource::Extended(name) if machine.device.as_ref() == Some(name) => {
                machine.devices.map(Quantity::whole)
            }
            _ => None,
        }
    }

    /// The smallest type of the same family whose size `will_do`.
    pub fn smallest_relative(
        &self,
        index: usize,
        will_do: impl Fn(&NodeSize) -> bool,
    ) -> Option<&'static str> {
        let machine = self.get(index)?;
        let table = machine.cloud.table();
        let mut family = table.types.iter().rev().filter(|other| other.family == machine.family);

        let sizing = self.sizing.without_allocatable();
        let relative = family.find(|other| will_do(&sizing.size_of(Some(other))))?;
        Some(relative.name.as_str()).filter(|name| *name != machine.name)
    }
}

fn declared_types(nodes: &Nodes, platform: Platform) -> TypeList {
    match nodes.label(label::INSTANCE_TYPE) {
        Label::OneOf(names) if !names.is_empty() => TypeList::of(
            names.iter().map(|name| (Some(name.as_str()), MachineType::named(name, platform))),
        ),
        _ => TypeList::of([(None, None)].into_iter()),
    }
}
