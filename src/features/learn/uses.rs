//! What to learn from: the apps that use each profile, or a chart that the command line names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::workload_id::RELEASE;
use crate::config::placeholders::Placeholders;
use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Rule, Severity, invalid};
use crate::generate;
use crate::placement::{PlacedApp, Plan};
use crate::release::readers::helm_block;
use crate::release::{Capabilities, ChartRef, HelmRelease, Renderer, ValuesLayer, apps};
use crate::source::Source;
use crate::yaml::KeyPath;

pub type UsesByProfile = BTreeMap<Name, Vec<ChartUse>>;

/// A chart with one set of values.
#[derive(Clone)]
pub struct ChartUse {
    pub release: HelmRelease,
    /// In a wrapper chart, the path of the values of the chart that the profile is for.
    pub values_prefix: KeyPath,
    /// `None` for a chart that the command line names.
    pub user: Option<UsingApp>,
}

#[derive(Clone)]
pub struct UsingApp {
    pub cluster: String,
    pub app: String,
}

impl ChartUse {
    fn of_app(plan: &Plan, name: &str, entry: Option<&PlacedApp>, release: HelmRelease) -> Self {
        Self {
            release,
            values_prefix: entry.map(|entry| entry.app.values_prefix.clone()).unwrap_or_default(),
            user: Some(UsingApp { cluster: plan.cluster.name.clone(), app: name.into() }),
        }
    }

    /// The same use, with [`RELEASE`] as the release's name.
    pub fn with_neutral_name(&self) -> Self {
        let mut neutral = self.clone();
        neutral.release.name = RELEASE.into();
        neutral
    }

    /// What the placeholders in a profile stand for.
    pub fn placeholders(&self) -> Placeholders<'_> {
        let placeholders = match &self.user {
            Some(user) => Placeholders::of_app(&user.cluster, &user.app),
            // With no app, `{cluster}` and `{app}` drop out of a pattern.
            None => Placeholders::of_app("", ""),
        };
        placeholders.with_release(&self.release.name)
    }

    fn renders_like(&self, other: &Self) -> bool {
        self.release == other.release && self.values_prefix == other.values_prefix
    }
}

/// A chart as the command line gives it.
pub struct GivenChart<'a> {
    pub chart: &'a str,
    pub repo: Option<&'a str>,
    pub version: Option<&'a str>,
    pub values_files: &'a [String],
    pub kube_version: Option<&'a str>,
    pub namespace: Option<&'a str>,
}

impl GivenChart<'_> {
    /// Its paths start at `folder`, where the command was started, while Helm runs at `root`.
    pub fn into_use(self, folder: &Path, root: &Path) -> ChartUse {
        let from_root = |path: &str| {
            if folder == root { path.into() } else { folder.join(path).to_string_lossy().into() }
        };

        let is_local = self.repo.is_none() && Source::working_tree(folder).exists(self.chart);
        let chart = if is_local {
            ChartRef::Local(from_root(self.chart))
        } else {
            ChartRef::Remote {
                name: self.chart.into(),
                repo: self.repo.map(str::to_owned),
                version: self.version.map(str::to_owned),
            }
        };

        let kube_version = self.kube_version.map(str::to_owned);
        let release = HelmRelease {
            namespace: self.namespace.unwrap_or("default").into(),
            values: self
                .values_files
                .iter()
                .map(|path| ValuesLayer::File(from_root(path)))
                .collect(),
            capabilities: Arc::new(Capabilities { kube_version, ..Capabilities::default() }),
            ..HelmRelease::new("release", chart)
        };
        ChartUse { release, values_prefix: KeyPath::default(), user: None }
    }
}

/// Which of the apps to learn from.
pub struct Selection<'a> {
    pub clusters: &'a [String],
    /// These need no profile yet. The one that is learned is `profile`, else named like the app.
    pub apps: &'a [String],
    pub namespace: Option<&'a str>,
    pub profile: Option<&'a Name>,
}

impl Selection<'_> {
    /// The profile to learn from an app that `apps` lets through, if any.
    fn profile_for(&self, name: &str, entry: Option<&PlacedApp>) -> Option<Name> {
        let own = entry.and_then(|entry| entry.app.profile.as_deref());
        if self.apps.is_empty() {
            return own.filter(|own| self.profile.is_none_or(|wanted| wanted == *own)).cloned();
        }
        self.profile.or(own).cloned().or_else(|| name.parse().ok())
    }
}

/// The distinct uses of each profile by the selected apps.
pub fn uses_by_apps(
    repository: &Repository,
    renderer: &Renderer,
    selection: &Selection,
    findings: &mut Findings,
) -> Result<UsesByProfile> {
    let clusters = repository.select(selection.clusters)?;
    let mut faults = Findings::default();

    let by_cluster = generate::each_cluster(repository, &clusters, &mut faults, |plan, faults| {
        // Most of what can be wrong with an app is what its profile has yet to say.
        faults.retain(|fault| fault.rule.is_fatal() && fault.app.is_none());
        if repository.deploy_of(&plan.cluster).is_empty() {
            uses_by_entries(&repository.source, &plan, selection, faults)
        } else {
            deployed_uses(repository, renderer, &plan, selection, faults)
        }
    });
    findings.extend(faults.take_where(|fault| !fault.rule.is_fatal()));

    let mut by_profile = UsesByProfile::new();
    for (profile, chart_use) in by_cluster.into_iter().flatten() {
        if selection.namespace.is_some_and(|wanted| wanted != chart_use.release.namespace) {
            continue;
        }

        let uses = by_profile.entry(profile).or_default();
        if !uses.iter().any(|known| known.renders_like(&chart_use)) {
            uses.push(chart_use);
        }
    }

    if by_profile.is_empty() && faults.is_empty() {
        faults.extend(findings.iter().cloned());
        faults
            .push(invalid("no selected app has both a profile and a chart").help(
                "name an app with `--app`, or a chart: `topogen learn CHART --name PROFILE`",
            ));
    }
    faults.into_result(by_profile)
}

/// The uses in a cluster without `deploy`, whose entries name their charts.
fn uses_by_entries(
    source: &Source,
    plan: &Plan,
    selection: &Selection,
    faults: &mut Findings,
) -> Vec<(Name, ChartUse)> {
    let mut uses = Vec::new();

    for app in plan.apps.iter().filter(|app| is_selected(selection.apps, &app.name)) {
        if let Some(profile) = selection.profile_for(&app.name, Some(app))
            && let Some(chart) = helm_block::chart(source, plan, app)
            && let Some(release) = faults.record(helm_block::read(source, plan, app, chart))
        {
            uses.push((profile, ChartUse::of_app(plan, &app.name, Some(app), release)));
        }
    }
    uses
}

fn deployed_uses(
    repository: &Repository,
    renderer: &Renderer,
    plan: &Plan,
    selection: &Selection,
    findings: &mut Findings,
) -> Vec<(Name, ChartUse)> {
    let Some(cluster) = findings.record(apps::of_cluster(repository, renderer, plan)) else {
        return Vec::new();
    };
    let mut uses = Vec::new();

    for app in cluster.apps.iter().filter(|app| app.is_among(selection.apps)) {
        let Some(profile) = selection.profile_for(&app.key, app.entry) else { continue };

        for deployed in &app.releases {
            if let Err(error) = &deployed.content {
                let finding = Rule::LeftAlone
                    .finding(format!("nothing is learned from it: {}", error.reason()));
                findings.push(
                    finding
                        .severity(Severity::Warning)
                        .at(&deployed.span)
                        .cluster(&plan.cluster.name)
                        .app(&app.name),
                );
            }
        }

        for (_, release) in app.helm_releases(repository, &plan.cluster.name) {
            // A profile is about the chart, and not about what is done to its render.
            let release = HelmRelease { post_renderers: Vec::new(), ..release.without_generated() };
            uses.push((profile.clone(), ChartUse::of_app(plan, &app.key, app.entry, release)));
        }
    }
    uses
}

/// Takes out the built-in profiles, which are frozen, with a note for each.
pub fn leave_out_built_in(
    repository: &Repository,
    uses: &mut UsesByProfile,
    findings: &mut Findings,
) {
    for (name, _) in uses.extract_if(.., |name, _| repository.library.is_only_built_in(name)) {
        findings.push(
            Rule::LeftAlone
                .finding(format!("`{name}` is built in"))
                .help(format!("`--name {name}` writes your own in its place")),
        );
    }
}
