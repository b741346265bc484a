use super::{Case, Fate, Notes, Scene};
use crate::diagnostic::Rule;
use crate::k8s::scheduling::Field;

pub fn check(case: &Case, _: &Scene, notes: &mut Notes) {
    if let Fate::Rejected { reason, key, remedy } = &case.fate {
        notes.findings.push(case.blame(
            Rule::PlatformRejects.finding(reason).help(remedy),
            &Field::ALL,
            key,
        ));
    }
}
