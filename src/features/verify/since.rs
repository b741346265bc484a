//! Which apps a change can have touched.
//!
//! The cluster is resolved as it was at the revision, and each app is compared with what it is now:
//! its entry, its releases, and the content of every file that those read. What can't be compared
//! counts as changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::settings;
use crate::config::topology::Cluster;
use crate::diagnostic::{Findings, Result};
use crate::generate::files;
use crate::placement::{self, PlacedApp, Plan};
use crate::release::{ChartRef, Release, readers};
use crate::source::{self, Source};
use crate::yaml::{self, Node};

/// The kinds by which one app's objects bear on another app's verdicts.
const SHARED_KINDS: [&str; 2] = ["RuntimeClass", "CustomResourceDefinition"];

pub struct Since<'a> {
    now: &'a Repository,
    /// `None` where the repository could not be read then.
    before: Option<Repository>,
    strictness: Strictness,
    /// Whether each path that was compared is the same. Clusters share charts.
    compared: Mutex<HashMap<String, bool>>,
    same_pools: OnceLock<bool>,
}

/// Whether a warning fails the run. Two warnings depend on more than their own app.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    ErrorsFail,
    WarningsFail,
}

pub struct Changes<'p> {
    pub apps: BTreeSet<&'p str>,
    /// An app that changed or is gone may have had a RuntimeClass or a CRD that others use.
    pub may_drop_shared: bool,
}

impl<'a> Since<'a> {
    pub fn new(now: &'a Repository, revision: &str, strictness: Strictness) -> Result<Self> {
        let before = Repository::open(Source::revision(now.source.root(), revision)?).ok();
        Ok(Self {
            now,
            before,
            strictness,
            compared: Mutex::default(),
            same_pools: OnceLock::new(),
        })
    }

    pub fn changes<'p>(&self, plan: &'p Plan) -> Changes<'p> {
        let names = plan.apps.iter().map(|app| app.name.as_str());
        let mut changes = Changes { apps: names.collect(), may_drop_shared: false };

        let Some(before) = &self.before else { return changes };
        let Some(old_plan) = resolve(before, &plan.cluster.name) else { return changes };
        if !self.is_same_cluster(before, &old_plan.cluster, &plan.cluster) {
            return changes;
        }

        let mut unchanged = BTreeSet::new();
        for old_app in &old_plan.apps {
            let old = AppState::of(before, &old_plan, old_app);
            let app = plan.apps.iter().find(|app| app.name == old_app.name);
            let new = app.and_then(|app| AppState::of(self.now, plan, app));

            if new
                .is_some_and(|new| Some(&new) == old.as_ref() && self.has_same_inputs(before, &new))
            {
                unchanged.insert(old_app.name.as_str());
            } else if old.is_none_or(|old| old.may_define_shared(&before.source)) {
                changes.may_drop_shared = true;
            }
        }

        // A waiver that names no app is unused only if no app needs it.
        let has_any_change = unchanged.len() < plan.apps.len().max(old_plan.apps.len());
        let has_open_waiver = plan.cluster.allow.iter().any(|waiver| {
            waiver.app.as_ref().is_none_or(|app| !plan.cluster.apps.contains_key(app.as_str()))
        });
        if self.strictness == Strictness::WarningsFail && has_any_change && has_open_waiver {
            return changes;
        }

        changes.apps.retain(|name| !unchanged.contains(name));
        changes
    }

    /// Whether all that every app of the cluster depends on is the same.
    fn is_same_cluster(&self, before: &Repository, old: &Cluster, new: &Cluster) -> bool {
        let mut paths =
            vec![settings::FILE.into(), source::join(&self.now.settings.templates, "kinds")];
        for crds in new.crds.as_slice() {
            paths.push(Placeholders::of_cluster(&new.name).fill(crds));
        }

        without_apps(old) == without_apps(new)
            && paths.iter().all(|path| self.is_same_path(before, path))
            && (self.strictness == Strictness::ErrorsFail || self.has_same_pools_elsewhere(before))
    }

    /// `foreign-selector` looks at the pools of every cluster.
    fn has_same_pools_elsewhere(&self, before: &Repository) -> bool {
        *self.same_pools.get_or_init(|| {
            let nodes_of = |repository: &Repository, name: &str| {
                repository
                    .load(name, &mut Findings::default())
                    .map(|cluster| without_apps(&cluster))
            };
            self.now.clusters.keys().all(|name| nodes_of(self.now, name) == nodes_of(before, name))
        })
    }

    fn has_same_inputs(&self, before: &Repository, app: &AppState) -> bool {
        app.releases.iter().all(|release| {
            let is_pinned = match release {
                Release::Helm(release) => release.chart.is_pinned(),
                Release::Manifests(_) => true,
            };
            let inputs = release.inputs(&self.now.source);

            is_pinned && inputs.iter().all(|path| self.is_same_path(before, path))
        })
    }

    fn is_same_path(&self, before: &Repository, path: &str) -> bool {
        let mut compared = self.compared.lock().unwrap_or_else(PoisonError::into_inner);
        *compared
            .entry(path.into())
            .or_insert_with(|| source::is_same_in_both(&self.now.source, &before.source, path))
    }
}

/// All that an app's verdicts follow from, but for the content of its releases' inputs.
#[derive(PartialEq)]
struct AppState {
    /// Its entry, its profile and its resources, as they were typed: `010` and `8` are one number
    /// and two labels.
    texts: Vec<String>,
    releases: Vec<Release>,
}

impl AppState {
    fn of(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Option<Self> {
        let mut texts = vec![yaml::emit(app.app.node())];
        texts.extend(
            app.profile.as_ref().and_then(|profile| Some(profile.span()?.file.text.clone())),
        );
        texts.extend(app.resources.iter().map(|resource| yaml::emit(&files::resource(resource))));

        Some(Self { texts, releases: readers::of_app(repository, plan, app).ok()? })
    }

    /// No program can render a commit, so this goes by the text of the app's inputs.
    fn may_define_shared(&self, source: &Source) -> bool {
        let is_remote = |release: &Release| matches!(release, Release::Helm(helm) if matches!(helm.chart, ChartRef::Remote { .. }));
        let inputs: Vec<_> =
            self.releases.iter().flat_map(|release| release.inputs(source)).collect();
        let mentions = |kind: &&str| {
            self.texts.iter().any(|text| text.contains(kind))
                || inputs.iter().any(|path| source::may_mention(source, path, kind))
        };

        self.releases.iter().any(is_remote) || SHARED_KINDS.iter().any(mentions)
    }
}

/// A cluster that can be read and resolved without a fault.
fn resolve(repository: &Repository, name: &str) -> Option<Plan> {
    let mut findings = Findings::default();
    let cluster = repository.load(name, &mut findings)?;
    let plan = placement::resolve(repository, cluster, &mut findings);

    if findings.has_fatal() { None } else { Some(plan) }
}

fn without_apps(cluster: &Cluster) -> String {
    let mut rest: Node = cluster.topology.node().clone();
    rest.remove("apps");
    yaml::emit(&rest)
}
