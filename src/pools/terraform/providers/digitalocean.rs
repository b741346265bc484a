//! DigitalOcean: plain Kubernetes, with a label for the pool's name.

use super::{ClusterLink, ClusterResources, Provider};
use crate::config::topology::Platform;
use crate::k8s::label;
use crate::platform::description::DIGITALOCEAN;
use crate::pools::attributes::{Bearing, add_labels, add_taints, doubt_assumptions};
use crate::pools::draft::{NodeCount, PoolDraft};
use crate::pools::fragment::Fragment;
use crate::pools::terraform::resource::ResourceInstance;
use crate::pools::unknown::{attribute, is_unknown, known};
use crate::yaml::Node;

pub const PROVIDER: Provider = Provider {
    cluster_type: "digitalocean_kubernetes_cluster",
    pool_types: &["digitalocean_kubernetes_node_pool"],
    other_types: &[],
    link: ClusterLink::Opaque("cluster_id"),
    arguments: "name region cluster_id node_pool size labels taint auto_scale node_count min_nodes \
        max_nodes",
    deciding: &[],
    describe_cluster,
    describe_pool,
};

fn describe_cluster(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    let mut fragments = Vec::new();
    for pool in resource.values.items_at("node_pool") {
        let name = known(pool, "name").unwrap_or("default");
        fragments.push(cluster.pool_fragment(name, &draft(pool, cluster)));
    }

    fragments.push(cluster.platform_fragment(Platform::Kubernetes));
    fragments
}

fn describe_pool(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    vec![cluster.pool_fragment(&resource.pool_name("name"), &draft(&resource.values, cluster))]
}

fn draft(pool: &Node, cluster: &ClusterResources) -> PoolDraft {
    let mut draft = PoolDraft {
        name_label: Some(DIGITALOCEAN.name_label()),
        nodes: node_count(pool),
        generated_name: attribute(pool, "name").is_some_and(is_unknown),
        span: pool.span.clone(),
        ..PoolDraft::default()
    };
    add_labels(&mut draft, attribute(pool, "labels"));
    add_taints(&mut draft, attribute(pool, "taint"));
    doubt_assumptions(&mut draft, pool, &[("auto_scale", Bearing::Size)]);

    if let Some(region) = cluster.resource.and_then(|resource| known(&resource.values, "region")) {
        draft.platform_labels.insert(label::REGION.into(), region.into());
    }
    if let Some(size) = known(pool, "size") {
        draft.machine_types.insert(size.into());
    }
    draft
}

fn node_count(pool: &Node) -> NodeCount {
    if pool.is_true_at("auto_scale") {
        NodeCount::between(pool.int_at("min_nodes"), pool.int_at("max_nodes"))
    } else {
        NodeCount::fixed(pool.int_at("node_count"))
    }
}
