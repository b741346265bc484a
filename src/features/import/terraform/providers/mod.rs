//! Each cloud's cluster and pool resources, one file a cloud.

mod aws;
mod azure;
mod digitalocean;
mod google;
mod scaleway;

use super::resource::ResourceInstance;
use crate::config::topology::Platform;
use crate::features::import::draft::PoolDraft;
use crate::features::import::fragment::{ClusterRef, Fragment};

pub const PROVIDERS: [Provider; 5] =
    [google::PROVIDER, aws::PROVIDER, azure::PROVIDER, scaleway::PROVIDER, digitalocean::PROVIDER];

pub struct Provider {
    pub cluster_type: &'static str,
    pub pool_type: &'static str,
    pub link: ClusterLink,
    describe_cluster: fn(&ResourceInstance, &ClusterResources) -> Vec<Fragment>,
    describe_pool: fn(&ResourceInstance, &ClusterResources) -> Vec<Fragment>,
}

/// The attribute by which a pool points to its cluster.
#[derive(Clone, Copy)]
pub enum ClusterLink {
    /// It holds the cluster's name, or an id that ends in the name.
    Named(&'static str),
    /// It holds an id that says nothing of the name.
    Opaque(&'static str),
}

/// A cluster and its separate pools, as far as the input has them.
pub struct ClusterResources<'a> {
    pub reference: ClusterRef,
    /// The cluster's own resource.
    pub resource: Option<&'a ResourceInstance>,
    pub pools: Vec<&'a ResourceInstance>,
    /// Its separate pools before the plan.
    pub former_pools: Vec<&'a ResourceInstance>,
}

impl Provider {
    pub fn has_type(&self, resource_type: &str) -> bool {
        resource_type == self.cluster_type || resource_type == self.pool_type
    }

    pub fn describe(&self, cluster: &ClusterResources) -> Vec<Fragment> {
        let mut fragments = Vec::new();

        if let Some(resource) = cluster.resource {
            fragments.extend((self.describe_cluster)(resource, cluster));
        }
        for pool in &cluster.pools {
            fragments.extend((self.describe_pool)(pool, cluster));
        }
        fragments
    }
}

impl ClusterLink {
    pub fn attribute(self) -> &'static str {
        match self {
            Self::Named(attribute) | Self::Opaque(attribute) => attribute,
        }
    }
}

impl ClusterResources<'_> {
    fn platform_fragment(&self, platform: Platform) -> Fragment {
        Fragment::platform(&self.reference, platform)
    }

    fn pool_fragment(&self, name: &str, draft: &PoolDraft) -> Fragment {
        draft.to_fragment(&self.reference, name)
    }
}
