//! A cluster's `adopted.yaml`, before it is saved.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::defaults;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{File, Findings, Origin, Result};
use crate::placement::{self, Plan};
use crate::pools;
use crate::source::{self, Edit};
use crate::yaml::{self, Node};

const HEADING: &str = "# Written by `topogen adopt`, and yours to edit.\n";

#[derive(Clone)]
pub struct TopologyDraft {
    cluster: String,
    path: String,
    /// What an earlier adoption saved, with its data.
    saved: Option<(Arc<File>, Node)>,
    pub topology: Node,
}

impl TopologyDraft {
    pub fn open(repository: &Repository, cluster: &str) -> Result<Self> {
        let path = source::join(&repository.settings.topology, &format!("{cluster}/adopted.yaml"));
        let mut topology = Node::empty_map();
        let mut saved = None;

        if let Some(file) = repository.source.read_if_present(&path, Origin::Config)? {
            let data = yaml::parse(&file)?;
            if !data.is_null() {
                topology = data;
            }
            saved = Some((file, topology.clone()));
        }
        Ok(Self { cluster: cluster.into(), path, saved, topology })
    }

    /// A copy with these entries under `apps`.
    pub fn with_apps(&self, entries: &BTreeMap<Name, Node>) -> Self {
        let mut draft = self.clone();
        for (app, entry) in entries {
            let mut entry = entry.clone();
            defaults::cancel(&self.topology, &mut entry);
            draft.topology.set(["apps", app], entry);
        }
        draft
    }

    pub fn edit(&self) -> Result<Edit> {
        match &self.saved {
            Some((file, old)) => Edit::of(file, &yaml::edit::updated(file, old, &self.topology)?),
            None => {
                let text = HEADING.to_owned() + &yaml::emit_compact(&self.topology);
                Ok(Edit::create(self.path.clone(), text))
            }
        }
    }

    /// The repository with this saved, and the cluster as `generate` would then see it.
    pub fn resolve(&self, repository: &Repository) -> Result<(Repository, Plan)> {
        let repository = repository.with_edits([&self.edit()?])?;

        let mut faults = Findings::default();
        let Some(cluster) = pools::load(&repository, &self.cluster, &mut faults) else {
            return Err(faults);
        };
        faults.into_result(())?;

        let plan = placement::resolve(&repository, cluster, &mut Findings::default());
        Ok((repository, plan))
    }
}
