//! Where pools are declared, and what Terraform releases beside them.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;

use super::label;
use super::proposal::{Proposal, UNNAMED};
use super::survey::Survey;
use super::trial::{Trial, entry, first_message};
use crate::config::topology::PoolsFrom;
use crate::diagnostic::{Findings, Origin};
use crate::pools::{self, Fragment};
use crate::release::readers::Context;
use crate::source;
use crate::yaml::{self, Dialect, Node};

/// A `.tfvars` file with one of these in its name is no environment's.
const NOT_OF_AN_ENVIRONMENT: [&str; 5] = ["backend", "example", "sample", "secret", "template"];

/// A root module with one set of variables, or an eksctl file.
pub struct Place {
    entry: Node,
    /// What its path calls it.
    label: Option<String>,
}

/// One cluster's pools.
pub struct Pools {
    entry: Node,
    /// The best first.
    names: Vec<String>,
    count: usize,
}

pub fn terraform_places(context: &Context, survey: &Survey) -> Vec<Place> {
    let is_code = |file: &&String| {
        file.ends_with(".tf.json") || source::stem(file, &["tf", "tofu"]).is_some()
    };
    let folders: BTreeSet<_> =
        survey.files.iter().filter(is_code).map(|file| source::folder_of(file)).collect();

    let mut called = BTreeSet::new();
    let Ok(local_module) = Regex::new(r#"source"?\s*[=:]\s*"(\.\.?/[^"]*)""#) else {
        return Vec::new();
    };
    for path in survey.files.iter().filter(is_code) {
        let Ok(file) = context.repository.source.read(path, Origin::Data) else { continue };
        called.extend(
            local_module
                .captures_iter(&file.text)
                .map(|found| source::resolve(source::folder_of(path), &found[1])),
        );
    }

    let mut places = Vec::new();
    for folder in folders.iter().filter(|folder| {
        !called.contains(**folder) && !folder.split('/').any(|step| step == "modules")
    }) {
        let is_own = |file: &&String| {
            let nearest = folders
                .iter()
                .filter(|other| source::relative_to(other, file).is_some())
                .max_by_key(|other| other.len());
            source::name_of(file).contains(".tfvars")
                && source::stem(file, &["tfvars", "json"]).is_some()
                && nearest == Some(folder)
        };
        let is_automatic = |file: &str| {
            let name = source::name_of(file);
            source::folder_of(file) == *folder
                && (name.starts_with("terraform.tfvars") || name.contains(".auto."))
        };
        let before = places.len();

        for file in survey.files.iter().filter(is_own).filter(|file| !is_automatic(file)) {
            let inner = source::relative_to(folder, file).unwrap_or_default();
            let mut with_file = entry("terraform", folder);
            with_file.set(["varFiles"], Node::from_iter([file.as_str().into()]));

            if !NOT_OF_AN_ENVIRONMENT.iter().any(|word| inner.contains(word)) {
                places.push(Place {
                    entry: with_file,
                    label: inner.rsplit('/').find_map(label::name_in),
                });
            }
        }
        if places.len() == before {
            places.push(Place {
                entry: entry("terraform", folder),
                label: label::of_path(folder).map(|label| label.name),
            });
        }
    }
    places
}

pub fn find_pools(
    context: &Context,
    survey: &Survey,
    terraform: &[Place],
    proposal: &mut Proposal,
) -> Vec<Pools> {
    let mut configs: Vec<_> =
        survey.objects_of("eksctl.io", &["ClusterConfig"]).map(|(file, _)| file).collect();
    configs.dedup();
    let of_eksctl: Vec<_> = configs
        .iter()
        .map(|file| Place {
            entry: entry("eksctl", file),
            label: label::of_path(file).map(|label| label.name),
        })
        .collect();

    let mut found = Vec::new();
    for place in terraform.iter().chain(&of_eksctl) {
        context.renderer.progress.step(&yaml::emit_inline(&place.entry));
        let declared =
            yaml::decode::<PoolsFrom>(&place.entry, Dialect::AsTyped).and_then(|entry| {
                pools::declared_by(context.repository, &entry, "", true, &mut Findings::default())
            });

        match declared {
            Ok(fragments) => found.extend(by_cluster(place, &fragments, proposal)),
            Err(faults) => proposal.offer("poolsFrom", &place.entry, &first_message(&faults)),
        }
    }
    found
}

fn by_cluster(place: &Place, fragments: &[Fragment], proposal: &mut Proposal) -> Vec<Pools> {
    let mut clusters = BTreeMap::<_, Vec<_>>::new();
    for fragment in fragments {
        clusters.entry(fragment.cluster.identity()).or_default().push(fragment);
    }
    let untied = clusters.remove(&None).unwrap_or_default();

    if clusters.is_empty() && untied.iter().any(|fragment| fragment.pool().is_some()) {
        proposal.offer("poolsFrom", &place.entry, "it may have pools, and it names no cluster");
    }

    let mut found = Vec::new();
    for (identity, own) in &clusters {
        let declared_name = own.iter().find_map(|fragment| fragment.cluster.name.clone());
        let mut entry = place.entry.clone();
        let mut names = Vec::from_iter(place.label.clone().into_iter().chain(declared_name));

        if clusters.len() > 1 {
            entry.set(["cluster"], identity.as_deref().unwrap_or_default().into());
            names.reverse();
        }
        let count = own
            .iter()
            .chain(&untied)
            .map(|fragment| fragment.topology.entries_at("pools").count())
            .sum();
        found.push(Pools { entry, names, count });
    }
    found
}

/// Gives each source of pools to its cluster. Where no deployer has shown any, each is a cluster itself.
pub fn add_pools(found: Vec<Pools>, proposal: &mut Proposal) {
    let makes_clusters = proposal.clusters.is_empty();
    let only = proposal
        .clusters
        .keys()
        .next()
        .filter(|_| proposal.clusters.len() == 1 && found.len() == 1)
        .cloned();

    let meant: Vec<_> =
        found.iter().map(|pools| only.clone().or(proposal.meant_by(&pools.names))).collect();
    let own_names: Vec<_> = found.iter().map(|pools| pools.names.first().cloned()).collect();
    let is_unique = |all: &[Option<String>], index: usize| {
        all.iter().filter(|other| **other == all[index]).count() == 1
    };

    for (index, Pools { entry, names, count }) in found.into_iter().enumerate() {
        let name = if !makes_clusters {
            meant[index].clone().filter(|_| is_unique(&meant, index))
        } else if is_unique(&own_names, index) {
            Some(names.first().cloned().unwrap_or(UNNAMED.into()))
        } else {
            let folder = entry.children().next().and_then(Node::text).unwrap_or_default();
            let parts = label::of_cluster_folder(folder).into_iter().chain(names);
            let mut parts = Vec::from_iter(parts);
            parts.dedup();
            Some(parts.join("-"))
                .filter(|name| !proposal.clusters.contains_key(&label::as_name(name)))
        };

        match name {
            Some(name) => {
                let cluster = proposal.cluster(&name);
                cluster.pools_from.push(entry);
                cluster.pools += count;
            }
            None => proposal.offer("poolsFrom", &entry, "nothing says which cluster has its pools"),
        }
    }
}

/// A root module's releases are for the cluster whose pools it declares, or for the one of its name.
pub fn add_releases(context: &Context, places: Vec<Place>, proposal: &mut Proposal) {
    let has_clusters = !proposal.clusters.is_empty();

    for Place { entry, label } in places {
        let trial = Trial::of(context, entry);
        if !trial.releases().any(|release| release.object.kind != "module") {
            continue;
        }

        let clusters = &proposal.clusters;
        let by_pools =
            clusters.iter().find(|(_, cluster)| cluster.pools_from.contains(&trial.entry));
        let by_name = || proposal.meant_by(&Vec::from_iter(label.clone()));
        let only = || {
            let (name, cluster) =
                clusters.first_key_value().filter(|_| clusters.len() == 1 && label.is_none())?;
            (!cluster.pools_from.is_empty()).then(|| name.clone())
        };
        let own = || (!has_clusters).then(|| label.clone().unwrap_or(UNNAMED.into()));

        match by_pools.map(|(name, _)| name.clone()).or_else(by_name).or_else(only).or_else(own) {
            Some(name) => proposal.cluster(&name).deploy.push(trial),
            None => proposal.offer(
                "deploy",
                &trial.entry,
                "nothing says which cluster has its releases",
            ),
        }
    }
}
