//! A cluster's `allow` list.

use crate::config::topology::{Cluster, Waiver};
use crate::diagnostic::{Finding, Findings, Rule};

/// Takes the waived findings out, and gives them back.
pub fn apply(cluster: &Cluster, findings: &mut Findings) -> Vec<Finding> {
    findings.take_where(|finding| cluster.allow.iter().any(|waiver| waiver.matches(finding)))
}

/// A finding for each waiver that matched none of `waived`, though the run covered what it is
/// about.
pub fn unused(
    cluster: &Cluster,
    waived: &[Finding],
    was_covered: impl Fn(&Waiver) -> bool,
) -> Vec<Finding> {
    let unused = cluster.allow.iter().filter(|waiver| {
        was_covered(waiver) && !waived.iter().any(|finding| waiver.matches(finding))
    });
    unused
        .map(|waiver| {
            let finding = Rule::UnusedWaiver
                .finding(format!("this waiver of `{}` matches no finding", waiver.rule.id()));
            Finding {
                app: waiver.app.clone(),
                ..finding.at(waiver.span()).cluster(&cluster.name).help("remove it")
            }
        })
        .collect()
}
