//! The files that a new repository or cluster starts with.

mod deploy;
mod like;

use std::collections::BTreeMap;

use deploy::Proposal;

use crate::config::repository::Repository;
use crate::config::settings;
use crate::config::topology::Name;
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::{Findings, Result, invalid};
use crate::source::{self, Edit};
use crate::yaml::{self, Node};

const SETTINGS: &str = "\
# The format of topogen's files in this repository.
version = 1

# These are the defaults.
# topology = \"topology\"
# templates = \"templates\"
# output = \"generated\"
# valuesFile = \"{cluster}/{app}/values.yaml\"
";

const EXAMPLE_CLUSTER: &str = "\
platform: kubernetes # or gke, gke-autopilot, eks, aks

pools:
  general:
    labels: {workload: general}
  ingress:
    labels: {dedicated: ingress}
    taints: [\"dedicated=ingress:NoSchedule\"]

apps:
  web:
    profile: plain # the chart takes nodeSelector and tolerations at its top level
    pool: ingress
";

const DEPLOYED_CLUSTER: &str = "\
# `topogen import` adds this cluster's pools, from its nodes or from Terraform.

# Where its deployment starts, as far as `topogen init` could tell.
";

pub struct Scaffold {
    /// The new clusters' files, and then `topogen.toml` for a repository that is new.
    pub edits: Vec<Edit>,
    pub next_step: String,
}

/// The files for the one cluster that `wanted` names: with the apps of the cluster `like`, with the
/// deployment that the repository shows, or else an example. A new repository needs no name.
pub fn new_cluster(
    repository: &Repository,
    wanted: &[String],
    like: Option<&str>,
    findings: &mut Findings,
) -> Result<Scaffold> {
    let name = choose_name(repository, wanted, like)?;
    if let Some(finding) = repository.differs_only_in_case(&name) {
        return Err(finding.into());
    }

    let mut proposal = Proposal::default();
    if like.is_none() && repository.settings.deploy.is_empty() {
        proposal = deploy::propose(repository)?;
    }
    let settings = first_settings(repository, &proposal)?;

    let mut edits = Vec::new();
    let next_step;
    if proposal.is_empty() {
        let cluster = match like {
            Some(model) => like::copy_apps(repository, model, &name, findings)?,
            None => cluster_file(repository, &name, EXAMPLE_CLUSTER)?,
        };
        next_step = format!("edit {}, and run `topogen generate`", cluster.path);
        edits.push(cluster);
    } else {
        let clusters = proposed_clusters(proposal, wanted.first());
        let first = clusters.keys().next().map_or("", String::as_str);
        next_step = format!(
            "run `kubectl get nodes -o yaml | topogen import nodes - --cluster {first}`, and then \
             `topogen verify`"
        );

        for (name, entries) in clusters {
            let deploy = yaml::emit(&Node::map([("deploy", Node::from_iter(entries))]));
            edits.push(cluster_file(repository, &name, &(DEPLOYED_CLUSTER.to_owned() + &deploy))?);
        }
    }

    edits.extend(settings);
    Ok(Scaffold { edits, next_step })
}

/// The `deploy` entries of the `wanted` cluster, or else of each cluster that the repository shows.
fn proposed_clusters(
    mut proposal: Proposal,
    wanted: Option<&String>,
) -> BTreeMap<String, Vec<Node>> {
    if let Some(name) = wanted {
        let mut entries = proposal.by_cluster.remove(name).unwrap_or(proposal.unnamed);
        if entries.is_empty() {
            entries = proposal.by_cluster.into_values().next().unwrap_or_default();
        }
        return BTreeMap::from([(name.clone(), entries)]);
    }

    if proposal.by_cluster.is_empty() {
        return BTreeMap::from([("in-cluster".into(), proposal.unnamed)]);
    }
    proposal.by_cluster
}

fn choose_name(repository: &Repository, wanted: &[String], like: Option<&str>) -> Result<Name> {
    let name = match (wanted, like) {
        ([name], _) => name,
        ([], None) if repository.clusters.is_empty() => "example",
        ([], None) => {
            let finding = invalid("this repository has clusters already");
            return Err(finding.help("add one with `--cluster NAME`").into());
        }
        _ => return Err(invalid("name the one new cluster with `--cluster`").into()),
    };
    Ok(name.parse().map_err(invalid)?)
}

fn cluster_file(repository: &Repository, name: &str, text: &str) -> Result<Edit> {
    if repository.clusters.contains_key(name) {
        return Err(invalid(format!("the cluster `{name}` exists already")).into());
    }

    let path = source::join(&repository.settings.topology, &format!("{name}.yaml"));
    Ok(Edit::create(path, text))
}

fn first_settings(repository: &Repository, proposal: &Proposal) -> Result<Option<Edit>> {
    if !repository.clusters.is_empty() || repository.source.entry(settings::FILE)?.is_some() {
        return Ok(None);
    }
    let mut text = SETTINGS.to_owned();
    if !proposal.own_addresses.is_empty() {
        text +=
            "\n# Applications name folders of this repository under these addresses.\n[sources]\n";
        for address in &proposal.own_addresses {
            text += &format!("{} = \".\"\n", serde_json::Value::from(without_credentials(address)));
        }
    }
    Ok(Some(Edit::create(settings::FILE, text)))
}
