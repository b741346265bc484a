//! What `verify` says of each workload: ok, failed or unchecked.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::Serializer;
use serde::ser::SerializeMap;

use super::check::WorkloadCheck;
use super::context::ClusterContext;
use super::rules::{RoomStatus, drain_blocked};
use crate::diagnostic::Doubt;
use crate::diagnostic::{Finding, Rule, Span};
use crate::k8s::resources::PodResources;
use crate::k8s::taint::Toleration;
use crate::yaml::Node;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Unchecked,
    Failed,
}

/// It is refuted by any fault, else in doubt by any doubt, and else proven.
#[derive(Clone)]
pub struct Verdict {
    pub cluster: String,
    pub app: Option<String>,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub component: Option<String>,
    /// Its errors that are not waived, those that it shares with other workloads included.
    pub faults: Vec<Finding>,
    pub doubts: Vec<Doubt>,
    /// Every pool, class or server pool that is known to take it.
    pub pools: Vec<String>,
    pub room: RoomStatus,
    /// A Helm test pod, which fails nothing.
    pub test: bool,
    /// The rule of each finding or doubt about it that a waiver silenced.
    pub waived: Vec<Rule>,
    /// The scheduling fields that were judged.
    pub fields: Vec<Node>,
    /// The line to show for it.
    pub span: Option<Span>,
    /// For a workload whose pod reaches the scheduler.
    pub pod: Option<PodFacts>,
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("cluster", &self.cluster)?;
        object.serialize_entry("app", &self.app)?;
        object.serialize_entry("kind", &self.kind)?;
        object.serialize_entry("namespace", &self.namespace)?;
        object.serialize_entry("name", &self.name)?;
        if let Some(component) = &self.component {
            object.serialize_entry("component", component)?;
        }

        object.serialize_entry("status", &self.status())?;
        object.serialize_entry("pools", &self.pools)?;
        object.serialize_entry("room", &self.room)?;
        if let Some(doubt) = self.doubt() {
            object.serialize_entry("reason", &doubt.cause)?;
            if let Some(span) = self.place_of_doubt() {
                object.serialize_entry("file", &span.file.path)?;
                object.serialize_entry("line", &span.line())?;
            }
        }

        if self.test {
            object.serialize_entry("test", &true)?;
        }
        if !self.waived.is_empty() {
            object.serialize_entry("waived", &self.waived)?;
        }
        object.end()
    }
}

/// What it takes to tell what a change does to a workload's pods.
#[derive(Clone)]
pub struct PodFacts {
    /// The profile's component that it belongs to.
    pub component: Option<String>,
    pub is_daemon_set: bool,
    /// It is a hook, a Job or the like, which is gone by the time of the next change.
    pub is_short_lived: bool,
    /// How many pods it has at least, where that is known.
    pub replicas: Option<u64>,
    /// Every pool that may take it.
    pub possible_pools: Vec<String>,
    /// The name of its PodDisruptionBudget.
    pub budget: Option<String>,
    /// Why no drain can evict it, whether that is waived or not.
    pub blocked_drain: Option<Finding>,
    /// With all that the cluster adds.
    pub tolerations: Vec<Toleration>,
    /// As its manifest has them.
    pub resources: PodResources,
    /// Where it may run. `None` where that is not known.
    pub zones: Option<BTreeSet<String>>,
    /// A claim that outlives the pod, and whose volume may be tied to a zone.
    pub zonal_claim: Option<String>,
}

impl PodFacts {
    pub(super) fn of(check: &WorkloadCheck, context: &ClusterContext) -> Option<Self> {
        let pod = check.admitted()?;
        let storage = &context.schedule.admitter.storage;
        let zonal = pod
            .declared
            .volumes
            .iter()
            .find(|volume| storage.may_be_zonal(volume, &check.workload.id.namespace));

        Some(Self {
            component: check.intent.component.map(|part| part.name.to_string()),
            is_daemon_set: pod.declared.is_daemon_set,
            is_short_lived: check.workload.is_short_lived(),
            replicas: check.workload.is_lasting.then(|| check.replicas()),
            possible_pools: pod.possible_groups().map(|group| group.name.clone()).collect(),
            budget: context.guarded.get(&check.index).map(|guarded| guarded.name.into()),
            blocked_drain: drain_blocked::finding(check, context),
            tolerations: pod.scheduling.tolerations.clone(),
            resources: pod.declared.requests.resources.clone(),
            zones: pod.zones().map(|zones| zones.into_iter().map(str::to_owned).collect()),
            zonal_claim: zonal.map(|volume| volume.name().to_owned()),
        })
    }
}

impl Verdict {
    /// `Kind/name`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub fn status(&self) -> Status {
        if !self.faults.is_empty() {
            Status::Failed
        } else if !self.doubts.is_empty() {
            Status::Unchecked
        } else {
            Status::Ok
        }
    }

    /// Whether it is only the doubt about a release, a check or an object that is not understood.
    pub fn is_of_no_pods(&self) -> bool {
        self.status() == Status::Unchecked && self.fields.is_empty()
    }

    /// The first doubt, where it is unchecked.
    pub fn doubt(&self) -> Option<&Doubt> {
        self.doubts.first().filter(|_| self.faults.is_empty())
    }

    pub fn place_of_doubt(&self) -> Option<&Span> {
        self.doubt()?.at.as_ref().or(self.span.as_ref()).filter(|span| !span.is_in_render())
    }

    /// Whether a waiver says that it may stay unchecked.
    pub fn is_doubt_waived(&self) -> bool {
        self.waived.iter().any(|rule| matches!(rule, Rule::Unchecked | Rule::RenderFailed))
    }

    /// The note for an unchecked workload that no waiver excuses. `--strict` fails on it.
    pub fn note(&self) -> Option<Finding> {
        let doubt = self.doubt().filter(|_| !self.test && !self.is_doubt_waived())?;
        let note = Rule::Unchecked.finding(&doubt.cause).cluster(&self.cluster).workload(self.id());

        Some(Finding { app: self.app.clone(), ..note.at(doubt.at.as_ref().or(self.span.as_ref())) })
    }

    /// What tells that two verdicts are on the same workload.
    pub fn key(&self) -> [&str; 6] {
        let (app, component) = (self.app.as_deref(), self.component.as_deref());
        [
            &self.cluster,
            app.unwrap_or_default(),
            &self.kind,
            &self.namespace,
            &self.name,
            component.unwrap_or_default(),
        ]
    }

    /// Takes in the verdict on another render of the same workload, so that it holds for both.
    pub(super) fn combine(&mut self, other: Self) {
        self.fields.extend(other.fields);
        self.room = self.room.max(other.room);
        self.pools.retain(|pool| other.pools.contains(pool));

        self.faults.extend(other.faults);
        self.doubts.extend(other.doubts);
    }
}
