//! What the HTML report shows of a fleet, and which files it may replace.

mod cluster;

use std::collections::HashMap;
use std::path::Path;

use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Findings, Result};
use crate::features::query;
use crate::generate::{self, drift::FileChange};
use crate::release::Renderer;
use crate::source::{self, Head, Source};
use crate::verify::{Delivery, Input, Verification, Verifier};

pub use cluster::ClusterReport;

/// Stands near the top of each report, and so tells it from a user's file.
pub const MARK: &str = r#"<meta name="generator" content="topogen">"#;

pub struct FleetReport {
    pub head: Option<Head>,
    /// Whether any pod was looked at.
    pub is_verified: bool,
    pub clusters: Vec<ClusterReport>,
    pub findings: Findings,
}

/// Describes the `wanted` clusters, with the findings of `check`. Given Helm, it adds all that
/// `verify` says.
pub fn gather(
    repository: &Repository,
    wanted: &[String],
    renderer: Option<&Renderer>,
) -> Result<FleetReport> {
    let overviews = query::overviews(repository, wanted)?;
    let mut verification = Verification::default();
    if let Some(renderer) = renderer {
        let input = Input::Apps { renderer, since: None, delivery: Delivery::AsDeployed };
        verification = Verifier::new(repository, input, &[]).clusters(&repository.select(wanted)?);
        renderer.was_not_interrupted()?;
    }

    let mut findings = check(repository, wanted, &overviews);
    findings.extend(std::mem::take(&mut verification.findings));

    let mut by_cluster = by_cluster(verification);
    let report = |overview: query::Overview| {
        let verification = by_cluster.remove(&overview.name).unwrap_or_default();
        ClusterReport::of(overview, verification)
    };
    Ok(FleetReport {
        head: source::head_of(repository.source.root()),
        is_verified: renderer.is_some(),
        clusters: overviews.into_iter().map(report).collect(),
        findings: findings.distinct(),
    })
}

fn check(repository: &Repository, wanted: &[String], overviews: &[query::Overview]) -> Findings {
    let (drift, mut findings) = match generate::drift(repository, wanted) {
        Ok(compared) => compared,
        Err(errors) => return errors,
    };

    // An app's output is its values file, and its folder.
    let settings = &repository.settings;
    let mut owners = HashMap::new();
    for placement in overviews.iter().flat_map(|overview| &overview.placements) {
        let (cluster, app) = (&placement.cluster, &placement.app);
        for path in [settings.values_file(cluster, app), source::join(cluster, app)] {
            owners.insert(source::join(&settings.output, &path), app);
        }
    }

    let finding = |change: &FileChange| {
        let app = owners.get(&change.path).or(owners.get(source::folder_of(&change.path)));
        Finding {
            app: app.map(|app| app.to_string()),
            ..change.finding().help("run `topogen generate`")
        }
    };
    findings.extend(drift.changes.iter().map(finding));
    findings
}

fn by_cluster(all: Verification) -> HashMap<String, Verification> {
    let mut parts = HashMap::<_, Verification>::new();
    for verdict in all.verdicts {
        parts.entry(verdict.cluster.clone()).or_default().verdicts.push(verdict);
    }
    for app in all.coverage {
        parts.entry(app.cluster.clone()).or_default().coverage.push(app);
    }
    for load in all.loads {
        parts.entry(load.cluster.clone()).or_default().loads.push(load);
    }
    parts
}

/// Whether the file `name` in `folder` is missing, empty or an earlier report.
pub fn may_replace(folder: &Path, name: &str) -> bool {
    const BYTES_UP_TO_MARK: u64 = 256;

    let head = Source::working_tree(folder).head(name, BYTES_UP_TO_MARK).unwrap_or_default();
    head.is_empty() || source::decode_lossy(&head).contains(MARK)
}
