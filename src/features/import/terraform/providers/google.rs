//! GKE: separate pools, inline pools, a default pool that is kept, and Autopilot.

use super::envelope::Resource;
use super::{Family, Provider};
use crate::config::topology::{Platform, Unknown};
use crate::features::import::Item;
use crate::features::import::draft::{self, Draft, known, known_list, read_taints, taint_key};
use crate::k8s::label::ARCH;
use crate::platform::is_arm_machine;
use crate::yaml::Node;

pub const PROVIDER: Provider = Provider {
    cluster_type: "google_container_cluster",
    pool_type: "google_container_node_pool",
    link: "cluster",
    cluster,
    pool,
};

const DEFAULT_POOL: &str = "default-pool";

fn cluster(resource: &Resource, family: &Family) -> Vec<Item> {
    let values = &resource.values;
    if values.is_true_at("enable_autopilot") {
        return vec![Item::platform(&family.owner, Platform::GkeAutopilot)];
    }
    let mut items = vec![Item::platform(&family.owner, Platform::Gke)];
    let removes_default = values.is_true_at("remove_default_node_pool");
    let listed = values.items_at("node_pool");
    let blocks = resource
        .expressions
        .as_ref()
        .map_or(&[][..], |expressions| expressions.items_at("node_pool"));
    for (index, inline) in listed.iter().enumerate() {
        let fallback = format!("{}-{index}", resource.label);
        let name = known(inline, "name")
            .or(known(inline, "name_prefix"))
            .unwrap_or(&fallback)
            .trim_end_matches('-');
        // Once it exists, a cluster lists every pool, and goes on listing one for a while after it
        // is destroyed.
        let is_echo =
            family.pools.iter().chain(&family.former_pools).any(|pool| pool.name() == Some(name))
                || removes_default
                    && (name == DEFAULT_POOL || !family.pools.is_empty() && blocks.is_empty())
                || name.starts_with("nap-");
        if !is_echo {
            let before = resource
                .before
                .items_at("node_pool")
                .iter()
                .find(|old| known(old, "name") == Some(name));
            let block = blocks.get(index).filter(|_| blocks.len() == listed.len());
            items.push(draft(inline, before, block, family).into_item(&family.owner, name));
        }
    }
    let is_listed =
        !listed.is_empty() || family.pools.iter().any(|pool| pool.name() == Some(DEFAULT_POOL));
    if !removes_default && !is_listed {
        // GKE fills the cluster's own `node_config` in, so an unknown there stays one.
        let mut default = values.clone();
        default.remove("node_locations");
        items.push(
            draft(&default, Some(&resource.before), None, family)
                .into_item(&family.owner, DEFAULT_POOL),
        );
    }
    items
}

fn pool(resource: &Resource, family: &Family) -> Vec<Item> {
    let mut draft =
        draft(&resource.values, Some(&resource.before), resource.expressions.as_ref(), family);
    draft.generated_name = resource.has_generated_name("name_prefix");
    let platform = family.cluster.is_none().then(|| Item::platform(&family.owner, Platform::Gke));
    platform
        .into_iter()
        .chain([draft.into_item(&family.owner, &resource.pool_name("name_prefix"))])
        .collect()
}

fn draft(pool: &Node, before: Option<&Node>, block: Option<&Node>, family: &Family) -> Draft {
    let mut draft = Draft::default();
    let config = pool.dig("node_config.0").or(pool.get("node_config")).cloned().unwrap_or_default();
    let field = |key| if draft::is_unknown(&config) { Some(&config) } else { config.get(key) };
    draft.add_taints(field("taint"));
    // Unset labels are unknown in a plan too, and only the configuration tells the two apart.
    let is_unset = block
        .and_then(|block| block.dig("node_config.0"))
        .is_some_and(|config| config.get("labels").is_none());
    if !(is_unset
        && field("labels").is_some_and(draft::is_unknown)
        && !draft.unknown.contains(&Unknown::Taints))
    {
        draft.add_labels(field("labels"));
    }
    let machine = known(&config, "machine_type");
    draft.set_machine_types(machine);
    draft.set_arm(machine.is_some_and(is_arm_machine));
    draft.set_windows(
        known(&config, "image_type")
            .is_some_and(|image| image.to_uppercase().starts_with("WINDOWS")),
    );
    (draft.spot, draft.preemptible) = (config.is_true_at("spot"), config.is_true_at("preemptible"));
    let accelerator =
        config.items_at("guest_accelerator").iter().find(|gpu| gpu.int_at("count") != Some(0));
    draft.gpu = accelerator.map(|gpu| known(gpu, "type").unwrap_or("true").into());
    draft.sandbox = known(&config, "sandbox_config.0.type")
        .or(known(&config, "sandbox_config.0.sandbox_type"))
        .map(str::to_lowercase);
    add_other_taints(&mut draft, &config, before);
    let cluster = family.cluster.map(|cluster| &cluster.values);
    draft.zones = Some(known_list(pool, "node_locations"))
        .filter(|zones| !zones.is_empty())
        .unwrap_or_else(|| {
            let location =
                known(pool, "location").or(cluster.and_then(|cluster| known(cluster, "location")));
            let zone =
                location.filter(|location| location.matches('-').count() == 2).map(str::to_owned);
            cluster
                .map(|cluster| known_list(cluster, "node_locations"))
                .unwrap_or_default()
                .into_iter()
                .chain(zone)
                .collect()
        });
    let over_zones = |per_zone: Option<i64>| {
        per_zone?.checked_mul(draft.zones.len() as i64).filter(|_| !draft.zones.is_empty())
    };
    let (min, max) = match pool.dig("autoscaling.0") {
        Some(scaling) if scaling.int_at("total_max_node_count") > Some(0) => {
            (scaling.int_at("total_min_node_count"), scaling.int_at("total_max_node_count"))
        }
        Some(scaling) => (
            over_zones(scaling.int_at("min_node_count")),
            over_zones(scaling.int_at("max_node_count")),
        ),
        None => {
            [over_zones(pool.int_at("node_count").or(pool.int_at("initial_node_count"))); 2].into()
        }
    };
    draft.set_size(min, max);
    draft
}

/// `effective_taints` has those that were set outside Terraform. It is stale for any key that
/// Terraform manages or managed.
fn add_other_taints(draft: &mut Draft, config: &Node, before: Option<&Node>) {
    let mut implied = draft.implied_taints(Platform::Gke);
    if known(config, "taint_config.0.architecture_taint_behavior") == Some("NONE")
        && draft.arch.is_some()
    {
        draft.platform_taints = Some(false);
        draft.taints.extend(
            std::mem::take(&mut implied).into_iter().filter(|taint| taint_key(taint) != ARCH),
        );
    }
    let lists = [config.get("taint"), before.and_then(|before| before.dig("node_config.0.taint"))];
    let managed: Vec<_> = lists
        .into_iter()
        .flatten()
        .flat_map(Node::items)
        .filter_map(|taint| taint.text_at("key"))
        .collect();
    let effective = read_taints(config.get("effective_taints")).0.into_iter();
    draft.taints.extend(
        effective.filter(|taint| !managed.contains(&taint_key(taint)) && !implied.contains(taint)),
    );
}
