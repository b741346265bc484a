use super::{AdmissionResult, ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::Rule;
use crate::k8s::scheduling::Field;

pub fn check(case: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    if let AdmissionResult::Rejected { reason, key, remedy } = &case.admission {
        notes.findings.push(case.blame(
            Rule::PlatformRejects.finding(reason).help(remedy),
            &Field::ALL,
            key,
        ));
    }
}
