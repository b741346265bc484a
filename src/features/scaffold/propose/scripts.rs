//! What scripts deploy beside the deployers, and the NodePools that nothing in git applies.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::clues::Clues;
use super::label;
use super::proposal::{Cluster, Proposal, UNNAMED};
use super::survey::Survey;
use super::ties::cluster_for;
use super::trial::{Trial, entry};
use crate::diagnostic::Origin;
use crate::release::readers::{Context, parts_of};
use crate::source::Source;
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
    if has_clusters && proposal.clusters.values().all(|cluster| cluster.pools_from.is_empty()) {
        return;
    }

    let source = &context.repository.source;
    let paths = survey.scripts.par_iter().filter(|path| !is_of_other_work(path));
    let mut candidates: Vec<_> = paths.flat_map_iter(|path| candidates_in(context, path)).collect();

    // A script that calls others comes before them, and then they add nothing.
    candidates
        .sort_by_key(|candidate| std::cmp::Reverse(candidate.trial.deployment.releases.len()));

    let mut chosen = BTreeMap::<_, BTreeSet<_>>::new();
    for Candidate { path, part, mut trial, clues } in candidates {
        let name = match has_clusters {
            true => cluster_for(&clues, proposal, |cluster| !cluster.pools_from.is_empty()),
            false => Some(clues.labels.first().map_or(UNNAMED, String::as_str).into()),
        };
        let Some(name) = name else {
            if chosen.insert((None, path), BTreeSet::new()).is_none() {
                proposal.offer(
                    "deploy",
                    &entry("script", path),
                    "nothing says which cluster it is run for",
                );
            }
            continue;
        };

        let cluster = proposal.cluster(&name);
        trial.drop_what_is_in(&cluster.deploy);
        if trial.is_of_use() {
            cluster.clues.add_trial(source, &trial);
            let parts = chosen.entry((Some(name), path)).or_default();
            parts.extend(part);
            add_or_join(cluster, trial, parts);
        }
    }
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
    for (part, _) in parts {
        let mut own = entry("script", path);
        if let Some(part) = &part {
            own.set(["only"], Node::from_iter([part.as_str().into()]));
        }

        let trial = Trial::of(context, own);
        if trial.is_of_use() && !trial.files().any(|file| label::is_local(file)) {
            let mut clues = clues_of_file(source, path);
            clues.labels.splice(..0, part.clone().filter(|part| label::has_stage(part)));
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

fn clues_of_file(source: &Source, path: &str) -> Clues {
    let mut clues = Clues::default();
    clues.labels.extend(label::of_path(path).map(|label| label.name));
    clues.paths.push(path.into());
    clues.add_file(source, path);
    clues
}

/// Someone applies these by hand. They count for an EKS cluster that gets no other NodePool.
pub fn add_node_pools(context: &Context, survey: &Survey, proposal: &mut Proposal) {
    let source = &context.repository.source;
    let mut files = BTreeMap::<_, usize>::new();
    for (file, _) in survey.objects_of("karpenter.sh", &["NodePool", "Provisioner"]) {
        *files.entry(file).or_default() += 1;
    }

    let trials = || proposal.clusters.values().flat_map(|cluster| &cluster.deploy);
    files.retain(|file, _| !trials().any(|trial| trial.has_read(file)));

    let has_none = |cluster: &Cluster| {
        cluster.platform.as_deref() == Some("eks")
            && !cluster.clues.mentions("karpenter.sh/v1")
            && !cluster.has_node_pools
    };
    let mut by_cluster = BTreeMap::<_, Vec<_>>::new();
    for (file, count) in files {
        if let Some(name) = cluster_for(&clues_of_file(source, file), proposal, has_none) {
            by_cluster.entry(name).or_default().push((file, count));
        }
    }

    for (name, files) in by_cluster {
        let cluster = proposal.cluster(&name);
        let paths = files.iter().map(|(file, _)| Node::from(*file));
        cluster.pools_from.push(Node::map([("manifests", paths.collect())]));
        cluster.pools += files.iter().map(|(_, count)| count).sum::<usize>();
    }
}
