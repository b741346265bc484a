//! GKE: separate pools, inline pools, a default pool that is kept, and Autopilot.

use std::collections::BTreeSet;

use super::{ClusterLink, ClusterResources, Provider};
use crate::config::topology::{Platform, Provisioner, Unknown};
use crate::k8s::label;
use crate::platform::gke;
use crate::pools::attributes::{Bearing, add_labels, add_taints, doubt_assumptions, known_taints};
use crate::pools::draft::{NodeCount, PoolDraft};
use crate::pools::fragment::Fragment;
use crate::pools::terraform::resource::ResourceInstance;
use crate::pools::unknown::{attribute, doubt_in, is_unknown, known, known_list, name_from};
use crate::yaml::Node;

pub const PROVIDER: Provider = Provider {
    cluster_type: "google_container_cluster",
    pool_types: &["google_container_node_pool"],
    other_types: &[],
    link: ClusterLink::Named("cluster"),
    arguments: "name name_prefix project location cluster enable_autopilot cluster_autoscaling \
        remove_default_node_pool node_pool node_config node_locations node_count initial_node_count \
        autoscaling max_pods_per_node default_max_pods_per_node",
    deciding: &[
        "enable_autopilot",
        "remove_default_node_pool",
        "node_pool",
        "cluster_autoscaling.0.enabled",
    ],
    describe_cluster,
    describe_pool,
};

const ASSUMED_OF_POOL: [(&str, Bearing); 3] = [
    ("node_locations", Bearing::Zones),
    ("node_count", Bearing::Size),
    ("autoscaling", Bearing::Size),
];

/// GKE taints the nodes of Arm, of Windows, of accelerators and of its sandbox.
const ASSUMED_OF_CONFIG: [(&str, Bearing); 6] = [
    ("machine_type", Bearing::Taint(&[label::ARCH, "cloud.google.com/machine-family"])),
    ("image_type", Bearing::Taint(&[label::OS])),
    ("guest_accelerator.0.count", Bearing::Taint(&[gke::ACCELERATOR])),
    ("sandbox_config", Bearing::Taint(&[gke::SANDBOX])),
    ("spot", Bearing::Labels(&["cloud.google.com/gke-spot", PROVISIONING])),
    ("preemptible", Bearing::Labels(&[gke::PREEMPTIBLE, PROVISIONING])),
];
const PROVISIONING: &str = "cloud.google.com/gke-provisioning";

const DEFAULT_POOL: &str = "default-pool";
const NAME_PREFIX: &str = "name_prefix";
/// Starts the names of the pools that node auto-provisioning makes.
const AUTO_PROVISIONED_PREFIX: &str = "nap-";

fn describe_cluster(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    if resource.values.is_true_at("enable_autopilot") {
        return vec![cluster.platform_fragment(Platform::GkeAutopilot)];
    }

    let mut fragments = vec![cluster.platform_fragment(Platform::Gke)];
    fragments.extend(inline_pools(resource, cluster));
    if has_unlisted_default_pool(resource, cluster) {
        fragments.push(default_pool(resource, cluster));
    }
    if resource.values.is_true_at("cluster_autoscaling.0.enabled") {
        let draft =
            PoolDraft { provisioner: Some(Provisioner::AutoProvisioning), ..PoolDraft::default() };
        fragments.push(cluster.pool_fragment("auto-provisioned", &draft));
    }
    fragments
}

fn describe_pool(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    let pool = GkePool {
        values: &resource.values,
        values_before: Some(&resource.values_before),
        expressions: resource.expressions.as_ref(),
    };
    let mut draft = pool.draft(cluster);
    draft.generated_name = resource.has_generated_name(NAME_PREFIX);

    let mut fragments = Vec::new();
    if cluster.resource.is_none() {
        fragments.push(cluster.platform_fragment(Platform::Gke));
    }
    fragments.push(cluster.pool_fragment(&resource.pool_name(NAME_PREFIX), &draft));
    fragments
}

/// The pools that the cluster's own resource declares, in `node_pool` blocks.
fn inline_pools(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    let listed = resource.values.items_at("node_pool");
    let listed_before = resource.values_before.items_at("node_pool");
    let blocks = node_pool_blocks(resource);

    let mut fragments = Vec::new();
    for (index, values) in listed.iter().enumerate() {
        let fallback = format!("{}-{index}", resource.local_name);
        let name = ["name", NAME_PREFIX]
            .iter()
            .find_map(|key| name_from(values.get(key)?).filter(|name| !name.is_empty()));
        let name = name.as_ref().unwrap_or(&fallback).trim_end_matches('-');
        if !is_declared_inline(name, resource, cluster)
            || (is_unknown(values) && doubt_in(values).is_some())
        {
            continue;
        }

        let pool = GkePool {
            values,
            values_before: listed_before.iter().find(|old| known(old, "name") == Some(name)),
            // Only the position ties a block to a pool, so the two lists have to be as long.
            expressions: if blocks.len() == listed.len() { blocks.get(index) } else { None },
        };
        let draft = PoolDraft {
            generated_name: known(values, "name") != Some(name),
            ..pool.draft(cluster)
        };
        fragments.push(cluster.pool_fragment(name, &draft));
    }
    fragments
}

/// The `node_pool` blocks in the configuration. Only a plan has them.
fn node_pool_blocks(resource: &ResourceInstance) -> &[Node] {
    resource.expression("node_pool").map(Node::items).unwrap_or_default()
}

/// Whether a pool that the cluster lists is also declared there.
///
/// Once it exists, a cluster lists every pool, whatever made it, and goes on listing one for a
/// while after it is destroyed.
fn is_declared_inline(name: &str, resource: &ResourceInstance, cluster: &ClusterResources) -> bool {
    let mut separate_pools = cluster.pools.iter().chain(&cluster.former_pools);
    if separate_pools.any(|pool| pool.name() == Some(name))
        || name.starts_with(AUTO_PROVISIONED_PREFIX)
    {
        return false;
    }
    if !removes_default_pool(resource) {
        return true;
    }

    let has_only_separate_pools =
        !cluster.pools.is_empty() && node_pool_blocks(resource).is_empty();
    name != DEFAULT_POOL && !has_only_separate_pools
}

fn removes_default_pool(resource: &ResourceInstance) -> bool {
    // Where the source does not tell, a pool in doubt stands for it.
    let removes = resource.values.get("remove_default_node_pool");
    removes.is_some_and(|removes| removes.as_bool() == Some(true) || doubt_in(removes).is_some())
}

fn has_unlisted_default_pool(resource: &ResourceInstance, cluster: &ClusterResources) -> bool {
    !removes_default_pool(resource)
        && resource.values.items_at("node_pool").is_empty()
        && !cluster.pools.iter().any(|pool| pool.name() == Some(DEFAULT_POOL))
}

/// The pool that GKE makes from the cluster's own attributes.
fn default_pool(resource: &ResourceInstance, cluster: &ClusterResources) -> Fragment {
    // A cluster's `node_locations` leave out its own zone, and a pool's would not.
    let mut values = resource.values.clone();
    values.remove("node_locations");

    // GKE fills in the cluster's own `node_config`, so what is unset there is really unknown.
    let pool = GkePool {
        values: &values,
        values_before: Some(&resource.values_before),
        expressions: None,
    };
    cluster.pool_fragment(DEFAULT_POOL, &pool.draft(cluster))
}

/// A pool of any of the three kinds, which all have the same attributes.
struct GkePool<'a> {
    values: &'a Node,
    /// In a plan, its attributes before the change.
    values_before: Option<&'a Node>,
    /// In a plan, what the configuration sets.
    expressions: Option<&'a Node>,
}

impl GkePool<'_> {
    fn draft(&self, cluster: &ClusterResources) -> PoolDraft {
        // Where it is unknown as a whole, `node_config` is no list.
        let config = self.values.dig("node_config.0").or(self.values.get("node_config"));
        let config = config.cloned().unwrap_or_default();

        let mut draft = machine_draft(&config);
        self.add_labels_and_taints(&mut draft, &config);
        self.add_undeclared_taints(&mut draft, &config);

        draft.zones = self.zones(cluster);
        draft.nodes = self.node_count(draft.zones.len());

        let of_cluster = cluster
            .resource
            .and_then(|resource| resource.values.int_at("default_max_pods_per_node"));
        draft.max_pods =
            self.values.int_at("max_pods_per_node").or(of_cluster).filter(|pods| *pods > 0);

        doubt_assumptions(&mut draft, self.values, &ASSUMED_OF_POOL);
        doubt_assumptions(&mut draft, &config, &ASSUMED_OF_CONFIG);
        if let Some(resource) =
            cluster.resource.filter(|_| known_list(self.values, "node_locations").is_empty())
        {
            doubt_assumptions(&mut draft, &resource.values, &[("node_locations", Bearing::Zones)]);
        }
        PoolDraft { span: self.values.span.clone(), ..draft }
    }

    fn add_labels_and_taints(&self, draft: &mut PoolDraft, config: &Node) {
        add_taints(draft, attribute(config, "taint"));

        // Unset labels are unknown in a plan too, and only the configuration tells the two apart.
        let labels = attribute(config, "labels");
        let is_only_unset = labels.is_some_and(is_unknown)
            && self.leaves_labels_unset()
            && !draft.unknown.contains(&Unknown::Taints);
        if !is_only_unset {
            add_labels(draft, labels);
        }
    }

    fn leaves_labels_unset(&self) -> bool {
        let block = self.expressions.and_then(|expressions| expressions.dig("node_config.0"));
        block.is_some_and(|block| block.get("labels").is_none())
    }

    /// Adds the taints that no `taint` block gives, and that the topology would not imply.
    fn add_undeclared_taints(&self, draft: &mut PoolDraft, config: &Node) {
        let mut implied = draft.implied_taints(Platform::Gke);

        // The topology can only turn off all of GKE's taints, so the others are spelled out.
        let arm_taint = known(config, "taint_config.0.architecture_taint_behavior");
        if arm_taint == Some("NONE") && draft.arch.is_some() {
            draft.platform_taints = Some(false);
            draft.taints.extend(implied.iter().filter(|taint| taint.key() != label::ARCH).cloned());
            implied.clear();
        }

        // `effective_taints` has those that were set outside Terraform. It is stale for any key
        // that Terraform manages or managed.
        let managed_keys = self.managed_taint_keys(config);
        for taint in known_taints(config.get("effective_taints")) {
            if !managed_keys.contains(taint.key()) && !implied.contains(&taint) {
                draft.taints.insert(taint);
            }
        }
    }

    fn managed_taint_keys<'a>(&'a self, config: &'a Node) -> BTreeSet<&'a str> {
        let current = config.items_at("taint");
        let former = match self.values_before {
            Some(before) => before.items_at("node_config.0.taint"),
            None => &[],
        };
        current.iter().chain(former).filter_map(|taint| taint.text_at("key")).collect()
    }

    /// The zones that the pool names, else those of its cluster.
    fn zones(&self, cluster: &ClusterResources) -> BTreeSet<String> {
        let mut zones = known_list(self.values, "node_locations");
        if !zones.is_empty() {
            return zones;
        }

        let mut location = known(self.values, "location");
        if let Some(resource) = cluster.resource {
            zones = known_list(&resource.values, "node_locations");
            location = location.or(known(&resource.values, "location"));
        }
        if let Some(location) = location
            && is_zone(location)
        {
            zones.insert(location.into());
        }
        zones
    }

    /// The size over all zones. Most of GKE's counts are for each zone.
    fn node_count(&self, zone_count: usize) -> NodeCount {
        let total = |per_zone: Option<i64>| match zone_count {
            0 => None,
            _ => per_zone?.checked_mul(zone_count as i64),
        };

        let Some(scaling) = self.values.dig("autoscaling.0") else {
            let count =
                self.values.int_at("node_count").or(self.values.int_at("initial_node_count"));
            let max_per_zone = count.filter(|_| zone_count == 0);
            return NodeCount { max_per_zone, ..NodeCount::fixed(total(count)) };
        };

        let total_max = scaling.int_at("total_max_node_count");
        if total_max.is_some_and(|max| max > 0) {
            return NodeCount::between(scaling.int_at("total_min_node_count"), total_max);
        }
        let max_per_zone = scaling.int_at("max_node_count");
        NodeCount {
            min: total(scaling.int_at("min_node_count")),
            max: total(max_per_zone),
            max_per_zone: max_per_zone.filter(|_| zone_count != 1),
        }
    }
}

/// A draft with what a `node_config` says of the machines.
fn machine_draft(config: &Node) -> PoolDraft {
    let sandbox =
        known(config, "sandbox_config.0.type").or(known(config, "sandbox_config.0.sandbox_type"));
    let mut draft = PoolDraft {
        spot: config.is_true_at("spot"),
        preemptible: config.is_true_at("preemptible"),
        gpu: gpu(config),
        sandbox: sandbox.map(str::to_lowercase),
        ..PoolDraft::default()
    };

    if let Some(machine_type) = known(config, "machine_type") {
        draft.machine_types.insert(machine_type.into());
        if gke::is_arm_machine(machine_type) {
            draft.arch = Some(label::ARM64.into());
        }
    }

    let image = known(config, "image_type").unwrap_or_default();
    if image.to_uppercase().starts_with("WINDOWS") {
        draft.os = Some(label::WINDOWS.into());
    }
    draft
}

/// The accelerator. The topology has `true` for one of which nothing is known.
fn gpu(config: &Node) -> Option<Node> {
    let accelerators = config.items_at("guest_accelerator");
    let may_be_none = |gpu: &Node| {
        attribute(gpu, "count")
            .is_some_and(|count| count.as_int() == Some(0) || doubt_in(count).is_some())
    };
    let accelerator = accelerators.iter().find(|gpu| !may_be_none(gpu))?;

    let mut gpu = Node::empty_map();
    if let Some(model) = known(accelerator, "type") {
        gpu.set(["type"], model.into());
    }
    if let Some(count) = accelerator.int_at("count") {
        gpu.set(["count"], Node::bare(count));
    }
    if ["gpu_partition_size", "gpu_sharing_config"]
        .iter()
        .any(|key| accelerator.get(key).is_some_and(|value| !value.is_empty()))
    {
        gpu.set(["shared"], Node::bare(true));
    }
    Some(if gpu.is_empty() { Node::bare(true) } else { gpu })
}

/// `europe-west1-b` is a zone, and `europe-west1` a region.
fn is_zone(location: &str) -> bool {
    location.matches('-').count() == 2
}
