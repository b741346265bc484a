//! `--app`. It only narrows what is shown, so it always agrees with the whole run.

use std::collections::HashSet;

use super::Verification;
use super::verdict::Verdict;
use crate::diagnostic::{Finding, Findings, Rule};
use crate::release::apps::ClusterApps;

pub fn keep_wanted(
    wanted: &[String],
    cluster: &ClusterApps,
    result: &mut Verification,
    findings: &mut Findings,
) {
    if wanted.is_empty() {
        return;
    }

    let mut names = HashSet::new();
    for app in cluster.apps.iter().filter(|app| app.is_among(wanted)) {
        names.insert(app.name.as_str());
        names.extend(app.entry.map(|entry| entry.name.as_str()));
    }
    let is_wanted = |app: &Option<String>| app.as_deref().is_none_or(|app| names.contains(app));

    let others = Vec::from_iter(result.verdicts.extract_if(.., |verdict| !is_wanted(&verdict.app)));
    result.releases.retain(|release| names.contains(release.app.as_str()));

    // A fault of several apps together has no app of its own.
    let is_same = |finding: &Finding, fault: &Finding| {
        fault.app.is_none() && fault.message == finding.message
    };
    findings.retain(|finding| {
        let is_among = |verdicts: &[Verdict]| {
            verdicts.iter().flat_map(|verdict| &verdict.faults).any(|fault| is_same(finding, fault))
        };
        finding.app.is_some() || is_among(&result.verdicts) || !is_among(&others)
    });

    for failure in findings.take_where(|finding| !is_wanted(&finding.app)) {
        if let (true, Some(app)) = (failure.rule.is_fatal(), &failure.app) {
            let message =
                format!("`{app}` can't be rendered, so the other apps are judged without its pods");
            findings.push(Finding { cluster: failure.cluster, ..Rule::LeftAlone.finding(message) });
        }
    }
}
