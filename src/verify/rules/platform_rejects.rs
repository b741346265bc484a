//! Finds a pod that the platform's admission would refuse.
//!
//! Example: on GKE Autopilot, a selector on `cloud.google.com/gke-nodepool`.

use super::{ClusterContext, NotAdmitted, Notes, WorkloadCheck, spans};
use crate::diagnostic::{Rule, Severity};
use crate::k8s::scheduling::Field;
use crate::platform::Rejection;

pub fn run(check: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let (Rejection { reason, key, remedy }, severity) = match &check.admission {
        Err(NotAdmitted::Rejected(rejection)) => (rejection, Severity::Error),
        Err(NotAdmitted::LikelyRejected(rejection)) => (rejection, Severity::Warning),
        _ => return,
    };

    let span = spans::of_key(check, key, &Field::ALL);
    notes
        .findings
        .push(Rule::PlatformRejects.finding(reason).severity(severity).at(span).help(remedy));
    if severity == Severity::Warning {
        notes.doubt(reason.as_str());
    }
}
