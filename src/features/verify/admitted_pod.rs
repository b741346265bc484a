//! A pod as the scheduler gets it, and the node groups that take it.

use std::borrow::Cow;

use crate::k8s::label;
use crate::k8s::nodes::{Fit, NODE_NAME};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::selector::{Operator, RequirementRef};
use crate::platform::NodeGroup;
use crate::workload::Pods;

pub struct AdmittedPod<'a> {
    /// What its manifest says.
    pub declared: &'a Pods,
    /// Its scheduling fields, with all that the cluster adds to them.
    pub scheduling: Scheduling,
    /// For a DaemonSet with a RuntimeClass, the fields by which its controller picks nodes.
    pub before_runtime_class: Option<Scheduling>,
    /// The groups that the scheduler can choose from, whether they fit or not.
    pub groups: Cow<'a, [NodeGroup]>,
    /// Indices into `groups`.
    sure: Vec<usize>,
    unsure: Vec<usize>,
}

impl<'a> AdmittedPod<'a> {
    /// Runs the scheduler's filters on each of `groups`.
    pub fn new(
        declared: &'a Pods,
        scheduling: Scheduling,
        before_runtime_class: Option<Scheduling>,
        groups: Cow<'a, [NodeGroup]>,
    ) -> Self {
        let mut pod = Self {
            declared,
            scheduling,
            before_runtime_class,
            groups,
            sure: Vec::new(),
            unsure: Vec::new(),
        };

        for (index, group) in pod.groups.iter().enumerate() {
            match pod.fit(group) {
                Fit::Yes if !group.is_inferred => pod.sure.push(index),
                Fit::Yes | Fit::Maybe(_) => pod.unsure.push(index),
                Fit::No(_) => {}
            }
        }
        pod
    }

    pub fn fit<'g>(&'g self, group: &'g NodeGroup) -> Fit<'g> {
        if let Some(picked_by) = &self.before_runtime_class
            && let Fit::No(refusal) = group.nodes.fit(picked_by)
        {
            return Fit::No(refusal);
        }
        group.nodes.fit(&self.scheduling)
    }

    /// The groups that are known to take it.
    pub fn sure_groups(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.sure.iter().map(|&index| &self.groups[index])
    }

    /// The groups that may take it, but of which too little is known.
    pub fn unsure_groups(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.unsure.iter().map(|&index| &self.groups[index])
    }

    /// The sure groups, and then the unsure ones.
    pub fn possible_groups(&self) -> impl Iterator<Item = &NodeGroup> + Clone {
        self.sure_groups().chain(self.unsure_groups())
    }

    pub fn surely_fits(&self) -> bool {
        !self.sure.is_empty()
    }

    pub fn fits_nowhere(&self) -> bool {
        self.sure.is_empty() && self.unsure.is_empty()
    }

    /// Why it is open whether `group` takes the pod.
    pub fn doubt(&self, group: &NodeGroup) -> String {
        match self.fit(group) {
            Fit::Maybe(doubt) if !group.is_inferred => {
                format!("`{}` may take it, but {doubt}", group.name)
            }
            _ => format!("`{}` is inferred, and proves nothing", group.name),
        }
    }

    /// The most nodes that the pod can have in `groups`. `None` where nothing limits them.
    pub fn max_nodes_in<'g>(&self, groups: impl Iterator<Item = &'g NodeGroup>) -> Option<i64> {
        let by_size = groups.map(|group| group.max_nodes.map(i64::from)).sum();
        let by_selector = named_nodes(RequirementRef::all_of(&self.scheduling.node_selector));

        // Terms are alternatives, so they limit the pod only if each of them names nodes.
        let terms = self.scheduling.affinity.terms();
        let by_terms: Option<i64> = terms.iter().map(|term| named_nodes(term.requirements())).sum();
        let by_terms = by_terms.filter(|&nodes| nodes > 0);

        [by_size, by_selector, by_terms].into_iter().flatten().min()
    }
}

/// How many nodes `requirements` ask for by name, if they ask for any.
fn named_nodes<'r>(mut requirements: impl Iterator<Item = RequirementRef<'r>>) -> Option<i64> {
    let by_name = requirements.find(|requirement| {
        requirement.operator == Operator::In
            && [label::HOSTNAME, NODE_NAME].contains(&requirement.key)
    })?;
    Some(by_name.values.len() as i64)
}
