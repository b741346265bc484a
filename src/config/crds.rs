//! The CRDs that a cluster's `crds` names.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::placeholders::Placeholders;
use super::topology::Cluster;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::crd::{Crds, is_crd};
use crate::k8s::manifest;
use crate::source::{MANIFEST_EXTENSIONS, Source};

/// The CRDs under each path. Clusters share these files, which are large, so each is parsed once.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<String, Arc<CacheEntry>>>);

/// Filled outside the cache's lock, so that a cluster waits only for the files that it names.
type CacheEntry = OnceLock<Result<Crds>>;

impl Cache {
    /// All the CRDs that `cluster` names, as far as they can be read.
    pub fn of_cluster(&self, source: &Source, cluster: &Cluster, findings: &mut Findings) -> Crds {
        let mut crds = Crds::default();

        for pattern in cluster.crds.as_slice() {
            let path = Placeholders::of_cluster(&cluster.name).fill(pattern);
            let entry = self.entry(&path);
            let cached = entry.get_or_init(|| read(source, &path));

            match cached {
                Ok(more) => crds.extend(more),
                Err(faults) => findings.extend(faults.clone().or_at(pattern.span())),
            }
        }
        crds
    }

    fn entry(&self, path: &str) -> Arc<CacheEntry> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(entries.entry(path.to_owned()).or_default())
    }
}

/// The CRDs in a file, or in all the files under a folder.
fn read(source: &Source, path: &str) -> Result<Crds> {
    let mut crds = Crds::default();
    let mut faults = Findings::default();

    for file_path in source.files_under(path, MANIFEST_EXTENSIONS)? {
        let manifests = source.read_stream(&file_path).and_then(|file| manifest::all(&file));
        let Some(manifests) = faults.record(manifests) else { continue };

        for crd in manifests.into_iter().filter(is_crd) {
            faults.record(crds.add(crd));
        }
    }

    let crds = faults.into_result(crds)?;
    if crds.is_empty() {
        return Err(invalid(format!("`{path}` holds no CustomResourceDefinition")).into());
    }
    Ok(crds)
}
