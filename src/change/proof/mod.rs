//! What an edit does to the fleet, worked out before it is saved. Every command that edits asks
//! here.
//!
//! [`Proof::changes`] compares all that each cluster's deployers build, and the final values of
//! every release, so it sees an edit through links and patches too. [`Readers`] finds those for which
//! that proves nothing. [`Said`] compares what `verify` says, with Helm.

mod readers;
mod said;
mod stack;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
pub use readers::{Readers, Scope};
pub use said::Said;
use stack::Carriers;
pub use stack::ValuesStack;

use crate::config::repository::Repository;
use crate::diagnostic::Result;
use crate::diagnostic::{Findings, Rule};
use crate::generate::files;
use crate::generate::files::GeneratedFile;
use crate::placement;
use crate::placement::Plan;
use crate::pools;
use crate::release::Renderer;
use crate::release::apps::{self, KnownFrom};
use crate::release::readers::Components;
use crate::release::readers::Starts;
use crate::source::{self, Edit};
use crate::verify::Delivery;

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
    /// Whether each generated file is taken to reach its release.
    pub delivery: Delivery,
}

/// What differs after the edit.
#[derive(Default)]
pub struct Changes {
    /// The apps whose final values are not proven to be the same, each with its values before and
    /// after.
    pub values: BTreeMap<AppId, (ValuesStack, ValuesStack)>,
    /// The same for what is given to other clusters, by its [id](Deployed::id_in_fleet), with its
    /// title and its values before.
    pub elsewhere: BTreeMap<String, (String, ValuesStack)>,
    /// What each app is made from, before and after.
    pub files_read: BTreeMap<AppId, [BTreeSet<String>; 2]>,
    /// What would stop `generate`, and did not before.
    pub new_faults: Findings,
}

/// One cluster on one side of the edit.
#[derive(Default)]
struct Side {
    stacks: BTreeMap<String, ValuesStack>,
    elsewhere: BTreeMap<String, (String, ValuesStack)>,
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
            changes.elsewhere.extend(of_cluster.elsewhere);
            changes.files_read.extend(of_cluster.files_read);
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

            let id = AppId { cluster: cluster.into(), app };
            changes.files_read.insert(id.clone(), [old.all_files(), new.all_files()]);
            if !old.gives_same_values(&self.before.source, &new, &self.after.source) {
                changes.values.insert(id, (old, new));
            }
        }

        for (id, (title, old)) in before.elsewhere {
            let (_, new) = after.elsewhere.remove(&id).unwrap_or_default();
            if !old.gives_same_values(&self.before.source, &new, &self.after.source) {
                changes.elsewhere.insert(id, (title, old));
            }
        }

        // An edit shifts a fault's line, and may change its words.
        let known: BTreeSet<(Rule, _)> =
            before.faults.iter().map(|fault| (fault.rule, &fault.app)).collect();
        after.faults.retain(|fault| !known.contains(&(fault.rule, &fault.app)));
        changes.new_faults = after.faults;
        changes
    }

    fn side(&self, repository: &Repository, cluster: &str) -> Side {
        let mut side = Side::default();

        if let Some(loaded) = pools::load(repository, cluster, &mut side.faults) {
            let plan = placement::resolve(repository, loaded, &mut side.faults);
            let generated = files::render(repository, &plan, &mut side.faults);
            for app in plan.apps.iter() {
                side.stacks.insert(app.name.clone(), ValuesStack::of(repository, &plan, app));
            }

            if let Some(renderer) = self.renderer
                && !repository.deploy_of(&plan.cluster).is_empty()
                && let Err(faults) =
                    side.add_deployment(repository, renderer, &plan, generated, self.delivery)
            {
                side.faults.extend(faults);
            }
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

impl Side {
    /// Follows the deployment as it will be once `generate` has run.
    fn add_deployment(
        &mut self,
        repository: &Repository,
        renderer: &Renderer,
        plan: &Plan,
        generated: Vec<GeneratedFile>,
        delivery: Delivery,
    ) -> Result<()> {
        let output = &repository.settings.output;
        let save =
            |file: GeneratedFile| Edit::overwrite(source::join(output, &file.path), file.text);
        let repository =
            &repository.with_edits(&Vec::from_iter(generated.into_iter().map(save)))?;

        let is_assumed = delivery == Delivery::Assumed;
        let components = if is_assumed { Components::WhereNeeded } else { Components::AsListed };
        let cluster = apps::read(repository, renderer, plan, components, &Starts::default())?;
        let carriers = Carriers::of(&cluster);

        for app in cluster.apps.iter().filter(|app| app.known_from == KnownFrom::Deployment) {
            let stack = ValuesStack::of_deployed(repository, plan, app, &carriers, delivery);
            self.stacks.insert(app.key.clone(), stack);
        }
        for deployed in &cluster.elsewhere {
            let (title, stack) = self.elsewhere.entry(deployed.id_in_fleet()).or_default();
            *title = deployed.title();
            stack.add_as_it_is(repository, deployed, &carriers);
        }
        Ok(())
    }
}
