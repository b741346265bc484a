//! Everything that the rules may look at, for one cluster.

use std::collections::HashMap;

use rayon::prelude::*;

use super::admit::{self, AdmissionResult, AdmittedPod};
use super::intent::Intent;
use super::rendered_app::RenderedApp;
use crate::diagnostic::{Finding, Span};
use crate::k8s::crd::Crds;
use crate::k8s::scheduling::Field;
use crate::placement::Plan;
use crate::platform::{NodeGroup, OtherClusters};
use crate::release::values_file::Setting;
use crate::workload::{Pods, Workload};
use crate::yaml::Node;

pub struct ClusterContext<'a> {
    pub plan: &'a Plan,
    pub fleet: &'a OtherClusters<'a>,
    /// The cluster's own, and behind them those that charts carry.
    pub crds: Crds,
    pub cases: Vec<WorkloadCheck<'a>>,
    /// Indices of the cases that take each host port number.
    pub by_host_port: HashMap<i64, Vec<usize>>,
}

/// One workload, with what is meant for it and what becomes of it.
pub struct WorkloadCheck<'a> {
    pub index: usize,
    pub unit: &'a RenderedApp<'a>,
    pub workload: &'a Workload,
    pub intent: Intent<'a>,
    pub admission: AdmissionResult<'a>,
}

impl<'a> ClusterContext<'a> {
    pub fn new(plan: &'a Plan, fleet: &'a OtherClusters<'a>, units: &'a [RenderedApp<'a>]) -> Self {
        let mut crds = plan.crds.clone();
        units.iter().for_each(|unit| crds.extend(&unit.contents.crds));
        let rendered = units
            .iter()
            .flat_map(|unit| &unit.contents.runtime_classes)
            .map(|(name, class)| (name.as_str(), class));
        let runtime_classes = plan
            .cluster
            .runtime_classes
            .iter()
            .map(|(name, class)| (&**name, class))
            .chain(rendered)
            .collect();
        let workloads = units
            .iter()
            .flat_map(|unit| unit.contents.workloads.iter().map(move |workload| (unit, workload)));
        let cases: Vec<_> = (workloads.collect::<Vec<_>>().into_par_iter().enumerate())
            .map(|(index, (unit, workload))| WorkloadCheck {
                index,
                unit,
                workload,
                intent: unit
                    .app
                    .map(|app| Intent::of(workload, app, &plan.cluster.name))
                    .unwrap_or_default(),
                admission: admit::admission(workload, plan, &runtime_classes),
            })
            .collect();
        let mut by_host_port = HashMap::<_, Vec<_>>::new();
        for (case, (pods, _)) in cases
            .iter()
            .filter(|case| !case.workload.is_test)
            .filter_map(|case| Some((case, case.admitted()?)))
        {
            pods.host_ports
                .iter()
                .for_each(|port| by_host_port.entry(port.number).or_default().push(case.index));
        }
        Self { plan, fleet, crds, cases, by_host_port }
    }

    /// The groups that a case's placements name.
    pub fn targets(&self, case: &WorkloadCheck<'a>) -> Vec<&'a NodeGroup> {
        let indices: std::collections::BTreeSet<_> =
            case.intent.placements.iter().flat_map(|placed| &placed.groups).collect();
        indices.into_iter().map(|&index| &self.plan.inventory.groups[index]).collect()
    }
}

impl<'a> WorkloadCheck<'a> {
    pub fn admitted(&self) -> Option<(&'a Pods, &AdmittedPod<'a>)> {
        match (&self.workload.pods, &self.admission) {
            (Ok(pods), AdmissionResult::Admitted(offer)) => Some((pods, offer)),
            _ => None,
        }
    }

    pub fn replicas(&self) -> i64 {
        let own = self.workload.pods.as_ref().ok().and_then(|pods| pods.replicas);
        let scaled = self.unit.contents.min_replicas.get(&self.workload.id).copied();
        own.max(scaled).unwrap_or(1)
    }

    /// Where to point when nothing in particular is to blame: the placement, else the app, else the
    /// manifest.
    pub fn home(&self) -> Option<&'a Span> {
        let Some(app) =
            self.unit.app.filter(|app| self.unit.chart.is_some() || !app.resources.is_empty())
        else {
            return self.workload.span.as_ref();
        };
        self.intent
            .placements
            .first()
            .and_then(|placed| placed.placement.target_span())
            .or(app.app.span())
    }

    /// Places `finding` on the line that gives the pod `key`: in a values file, the topology or a
    /// manifest.
    pub fn blame(&self, finding: Finding, fields: &[Field], key: &str) -> Finding {
        let own = self.workload.pods.as_ref().ok().map(|pods| &pods.fields);
        let in_pod = own
            .and_then(|own| fields.iter().find_map(|field| mention(own.get(field.name())?, key)));
        let in_values = self.settings(fields).find_map(|setting| {
            let span = mention(&setting.value, key)?;
            // Of several that mention the key, the one whose whole value the pod has.
            Some(span).filter(|_| {
                own.and_then(|own| own.get(setting.field.name()))
                    .is_some_and(|own| contains(own, &setting.value))
            })
        });
        let in_values = || {
            in_values
                .or_else(|| self.settings(fields).find_map(|setting| mention(&setting.value, key)))
        };
        let literals =
            self.intent.placements.first().map(|placed| &placed.placement).into_iter().flat_map(
                |placement| {
                    [
                        placement.node_selector.as_ref().map(|l| l.node()),
                        placement.tolerations.as_ref().map(|l| l.node()),
                        placement.affinity.as_ref().map(|l| l.node()),
                    ]
                },
            );
        let in_topology = || literals.flatten().find_map(|literal| mention(literal, key));
        let in_manifest = in_pod.filter(|span| !span.is_in_render());
        finding.at(in_values().or_else(in_topology).or(in_manifest))
    }

    /// The user's settings of these fields, the strongest first.
    pub fn settings(&self, fields: &[Field]) -> impl Iterator<Item = &'a Setting> {
        let chart = self.unit.chart.iter();
        let live = chart.flat_map(|chart| {
            chart.settings.iter().enumerate().rev().filter(|(index, _)| !chart.dead.contains(index))
        });
        live.map(|(_, setting)| setting).filter(|setting| fields.contains(&setting.field))
    }
}

/// Where a selector has `key` as a key, or an affinity or a toleration has it as its `key`.
fn mention<'n>(node: &'n Node, key: &str) -> Option<&'n Span> {
    let mut found = node.as_string().filter(|text| text.contains(key)).and(node.span.as_ref());
    node.walk(&mut |_, name, value| {
        let is_it =
            &**name == key || matches!(&**name, "key" | "topologyKey") && value.text() == Some(key);
        found = found.or(name.span.as_ref().filter(|_| is_it));
        found.is_none()
    });
    found
}

fn contains(whole: &Node, part: &Node) -> bool {
    whole == part
        || part.as_map().is_some()
            && part
                .entries()
                .all(|(key, inner)| whole.get(key).is_some_and(|own| contains(own, inner)))
        || part.as_list().is_some() && part.items().iter().all(|item| whole.items().contains(item))
}
