//! What `verify` says of an app, in a form that can be compared across an edit.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::repository::Repository;
use crate::diagnostic::{Rule, Severity};
use crate::features::verify::{Delivery, Input, Status, Verdict, Verifier};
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

        for verdict in verification.verdicts {
            if let Some(of_app) = verdict.app.as_ref().and_then(|app| said.get_mut(app)) {
                of_app.verdicts.push(verdict);
            }
        }
        for finding in verification.findings {
            if finding.severity > Severity::Note
                && let Some(of_app) = finding.app.as_ref().and_then(|app| said.get_mut(app))
            {
                of_app.rules.insert(finding.rule);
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
