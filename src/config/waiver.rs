//! Applies a cluster's `allow` list to its findings.

use crate::config::topology::{Cluster, Waiver};
use crate::diagnostic::{Finding, Findings, Rule};
use crate::yaml::Located;

/// Takes the waived findings out, and gives them back.
pub fn apply(cluster: &Cluster, findings: &mut Findings) -> Vec<Finding> {
    findings.take_where(|finding| cluster.allow.iter().any(|waiver| waiver.matches(finding)))
}

/// A warning for each waiver that matches none of `waived`. `was_covered` tells whether the run
/// looked at what a waiver is about: if it did not, the waiver had nothing to match.
pub fn unused(
    cluster: &Cluster,
    waived: &[Finding],
    was_covered: impl Fn(&Waiver) -> bool,
) -> Vec<Finding> {
    let mut warnings = Vec::new();

    for waiver in &cluster.allow {
        let is_used = waived.iter().any(|finding| waiver.matches(finding));
        if !is_used && was_covered(waiver) {
            warnings.push(unused_warning(waiver).cluster(&cluster.name));
        }
    }
    warnings
}

fn unused_warning(waiver: &Located<Waiver>) -> Finding {
    let message = format!("this waiver of `{}` matches no finding", waiver.rule.id());
    let finding = Rule::UnusedWaiver.finding(message).at(waiver.span()).help("remove it");

    match &waiver.app {
        Some(app) => finding.app(app),
        None => finding,
    }
}
