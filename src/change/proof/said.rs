//! What `verify` says of an app, in a form that can be compared across an edit.

use std::collections::HashMap;
use std::collections::{BTreeMap, BTreeSet};

use crate::config::repository::Repository;
use crate::diagnostic::{Rule, Severity};
use crate::release::Renderer;
use crate::verify::{Delivery, Input, Status, Verdict, Verifier};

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
        let mut keys_of = HashMap::<&str, BTreeSet<&str>>::new();
        for key in apps {
            keys_of.entry(key).or_default().insert(key);
        }
        for row in verification.releases.iter().filter(|row| said.contains_key(&row.key)) {
            keys_of.entry(&row.app).or_default().insert(&row.key);
        }
        let keys = |app: &Option<String>| {
            app.as_deref().and_then(|app| keys_of.get(app)).into_iter().flatten()
        };

        for verdict in &verification.verdicts {
            for &key in keys(&verdict.app) {
                said.entry(key.into()).or_default().verdicts.push(verdict.clone());
            }
        }
        for finding in
            verification.findings.iter().filter(|finding| finding.severity > Severity::Note)
        {
            for &key in keys(&finding.app) {
                said.entry(key.into()).or_default().rules.insert(finding.rule);
            }
        }
        said
    }

    /// Whether the pods have the same fields and verdicts in both, and the same rules object.
    /// Names don't count, since a chart may make some up at random.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Verdict, &Verdict)| {
            a.kind == b.kind
                && a.status() == b.status()
                && a.pools == b.pools
                && a.fields == b.fields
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
                old.status() != Status::Failed && (strays || new.status() == Status::Failed)
            })
        })
    }
}
