//! `learn --check`: whether profiles still fit today's charts.

use rayon::prelude::*;

use super::prober::LearnContext;
use super::proof;
use super::uses::{ChartUse, UsesByProfile};
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result};
use crate::release::Renderer;

/// Reports where each profile differs from the chart of each of its uses.
pub fn check_profiles(
    repository: &Repository,
    renderer: &Renderer,
    uses: &UsesByProfile,
) -> Findings {
    let mut pairs = Vec::new();
    for (name, uses) in uses {
        pairs.extend(uses.iter().map(|chart_use| (name, chart_use)));
    }
    renderer.progress.expect(pairs.len());

    let by_use: Vec<_> = pairs
        .into_par_iter()
        .map(|(name, chart_use)| {
            check_use(&LearnContext::new(repository, renderer), name, chart_use)
        })
        .collect();
    by_use.into_iter().flatten().collect()
}

fn check_use(context: &LearnContext, name: &Name, chart_use: &ChartUse) -> Findings {
    // A failure to check is reported like a difference.
    let (Ok(findings) | Err(findings)) = differences(context, name, chart_use);

    match &chart_use.user {
        Some(user) => findings.map(|finding| finding.cluster(&user.cluster).app(&user.app)),
        None => findings,
    }
}

fn differences(context: &LearnContext, name: &Name, chart_use: &ChartUse) -> Result<Findings> {
    let profile = context.repository.library.profile(&name.clone().into())?;
    let prove =
        |chart_use: &ChartUse| proof::prove(context, &profile, chart_use, chart_use.placeholders());

    let differences = prove(chart_use)?;

    // A long release name can cut a workload's name anywhere, and that is no change in the chart.
    if differences.is_empty() || prove(&chart_use.with_neutral_name())?.is_empty() {
        return Ok(Findings::default());
    }
    Ok(differences)
}
