//! Saves the pools that an input declares.
//!
//! 1. [`crate::pools`] turns the input into fragments of topology, or [`deployment`] finds them.
//! 2. [`prepare`] gathers the fragments by cluster, makes one file of each cluster's, and tries
//!    those files on the repository.
//! 3. The caller saves the edits, or shows them.

mod consequences;
mod deployment;
mod file;
mod planned;

pub use deployment::read_deployment;
use file::Importer;
pub use file::Purpose;
pub use planned::{Planned, planned};

use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result};
use crate::pools::{Naming, Reading};
use crate::source::Edit;

pub struct ImportOptions<'a> {
    pub naming: Naming,
    /// `--cluster`.
    pub wanted_clusters: &'a [String],
    /// The name of the file in each cluster's folder. The default is the source's.
    pub file_name: Option<Name>,
    pub purpose: Purpose,
}

/// An import that was tried, and is not saved yet.
pub struct PreparedImport {
    pub clusters: Vec<String>,
    /// One for each cluster.
    pub edits: Vec<Edit>,

    /// A warning for each app that is left without its pool.
    pub stranded: Findings,
}

pub fn prepare(
    repository: &Repository,
    reading: &Reading,
    options: &ImportOptions,
    findings: &mut Findings,
) -> Result<PreparedImport> {
    let topologies = options.naming.gather(
        &reading.fragments,
        options.wanted_clusters,
        repository.only_cluster(),
    )?;
    let file_name = match &options.file_name {
        Some(name) => name.as_str(),
        None => reading.source.name(),
    };
    let importer = Importer {
        repository,
        source: reading.source,
        file_name,
        state_id: reading.state_id.as_deref(),
        purpose: options.purpose,
    };

    for cluster in repository.clusters.keys() {
        if is_selected(options.wanted_clusters, cluster)
            && !topologies.contains_key(cluster.as_str())
        {
            findings.extend(importer.left_the_state(cluster)?);
        }
    }

    let mut clusters = Vec::new();
    let mut edits = Vec::new();
    for (cluster, topology) in topologies {
        let file = importer.file_for(&cluster, topology, &reading.fragments)?;
        findings.extend(file.unknown_pools);
        if let Some(removal) = file.removal {
            findings.push(removal);
        }
        clusters.push(cluster.to_string());
        edits.push(file.edit);
    }

    let after = repository.with_edits(&edits)?;
    let stranded = consequences::check(&after, &clusters, &edits)?;
    Ok(PreparedImport { clusters, edits, stranded })
}
