//! Renames a pool in the topology, and changes no other byte.
//!
//! 1. In each file of each cluster, the pool's definition and the references to it are edited.
//! 2. The repository is tried out with those edits, since a template may name the pool too.
//! 3. `impact` says what the edits do to each component.

mod file;

use std::collections::{BTreeMap, BTreeSet};

pub use file::Rename;
use file::{NewName, Renamer};

use crate::change::impact::{self, Change};
use crate::change::proof::Proof;
use crate::config::repository::Repository;
use crate::config::topology::{self, Cluster};
use crate::diagnostic::{Findings, Origin, Result, Rule, Severity, invalid};
use crate::pools;
use crate::source::Edit;
use crate::verify::Delivery;
use crate::yaml;

/// A rename, and what it would do.
pub struct Renaming {
    pub edits: Vec<Edit>,
    /// The components that it does more to than rename their pool.
    pub disruptions: Vec<Change>,
    /// An error for each that it strands. With any, the edits must not be saved.
    pub findings: Findings,
}

#[derive(Default)]
struct EditedClusters {
    names: Vec<String>,
    edits: Vec<Edit>,
}

impl Rename<'_> {
    /// Works out the rename for the `wanted` clusters, and writes nothing.
    pub fn prepare(self, repository: &Repository, wanted: &[String]) -> Result<Renaming> {
        if self.new == "all" {
            let finding =
                invalid("a pool can't be renamed to `all`: `cover: all` means every pool");
            return Err(finding.help("choose another name").into());
        }

        let EditedClusters { mut names, edits } = self.edit_clusters(repository, wanted)?;

        let renamed = repository.with_edits(&edits)?;
        let proof = Proof {
            delivery: Delivery::Assumed,
            before: repository,
            after: &renamed,
            assumed_files: &BTreeMap::new(),
            renderer: None,
        };
        let changes = proof.changes();
        changes.new_faults.into_result(())?;

        // Another cluster may read an edited file through a link.
        names.extend(changes.values.into_keys().map(|id| id.cluster));

        let Ok(mut disruptions) =
            impact::between(repository, &renamed, &names, None, &BTreeMap::new())
                .map(|impact| impact.changes)
        else {
            let finding = Rule::LeftAlone
                .finding("the topology has faults, so what this restarts or strands is not known");
            let finding = finding.severity(Severity::Warning).help("`topogen check` lists them");
            return Ok(Renaming { edits, disruptions: Vec::new(), findings: finding.into() });
        };
        disruptions.retain(|change| !change.effects.is_empty());

        let help =
            "it selects or tolerates the old name by hand: give it `pool` in place of that first";
        let stranded = disruptions.iter().filter_map(Change::stranding);
        let findings = stranded.map(|finding| finding.help(help)).collect();
        Ok(Renaming { edits, disruptions, findings })
    }

    /// Edits each cluster that has the pool or refers to it. There must be at least one.
    fn edit_clusters(self, repository: &Repository, wanted: &[String]) -> Result<EditedClusters> {
        let mut edited = EditedClusters::default();
        let mut known_pools = BTreeSet::new();
        let mut faults = Findings::default();

        for name in repository.select(wanted)? {
            let Some(cluster) = pools::load(repository, name, &mut faults) else { continue };
            known_pools.extend(cluster.pools.keys().cloned());

            let edits = faults.record(self.edit_cluster(repository, &cluster)).unwrap_or_default();
            if !edits.is_empty() {
                edited.names.push(name.to_owned());
                edited.edits.extend(edits);
            }
        }

        // References to a pool that is gone are what this rename may be mending.
        faults.retain(|fault| fault.rule != Rule::UnknownPool);
        if faults.is_empty() && edited.edits.is_empty() {
            let finding = invalid(format!("unknown pool `{}`", self.old));
            faults.push(finding.suggest(self.old, known_pools));
        }
        faults.into_result(edited)
    }

    fn edit_cluster(self, repository: &Repository, cluster: &Cluster) -> Result<Vec<Edit>> {
        let new_name =
            if cluster.pools.contains_key(self.new) { NewName::Taken } else { NewName::Free };

        // References may move to a pool that exists, even where the old one is gone.
        if !cluster.pools.contains_key(self.old) && new_name == NewName::Free {
            return Ok(Vec::new());
        }
        self.check_definition(cluster, new_name)?;

        let mut edits = Vec::new();
        let mut faults = Findings::default();
        for path in repository.clusters.get(&cluster.name).map(Vec::as_slice).unwrap_or_default() {
            let file = repository.source.read(path, Origin::Config)?;
            let Some(root) = yaml::parse_own(&file, &mut faults) else { continue };

            match Renamer::new(self, &file, &root).edit(new_name) {
                Ok(Some(edit)) => edits.push(edit),
                Ok(None) => {}
                Err(refusal) => faults.extend(refusal),
            }
        }
        faults.into_result(edits)
    }

    /// Refuses to merge a declared pool into another, or to rename one that an import wrote.
    fn check_definition(self, cluster: &Cluster, new_name: NewName) -> Result<()> {
        let Self { old, new, .. } = self;
        let Some(pool) = cluster.pools.get(old) else { return Ok(()) };
        let is_imported = pool
            .span()
            .is_some_and(|span| !span.file.is_quotable() || topology::is_imported(&span.file.text));

        let refusal = if new_name == NewName::Taken && !pool.inferred {
            invalid(format!("`{}` has a pool `{new}` already", cluster.name))
                .help("to move apps there, change their `pool`")
        } else if is_imported {
            invalid(format!("the pool `{old}` is imported")).help(
                "rename it at its source, and import that again unless it is under `poolsFrom`; this \
                 command then updates the references",
            )
        } else {
            return Ok(());
        };
        Err(refusal.at(pool.span()).cluster(&cluster.name).into())
    }
}
