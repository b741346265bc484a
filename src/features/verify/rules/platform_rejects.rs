//! Finds a pod that the platform's admission would refuse.
//!
//! Example: on GKE Autopilot, a selector on `cloud.google.com/gke-nodepool`.

use super::{ClusterContext, NotAdmitted, Notes, WorkloadCheck, spans};
use crate::diagnostic::Rule;
use crate::k8s::scheduling::Field;

pub fn run(check: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let Err(NotAdmitted::Rejected { reason, key, remedy }) = &check.admission else { return };

    let span = spans::of_key(check, key, &Field::ALL);
    notes.findings.push(Rule::PlatformRejects.finding(reason).at(span).help(remedy));
}
