//! The rules, in pure files. A file has the name of its rule's id, which is a heading in
//! `docs/rules.md`, or says which rule it is part of.

mod admission_rejects;
mod claim_unbindable;
mod crd_field_missing;
mod daemonset_gap;
mod dead_value;
pub mod drain_blocked;
mod foreign_selector;
mod host_port_clash;
mod invalid_scheduling;
mod lost_default;
mod misplaced_field;
mod near_miss;
mod node_agent;
mod not_applied;
mod not_deployed;
mod obstacle;
mod overcommitted;
mod platform_rejects;
mod pool_too_small;
mod room_unknown;
mod selects_no_pod;
mod startup_window;
mod storage_quota;
mod unmatched_selector;
mod unschedulable;
mod untargeted;
mod volume_risk;
mod wait_timeout;
mod wrong_pool;

use super::check::WorkloadCheck;
use super::context::ClusterContext;
use super::rendered_app::RenderedApp;
use super::spans::{self, SELECTING};
use super::undelivered::{Problem, Undelivered};
use super::{intent, machines};
use crate::diagnostic::Doubt;
use crate::diagnostic::{Finding, Findings, Rule, Severity, Span};
use crate::k8s::manifest::Manifest;
use crate::scheduler::admission::NotAdmitted;
use crate::scheduler::admitted_pod::{AdmittedPod, Crowding};

type WorkloadRule = fn(&WorkloadCheck, &ClusterContext, &mut Notes);

/// In the order in which their findings are reported.
const WORKLOAD_RULES: [WorkloadRule; 14] = [
    invalid_scheduling::run,
    platform_rejects::run,
    admission_rejects::run,
    unschedulable::run,
    wrong_pool::run,
    daemonset_gap::run,
    host_port_clash::run,
    pool_too_small::run,
    volume_risk::run,
    drain_blocked::run,
    selects_no_pod::run,
    foreign_selector::run,
    lost_default::run,
    untargeted::run,
];

/// The help of any rule for a workload that [`WorkloadCheck::is_unreached`].
fn unreached_help(check: &WorkloadCheck) -> &'static str {
    let is_proven = |file: &Undelivered| !matches!(file.problem, Problem::NotTraceable);

    if check.rendered.undelivered.iter().any(is_proven) {
        "the app's generated file does not reach it: `topogen verify` says how to mend that, under \
         `not-applied`"
    } else {
        "no value that topogen writes reaches this pod: `topogen learn` finds the chart's key for \
         it, and where there is none, it takes a post-renderer or a waiver"
    }
}

/// What the rules have to say of one workload or claim.
#[derive(Default)]
pub struct Notes {
    pub findings: Findings,
    /// Why it can't be called ok. A verdict shows the first.
    pub doubts: Vec<Doubt>,
    /// The pools that are known to take it.
    pub pools: Vec<String>,
    pub room: RoomStatus,
    pub span: Option<Span>,
}

/// A fault of several workloads together.
pub struct SharedFault {
    pub finding: Finding,
    /// Their indices among the checks.
    pub members: Vec<usize>,
}

impl SharedFault {
    fn among(checks: &[&WorkloadCheck], finding: Finding) -> Self {
        let first = checks.first();
        let is_of_one_app =
            checks.iter().all(|check| Some(check.app_index) == first.map(|first| first.app_index));
        let app = first.filter(|_| is_of_one_app).and_then(|check| check.rendered.name.clone());

        Self {
            finding: Finding {
                app,
                ..finding.or_at(first.and_then(|check| spans::of_workload(check)))
            },
            members: checks.iter().map(|check| check.index).collect(),
        }
    }
}

/// Runs the rules that are about all of a cluster's workloads.
pub fn for_cluster(context: &ClusterContext) -> Vec<SharedFault> {
    let mut faults = overcommitted::run(context);
    faults.extend(admission_rejects::together(context));
    faults.extend(storage_quota::run(context));
    faults.extend(
        room_unknown::run(context).map(|finding| SharedFault { finding, members: Vec::new() }),
    );
    faults
}

/// Whether a workload's requests were held against the size of every pool that may take it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RoomStatus {
    Checked,
    #[default]
    Unknown,
}

fn room_status(check: &WorkloadCheck, pod: &AdmittedPod, context: &ClusterContext) -> RoomStatus {
    let was_judged = !pod.fits_nowhere()
        || pod.crowded.iter().any(|(_, crowding)| matches!(crowding, Crowding::Size));
    let is_checked = was_judged
        && pod.declared.requests.are_known()
        && pod.places.iter().all(|place| context.schedule.room.is_checked(check, pod, place));

    if is_checked { RoomStatus::Checked } else { RoomStatus::Unknown }
}

pub fn for_workload<'a>(check: &WorkloadCheck<'a>, context: &ClusterContext<'a>) -> Notes {
    let mut notes = for_reading(check, context);
    for reading in &check.workload.other_readings {
        let landing = &context.schedule.landing_of_reading(check, reading);
        let other = WorkloadCheck { landing, intent: check.intent.clone(), ..*check };
        notes.keep_what_holds_for(for_reading(&other, context));
    }

    if check.workload.may_be_only_defaults
        && let Some(rule) = notes.take_errors()
    {
        notes.doubt(format!(
            "it is `{}` as it stands, but it is there for others to inherit from, and they have verdicts of their own",
            rule.id()
        ));
    }

    notes.span = spans::of_workload(check).cloned();

    // These are about the object, however it is read.
    crd_field_missing::run(check, context, &mut notes);
    misplaced_field::run(check, context, &mut notes);

    notes.findings = notes.findings.or_at(spans::of_workload(check));
    notes
}

impl Notes {
    pub fn doubt(&mut self, cause: impl Into<Doubt>) {
        self.doubts.push(cause.into());
    }
    /// Takes in the notes on another reading of the same pods. An error stands only if both have
    /// one.
    fn keep_what_holds_for(&mut self, mut other: Self) {
        self.pools.retain(|pool| other.pools.contains(pool));
        self.doubts.append(&mut other.doubts);

        if self.findings.has_errors() != other.findings.has_errors()
            && let Some(rule) = self.take_errors().or(other.take_errors())
        {
            self.doubt(format!(
                "it is `{}` or not, by what one section inherits from another: a kind file can say",
                rule.id()
            ));
        }
    }

    /// Takes out the errors, and gives the rule of the first.
    fn take_errors(&mut self) -> Option<Rule> {
        let errors = self.findings.take_where(|finding| finding.severity == Severity::Error);
        errors.first().map(|error| error.rule)
    }
}

fn for_reading(check: &WorkloadCheck, context: &ClusterContext) -> Notes {
    let mut notes = Notes::default();

    match &check.admission {
        Ok(pod) => {
            notes.pools = pod.sure_groups().map(|group| group.name.clone()).collect();
            notes.room = room_status(check, pod, context);
        }
        Err(NotAdmitted::Unknown(reason)) => notes.doubt(reason.clone()),
        // Each refusal has its rule.
        Err(_) => {}
    }
    for rule in WORKLOAD_RULES {
        rule(check, context, &mut notes);
    }

    let unread_rules = &context.schedule.admitter.objects.unread_rules;
    notes.doubts.extend(unread_rules.get(&check.workload.id.namespace).cloned());
    notes
}

pub fn for_claim(claim: &Manifest, rendered: &RenderedApp, context: &ClusterContext) -> Notes {
    let mut notes = Notes::default();
    claim_unbindable::run(claim, rendered, context, &mut notes);

    notes.findings = notes.findings.or_at(spans::of_manifest(rendered, claim));
    notes
}

/// Runs the rules that are about an app as a whole. `checks` are those of its workloads.
pub fn for_app(
    rendered: &RenderedApp,
    checks: &[WorkloadCheck],
    context: &ClusterContext,
) -> Findings {
    let mut findings = Findings::default();

    invalid_scheduling::in_shared_objects(rendered, &mut findings);
    not_applied::run(rendered, checks, &mut findings);
    not_deployed::run(rendered, checks, context, &mut findings);
    dead_value::run(rendered, checks, &mut findings);
    unmatched_selector::run(rendered, checks, context.plan, &mut findings);
    lost_default::by_own_values(rendered, checks, &mut findings);
    selects_no_pod::in_budgets(rendered, context, &mut findings);
    startup_window::run(rendered, context.plan, &mut findings);
    wait_timeout::run(rendered, context.plan, &mut findings);

    findings
}
