//! AKS: a cluster's default pool, and separate pools.

use std::collections::BTreeSet;

use super::{ClusterLink, ClusterResources, Provider};
use crate::config::topology::Platform;
use crate::k8s::label;
use crate::k8s::taint::Taint;
use crate::pools::attributes::{Bearing, add_labels, add_taints, doubt_assumptions};
use crate::pools::draft::{NodeCount, PoolDraft};
use crate::pools::fragment::Fragment;
use crate::pools::taint::DraftTaint;
use crate::pools::terraform::resource::ResourceInstance;
use crate::pools::unknown::{attribute, is_unknown, known, known_list, name_from};
use crate::yaml::Node;

pub const PROVIDER: Provider = Provider {
    cluster_type: "azurerm_kubernetes_cluster",
    pool_types: &["azurerm_kubernetes_cluster_node_pool"],
    other_types: &[],
    link: ClusterLink::Named("kubernetes_cluster_id"),
    arguments: "name location resource_group_name default_node_pool node_provisioning_profile \
        kubernetes_cluster_id mode vm_size priority os_type gpu_instance node_labels node_taints zones \
        availability_zones max_pods node_count min_count max_count auto_scaling_enabled \
        enable_auto_scaling",
    deciding: &["node_provisioning_profile.0.mode"],
    describe_cluster,
    describe_pool,
};

const ASSUMED: [(&str, Bearing); 6] = [
    (
        "priority",
        Bearing::Taint(&["kubernetes.azure.com/scalesetpriority", "kubernetes.azure.com/priority"]),
    ),
    ("only_critical_addons_enabled", Bearing::Taint(&[])),
    ("vm_size", Bearing::Labels(&[label::ARCH])),
    ("os_type", Bearing::Labels(&[label::OS])),
    ("auto_scaling_enabled", Bearing::Size),
    ("enable_auto_scaling", Bearing::Size),
];

const MODE: &str = "kubernetes.azure.com/mode";
const DEFAULT_POOL: &str = "default_node_pool.0";

fn describe_cluster(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    let mut fragments = vec![cluster.platform_fragment(Platform::Aks)];

    if let Some(pool) = resource.values.dig(DEFAULT_POOL) {
        let mut draft = draft(pool, resource.expression(DEFAULT_POOL), cluster);
        draft.platform_labels.insert(MODE.into(), "system".into());
        let name = pool.get("name").and_then(name_from).unwrap_or_else(|| "default".into());
        fragments.push(cluster.pool_fragment(&name, &draft));
    }

    if known(&resource.values, "node_provisioning_profile.0.mode") == Some("Auto") {
        // Without its default NodePools, the cluster has others that Terraform does not show.
        let has_defaults =
            known(&resource.values, "node_provisioning_profile.0.default_node_pools")
                != Some("None");
        let name = if has_defaults { "default" } else { "auto-provisioned" };
        fragments.push(cluster.built_in_pool(
            Platform::Aks,
            name,
            known(&resource.values, "default_node_pool.0.name"),
        ));
    }
    fragments
}

fn describe_pool(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    let mut draft = draft(&resource.values, resource.expressions.as_ref(), cluster);
    if !resource.values.get("mode").is_some_and(is_unknown) {
        draft
            .platform_labels
            .insert(MODE.into(), known(&resource.values, "mode").unwrap_or("User").to_lowercase());
    }

    vec![
        cluster.platform_fragment(Platform::Aks),
        cluster.pool_fragment(&resource.pool_name("name"), &draft),
    ]
}

/// `expressions` is what the configuration sets for the pool, where the input is a plan.
fn draft(pool: &Node, expressions: Option<&Node>, cluster: &ClusterResources) -> PoolDraft {
    let mut draft = PoolDraft {
        zones: zones(pool, cluster),
        nodes: node_count(pool),
        max_pods: pool.int_at("max_pods").filter(|pods| *pods > 0),
        gpu: known(pool, "gpu_instance").map(|_| Node::map([("shared", Node::bare(true))])),
        spot: known(pool, "priority") == Some("Spot"),
        generated_name: attribute(pool, "name").is_some_and(is_unknown),
        span: pool.span.clone(),
        ..PoolDraft::default()
    };

    // Unset labels are unknown in a plan too, and only the configuration tells the two apart.
    let labels = attribute(pool, "node_labels");
    let is_unset = expressions.is_some_and(|block| attribute(block, "node_labels").is_none());
    if !is_unset || labels.and_then(Node::as_map).is_some() {
        add_labels(&mut draft, labels);
    }

    add_taints(&mut draft, attribute(pool, "node_taints"));
    if pool.is_true_at("only_critical_addons_enabled") {
        draft.taints.insert(DraftTaint::Valid(Taint::no_schedule("CriticalAddonsOnly", "true")));
    }

    if let Some(vm_size) = known(pool, "vm_size") {
        draft.machine_types.insert(vm_size.into());
        if is_arm(vm_size) {
            draft.arch = Some(label::ARM64.into());
        }
    }
    if known(pool, "os_type") == Some("Windows") {
        draft.os = Some(label::WINDOWS.into());
    }

    doubt_assumptions(&mut draft, pool, &ASSUMED);
    draft
}

/// Arm sizes have a `p` among their features: `Standard_D4ps_v5`.
fn is_arm(vm_size: &str) -> bool {
    vm_size.split('_').nth(1).is_some_and(|features| features.contains('p'))
}

/// The zones as the nodes' label has them: `westeurope-1` for zone `1` of `West Europe`.
fn zones(pool: &Node, cluster: &ClusterResources) -> BTreeSet<String> {
    let Some(location) = cluster.resource.and_then(|resource| known(&resource.values, "location"))
    else {
        return BTreeSet::new();
    };
    let region = location.replace(' ', "").to_lowercase();

    let mut numbers = known_list(pool, "zones");
    numbers.extend(known_list(pool, "availability_zones"));
    numbers.iter().map(|number| format!("{region}-{number}")).collect()
}

fn node_count(pool: &Node) -> NodeCount {
    if pool.is_true_at("auto_scaling_enabled") || pool.is_true_at("enable_auto_scaling") {
        NodeCount::between(pool.int_at("min_count"), pool.int_at("max_count"))
    } else {
        NodeCount::fixed(pool.int_at("node_count"))
    }
}
