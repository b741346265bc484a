//! Finds workloads that ask for more, together, than all the nodes that they can use.
//!
//! What they ask for flows to those nodes, freely divided. Where the largest flow falls short, its
//! smallest cut is a set of workloads and nodes for which no packing exists.

use std::collections::BTreeMap;

use petgraph::Direction;
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

use super::NodeRoom;
use super::supply::Supply;
use crate::k8s::label;
use crate::k8s::resources::{Quantity, Resource};
use crate::platform::NodeGroup;
use crate::scheduler::Schedule;
use crate::scheduler::admitted_pod::AdmittedPod;
use crate::scheduler::landing::Landing;
use crate::scheduler::selection::{self, NO_LIMIT};

/// One way to count what pods ask for and nodes have.
pub enum Measure {
    Amount(Resource),
    /// In whole pieces of this size. What a node has left beside them is lost.
    Pieces(Resource, Quantity),
    /// Pods, against what a node takes with its usual network.
    UsualPods,
}

pub struct Excess<'a> {
    pub workloads: Vec<&'a Landing<'a>>,
    pub asked: u128,
    pub available: u128,
}

/// A group by its index, or only one of its zones or hosts.
type Cell<'a> = (usize, Option<&'a str>);

/// Workloads, sorted by the nodes that they can use.
pub struct Demand<'a>(BTreeMap<Vec<Cell<'a>>, Vec<&'a Landing<'a>>>);

impl Measure {
    /// The unit is a millicore for CPU, and a whole one for the rest.
    pub fn unit(resource: &Resource) -> Quantity {
        if *resource == Resource::Cpu { Quantity::from_millis(1) } else { Quantity::whole(1) }
    }

    pub fn asked_by(&self, landing: &Landing) -> u128 {
        let Some(pod) = landing.admitted() else { return 0 };
        let of_one = match self {
            Self::Amount(resource) => pod.requests.amount(resource).holds(Self::unit(resource)),
            Self::Pieces(resource, size) => pod.requests.amount(resource).holds(*size),
            Self::UsualPods => 1,
        };
        of_one.saturating_mul(landing.replicas()).into()
    }

    fn free_on(&self, node: &NodeRoom) -> Option<u64> {
        match self {
            Self::Amount(resource) => Some(node.free(resource)?.holds(Self::unit(resource))),
            Self::Pieces(resource, size) => Some(node.free(resource)?.holds(*size)),
            Self::UsualPods => {
                let taken = node.taken.amount(&Resource::Pods).holds(Quantity::whole(1));
                Some(node.size.usual_max_pods?.saturating_sub(taken))
            }
        }
    }

    /// What the group with this index can have.
    pub fn supply(&self, index: usize, schedule: &Schedule) -> Supply {
        let group = &schedule.inventory.groups[index];
        let on_type =
            |type_index| self.free_on(&schedule.room.node(index, type_index)).unwrap_or(NO_LIMIT);
        let mut supply = Supply::of(
            group,
            &selection::all_types(group),
            group.count.max.unwrap_or(NO_LIMIT),
            NO_LIMIT,
            on_type,
        );

        // A limit holds whatever the machines are.
        if let (Self::Amount(resource), Some(machines)) = (self, &group.machines)
            && let Some(limit) = machines.limits.get(resource)
        {
            supply.by_limits = supply.by_limits.min(limit.holds(Self::unit(resource)));
        }
        supply
    }
}

impl<'a> Demand<'a> {
    pub fn of(workloads: impl Iterator<Item = &'a Landing<'a>>) -> Self {
        let mut by_cells = BTreeMap::<_, Vec<_>>::new();
        for landing in workloads {
            if let Some(pod) = landing.admitted() {
                by_cells.entry(cells_of(pod)).or_default().push(landing);
            }
        }
        Self(by_cells)
    }

    pub fn workloads(&self) -> impl Iterator<Item = &'a Landing<'a>> {
        self.0.values().flatten().copied()
    }

    /// Takes out each set of workloads that asks for too much by `measure`.
    pub fn take_excesses(
        &mut self,
        measure: &Measure,
        schedule: &'a Schedule<'a>,
    ) -> Vec<Excess<'a>> {
        let mut network = Network::new(measure, schedule);
        let mut inlets = Vec::new();
        for (cells, workloads) in &self.0 {
            let asked = workloads.iter().map(|landing| measure.asked_by(landing)).sum();
            if asked > 0 {
                inlets.push((network.add_demand(asked, cells), asked, cells.clone()));
            }
        }

        let (flows, mut parts) = network.smallest_cut();
        let mut excesses = BTreeMap::new();
        for ((node, edge), asked, cells) in inlets {
            let Some(part) = parts.part_of(node) else { continue };
            let excess = excesses.entry(part).or_insert(Excess {
                workloads: Vec::new(),
                asked: 0,
                available: 0,
            });
            excess.asked += asked;
            excess.available += flows[edge];

            let workloads = self.0.entry(cells).or_default();
            excess
                .workloads
                .extend(workloads.extract_if(.., |landing| measure.asked_by(landing) > 0));
        }
        excesses.into_values().collect()
    }
}

/// The label by which a group is divided, and the most nodes that one of its values has.
fn division(group: &NodeGroup) -> (&'static str, u64) {
    match group.nodes.label(label::HOSTNAME).values() {
        Some([_, _, ..]) => (label::HOSTNAME, 1),
        _ => (label::ZONE, group.count.max_per_zone.unwrap_or(NO_LIMIT)),
    }
}

fn cells_of<'a>(pod: &'a AdmittedPod) -> Vec<Cell<'a>> {
    let mut cells = Vec::new();
    for place in &pod.places {
        let group = pod.group_of(place);
        let (key, _) = division(group);
        let is_narrowed = pod
            .selecting()
            .requirements()
            .any(|requirement| label::current_name(requirement.key) == key);

        match is_narrowed.then(|| pod.selection(group).values(key)).flatten() {
            Some(values) => {
                cells.extend(values.into_iter().map(|value| (place.group, Some(value))))
            }
            None => cells.push((place.group, None)),
        }
    }
    cells
}

/// From a source to sets of workloads, on to cells and groups, and to a sink.
struct Network<'a> {
    measure: &'a Measure,
    schedule: &'a Schedule<'a>,
    graph: DiGraph<(), u128>,
    source: NodeIndex,
    sink: NodeIndex,
    groups: BTreeMap<usize, (NodeIndex, Supply)>,
    parts_of_groups: BTreeMap<Cell<'a>, NodeIndex>,
}

/// The capacity of an edge that limits nothing. All that is asked for is far less.
const UNBOUNDED: u128 = u128::MAX / 4;

/// The nodes on the source's side of the smallest cut, in their connected parts.
struct CutParts {
    is_reached: Vec<bool>,
    parts: UnionFind<usize>,
}

impl<'a> Network<'a> {
    fn new(measure: &'a Measure, schedule: &'a Schedule<'a>) -> Self {
        let mut graph = DiGraph::new();
        let (source, sink) = (graph.add_node(()), graph.add_node(()));
        Self {
            measure,
            schedule,
            graph,
            source,
            sink,
            groups: BTreeMap::new(),
            parts_of_groups: BTreeMap::new(),
        }
    }

    /// Gives the new node, and the index of the edge that leads to it.
    fn add_demand(&mut self, asked: u128, cells: &[Cell<'a>]) -> (NodeIndex, usize) {
        let node = self.graph.add_node(());
        let edge = self.graph.add_edge(self.source, node, asked);
        for &cell in cells {
            let target = self.node_of(cell);
            self.graph.add_edge(node, target, UNBOUNDED);
        }
        (node, edge.index())
    }

    fn node_of(&mut self, cell @ (index, value): Cell<'a>) -> NodeIndex {
        let Self { graph, measure, schedule, sink, .. } = self;
        let mut add_leading_to = |target, amount: u64| {
            let node = graph.add_node(());
            graph.add_edge(
                node,
                target,
                if amount == NO_LIMIT { UNBOUNDED } else { amount.into() },
            );
            node
        };

        let (group, supply) = *self.groups.entry(index).or_insert_with(|| {
            let supply = measure.supply(index, schedule);
            (add_leading_to(*sink, supply.total()), supply)
        });
        if value.is_none() {
            return group;
        }

        let (_, nodes) = division(&schedule.inventory.groups[index]);
        *self.parts_of_groups.entry(cell).or_insert_with(|| add_leading_to(group, supply.on(nodes)))
    }

    /// The flow on each edge, and what the source can still reach with it.
    fn smallest_cut(&self) -> (Vec<u128>, CutParts) {
        let (_, flows) = dinics(&self.graph, self.source, self.sink);
        let count = self.graph.node_count();
        let mut cut = CutParts { is_reached: vec![false; count], parts: UnionFind::new(count) };

        let mut pending = vec![self.source];
        while let Some(node) = pending.pop() {
            let onward =
                self.graph.edges(node).filter(|edge| flows[edge.id().index()] < *edge.weight());
            let back = self
                .graph
                .edges_directed(node, Direction::Incoming)
                .filter(|edge| flows[edge.id().index()] > 0);

            for next in onward
                .map(|edge| edge.target())
                .chain(back.map(|edge| edge.source()))
                .filter(|next| *next != self.source)
            {
                if node != self.source {
                    cut.parts.union(node.index(), next.index());
                }
                if !std::mem::replace(&mut cut.is_reached[next.index()], true) {
                    pending.push(next);
                }
            }
        }
        (flows, cut)
    }
}

impl CutParts {
    fn part_of(&mut self, node: NodeIndex) -> Option<usize> {
        self.is_reached[node.index()].then(|| self.parts.find_mut(node.index()))
    }
}
