//! A cluster's nodes as the scheduler sees them: what was declared, plus what the platform adds.

mod aks;
mod autopilot;
mod compute_class;
mod eks;
mod gke;
mod karpenter;
mod other_clusters;

mod pool;

use std::borrow::Cow;

pub use compute_class::{CLASS_LABEL, spec_as_manifest};
pub use gke::{GPU_RESOURCE, is_arm_machine};
pub use karpenter::NAME_LABEL as KARPENTER_LABEL;
pub use other_clusters::OtherClusters;
pub use pool::{name_label, server_selector};

use crate::config::topology::{Cluster, Platform, Pool, RuntimeClass};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Result, Rule, Span, invalid};
use crate::k8s::label::{self, Labels};
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::scheduling::Scheduling;
use crate::k8s::taint::{Taint, Toleration};
use crate::yaml::Located;

/// Nodes that a placement can name.
#[derive(Clone)]
pub struct NodeGroup {
    pub name: String,
    pub kind: GroupKind,
    pub nodes: Nodes,
    /// Taints that only some of a class's nodes carry. Placements tolerate them; they rule nothing
    /// out.
    pub partial_taints: Vec<Taint>,
    pub startup_taints: Vec<Taint>,
    /// What selects these nodes, or why nothing does.
    pub selector: Result<Labels>,
    pub max_nodes: Option<u32>,
    pub is_inferred: bool,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GroupKind {
    Pool,
    Class,
    /// Autopilot's nodes for pods that select no class.
    General,
}

impl NodeGroup {
    fn new(name: &str, kind: GroupKind, nodes: Nodes) -> Self {
        Self {
            name: name.into(),
            kind,
            nodes,
            partial_taints: Vec::new(),
            startup_taints: Vec::new(),
            selector: Ok(Labels::default()),
            max_nodes: None,
            is_inferred: false,
            span: None,
        }
    }

    /// The taints that some or all of its nodes have once they are ready.
    pub fn lasting_taints(&self) -> impl Iterator<Item = &Taint> {
        self.nodes.taints.iter().chain(&self.partial_taints)
    }

    pub fn all_taints(&self) -> impl Iterator<Item = &Taint> {
        self.nodes.taints.iter().chain(&self.partial_taints).chain(&self.startup_taints)
    }

    pub fn runs(&self, os: &str) -> bool {
        !matches!(self.nodes.label(label::OS), Label::OneOf(_)) || self.nodes.has(label::OS, os)
    }

    /// A hand-made pool with a class's label is part of that class.
    pub fn belongs_to(&self, target: &Self) -> bool {
        self.name == target.name && self.kind == target.kind
            || target.kind == GroupKind::Class && self.nodes.has(CLASS_LABEL, &target.name)
    }
}

pub struct Inventory {
    pub platform: Platform,
    /// Pools by name, then classes by name.
    pub groups: Vec<NodeGroup>,
    kube_minor: Option<u32>,
}

/// What admission does with a pod.
pub enum Admission<'a> {
    /// The groups that the pod can be offered, with any that the platform would make for it.
    Admitted(Cow<'a, [NodeGroup]>),
    Rejected {
        reason: String,
        key: String,
        remedy: String,
    },
    Unknown(String),
}

impl Inventory {
    pub fn of(cluster: &Cluster, findings: &mut Findings) -> Self {
        let platform = cluster.platform;
        let kube_minor = cluster.kube_version.as_ref().map(|version| version.minor);
        let mut inventory = Self { platform, groups: Vec::new(), kube_minor };
        for (name, pool) in &cluster.pools {
            findings.extend(inventory.refuse_pool(name, pool.span()).err().into_iter().flatten());
            inventory.groups.push(pool::group(platform, name, pool, findings));
        }
        inventory.groups.extend(compute_class::groups(cluster, &inventory, findings));
        if platform == Platform::GkeAutopilot
            && !cluster.compute_classes.contains_key(compute_class::DEFAULT)
        {
            inventory.groups.push(autopilot::general_group());
        }
        for class in
            cluster.namespaces.values().filter_map(|namespace| namespace.compute_class.as_ref())
        {
            findings.record(inventory.class(class));
        }
        inventory
    }

    pub fn pool(&self, name: &Located<String>) -> Result<usize> {
        self.refuse_pool(name, name.span())?;
        self.find(name, GroupKind::Pool)
    }

    pub fn class(&self, name: &Located<String>) -> Result<usize> {
        self.refuse_class(name, name.span())?;
        self.find(name, GroupKind::Class)
    }

    /// Declared, or built into the platform.
    pub fn has_class(&self, name: &str) -> bool {
        self.names(GroupKind::Class)
            .chain(compute_class::built_in_names(self))
            .any(|known| known == name)
    }

    /// What `cover` means by a name: a pool, a class, or both.
    pub fn named(&self, name: &Located<String>) -> Result<Vec<usize>> {
        let found: Vec<_> =
            (0..self.groups.len()).filter(|&index| self.groups[index].name == **name).collect();
        match self.platform {
            _ if !found.is_empty() => Ok(found),
            Platform::GkeAutopilot => self.class(name).map(|index| vec![index]),
            _ => self.pool(name).map(|index| vec![index]),
        }
    }

    fn names(&self, kind: GroupKind) -> impl Iterator<Item = &str> {
        self.groups.iter().filter(move |group| group.kind == kind).map(|group| group.name.as_str())
    }

    fn find(&self, name: &Located<String>, kind: GroupKind) -> Result<usize> {
        if let Some(index) =
            self.groups.iter().position(|group| group.kind == kind && group.name == **name)
        {
            return Ok(index);
        }
        let (noun, section, other_key) = match kind {
            GroupKind::Pool => ("pool", "pools", "computeClass"),
            _ => ("compute class", "computeClasses", "pool"),
        };
        let finding = Rule::UnknownPool
            .finding(format!("unknown {noun} `{name}`"))
            .at(name.span())
            .pools([name]);
        let finding = finding.help(format!("declare it under `{section}`"));
        Err(if self.groups.iter().any(|group| group.name == **name) {
            finding.help(format!("write `{other_key}: {name}`"))
        } else {
            let built_in = compute_class::built_in_names(self).filter(|_| kind == GroupKind::Class);
            finding.suggest(
                name,
                self.names(kind).chain(built_in).collect::<std::collections::BTreeSet<_>>(),
            )
        }
        .into())
    }

    fn refuse_pool(&self, name: &str, span: Option<&Span>) -> Result<()> {
        if self.platform != Platform::GkeAutopilot {
            return Ok(());
        }
        let finding =
            invalid(format!("`{name}` can't be a pool: GKE Autopilot has no node pools")).at(span);
        Err(finding
            .help(
                "place apps with `computeClass`, such as `Balanced` \
         or one declared under `computeClasses`",
            )
            .into())
    }

    fn refuse_class(&self, name: &str, span: Option<&Span>) -> Result<()> {
        if self.platform.is_gke() {
            return Ok(());
        }
        let message =
            format!("`{name}` can't be a compute class: the platform `{}` has none", self.platform);
        let pools = ticked(self.names(GroupKind::Pool));
        let here = if pools.is_empty() { pools } else { format!(" ({pools})") };
        Err(invalid(message)
            .at(span)
            .help(format!("place apps with `pool`{here}, or set `platform: gke`"))
            .into())
    }

    /// The tolerations that admission adds to such a pod.
    pub fn injected(&self, pod: &Scheduling) -> Vec<Toleration> {
        if self.platform.is_gke() { gke::injected(pod) } else { Vec::new() }
    }

    /// Whether admission tolerates the taint of each extended resource that a pod asks for.
    pub fn tolerates_requested_resources(&self) -> bool {
        self.platform != Platform::Kubernetes
    }

    pub fn built_in_runtime_class(&self, name: &str) -> Option<RuntimeClass> {
        (self.platform.is_gke() && name == "gvisor")
            .then(|| RuntimeClass::for_nodes_with(&gke::sandbox_taint(name)))
    }

    pub fn admit(&self, pod: &Scheduling, requests_gpu: bool) -> Admission<'_> {
        if !self.platform.is_gke() {
            return Admission::Admitted(Cow::Borrowed(&self.groups));
        }
        match compute_class::admit(self, pod) {
            Admission::Admitted(groups) if self.platform == Platform::GkeAutopilot => {
                autopilot::admit(groups, pod, requests_gpu)
            }
            other => other,
        }
    }
}

/// The taints on the nodes of a pool that declares none.
pub fn added_taints(platform: Platform, pool: &Located<Pool>) -> Vec<Taint> {
    pool::group(platform, "pool", pool, &mut Findings::default()).nodes.taints
}
