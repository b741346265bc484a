//! Why a group does not take a pod, in words.

use super::{AdmittedPod, ClusterContext, WorkloadCheck};
use crate::diagnostic::words::join;
use crate::k8s::resources::Resource;
use crate::platform::{GroupKind, NodeGroup};
use crate::scheduler::admitted_pod::{Crowding, Obstacle, Place};
use crate::scheduler::room::NodeRoom;

/// A group that does not take the pod.
pub struct RefusingGroup<'a> {
    pub check: &'a WorkloadCheck<'a>,
    pub pod: &'a AdmittedPod<'a>,
    pub group: &'a NodeGroup,
    pub obstacle: Obstacle<'a>,
    context: &'a ClusterContext<'a>,
    /// Where its nodes are too small, the type that comes nearest and what that lacks.
    nearest: Option<(usize, Vec<&'a Resource>)>,
}

impl<'a> RefusingGroup<'a> {
    pub fn of(
        check: &'a WorkloadCheck<'a>,
        group: &'a NodeGroup,
        context: &'a ClusterContext<'a>,
    ) -> Option<Self> {
        let pod = check.admitted()?;
        let obstacle = pod.obstacle(group)?;
        let nearest = match obstacle {
            Obstacle::Crowded(place, Crowding::Size) => {
                context.schedule.room.nearest(check, pod, place)
            }
            _ => None,
        };
        Some(Self { check, pod, group, obstacle, context, nearest })
    }

    /// How kube-scheduler words it after a number, with pools in place of nodes.
    pub fn summaries(&self) -> Vec<String> {
        let words = match self.obstacle {
            Obstacle::NoNodes => "can have no node",
            Obstacle::Closed(_) => "were closed to the pod",
            Obstacle::Filter(refusal) => refusal.summary(),
            Obstacle::ReservedPort(_) => "didn't have free ports for the requested pod ports",
            Obstacle::Volume(limit) if limit.is_bound => {
                "didn't match PersistentVolume's node affinity"
            }
            Obstacle::Volume(_) => "didn't find available persistent volumes to bind",
            Obstacle::Crowded(_, Crowding::RepelledBy(_)) => "didn't match pod anti-affinity rules",
            Obstacle::Crowded(_, Crowding::NoPartner) => "didn't match pod affinity rules",
            Obstacle::Crowded(_, Crowding::Size) => {
                return self.lacking().iter().map(|resource| resource.shortage()).collect();
            }
        };
        vec![format!("pool(s) {words}")]
    }

    pub fn lacking(&self) -> &[&'a Resource] {
        self.nearest.as_ref().map(|(_, lacking)| lacking.as_slice()).unwrap_or_default()
    }

    /// A line that starts with the group's name.
    pub fn explain(&self) -> String {
        let reason = match self.obstacle {
            Obstacle::NoNodes => "can have no node".into(),
            Obstacle::Closed(reason) => reason.into(),
            Obstacle::Filter(refusal) => self.group.nodes.explain(refusal),
            Obstacle::ReservedPort(port) => format!("has host port {port} under `reservedPorts`"),
            Obstacle::Volume(limit) => {
                let alternatives: Vec<_> =
                    limit.terms.iter().take(3).map(|term| join(term.requirements())).collect();
                format!(
                    "has no node for the pod that can mount `{}`, which needs {}",
                    limit.name,
                    alternatives.join(" or ")
                )
            }
            Obstacle::Crowded(_, Crowding::RepelledBy(index)) => {
                format!(
                    "runs {} on every node, and anti-affinity keeps the two apart",
                    self.context.checks[index].name()
                )
            }
            Obstacle::Crowded(_, Crowding::NoPartner) => {
                "has no node near the pods that its affinity asks for".into()
            }
            Obstacle::Crowded(place, Crowding::Size) => self.explain_size(place),
        };
        format!("{} {reason}", self.group.name)
    }

    fn explain_size(&self, place: &Place) -> String {
        let Some((index, lacking)) = &self.nearest else { return String::new() };
        let node = self.context.schedule.room.node_for(self.check, place.group, *index);

        let describe = |resource: &&Resource| {
            format!(
                "{}, and the pod asks for {}",
                node.describe(resource),
                resource.show(self.pod.requests.amount(resource))
            )
        };
        let machine = self.group.machines.as_ref().and_then(|machines| machines.get(*index));
        let name = machine.map_or(String::new(), |machine| format!("({}) ", machine.name));
        name + &lacking.iter().map(describe).collect::<Vec<_>>().join("; ")
    }

    /// `None` for a taint or a label, where the remedy depends on the placement.
    pub fn help(&self) -> Option<String> {
        Some(match self.obstacle {
            Obstacle::Filter(_) => return None,
            Obstacle::Closed(_) if self.group.kind == GroupKind::Class => {
                "turn on the class's `nodePoolAutoCreation`, or give a pool the class's label"
                    .into()
            }
            Obstacle::Closed(_) => {
                "change the Fargate profile's selectors, or the pod's placement".into()
            }
            Obstacle::NoNodes => {
                format!("let `{}` have nodes, or place the pod on another pool", self.group.name)
            }
            Obstacle::ReservedPort(_) => "change the port, or place the pod on another pool".into(),
            Obstacle::Volume(_) => {
                "place the pod where its volume can be, or give a pool nodes there".into()
            }
            Obstacle::Crowded(_, Crowding::RepelledBy(_)) => {
                "narrow the term's `labelSelector`, or make the term preferred".into()
            }
            Obstacle::Crowded(_, Crowding::NoPartner) => {
                "place both on one pool, or make the term preferred".into()
            }
            Obstacle::Crowded(place, Crowding::Size) => match self.larger_type(place) {
                Some(name) => format!(
                    "lower the request, or use a larger machine: {name} is the smallest of that \
                     family that may do"
                ),
                None => "lower the request, or place the pod on nodes that have that much".into(),
            },
        })
    }

    fn larger_type(&self, place: &Place) -> Option<&'static str> {
        let (index, _) = self.nearest.as_ref()?;
        let taken = &self.context.schedule.room.node_for(self.check, place.group, *index).taken;

        self.group.machines.as_ref()?.smallest_relative(*index, |size| {
            let node = NodeRoom { size: size.clone(), taken: taken.clone() };
            node.fits(&self.pod.requests)
                && self.lacking().iter().all(|resource| size.amount(resource).is_some())
        })
    }
}
