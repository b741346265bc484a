//! A user's repository, opened: its settings, its library and the names of its clusters.

use std::collections::BTreeMap;

use super::crds;
use crate::config::library::Library;
use crate::config::settings::Settings;
use crate::config::topology::{self, Cluster};
use crate::diagnostic::{Findings, Result, invalid};
use crate::source::{Edit, Source};

pub struct Repository {
    pub source: Source,
    pub settings: Settings,
    pub library: Library,
    pub crds: crds::Cache,
    /// Each cluster's files.
    pub clusters: BTreeMap<String, Vec<String>>,
}

impl Repository {
    pub fn open(source: Source) -> Result<Self> {
        let settings = Settings::load(&source)?;
        let clusters = topology::discover(&source, &settings.topology)?;
        let library = Library::new(&source, &settings.templates);
        Ok(Self { source, settings, library, crds: crds::Cache::default(), clusters })
    }

    /// The repository as it would be with these files saved.
    pub fn with_edits<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Result<Self> {
        Self::open(self.source.with_edits(edits))
    }

    /// The clusters that `--cluster` names, or else all.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<&str>> {
        if self.clusters.is_empty() {
            let finding =
                invalid(format!("there are no clusters in `{}/`", &*self.settings.topology));
            return Err(finding
                .help("start with `topogen init`, `topogen import` or `topogen adopt`")
                .into());
        }
        let unknown: Findings = (wanted.iter().filter(|name| !self.clusters.contains_key(*name)))
            .map(|name| {
                invalid(format!("unknown cluster `{name}`")).suggest(name, self.clusters.keys())
            })
            .collect();
        unknown.into_result(
            self.clusters
                .keys()
                .filter(|name| is_selected(wanted, name))
                .map(String::as_str)
                .collect(),
        )
    }

    pub fn load(&self, name: &str, findings: &mut Findings) -> Option<Cluster> {
        let mut own = Findings::default();
        let cluster = topology::load(&self.source, name, self.clusters.get(name)?, &mut own);
        findings.extend(own.map(|finding| finding.cluster(name)));
        cluster
    }
}

/// An empty filter selects everything.
pub fn is_selected(wanted: &[String], name: &str) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| wanted == name)
}
