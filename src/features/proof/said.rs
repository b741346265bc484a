//! What `verify` says of an app, in a form that can be compared across an edit.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::repository::Repository;
use crate::diagnostic::{Rule, Severity};
use crate::features::verify::{Delivery, Input, ReleaseRow, Status, Verdict, Verifier};
use crate::release::Renderer;

#[derive(Default)]
pub struct Said {
    /// In the order of the render.
    verdicts: Vec<Verdict>,
    /// The rules that gave a warning or an error.
    rules: BTreeSet<Rule>,
}

impl Said {
    /// Verifies some apps of one cluster.
    pub fn of_apps(
        repository: &Repository,
        renderer: &Renderer,
        cluster: &str,
        apps: &[String],
    ) -> BTreeMap<String, Self> {
        let mut said: BTreeMap<_, _> =
            apps.iter().map(|app| (app.clone(), Self::default())).collect();
        if apps.is_empty() {
            return said;
        }

        let verifier = Verifier::new(
            repository,
            Input::Apps { renderer, since: None, delivery: Delivery::Assumed },
            apps,
        );
        let verification = verifier.clusters(&[cluster]);

        // Verdicts and findings have the name of an app's object, which need not be its entry's.
        for (key, of_app) in &mut said {
            let is_about_it = |app: &Option<String>| {
                let has_key = |row: &ReleaseRow| row.key == *key && app.as_ref() == Some(&row.app);
                app.as_ref() == Some(key) || verification.releases.iter().any(has_key)
            };

            of_app.verdicts = verification
                .verdicts
                .iter()
                .filter(|verdict| is_about_it(&verdict.app))
                .cloned()
                .collect();
            for finding in verification.findings.iter().filter(|finding| is_about_it(&finding.app))
            {
                if finding.severity > Severity::Note {
                    of_app.rules.insert(finding.rule);
                }
            }
        }
        said
    }

    /// Whether the pods have the same fields and verdicts in both, and the same rules object.
    /// Names don't count, since a chart may make some up at random.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Verdict, &Verdict)| {
            a.kind == b.kind && a.status == b.status && a.pools == b.pools && a.fields == b.fields
        };

        self.rules == other.rules
            && self.verdicts.len() == other.verdicts.len()
            && self.verdicts.iter().zip(&other.verdicts).all(is_same)
    }

    /// A workload that did not fail before, and that `later` lets onto a pool which did not take
    /// it, or onto none.
    pub fn unplaced_in<'a>(&self, later: &'a Self) -> Option<&'a Verdict> {
        later.verdicts.iter().find(|new| {
            let is_it = |old: &&Verdict| {
                old.kind == new.kind && old.name == new.name && old.component == new.component
            };
            self.verdicts.iter().find(is_it).is_some_and(|old| {
                let strays = new.pools.iter().any(|pool| !old.pools.contains(pool));
                old.status != Status::Failed && (strays || new.status == Status::Failed)
            })
        })
    }
}
