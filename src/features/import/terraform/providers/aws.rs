//! EKS managed node groups.

use super::{ClusterLink, ClusterResources, Provider};
use crate::config::topology::Platform;
use crate::features::import::draft::{NodeCount, PoolDraft};
use crate::features::import::fragment::Fragment;
use crate::features::import::terraform::attributes::{add_labels, add_taints};
use crate::features::import::terraform::resource::ResourceInstance;
use crate::features::import::terraform::unknown::{known, known_list};
use crate::k8s::label;
use crate::yaml::Node;

pub const PROVIDER: Provider = Provider {
    cluster_type: "aws_eks_cluster",
    pool_type: "aws_eks_node_group",
    link: ClusterLink::Named("cluster_name"),
    describe_cluster,
    describe_pool,
};

const NAME_PREFIX: &str = "node_group_name_prefix";

fn describe_cluster(_: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    vec![cluster.platform_fragment(Platform::Eks)]
}

fn describe_pool(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    let mut draft = draft(&resource.values);
    draft.generated_name = resource.has_generated_name(NAME_PREFIX);

    vec![
        cluster.platform_fragment(Platform::Eks),
        cluster.pool_fragment(&resource.pool_name(NAME_PREFIX), &draft),
    ]
}

fn draft(pool: &Node) -> PoolDraft {
    let mut draft = PoolDraft {
        nodes: NodeCount::between(
            pool.int_at("scaling_config.0.min_size"),
            pool.int_at("scaling_config.0.max_size"),
        ),
        machine_types: known_list(pool, "instance_types"),
        spot: known(pool, "capacity_type") == Some("SPOT"),
        ..PoolDraft::default()
    };
    add_labels(&mut draft, pool.get("labels"));
    add_taints(&mut draft, pool.get("taint"));

    let image = known(pool, "ami_type").unwrap_or_default();
    let types = &draft.machine_types;
    let is_all_graviton = !types.is_empty() && types.iter().all(|name| is_graviton(name));
    if image.contains("ARM_64") || is_all_graviton {
        draft.arch = Some(label::ARM64.into());
    }
    if image.starts_with("WINDOWS") {
        draft.os = Some(label::WINDOWS.into());
    }
    draft
}

/// Graviton families have a `g` after the generation: `m7g` and `c6gn`, but not `g5`. The first,
/// `a1`, has none.
fn is_graviton(instance_type: &str) -> bool {
    let family = instance_type.split('.').next().unwrap_or_default();
    let options =
        family.trim_start_matches(char::is_alphabetic).trim_start_matches(char::is_numeric);
    family == "a1" || options.starts_with('g')
}
