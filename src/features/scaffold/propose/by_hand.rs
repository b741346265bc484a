//! What someone may apply by hand, in a repository that shows no deployer.

use std::collections::BTreeSet;

use super::proposal::Proposal;
use super::survey::Survey;
use super::trial::entry;
use crate::source;

/// More folders than this are rather examples.
const MOST_OFFERS: usize = 8;

/// Nothing says which of them a cluster runs, so each is a choice.
pub fn offer(survey: &Survey, proposal: &mut Proposal) {
    if proposal.clusters.values().any(|cluster| !cluster.deploy.is_empty()) {
        return;
    }

    let mut starts = BTreeSet::new();
    for file in &survey.workload_files {
        for holder in survey.outermost(file) {
            let top = file.split('/').next().unwrap_or_default();
            starts.insert(("manifests", if holder == *file { top.into() } else { holder }));
        }
    }
    for file in survey.files.iter().filter(|file| source::name_of(file) == "Chart.yaml") {
        let chart = source::folder_of(file);
        let is_subchart =
            |(key, outer): &(&str, String)| *key == "helm" && source::is_within(outer, chart);
        if !starts.iter().any(is_subchart) {
            starts.insert(("helm", chart.into()));
        }
    }

    for (key, path) in starts.iter().take(MOST_OFFERS) {
        proposal.offer("deploy", &entry(key, path), "nothing in the repository applies it");
    }
}
