//! AKS: a cluster's default pool, and separate pools.

use super::envelope::Resource;
use super::{Family, Provider};
use crate::config::topology::Platform;
use crate::features::import::Item;
use crate::features::import::draft::{Draft, known, known_list};
use crate::yaml::Node;

pub const PROVIDER: Provider = Provider {
    cluster_type: "azurerm_kubernetes_cluster",
    pool_type: "azurerm_kubernetes_cluster_node_pool",
    link: "kubernetes_cluster_id",
    cluster,
    pool: |resource, family| {
        items(&resource.values, resource.expressions.as_ref(), &resource.pool_name("name"), family)
    },
};

fn cluster(resource: &Resource, family: &Family) -> Vec<Item> {
    let block = resource
        .expressions
        .as_ref()
        .and_then(|expressions| expressions.dig("default_node_pool.0"));
    match resource.values.dig("default_node_pool.0") {
        Some(pool) => items(pool, block, known(pool, "name").unwrap_or("default"), family),
        None => vec![Item::platform(&family.owner, Platform::Aks)],
    }
}

fn items(pool: &Node, block: Option<&Node>, name: &str, family: &Family) -> Vec<Item> {
    let mut draft = Draft::default();
    // Unset labels are unknown in a plan too.
    let labels = pool.get("node_labels");
    draft.add_labels(labels.filter(|labels| {
        labels.as_map().is_some() || block.is_none_or(|block| block.get("node_labels").is_some())
    }));
    draft.add_taints(pool.get("node_taints"));
    draft.taints.extend(
        pool.is_true_at("only_critical_addons_enabled")
            .then(|| "CriticalAddonsOnly=true:NoSchedule".into()),
    );
    draft.spot = known(pool, "priority") == Some("Spot");
    let size = known(pool, "vm_size");
    draft.set_machine_types(size);
    // `p` among the features of a size is Arm: `Standard_D4ps_v5`.
    draft.set_arm(
        size.and_then(|size| size.split('_').nth(1)).is_some_and(|size| size.contains('p')),
    );
    draft.set_windows(known(pool, "os_type") == Some("Windows"));
    if let Some(location) = family.cluster.and_then(|cluster| known(&cluster.values, "location")) {
        let zones =
            known_list(pool, "zones").into_iter().chain(known_list(pool, "availability_zones"));
        draft.zones = zones
            .map(|zone| format!("{}-{zone}", location.replace(' ', "").to_lowercase()))
            .collect();
    }
    let scales = pool.is_true_at("auto_scaling_enabled") || pool.is_true_at("enable_auto_scaling");
    let (min, max) = if scales { ("min_count", "max_count") } else { ("node_count", "node_count") };
    draft.set_size(pool.int_at(min), pool.int_at(max));
    vec![Item::platform(&family.owner, Platform::Aks), draft.into_item(&family.owner, name)]
}
