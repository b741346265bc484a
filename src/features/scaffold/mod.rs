//! The files that a new repository or cluster starts with.

mod like;

use crate::config::repository::Repository;
use crate::config::settings;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, invalid};
use crate::source::{self, Edit};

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

pub struct Scaffold {
    /// The new cluster's file.
    pub cluster: Edit,
    /// `topogen.toml`, for a repository that is new.
    settings: Option<Edit>,
}

impl Scaffold {
    pub fn into_edits(self) -> Vec<Edit> {
        match self.settings {
            Some(settings) => vec![self.cluster, settings],
            None => vec![self.cluster],
        }
    }
}

/// The files for the one cluster that `wanted` names: an example, or with the apps of the cluster
/// `like`. A repository's first cluster needs no name.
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

    let cluster = match like {
        Some(model) => like::copy_apps(repository, model, &name, findings)?,
        None => example(repository, &name)?,
    };
    Ok(Scaffold { cluster, settings: first_settings(repository)? })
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

fn example(repository: &Repository, name: &str) -> Result<Edit> {
    if repository.clusters.contains_key(name) {
        return Err(invalid(format!("the cluster `{name}` exists already")).into());
    }

    let path = source::join(&repository.settings.topology, &format!("{name}.yaml"));
    Ok(Edit::create(path, EXAMPLE_CLUSTER))
}

fn first_settings(repository: &Repository) -> Result<Option<Edit>> {
    if !repository.clusters.is_empty() || repository.source.entry(settings::FILE)?.is_some() {
        return Ok(None);
    }
    Ok(Some(Edit::create(settings::FILE, SETTINGS)))
}
