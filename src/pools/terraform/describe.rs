//! From resources to fragments of topology, wherever the resources were read.

use super::configuration::Configuration;
use super::document::Snapshot;
use super::providers::{PROVIDERS, Provider};
use super::resource::ResourceInstance;
use super::{helm_release, links, manifest_resources, output};
use crate::diagnostic::{Findings, Result};
use crate::pools::fragment::Fragment;

pub fn describe(
    snapshot: &Snapshot,
    former_resources: &[ResourceInstance],
    configuration: &Configuration,
    findings: &mut Findings,
) -> Result<Vec<Fragment>> {
    // The output is the author's own description, so it stands in for all resources.
    if let Some(output) = &snapshot.output {
        return output::fragments(output);
    }

    let mut fragments = Vec::new();
    for provider in &PROVIDERS {
        fragments.extend(describe_clusters(provider, snapshot, former_resources, configuration));
    }
    fragments.extend(manifest_resources::fragments(&snapshot.resources, findings));
    for release in
        snapshot.resources.iter().filter(|resource| resource.resource_type == helm_release::TYPE)
    {
        fragments.extend(helm_release::fragments(release, findings));
    }
    Ok(fragments)
}

fn describe_clusters(
    provider: &Provider,
    snapshot: &Snapshot,
    former_resources: &[ResourceInstance],
    configuration: &Configuration,
) -> Vec<Fragment> {
    let former_clusters = links::clusters(provider, former_resources, configuration);
    let mut fragments = Vec::new();

    for mut cluster in links::clusters(provider, &snapshot.resources, configuration) {
        for former in &former_clusters {
            if former.reference.address == cluster.reference.address {
                cluster.former_pools.extend(&former.pools);
            }
        }
        fragments.extend(provider.describe(&cluster));
    }
    fragments
}
