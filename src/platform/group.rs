//! A pool or a compute class, as one kind of thing.

use std::sync::Arc;

use super::detect::COMPUTE_TYPE;
use super::gke::ACCELERATOR;
use super::gke::CLASS_LABEL;
use super::gke::device_taint;
use super::machines::Machines;
use super::node_count::NodeCount;
use crate::diagnostic::{Result, Span};
use crate::k8s::label::{self, Labels};
use crate::k8s::nodes::{Label, Nodes};
use crate::k8s::resources::NVIDIA_GPU;
use crate::k8s::taint::Taint;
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
    /// The taints of those of a class's nodes that have accelerators. A pod that asks for one gets
    /// the toleration, so only a node agent needs it written.
    pub device_taints: Vec<Taint>,
    /// Taints that are gone once a node is ready.
    pub startup_taints: Vec<Taint>,
    /// What selects these nodes, or why nothing does.
    pub selector: Result<Labels>,
    pub count: NodeCount,
    /// `None` where the platform makes each node to suit its pods.
    pub machines: Option<Arc<Machines>>,
    /// The TCP ports that pods outside git take on each node.
    pub reserved_ports: Vec<u32>,
    pub access: Access,
    /// Guessed by `adopt`, and not declared.
    pub is_inferred: bool,
    /// The deployment applies it, and the topology lacks it, so no placement knows it.
    pub is_only_deployed: bool,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GroupKind {
    Pool,
    Class,
    /// Autopilot's nodes for pods that select no class.
    General,
}

/// Which pods a group takes, whatever its labels and taints allow. The text is the reason.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Open,
    /// It may or may not get nodes.
    Unsure(&'static str),
    /// It may take the pods that have no other place, so it is outside no placement.
    Fallback(&'static str),
    Closed(&'static str),
}

impl NodeGroup {
    pub(super) fn new(name: &str, kind: GroupKind, nodes: Nodes) -> Self {
        Self {
            name: name.into(),
            kind,
            nodes,
            partial_taints: Vec::new(),
            device_taints: Vec::new(),
            startup_taints: Vec::new(),
            access: Access::Open,
            selector: Ok(Labels::default()),
            count: NodeCount::default(),
            machines: None,
            reserved_ports: Vec::new(),
            is_inferred: false,
            is_only_deployed: false,
            span: None,
        }
    }

    pub fn is(&self, kind: GroupKind, name: &str) -> bool {
        self.kind == kind && self.name == name
    }

    /// Fargate runs none.
    pub fn runs_daemon_sets(&self) -> bool {
        !self.nodes.has(COMPUTE_TYPE, "fargate")
    }

    pub fn can_have_nodes(&self) -> bool {
        !matches!(self.access, Access::Closed(_))
            && self.count.max != Some(0)
            && self.count.max_per_zone != Some(0)
            && self.machines.as_ref().is_none_or(|machines| !machines.allowed.is_clear())
    }

    /// The taints that some or all of its nodes have once they are ready.
    pub fn lasting_taints(&self) -> impl Iterator<Item = &Taint> {
        self.nodes.taints.iter().chain(&self.partial_taints)
    }

    pub fn all_taints(&self) -> impl Iterator<Item = &Taint> {
        self.lasting_taints().chain(&self.device_taints).chain(&self.startup_taints)
    }

    /// Whether an agent for this operating system is meant to cover it. Where that is not known, only
    /// those for Linux are.
    pub fn runs(&self, os: &str) -> bool {
        match self.nodes.label(label::OS) {
            Label::OneOf(systems) => systems.iter().any(|system| system == os),
            Label::Unknown => os == label::LINUX,
            _ => true,
        }
    }

    /// Whether it is `target`, or part of it: a hand-made pool with a class's label is part of that
    /// class.
    pub fn belongs_to(&self, target: &Self) -> bool {
        self.is(target.kind, &target.name)
            || matches!(self.access, Access::Fallback(_))
            || (target.kind == GroupKind::Class && self.nodes.has(CLASS_LABEL, &target.name))
    }
}

/// GKE taints a new GPU pool only where the cluster has a pool without GPUs, as it may once have
/// had.
pub(super) fn doubt_gpu_taints<'a>(
    pools: &mut [NodeGroup],
    declared: impl Iterator<Item = &'a [Located<Taint>]>,
) {
    if pools.iter().any(|pool| *pool.nodes.label(ACCELERATOR) == Label::Absent) {
        return;
    }

    for (pool, declared) in pools.iter_mut().zip(declared) {
        if !declared.iter().any(|taint| taint.key == NVIDIA_GPU) {
            pool.nodes.unsure_taints.push(device_taint(NVIDIA_GPU));
        }
    }
}
