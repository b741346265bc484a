//! What the HTML report shows of a fleet, and which files it may replace.

use std::path::Path;

use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result};
use crate::features::query::{self, Overview};
use crate::features::verify::{Delivery, Input, Verifier};
use crate::generate;
use crate::generate::drift::FileChange;
use crate::release::Renderer;
use crate::source::{self, Source};

/// Stands near the top of each report, and so tells it from a user's file.
pub const MARK: &str = r#"<meta name="generator" content="topogen">"#;

pub struct FleetReport {
    pub clusters: Vec<Overview>,
    pub findings: Findings,
}

/// Describes the `wanted` clusters, with the findings of `check`. Given Helm, it adds those of
/// `verify`.
pub fn gather(
    repository: &Repository,
    wanted: &[String],
    renderer: Option<&Renderer>,
) -> Result<FleetReport> {
    let clusters = query::overviews(repository, wanted)?;

    let mut findings = check(repository, wanted);
    if let Some(renderer) = renderer {
        findings.extend(verify(repository, wanted, renderer)?);
    }
    Ok(FleetReport { clusters, findings: findings.distinct() })
}

fn check(repository: &Repository, wanted: &[String]) -> Findings {
    match generate::drift(repository, wanted) {
        Ok((drift, mut findings)) => {
            findings.extend(drift.changes.iter().map(FileChange::finding));
            findings
        }
        Err(errors) => errors,
    }
}

fn verify(repository: &Repository, wanted: &[String], renderer: &Renderer) -> Result<Findings> {
    let verifier = Verifier::new(
        repository,
        Input::Apps { renderer, since: None, delivery: Delivery::AsDeployed },
        &[],
    );
    let verification = verifier.clusters(&repository.select(wanted)?);

    renderer.was_not_interrupted()?;
    Ok(verification.findings)
}

/// Whether the file `name` in `folder` is missing, empty or an earlier report.
pub fn may_replace(folder: &Path, name: &str) -> bool {
    const BYTES_UP_TO_MARK: u64 = 256;

    let head = Source::working_tree(folder).head(name, BYTES_UP_TO_MARK).unwrap_or_default();
    head.is_empty() || source::decode_lossy(&head).contains(MARK)
}
