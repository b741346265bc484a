//! What scripts deploy beside the deployers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex_lite::Regex;

use super::clues::{Clues, platforms_in};
use super::label;
use super::proposal::{Cluster, Proposal, UNNAMED};
use super::survey::Survey;
use super::ties::cluster_for;
use super::trial::{Trial, entry};
use crate::diagnostic::Origin;
use crate::release::readers::{Context, parts_of};
use crate::yaml::Node;

/// A script, a target or a job with one of these words in its name is not how a cluster gets its pods.
const OF_OTHER_WORK: &str = "benchmark chaos clean cleanup delete destroy down e2e lint load remove restore \
    rollback smoke teardown test tests uninstall validate verify";

/// One with any of these in its text works on a cluster of the developer's own.
const OF_LOCAL_CLUSTERS: [&str; 6] =
    ["kind create cluster", "kind load", "minikube ", "k3d cluster", "k3d image", "docker-desktop"];

/// A whole script, or one target or job.
struct Candidate<'a> {
    path: &'a str,
    part: Option<String>,
    trial: Trial,
    clues: Clues,
}

pub fn add(context: &Context, survey: &Survey, proposal: &mut Proposal) {
    // Beside a deployer, a script matters only for what it adds to a cluster whose pools are known.
    let has_clusters = !proposal.clusters.is_empty();
    if has_clusters && proposal.clusters.values().all(|cluster| cluster.pools.is_empty()) {
        return;
    }

    let source = &context.repository.source;
    let paths = survey.scripts.par_iter().filter(|path| !is_of_other_work(path));
    let mut candidates: Vec<_> = paths.flat_map_iter(|path| candidates_in(context, path)).collect();

    // A script that calls others comes before them, and then they add nothing.
    candidates
        .sort_by_key(|candidate| std::cmp::Reverse(candidate.trial.deployment.releases.len()));

    let mut chosen = BTreeMap::<_, BTreeSet<_>>::new();
    let mut left = BTreeSet::new();
    for Candidate { path, part, trial, clues } in candidates {
        let names = match has_clusters {
            true => clusters_for(&clues, proposal),
            false => vec![clues.labels.first().map_or(UNNAMED, String::as_str).into()],
        };
        left.extend(names.is_empty().then_some(path));

        for name in names {
            let (cluster, mut trial) = (proposal.cluster(&name), trial.clone());
            trial.drop_what_is_in(&cluster.deploy);

            if trial.is_of_use() {
                cluster.clues.add_trial(source, &trial);
                let parts = chosen.entry((name, path)).or_default();
                parts.extend(part.clone());
                add_or_join(cluster, trial, parts);
            }
        }
    }

    for path in left {
        proposal.offer(
            "deploy",
            &entry("script", path),
            "nothing says which cluster it is run for",
        );
    }
}

/// A script that is for no stage and no cluster of its own serves each stage's.
fn clusters_for(clues: &Clues, proposal: &Proposal) -> Vec<String> {
    let may_be = |cluster: &Cluster| {
        !cluster.pools.is_empty() && !clues.is_of_other_cluster_than(&cluster.clues)
    };
    if let Some(name) = cluster_for(clues, proposal, may_be) {
        return vec![name];
    }

    let is_for_any =
        clues.stages().is_empty() && clues.labels.is_empty() && clues.cloud_names.is_empty();
    let stages: BTreeSet<_> = proposal.clusters.keys().map(|name| label::stages_in(name)).collect();
    if !is_for_any
        || stages.len() < proposal.clusters.len()
        || stages.iter().any(BTreeSet::is_empty)
    {
        return Vec::new();
    }
    proposal
        .clusters
        .iter()
        .filter(|(_, cluster)| may_be(cluster))
        .map(|(name, _)| name.clone())
        .collect()
}

/// The clusters whose credentials a script gets, where it writes their names out.
fn clusters_named_in(text: &str) -> Vec<String> {
    static COMMAND: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let pattern = r#"(?m)(?:update-kubeconfig.* --name[ =]|clusters get-credentials )"?(\w[\w-]*)(?:["\s]|$)"#;
        Regex::new(pattern).ok()
    });
    COMMAND
        .iter()
        .flat_map(|regex| regex.captures_iter(text))
        .map(|found| found[1].into())
        .collect()
}

/// A Makefile or a workflow has one entry, with all its parts that are for the cluster.
fn add_or_join(cluster: &mut Cluster, mut trial: Trial, parts: &BTreeSet<String>) {
    if !parts.is_empty() {
        trial.entry.set(["only"], parts.iter().map(|part| part.as_str().into()).collect::<Node>());
    }

    match cluster
        .deploy
        .iter_mut()
        .find(|other| other.entry.get("script") == trial.entry.get("script"))
    {
        Some(known) => known.join(trial),
        None => cluster.deploy.push(trial),
    }
}

fn candidates_in<'a>(context: &Context, path: &'a str) -> Vec<Candidate<'a>> {
    let source = &context.repository.source;
    let Ok(file) = source.read(path, Origin::Data) else { return Vec::new() };

    let mut parts: Vec<_> =
        parts_of(&file).into_iter().map(|(name, text)| (Some(name), text)).collect();
    if parts.is_empty() {
        parts.push((None, file.text.clone()));
    }
    parts.retain(|(name, text)| {
        !name.as_deref().is_some_and(is_of_other_work)
            && !OF_LOCAL_CLUSTERS.iter().any(|sign| text.contains(sign))
    });

    let mut candidates = Vec::new();
    for (part, text) in parts {
        let mut own = entry("script", path);
        if let Some(part) = &part {
            own.set(["only"], Node::from_iter([part.as_str().into()]));
        }

        let trial = Trial::of(context, own);
        if trial.is_of_use() && !trial.files().any(|file| label::is_local(file)) {
            let mut clues = Clues::of_file(source, path);
            clues.labels.splice(..0, part.clone().filter(|part| label::has_stage(part)));
            let name = format!("{path} {}", part.as_deref().unwrap_or_default());
            clues.platforms = platforms_in(&name, &text);
            clues.cloud_names = clusters_named_in(&text);
            clues.add_trial(source, &trial);
            candidates.push(Candidate { path, part, trial, clues });
        }
    }
    candidates
}

fn is_of_other_work(name: &str) -> bool {
    label::is_local(name)
        || label::words(name)
            .any(|word| OF_OTHER_WORK.split_whitespace().any(|other| other == word))
}
