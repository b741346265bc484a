//! Scaleway and DigitalOcean. They add no taints, so they are plain Kubernetes with a label for the
//! pool's name.

use super::envelope::Resource;
use super::{Family, Provider};
use crate::config::topology::{Platform, Unknown};
use crate::features::import::Item;
use crate::features::import::draft::{self, Draft, known, read_taints};
use crate::k8s::label;
use crate::k8s::taint::Taint;
use crate::yaml::Node;

pub const SCALEWAY_LABEL: &str = "k8s.scaleway.com/pool-name";
pub const DIGITALOCEAN_LABEL: &str = "doks.digitalocean.com/node-pool";

pub const SCALEWAY: Provider = Provider {
    cluster_type: "scaleway_k8s_cluster",
    pool_type: "scaleway_k8s_pool",
    link: "cluster_id",
    cluster: |_, family| vec![Item::platform(&family.owner, Platform::Kubernetes)],
    pool: scaleway_pool,
};

pub const DIGITALOCEAN: Provider = Provider {
    cluster_type: "digitalocean_kubernetes_cluster",
    pool_type: "digitalocean_kubernetes_node_pool",
    link: "cluster_id",
    cluster: |resource, family| {
        let first = resource.values.items_at("node_pool").iter();
        let first = first.map(|pool| {
            digitalocean_pool(pool)
                .into_item(&family.owner, known(pool, "name").unwrap_or("default"))
        });
        first.chain([Item::platform(&family.owner, Platform::Kubernetes)]).collect()
    },
    pool: |resource, family| {
        vec![
            digitalocean_pool(&resource.values)
                .into_item(&family.owner, &resource.pool_name("name")),
        ]
    },
};

fn digitalocean_pool(pool: &Node) -> Draft {
    let mut draft = Draft { name_label: Some(DIGITALOCEAN_LABEL), ..Draft::default() };
    draft.add_labels(pool.get("labels"));
    draft.add_taints(pool.get("taint"));
    draft.set_machine_types(known(pool, "size"));
    let (min, max) = if pool.is_true_at("auto_scale") {
        ("min_nodes", "max_nodes")
    } else {
        ("node_count", "node_count")
    };
    draft.set_size(pool.int_at(min), pool.int_at(max));
    draft
}

fn scaleway_pool(resource: &Resource, family: &Family) -> Vec<Item> {
    let pool = &resource.values;
    let mut draft = Draft { name_label: Some(SCALEWAY_LABEL), ..Draft::default() };
    draft.add_labels(pool.get("labels"));
    draft.add_taints(pool.get("taints"));
    draft.startup_taints = read_taints(pool.get("startup_taints")).0;
    for tag in pool.get("tags").into_iter().flat_map(Node::one_or_many) {
        if draft::is_unknown(tag) {
            draft.unknown.extend([Unknown::Labels, Unknown::Taints]);
        } else {
            add_tag(&mut draft, tag.text().unwrap_or_default());
        }
    }
    draft.zones.extend(known(pool, "zone").map(str::to_owned));
    // Terraform takes a type in several spellings, so it says nothing sure of the label.
    draft.set_arm(known(pool, "node_type").is_some_and(|name| {
        ["COPARM", "AMP"].iter().any(|arm| name.to_uppercase().starts_with(arm))
    }));
    let (min, max) =
        if pool.is_true_at("autoscaling") { ("min_size", "max_size") } else { ("size", "size") };
    draft.set_size(pool.int_at(min), pool.int_at(max));
    vec![draft.into_item(&family.owner, &resource.pool_name("name"))]
}

/// The cloud controller turns tags into labels and taints, and passes over those that would be
/// invalid.
fn add_tag(draft: &mut Draft, tag: &str) {
    let prefixed = |text: &str| {
        text.strip_prefix("noprefix=")
            .map_or_else(|| format!("k8s.scaleway.com/{text}"), str::to_owned)
    };
    if let Some(taint) = tag.strip_prefix("taint=") {
        draft.taints.extend(prefixed(taint).parse::<Taint>().map(|taint| taint.to_string()));
    } else if let Some((key, value)) = prefixed(tag).split_once('=')
        && label::check_key(key).and(label::check_value(value)).is_ok()
    {
        draft.labels.insert(key.into(), value.into());
    }
}
