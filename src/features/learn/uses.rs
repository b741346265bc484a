//! What to learn from: the apps that use each profile, or a chart that the command line names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::workload_id::RELEASE;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Rule, invalid};
use crate::generate;
use crate::placement::Plan;
use crate::release::readers::helm_block;
use crate::release::{Capabilities, ChartRef, HelmRelease, ValuesLayer};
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

/// The distinct uses of each profile, or of just `wanted_profile`, by the apps of the selected
/// clusters.
pub fn uses_by_apps(
    repository: &Repository,
    wanted_clusters: &[String],
    wanted_profile: Option<&Name>,
) -> Result<UsesByProfile> {
    let clusters = repository.select(wanted_clusters)?;
    let mut faults = Findings::default();

    let by_cluster = generate::each_cluster(repository, &clusters, &mut faults, |plan, faults| {
        // Most of what can be wrong with an app is what its profile has yet to say.
        faults.retain(|fault| fault.rule.is_fatal() && fault.app.is_none());
        uses_in_cluster(&repository.source, &plan, wanted_profile, faults)
    });

    let mut by_profile = UsesByProfile::new();
    for (profile, chart_use) in by_cluster.into_iter().flatten() {
        let uses = by_profile.entry(profile).or_default();
        if !uses.iter().any(|known| known.renders_like(&chart_use)) {
            uses.push(chart_use);
        }
    }

    if by_profile.is_empty() && faults.is_empty() {
        faults.push(
            invalid("no app has both that profile and a `helm.chart`")
                .help("name a chart: `topogen learn CHART --name PROFILE`"),
        );
    }
    faults.into_result(by_profile)
}

/// The profile and the use of each app that has both a profile and a chart.
fn uses_in_cluster(
    source: &Source,
    plan: &Plan,
    wanted_profile: Option<&Name>,
    faults: &mut Findings,
) -> Vec<(Name, ChartUse)> {
    let mut uses = Vec::new();

    for app in &plan.apps {
        let Some(profile) = app.app.profile.as_deref() else { continue };
        if wanted_profile.is_some_and(|wanted| wanted != profile) {
            continue;
        }
        let Some(chart) = helm_block::chart(source, plan, app) else { continue };
        let Some(release) = faults.record(helm_block::read(source, plan, app, chart)) else {
            continue;
        };

        let chart_use = ChartUse {
            release,
            values_prefix: app.app.values_prefix.clone(),
            user: Some(UsingApp { cluster: plan.cluster.name.clone(), app: app.name.clone() }),
        };
        uses.push((profile.clone(), chart_use));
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
