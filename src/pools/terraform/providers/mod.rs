//! Each cloud's cluster and pool resources, one file a cloud.

pub mod aws;
mod azure;
mod digitalocean;
mod google;
mod scaleway;

use super::resource::ResourceInstance;
use crate::config::topology::Platform;
use crate::pools::draft::{self, PoolDraft};
use crate::pools::fragment::{ClusterRef, Fragment, PoolResource};
use crate::pools::unknown::{doubt_in, is_unknown, nested_attribute};
use crate::yaml::Node;

pub const PROVIDERS: [Provider; 5] =
    [google::PROVIDER, aws::PROVIDER, azure::PROVIDER, scaleway::PROVIDER, digitalocean::PROVIDER];

pub struct Provider {
    pub cluster_type: &'static str,
    /// The types of its separate pools.
    pub pool_types: &'static [&'static str],
    /// Those of the other resources that it looks at.
    other_types: &'static [&'static str],
    pub link: ClusterLink,
    /// The arguments that are read of all those types.
    pub arguments: &'static str,
    /// Those of a cluster that decide which pools it has.
    deciding: &'static [&'static str],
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
    /// Every resource of the input that is read.
    pub all: &'a [ResourceInstance],
}

impl Provider {
    pub fn has_type(&self, resource_type: &str) -> bool {
        resource_type == self.cluster_type
            || self.pool_types.contains(&resource_type)
            || self.other_types.contains(&resource_type)
    }

    pub fn describe(&self, cluster: &ClusterResources) -> Vec<Fragment> {
        let mut fragments = Vec::new();

        if let Some(resource) = cluster.resource {
            let inline = (self.describe_cluster)(resource, cluster).into_iter();
            fragments.extend(inline.map(|fragment| self.with_block_of(resource, fragment)));

            let mut deciding =
                self.deciding.iter().filter_map(|path| nested_attribute(&resource.values, path));
            let undecided = |value: &Node| {
                value.one_or_many().iter().filter(|item| is_unknown(item)).find_map(doubt_in)
            };
            if let Some(doubt) = deciding.find_map(undecided) {
                fragments.push(cluster.pool_fragment("more-pools", &PoolDraft::in_doubt(doubt)));
            }
        }

        // Whatever the cluster itself hangs on holds, since there is a cluster to judge.
        let of_cluster = cluster.resource.and_then(|resource| resource.doubt.as_ref());
        for pool in &cluster.pools {
            let exists_with_cluster = pool
                .doubt
                .as_ref()
                .zip(of_cluster)
                .is_some_and(|(own, other)| own.cause == other.cause);
            let described = (self.describe_pool)(pool, cluster).into_iter();
            fragments.extend(described.map(|fragment| {
                let is_sure = exists_with_cluster && pool.key.is_none();
                let fragment = if is_sure { fragment } else { pool.vouch_for(fragment) };
                let resource = PoolResource {
                    resource_type: pool.resource_type.clone(),
                    values: pool.values.clone(),
                    planned_actions: pool.actions.clone(),
                };
                Fragment { resource: Some(resource), ..fragment }
            }));
        }
        fragments
    }

    /// A pool inside the resource of its cluster has the arguments of a separate one.
    fn with_block_of(&self, cluster: &ResourceInstance, fragment: Fragment) -> Fragment {
        let Some((name, _)) = fragment.pool() else { return fragment };
        let mut blocks = ["default_node_pool", "node_pool"]
            .into_iter()
            .flat_map(|key| cluster.values.items_at(key));
        let own = blocks.find(|block| block.text_at("name") == Some(name));

        let resource = PoolResource {
            resource_type: self.pool_types.first().copied().unwrap_or_default().into(),
            values: own.cloned().unwrap_or_default(),
            planned_actions: cluster.actions.clone(),
        };
        Fragment { resource: Some(resource), ..fragment }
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

    /// One of the pools that a setting of the cluster brings. `inline` names a pool of its own
    /// resource.
    fn built_in_pool(&self, platform: Platform, name: &str, inline: Option<&str>) -> Fragment {
        let is_taken = inline == Some(name)
            || self.pools.iter().any(|pool| pool.pool_name(aws::name_prefix(pool)) == name);
        draft::built_in_pool(&self.reference, platform, name, is_taken)
    }

    fn pool_fragment(&self, name: &str, draft: &PoolDraft) -> Fragment {
        draft.to_fragment(&self.reference, name)
    }
}
