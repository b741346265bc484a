//! What helmfile releases.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::label;
use super::proposal::{Proposal, UNNAMED};
use super::survey::Survey;
use super::trial::{Trial, entry};
use crate::release::readers::{Context, environments_of};
use crate::source;

/// Beside Argo CD or Flux, a helmfile mostly serves to install them.
pub fn propose(context: &Context, survey: &Survey, proposal: &mut Proposal) {
    let has_other_deployer = !proposal.clusters.is_empty();

    let mut trials = Vec::<(Option<String>, &str, Trial)>::new();
    for path in outermost_first(survey) {
        if trials.iter().any(|(_, _, trial)| trial.has_read(path)) {
            continue;
        }

        let mut environments = environments_of(context, path);
        environments.retain(|name| name != "default");
        if environments.is_empty() {
            let label = label::of_path(path).map(|label| label.name);
            trials.push((label, path, Trial::of(context, entry("helmfile", path))));
        }

        let try_in = |name: String| {
            let mut in_environment = entry("helmfile", path);
            in_environment.set(["environment"], name.as_str().into());
            (Some(name), path, Trial::of(context, in_environment))
        };
        trials.par_extend(environments.into_par_iter().map(try_in));
    }

    let is_inner =
        |path: &str| trials.iter().any(|(_, other, trial)| *other != path && trial.has_read(path));
    let inner: BTreeSet<_> =
        trials.iter().map(|(_, path, _)| *path).filter(|path| is_inner(path)).collect();
    trials.retain(|(_, path, trial)| !inner.contains(path) && !trial.is_empty());

    let has_labels = trials.iter().any(|(label, ..)| label.is_some());
    for (label, _, trial) in trials {
        match label {
            _ if has_other_deployer => proposal.offer(
                "deploy",
                &trial.entry,
                "Argo CD or Flux may have taken over its releases",
            ),
            None if has_labels => proposal.offer(
                "deploy",
                &trial.entry,
                "its path does not say which cluster it is for",
            ),
            label => proposal.cluster(label.as_deref().unwrap_or(UNNAMED)).deploy.push(trial),
        }
    }
}

/// helmfile reads all of a folder `helmfile.d` as one.
fn outermost_first(survey: &Survey) -> Vec<&str> {
    let as_start = |path| {
        Some(source::folder_of(path))
            .filter(|folder| source::name_of(folder) == "helmfile.d")
            .unwrap_or(path)
    };

    let mut paths: Vec<_> = survey.helmfiles.iter().map(|path| as_start(path)).collect();
    paths.sort_by_key(|path| {
        (path.matches('/').count(), !source::name_of(path).starts_with("helmfile"), *path)
    });
    paths.dedup();
    paths
}
