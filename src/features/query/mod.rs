//! Answers about a fleet, as data: what is placed where, what uses a pool, and why.

mod explain;

pub use explain::{Explanation, explain};
use serde::Serialize;

use crate::config::topology::{Mode, Platform, Target, TargetKind};
use crate::diagnostic::words::join;
use crate::k8s::is_default;
use crate::k8s::label::{self, Labels};
use crate::k8s::nodes::Label;
use crate::k8s::scheduling::Scheduling;
use crate::placement::Plan;
use crate::platform::GroupKind;
use crate::yaml::{self, Node};

/// One cluster, with all that `list` and `report` tell of it.
#[derive(Serialize)]
pub struct Overview {
    pub name: String,
    pub platform: Platform,
    pub pools: Vec<PoolUse>,
    pub placements: Vec<Placement>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    pub cluster: String,
    pub app: String,
    pub component: Option<String>,
    /// The pools that its target names; without one, those that it can run on.
    pub pools: Vec<String>,
    /// The key that gives the target.
    pub target: Option<TargetKind>,
    pub mode: Mode,
    pub node_selector: Labels,
    pub tolerations: Node,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Node>,
    /// The selector and node affinity in a line.
    #[serde(skip)]
    pub selects: String,
    #[serde(skip)]
    pub tolerates: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolUse {
    pub cluster: String,
    pub name: String,
    pub kind: &'static str,
    pub selector: Option<Labels>,
    pub taints: Vec<String>,
    pub zones: Vec<String>,
    pub max_nodes: Option<u32>,
    pub apps: Vec<String>,
    /// Apps that only cover it, as they do any pool.
    pub agents: Vec<String>,
    pub unused: bool,
}

impl Overview {
    pub fn of(plan: &Plan) -> Self {
        let placements = placements(plan);
        let users = |pool: &str, are_agents: bool| {
            let using = placements.iter().filter(|placement| {
                (placement.target == Some(TargetKind::Cover)) == are_agents
                    && placement.pools.iter().any(|name| name == pool)
            });
            let mut apps: Vec<_> = using.map(|placement| placement.app.clone()).collect();
            apps.dedup();
            apps
        };
        let pool = |name: &str, kind, taints| {
            let (cluster, apps, agents) =
                (plan.cluster.name.clone(), users(name, false), users(name, true));
            PoolUse {
                cluster,
                name: name.into(),
                kind,
                selector: None,
                taints,
                zones: Vec::new(),
                max_nodes: None,
                unused: apps.is_empty(),
                apps,
                agents,
            }
        };
        let of_nodes = plan.inventory.groups.iter().map(|group| PoolUse {
            selector: group.selector.clone().ok(),
            zones: if let Label::OneOf(zones) = group.nodes.label(label::ZONE) {
                zones.clone()
            } else {
                Vec::new()
            },
            max_nodes: group.max_nodes,
            ..pool(
                &group.name,
                if group.kind == GroupKind::Pool { "pool" } else { "computeClass" },
                strings(&group.nodes.taints),
            )
        });
        let of_servers = (plan.cluster.server_pools.iter()).map(|(name, servers)| PoolUse {
            selector: Some(servers.labels.clone()),
            ..pool(name, "serverPool", strings(&servers.taints))
        });
        Self {
            name: plan.cluster.name.clone(),
            platform: plan.cluster.platform,
            pools: of_nodes.chain(of_servers).collect(),
            placements,
        }
    }
}

fn strings<T: ToString>(items: &[T]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn placements(plan: &Plan) -> Vec<Placement> {
    let mut placements = Vec::new();
    for app in &plan.apps {
        let (cluster, name) = (&plan.cluster.name, &app.name);
        placements.extend(app.parts().into_iter().map(|(component, placed)| Placement {
            cluster: cluster.clone(),
            app: name.clone(),
            component,
            pools: strings(&placed.pools(&plan.inventory)),
            target: placed.placement.target().map(Target::kind),
            mode: placed.placement.mode(),
            node_selector: placed.written.node_selector.clone(),
            tolerations: Node::of(&placed.written.tolerations),
            affinity:
                (!is_default(&placed.written.affinity)).then(|| Node::of(&placed.written.affinity)),
            selects: selects(&placed.written),
            tolerates: join(&placed.written.tolerations),
        }));
        placements.extend(app.claims().map(|(resource, claim)| Placement {
            cluster: cluster.clone(),
            app: name.clone(),
            component: Some(resource.manifest.id()),
            pools: claim.pool.iter().cloned().collect(),
            target: claim.pool.as_ref().map(|_| TargetKind::ServerPool),
            mode: claim.mode,
            node_selector: claim.selector.clone(),
            tolerations: claim.tolerations.iter().map(Node::of).collect(),
            affinity: None,
            selects: claim.selector.to_string(),
            tolerates: join(&claim.tolerations),
        }));
    }
    placements
}

fn selects(written: &Scheduling) -> String {
    let affinity = &written.affinity;
    let required = affinity
        .terms()
        .iter()
        .map(|term| join(term.requirements()))
        .collect::<Vec<_>>()
        .join(" or ");
    let preferred = affinity
        .node_affinity
        .preferred
        .iter()
        .map(|term| format!("prefers {}", join(term.preference.requirements())));
    join(
        [written.node_selector.to_string(), required]
            .into_iter()
            .chain(preferred)
            .filter(|part| !part.is_empty()),
    )
}

impl Placement {
    /// What a matrix's cell says: the same for all the components that are placed alike.
    pub fn summary(&self) -> String {
        let pools = if self.pools.is_empty() { "no pool".into() } else { self.pools.join(", ") };
        let lead = match (self.target, self.mode) {
            (None, _) => format!("any of {pools}"),
            (Some(TargetKind::Cover), _) => format!("covers {pools}"),
            (_, Mode::Require) => pools,
            (_, mode) => format!("{pools} ({})", yaml::emit_inline(&Node::of(&mode))),
        };
        let fields = [("selects", &self.selects), ("tolerates", &self.tolerates)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty());
        std::iter::once(lead)
            .chain(fields.map(|(verb, text)| format!("{verb} {text}")))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// An app's placements in one cluster, each with the components that share it.
pub fn alike<'a>(
    placements: impl IntoIterator<Item = &'a Placement>,
) -> Vec<(&'a Placement, Vec<&'a str>)> {
    let mut groups = indexmap::IndexMap::<_, (_, Vec<_>)>::new();
    for placement in placements.into_iter().filter(|placement| {
        placement.target != Some(TargetKind::Cover) || !placement.pools.is_empty()
    }) {
        groups
            .entry(placement.summary())
            .or_insert((placement, Vec::new()))
            .1
            .extend(placement.component.as_deref());
    }
    groups.into_values().collect()
}
