//! A user's repository, opened: its settings, its library and the names of its clusters.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::topology::Deploy;
use crate::config::crds;
use crate::config::library::Library;
use crate::config::placeholders::Placeholders;
use crate::config::settings::Settings;
use crate::config::topology::{self, Cluster};
use crate::diagnostic::{Finding, Findings, Result, invalid};
use crate::hcl::ParsedFiles;
use crate::source::Inputs;
use crate::source::{self, Edit, Source};
use crate::yaml::Located;

#[derive(Clone)]
pub struct Repository {
    pub source: Source,
    pub settings: Arc<Settings>,
    pub library: Arc<Library>,
    pub crds: Arc<crds::Cache>,
    pub terraform_files: Arc<ParsedFiles>,
    /// Each cluster's files.
    pub clusters: Arc<BTreeMap<String, Vec<String>>>,
}

impl Repository {
    pub fn open(source: Source) -> Result<Self> {
        let settings = Settings::load(&source)?;
        let clusters = topology::discover(&source, &settings.topology)?;
        let library = Library::new(&source, &settings.templates);

        Ok(Self {
            source,
            settings: settings.into(),
            library: library.into(),
            crds: Arc::default(),
            terraform_files: Arc::default(),
            clusters: clusters.into(),
        })
    }

    /// The same, where `inputs` are told of each file that is read, but for the library's and the CRDs.
    pub fn recording(&self, inputs: &Inputs) -> Self {
        Self { source: self.source.recording(inputs), ..self.clone() }
    }

    /// The repository as it would be with these files saved.
    pub fn with_edits<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Result<Self> {
        Self::open(self.source.with_edits(edits))
    }

    /// For a revision: the same, with the other repositories of `[sources]` as they are now.
    pub fn with_other_repositories(&self) -> Result<Self> {
        let folders = self.settings.sources.values().filter(|target| !target.contains("://"));
        Self::open(self.source.with_checkouts(folders.map(|folder| source::normalize(folder))))
    }

    /// The clusters that `--cluster` names, or else all.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<&str>> {
        if self.clusters.is_empty() {
            let message =
                format!("there are no clusters in `{}/`", self.settings.topology.as_str());
            let help = "start with `topogen init`, `topogen import` or `topogen adopt`";
            return Err(invalid(message).help(help).into());
        }

        let mut faults = Findings::default();
        for name in wanted {
            if !self.clusters.contains_key(name) {
                let finding = invalid(format!("unknown cluster `{name}`"));
                faults.push(finding.suggest(name, self.clusters.keys()));
            }
        }

        let names = self.clusters.keys().map(String::as_str);
        faults.into_result(names.filter(|name| is_selected(wanted, name)).collect())
    }

    /// Where a cluster's deployment starts. Empty where only its `helm` blocks say what it runs.
    pub fn deploy_of<'a>(&'a self, cluster: &'a Cluster) -> &'a [Located<Deploy>] {
        cluster.deploy.as_deref().unwrap_or(&self.settings.deploy)
    }

    /// A path of an entry of `deploy` or `poolsFrom`, with `{cluster}` filled in. It must exist.
    pub fn existing_path(&self, pattern: &Located<String>, cluster: &str) -> Result<String> {
        let path = source::normalize(&Placeholders::of_cluster(cluster).fill(pattern));
        if self.source.exists(&path) {
            return Ok(path);
        }

        let finding = invalid(format!("there is no file or folder `{path}`")).at(pattern.span());
        Err(finding.help("paths start at the repository's root").into())
    }

    /// The way from the root up to the top of its git checkout; empty if that is the root.
    pub fn top_of_checkout(&self) -> String {
        let prefix = source::checkout_prefix(self.source.root());
        source::normalize(&source::path_between(&prefix, ""))
    }

    /// The name of the repository's cluster, where it has just one.
    pub fn only_cluster(&self) -> Option<&str> {
        if self.clusters.len() > 1 {
            return None;
        }
        self.clusters.keys().next().map(String::as_str)
    }

    /// The error for a new cluster whose files would be another's on macOS or Windows.
    pub fn differs_only_in_case(&self, name: &str) -> Option<Finding> {
        let mut known = self.clusters.keys();
        let twin = known.find(|known| known.eq_ignore_ascii_case(name) && *known != name)?;
        Some(invalid(format!("`{name}` and the cluster `{twin}` differ only in case")))
    }
}

/// Whether a filter such as `--cluster` lets `name` through. An empty one selects everything.
pub fn is_selected(wanted: &[String], name: &str) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| wanted == name)
}
