//! The CRDs that a cluster's `crds` names.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::placeholders::Placeholders;
use super::topology::Cluster;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::crd::{Crds, is_crd};
use crate::k8s::manifest;
use crate::source::{MANIFEST_EXTENSIONS, Source};

/// Clusters share CRD files, which are large: each is parsed once.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<String, Arc<OnceLock<Result<Crds>>>>>);

impl Cache {
    pub fn of_cluster(&self, source: &Source, cluster: &Cluster, findings: &mut Findings) -> Crds {
        let mut crds = Crds::default();
        for entry in cluster.crds.as_slice() {
            let path = Placeholders::of_cluster(&cluster.name).fill(entry);
            let slot = Arc::clone(
                self.0
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .entry(path.clone())
                    .or_default(),
            );
            match slot.get_or_init(|| read(source, &path)) {
                Ok(more) => crds.extend(more),
                Err(faults) => findings.extend(faults.clone().or_at(entry.span())),
            }
        }
        crds
    }
}

fn read(source: &Source, path: &str) -> Result<Crds> {
    let (mut crds, mut findings) = (Crds::default(), Findings::default());
    for path in source.files_under(path, MANIFEST_EXTENSIONS)? {
        let manifests = source.read_stream(&path).and_then(|file| manifest::all(&file));
        for manifest in findings.record(manifests).into_iter().flatten().filter(is_crd) {
            findings.record(crds.add(manifest));
        }
    }
    if findings.is_empty() && crds.is_empty() {
        findings.push(invalid(format!("`{path}` holds no CustomResourceDefinition")));
    }
    findings.into_result(crds)
}
