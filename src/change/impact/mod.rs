//! What a change does to what runs.
//!
//! 1. Each cluster is resolved twice, as it is before the change and after it.
//! 2. Its apps are verified on both sides, and the verdicts on their workloads are compared
//!    ([`rendered`]). So are its other findings ([`gained`]), and its pools ([`nodes`]).
//! 3. Of an app that can't be rendered, what the topology places is compared ([`compare`]).

mod change;
mod compare;
mod effects;
mod gained;
mod nodes;
mod part;
mod rendered;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use crate::config::repository::{Repository, is_selected};
use crate::diagnostic::{Finding, Findings, Result, Rule};
use crate::generate;
use crate::placement::Plan;
use crate::pools;
use crate::release::Renderer;
use crate::source::{self, Edit};
use crate::verify::{Coverage, Delivery, Input, Verifier};
use compare::Side;
use compare::Verified;

pub use change::{Change, ChangeEffect};
use effects::Comparer;
pub use nodes::ResourceChanges;

#[derive(Default)]
pub struct Impact {
    pub changes: Vec<Change>,
    pub unassessed: Vec<Unassessed>,
    /// How many workloads of the other apps are unchecked both before and after.
    pub still_unchecked: usize,
    pub pools: Vec<PoolChange>,
    /// What the change strands or puts at risk.
    pub findings: Findings,
}

/// A pool that is drained, or that differs under some affected workload.
#[derive(Serialize)]
pub struct PoolChange {
    pub cluster: String,
    pub pool: String,
    /// In words, such as `is removed`.
    pub what: String,
    /// All its nodes are taken away.
    pub drained: bool,
    /// Its cluster may have pods of which nothing is known.
    #[serde(skip)]
    pub may_have_unseen_pods: bool,
}

/// An app whose pods could not be rendered on one side of the change.
#[derive(Serialize)]
pub struct Unassessed {
    pub cluster: String,
    pub app: String,
}

/// What happens in the `wanted` clusters where `before` becomes `after`. Without a `renderer`, only
/// the topologies are compared. It fails where `after` has input that can't be used.
///
/// `planned` has what a Terraform plan does to each cluster's pools. Any other cluster's are read from
/// their source.
pub fn between(
    before: &Repository,
    after: &Repository,
    wanted: &[String],
    renderer: Option<&Renderer>,
    planned: &BTreeMap<String, ResourceChanges>,
) -> Result<Impact> {
    let clusters = Vec::from_iter(select(before, after, wanted)?);
    let regenerated = renderer.map(|_| regenerated(after, &clusters)).transpose()?;
    let after = regenerated.as_ref().unwrap_or(after);

    let verifiers = renderer.map(|renderer| [before, after].map(|side| verifier(side, renderer)));

    let of_clusters: Vec<_> = clusters
        .par_iter()
        .map(|name| of_cluster(name, before, after, verifiers.as_ref(), planned.get(*name)))
        .collect();
    let mut impact = Impact::default();
    for of_cluster in of_clusters {
        impact.changes.extend(of_cluster.changes);
        impact.unassessed.extend(of_cluster.unassessed);
        impact.still_unchecked += of_cluster.still_unchecked;
        impact.pools.extend(of_cluster.pools);
        impact.findings.extend(of_cluster.findings);
    }

    // A file that could not be read would otherwise make all that it places look new.
    before.source.check_all_supplied()?;
    let bad_input = Findings::from_iter(
        impact.findings.take_where(|finding| finding.rule == Rule::InvalidInput),
    );
    bad_input.into_result(impact)
}

/// The repository once `generate` has run. A cluster that it refuses keeps the files that it has.
fn regenerated(repository: &Repository, clusters: &[&str]) -> Result<Repository> {
    // Only a deployment reads the generated files. An app's `helm` block is given its values.
    let deployed_files = |plan: Plan, findings: &mut Findings| {
        if repository.deploy_of(&plan.cluster).is_empty() {
            return Vec::new();
        }
        let files = generate::files::render(repository, &plan, findings);
        if findings.has_errors() { Vec::new() } else { files }
    };
    let by_cluster =
        generate::each_cluster(repository, clusters, &mut Findings::default(), deployed_files);

    let mut edits = Vec::new();
    for file in by_cluster.into_iter().flatten() {
        let path = source::join(&repository.settings.output, &file.path);
        edits.push(Edit::overwrite(path, file.text));
    }
    repository.with_edits(&edits)
}

fn of_cluster(
    cluster: &str,
    before: &Repository,
    after: &Repository,
    verifiers: Option<&[Verifier; 2]>,
    planned: Option<&ResourceChanges>,
) -> Impact {
    let (mut old_faults, mut faults) = (Findings::default(), Findings::default());
    let old_plan = resolve(before, cluster, &mut old_faults);
    let new_plan = resolve(after, cluster, &mut faults);

    let old = old_plan.as_ref().map(|plan| Side { repository: before, plan });
    let new = new_plan.as_ref().map(|plan| Side { repository: after, plan });
    let mut impact = Impact { changes: compare::changes(cluster, old, new), ..Impact::default() };

    // What was wrong before is not this change's doing.
    let is_old = |fault: &Finding| {
        old_faults.iter().any(|old| (&old.app, &old.message) == (&fault.app, &fault.message))
    };

    if let Some(verifiers) = verifiers {
        let resources = planned.cloned().unwrap_or_else(|| ResourceChanges {
            before: pools::resources_in_source(before, cluster),
            after: pools::resources_in_source(after, cluster),
        });
        let lacking_pool =
            faults.iter().filter(|fault| fault.rule == Rule::UnknownPool && !is_old(fault));
        let lacking_pool = lacking_pool.filter_map(|fault| fault.app.as_deref()).collect();
        impact.add_rendered(cluster, [old, new], &resources, &lacking_pool, verifiers);
    }

    let by_topology = impact.changes.iter().filter(|change| change.workload.is_none());
    impact.findings.extend(by_topology.filter_map(Change::stranding).collect::<Vec<_>>());
    for fault in faults {
        match fault.rule {
            Rule::InvalidInput => impact.findings.push(fault),
            // Its pods still have somewhere to run, but `generate` would refuse the app.
            Rule::UnknownPool
                if !is_old(&fault) && !is_about_stranded_app(&fault, &impact.changes) =>
            {
                impact.findings.push(Finding { rule: Rule::Stranded, ..fault })
            }
            _ => {}
        }
    }
    impact
}

impl Impact {
    /// Puts the verdicts on rendered workloads in the place of what the topology alone suggests.
    /// For the entries that are `lacking_pool`, that stands: nothing can be generated for them.
    fn add_rendered(
        &mut self,
        cluster: &str,
        sides: [Option<Side>; 2],
        resources: &ResourceChanges,
        lacking_pool: &BTreeSet<&str>,
        verifiers: &[Verifier; 2],
    ) {
        let verifications =
            [0, 1].map(|index| sides[index].map(|_| verifiers[index].clusters(&[cluster])));
        let [old, new] = [0, 1].map(|index| {
            Some(Verified { side: sides[index]?, verification: verifications[index].as_ref()? })
        });

        let unassessed: BTreeSet<_> =
            [old, new].into_iter().flatten().flat_map(Verified::unrendered_apps).collect();
        let coverage =
            verifications.iter().flatten().flat_map(|verification| &verification.coverage);
        let lacks_pool = |app: &&Coverage| {
            app.entry.as_deref().is_some_and(|entry| lacking_pool.contains(entry))
        };
        let not_compared: BTreeSet<_> =
            coverage.clone().filter(lacks_pool).map(|app| app.app.as_str()).collect();

        let (kept, assessed): (Vec<_>, Vec<_>) =
            coverage.partition(|app| unassessed.contains(app.app.as_str()) || lacks_pool(app));
        let mut replaced: BTreeSet<_> =
            assessed.iter().filter_map(|app| app.entry.as_deref()).collect();
        for entry in kept.iter().filter_map(|app| app.entry.as_deref()) {
            replaced.remove(entry);
        }

        let comparer = old.zip(new).map(|(old, new)| Comparer::new(old, new, resources));
        let is_compared = |app: &str| !not_compared.contains(app);
        let mut changes =
            rendered::changes([old, new], comparer.as_ref(), is_compared, &mut self.findings);
        if let Some(new) = new {
            let gained = gained::findings(old.map(|old| old.verification), new.verification);
            let is_about_compared = |finding: &Finding| {
                finding
                    .app
                    .as_deref()
                    .is_none_or(|app| is_compared(app) && !lacking_pool.contains(app))
            };
            self.findings.extend(gained.into_iter().filter(is_about_compared));
        }

        for planned in std::mem::take(&mut self.changes) {
            if !replaced.contains(planned.app.as_str()) {
                changes.push(planned);
            } else if planned.has(ChangeEffect::Recreated) {
                add_recreation(&mut changes, planned);
            }
        }

        self.changes = changes;
        self.changes.sort_by(|first, second| first.app.cmp(&second.app));
        self.still_unchecked =
            rendered::still_unchecked([old, new], |app| !unassessed.contains(app));
        for app in unassessed {
            self.unassessed.push(Unassessed { cluster: cluster.into(), app: app.into() });
        }
        if let Some(comparer) = &comparer {
            let has_no_pods = old.is_some_and(|old| old.verification.verdicts.is_empty());
            self.add_pool_changes(cluster, comparer, has_no_pods);
        }
    }

    fn add_pool_changes(&mut self, cluster: &str, comparer: &Comparer, has_no_pods: bool) {
        let may_have_unseen_pods =
            has_no_pods || !self.unassessed.is_empty() || self.still_unchecked > 0;
        let affected = self.changes.iter().filter(|change| !change.effects.is_empty());
        let mut named: BTreeSet<_> =
            affected.flat_map(|change| change.before.iter().chain(&change.after)).collect();
        named.extend(self.findings.iter().flat_map(|finding| &finding.pools));

        for (pool, what) in comparer.nodes.in_words() {
            let drained = comparer.nodes.drained.contains_key(pool);
            if drained || named.contains(&pool.to_owned()) {
                let (cluster, pool) = (cluster.into(), pool.into());
                self.pools.push(PoolChange { cluster, pool, what, drained, may_have_unseen_pods });
            }
        }
    }
}

/// No verdict shows that a claim has to be made anew, so that comes from the topology.
fn add_recreation(changes: &mut Vec<Change>, planned: Change) {
    let is_same =
        |change: &&mut Change| change.app == planned.app && change.component == planned.component;
    match changes.iter_mut().find(is_same) {
        Some(change) => _ = change.effects.insert(ChangeEffect::Recreated),
        None => changes.push(planned),
    }
}

/// All clusters of one side share it, and so what it has read of the others.
fn verifier<'a>(repository: &'a Repository, renderer: &'a Renderer) -> Verifier<'a> {
    let input = Input::Apps { renderer, since: None, delivery: Delivery::AsDeployed };
    Verifier::new(repository, input, &[]).despite_unknown_pools()
}

/// The `wanted` clusters, or else all. A cluster need only be on one side of the change.
fn select<'a>(
    before: &'a Repository,
    after: &'a Repository,
    wanted: &[String],
) -> Result<BTreeSet<&'a str>> {
    let new_names: Vec<_> =
        wanted.iter().filter(|name| !before.clusters.contains_key(*name)).cloned().collect();
    if before.clusters.is_empty() || !new_names.is_empty() {
        after.select(&new_names)?;
    }

    let names = before.clusters.keys().chain(after.clusters.keys());
    Ok(names.map(String::as_str).filter(|name| is_selected(wanted, name)).collect())
}

/// A cluster's plan, if the repository has that cluster and can load it.
fn resolve(repository: &Repository, cluster: &str, findings: &mut Findings) -> Option<Plan> {
    generate::each_cluster(repository, &[cluster], findings, |plan, _| plan).pop()
}

fn is_about_stranded_app(finding: &Finding, changes: &[Change]) -> bool {
    let Some(app) = &finding.app else { return false };
    changes.iter().any(|change| change.app == *app && change.has(ChangeEffect::Stranded))
}
