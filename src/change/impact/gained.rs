//! The errors and warnings that `verify` has after a change, and did not have before it.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Finding, Rule, Severity};
use crate::verify::Verification;

/// A workload's own errors are left out, since its verdicts tell more of them.
pub fn findings(before: Option<&Verification>, after: &Verification) -> Vec<Finding> {
    let mut earlier = HashMap::<_, usize>::new();
    for finding in before.into_iter().flat_map(apart_from_verdicts) {
        for cause in causes_of(finding) {
            *earlier.entry(cause).or_default() += 1;
        }
    }

    let mut gained = Vec::new();
    for finding in apart_from_verdicts(after) {
        let mut is_new = false;
        for cause in causes_of(finding) {
            match earlier.get_mut(&cause) {
                Some(left @ 1..) => *left -= 1,
                _ => is_new = true,
            }
        }
        gained.extend(is_new.then(|| finding.clone()));
    }
    gained
}

fn apart_from_verdicts(verification: &Verification) -> impl Iterator<Item = &Finding> {
    let faults = verification.verdicts.iter().flat_map(|verdict| &verdict.faults);
    let faults: HashSet<_> = faults.map(|fault| (fault.rule, &fault.message)).collect();

    verification.findings.iter().filter(move |finding| match finding.severity {
        Severity::Error => !faults.contains(&(finding.rule, &finding.message)),
        Severity::Warning => true,
        Severity::Note => false,
    })
}

/// What makes two findings the same, though their words, their lines or a workload's app differ.
#[derive(PartialEq, Eq, Hash)]
struct Cause<'a> {
    rule: Rule,
    severity: Severity,
    subject: Option<&'a str>,
    pool: Option<&'a str>,
}

/// A finding about pools has a cause for each.
fn causes_of(finding: &Finding) -> Vec<Cause<'_>> {
    let subject = finding.workload.as_deref().or(finding.app.as_deref());
    let cause = |pool| Cause { rule: finding.rule, severity: finding.severity, subject, pool };

    let is_by_pool = matches!(finding.rule, Rule::DaemonsetGap | Rule::Drift | Rule::UnknownValue);
    if is_by_pool && !finding.pools.is_empty() {
        finding.pools.iter().map(|pool| cause(Some(pool.as_str()))).collect()
    } else {
        vec![cause(None)]
    }
}

/// The first of a workload's `faults` that is none of its `earlier` ones.
pub fn fault<'a>(earlier: &[Finding], faults: &'a [Finding]) -> Option<&'a Finding> {
    let known: HashSet<_> =
        earlier.iter().flat_map(causes_of).map(|cause| (cause.rule, cause.pool)).collect();
    faults.iter().find(|fault| {
        causes_of(fault).iter().any(|cause| !known.contains(&(cause.rule, cause.pool)))
    })
}
