//! What an edit does to the fleet, worked out before it is saved. Every command that edits asks
//! here.
//!
//! [`Proof::changes`] compares the final values of every release in every cluster, so it sees each
//! reader of an edited file, through links too. [`Said`] compares what `verify` says, with Helm.

mod said;
mod stack;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
pub use said::Said;
pub use stack::ValuesStack;

use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Rule};
use crate::generate::files;
use crate::placement;
use crate::placement::Plan;
use crate::release::Renderer;
use crate::release::apps::{self, KnownFrom};

/// One app of one cluster.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AppId {
    pub cluster: String,
    pub app: String,
}

pub struct Proof<'a> {
    pub before: &'a Repository,
    pub after: &'a Repository,
    /// A values file that an app is taken to read, though no topology may say so.
    pub assumed_files: &'a BTreeMap<AppId, String>,
    /// Follows the clusters' deployments. An edit of topogen's own files does without, since it
    /// can change only the generated values.
    pub renderer: Option<&'a Renderer>,
}

/// What differs after the edit.
#[derive(Default)]
pub struct Changes {
    /// The apps whose final values are not proven to be the same, each with its values before and
    /// after.
    pub values: BTreeMap<AppId, (ValuesStack, ValuesStack)>,
    /// What would stop `generate`, and did not before.
    pub new_faults: Findings,
}

/// One cluster on one side of the edit.
#[derive(Default)]
struct Side {
    stacks: BTreeMap<String, ValuesStack>,
    faults: Findings,
}

impl Proof<'_> {
    /// Compares the whole fleet.
    pub fn changes(&self) -> Changes {
        let mut clusters = BTreeSet::from_iter(self.before.clusters.keys());
        clusters.extend(self.after.clusters.keys());
        clusters.extend(self.assumed_files.keys().map(|id| &id.cluster));

        let by_cluster: Vec<_> = clusters.par_iter().map(|name| self.changes_in(name)).collect();

        let mut changes = Changes::default();
        for of_cluster in by_cluster {
            changes.values.extend(of_cluster.values);
            changes.new_faults.extend(of_cluster.new_faults);
        }
        changes
    }

    pub fn changes_in(&self, cluster: &str) -> Changes {
        let mut before = self.side(self.before, cluster);
        let mut after = self.side(self.after, cluster);
        let mut changes = Changes::default();

        let apps: BTreeSet<_> = before.stacks.keys().chain(after.stacks.keys()).cloned().collect();
        for app in apps {
            let old = before.stacks.remove(&app).unwrap_or_default();
            let new = after.stacks.remove(&app).unwrap_or_default();

            if !old.gives_same_values(&self.before.source, &new, &self.after.source) {
                changes.values.insert(AppId { cluster: cluster.into(), app }, (old, new));
            }
        }

        // An edit shifts a fault's line, and may change its words.
        let known: BTreeSet<(Rule, _)> =
            before.faults.iter().map(|fault| (fault.rule, &fault.app)).collect();
        after.faults.retain(|fault| !known.contains(&(fault.rule, &fault.app)));
        changes.new_faults = after.faults;
        changes
    }

    fn stacks(
        &self,
        repository: &Repository,
        plan: &Plan,
        faults: &mut Findings,
    ) -> BTreeMap<String, ValuesStack> {
        let mut stacks = BTreeMap::new();
        for app in &plan.apps {
            stacks.insert(app.name.clone(), ValuesStack::of(repository, plan, app));
        }

        if let Some(renderer) = self.renderer
            && !repository.deploy_of(&plan.cluster).is_empty()
            && let Some(cluster) = faults.record(apps::of_cluster(repository, renderer, plan))
        {
            for app in cluster.apps.iter().filter(|app| app.known_from == KnownFrom::Deployment) {
                stacks.insert(app.key.clone(), ValuesStack::of_deployed(repository, plan, app));
            }
        }
        stacks
    }

    fn side(&self, repository: &Repository, cluster: &str) -> Side {
        let mut side = Side::default();

        if let Some(loaded) = repository.load(cluster, &mut side.faults) {
            let plan = placement::resolve(repository, loaded, &mut side.faults);
            files::render(repository, &plan, &mut side.faults);

            side.stacks = self.stacks(repository, &plan, &mut side.faults);
        }
        side.faults.retain(|fault| fault.rule.is_fatal());

        let first = AppId { cluster: cluster.into(), app: String::new() };
        let assumed = self.assumed_files.range(first..).take_while(|(id, _)| id.cluster == cluster);
        for (id, path) in assumed {
            side.stacks.entry(id.app.clone()).or_default().assume_file(&repository.source, path);
        }
        side
    }
}
