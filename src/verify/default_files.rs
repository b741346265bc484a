//! The settings' `helm.values` need not have a file for every app. A pattern that has none for any
//! app is most likely misspelt, and charts are then rendered without their values.

use std::collections::BTreeMap;

use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Rule, Severity};
use crate::generate;
use crate::placement::Plan;
use crate::release::readers::helm_block;

/// For each pattern that some app takes from the settings, whether it gives any of them a file.
#[derive(Default)]
pub struct PatternUse(BTreeMap<String, bool>);

impl PatternUse {
    pub fn of(repository: &Repository, plan: &Plan) -> Self {
        let source = &repository.source;
        let mut used = Self::default();
        let Some(patterns) = &repository.settings.helm.values else { return used };

        for app in plan.apps.iter() {
            let has_own_list = app.app.helm.as_ref().is_some_and(|helm| helm.values.is_some());
            if has_own_list || helm_block::chart(source, plan, app).is_none() {
                continue;
            }

            for pattern in patterns.as_slice() {
                let path = app.placeholders(&plan.cluster.name).fill(pattern);
                *used.0.entry(pattern.to_string()).or_default() |= source.exists(&path);
            }
        }
        used
    }

    pub fn add(&mut self, other: Self) {
        for (pattern, has_file) in other.0 {
            *self.0.entry(pattern).or_default() |= has_file;
        }
    }

    /// A warning for each pattern that has no file here, nor in a cluster that was not `verified`.
    pub fn unmatched(mut self, repository: &Repository, verified: &[&str]) -> Findings {
        let mut findings = Findings::default();
        if self.0.values().all(|has_file| *has_file) {
            return findings;
        }

        let mut others: Vec<_> = repository.clusters.keys().map(String::as_str).collect();
        others.retain(|name| !verified.contains(name));
        let of_cluster = |plan: Plan, _: &mut Findings| Self::of(repository, &plan);
        for other in
            generate::each_cluster(repository, &others, &mut Findings::default(), of_cluster)
        {
            self.add(other);
        }

        for pattern in repository.settings.helm.values.iter().flat_map(|list| list.as_slice()) {
            if self.0.get(pattern.as_str()) == Some(&false) {
                let finding =
                    Rule::LeftAlone.finding(format!("`{pattern}` matches no file, for any app"));
                let help = "the charts were rendered without it: correct the pattern, or remove it";
                findings.push(finding.severity(Severity::Warning).at(pattern.span()).help(help));
            }
        }
        findings
    }
}
