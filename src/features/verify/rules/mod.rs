//! One pure file a rule. The rule's id is its file's name, and its heading in `docs/rules.md`.

mod claim_unbindable;
mod crd_field_missing;
mod daemonset_gap;
mod dead_value;
mod foreign_selector;
mod host_port_clash;
mod invalid_scheduling;
mod lost_default;
mod platform_rejects;
mod pool_too_small;
mod startup_window;
mod unschedulable;
mod wait_timeout;
mod wrong_pool;

use super::admit::AdmissionResult;
use super::context::{ClusterContext, WorkloadCheck};
use super::rendered_app::RenderedApp;
use crate::diagnostic::{Findings, Span};
use crate::k8s::manifest::Manifest;
use crate::k8s::scheduling::Field;

type WorkloadRule = fn(&WorkloadCheck, &ClusterContext, &mut Notes);
type ReleaseRule = fn(&RenderedApp, &[&WorkloadCheck], &ClusterContext) -> Findings;

const WORKLOAD_RULES: [WorkloadRule; 10] = [
    invalid_scheduling::check,
    platform_rejects::check,
    crd_field_missing::check,
    unschedulable::check,
    wrong_pool::check,
    daemonset_gap::check,
    host_port_clash::check,
    pool_too_small::check,
    foreign_selector::check,
    lost_default::check,
];

const RELEASE_RULES: [ReleaseRule; 3] =
    [dead_value::check, startup_window::check, wait_timeout::check];

/// The fields by which a pod asks for labels.
const SELECTING: &[Field] = &[Field::NodeSelector, Field::Affinity, Field::NodeAffinity];

const UNREACHED: &str = "no value that topogen writes reaches this pod: `topogen learn` finds the chart's key for it, \
                         and where there is none, it takes a post-renderer or a waiver";

/// What the rules have to say of one workload.
#[derive(Default)]
pub struct Notes {
    pub findings: Findings,
    /// Why a verdict can't be reached.
    pub doubts: Vec<String>,
    pub pools: Vec<String>,
}

pub fn for_workload(case: &WorkloadCheck, context: &ClusterContext) -> Notes {
    let mut notes = Notes::default();
    match &case.admission {
        AdmissionResult::Unknown(reason) => notes.doubts.push(reason.clone()),
        AdmissionResult::Admitted(offer) => {
            notes.pools = offer.sure().map(|group| group.name.clone()).collect()
        }
        _ => {}
    }
    WORKLOAD_RULES.iter().for_each(|rule| rule(case, context, &mut notes));
    notes.findings = notes.findings.or_at(case.home());
    notes
}

pub fn for_claim(claim: &Manifest, unit: &RenderedApp, context: &ClusterContext) -> Notes {
    let mut notes = claim_unbindable::check(claim, unit, context);
    notes.findings = notes.findings.or_at(home(unit, claim));
    notes
}

pub fn for_release(
    unit: &RenderedApp,
    cases: &[&WorkloadCheck],
    context: &ClusterContext,
) -> Findings {
    RELEASE_RULES.iter().flat_map(|rule| rule(unit, cases, context)).collect()
}

/// A manifest's own line, or its app's where Helm made it.
fn home<'a>(unit: &'a RenderedApp, manifest: &'a Manifest) -> Option<&'a Span> {
    manifest
        .span
        .as_ref()
        .filter(|span| !span.is_in_render())
        .or(unit.app.and_then(|app| app.app.span()))
}
