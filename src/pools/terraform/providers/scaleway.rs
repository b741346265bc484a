//! Scaleway: plain Kubernetes, with a label for the pool's name, and labels and taints from tags.

use super::{ClusterLink, ClusterResources, Provider};
use crate::config::topology::{Platform, Unknown};
use crate::k8s::label;
use crate::platform::description::SCALEWAY;
use crate::pools::attributes::{
    Bearing, add_labels, add_taints, doubt_assumptions, known_taints, mark_unknown,
};
use crate::pools::draft::{NodeCount, PoolDraft};
use crate::pools::fragment::Fragment;
use crate::pools::taint::DraftTaint;
use crate::pools::terraform::resource::ResourceInstance;
use crate::pools::unknown::{is_unknown, known};
use crate::yaml::Node;

/// Where the cloud controller puts a pool's tags.
const TAG_DOMAIN: &str = "k8s.scaleway.com";

pub const PROVIDER: Provider = Provider {
    cluster_type: "scaleway_k8s_cluster",
    pool_types: &["scaleway_k8s_pool"],
    other_types: &[],
    link: ClusterLink::Opaque("cluster_id"),
    arguments: "name region cluster_id zone node_type labels taints startup_taints tags autoscaling size \
        min_size max_size",
    deciding: &[],
    describe_cluster,
    describe_pool,
};

fn describe_cluster(_: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    vec![cluster.platform_fragment(Platform::Kubernetes)]
}

fn describe_pool(resource: &ResourceInstance, cluster: &ClusterResources) -> Vec<Fragment> {
    vec![cluster.pool_fragment(&resource.pool_name("name"), &draft(&resource.values))]
}

fn draft(pool: &Node) -> PoolDraft {
    let mut draft = PoolDraft {
        name_label: Some(SCALEWAY.name_label()),
        startup_taints: known_taints(pool.get("startup_taints")),
        nodes: node_count(pool),
        generated_name: pool.get("name").is_some_and(is_unknown),
        span: pool.span.clone(),
        ..PoolDraft::default()
    };
    add_labels(&mut draft, pool.get("labels"));
    add_taints(&mut draft, pool.get("taints"));
    doubt_assumptions(
        &mut draft,
        pool,
        &[("autoscaling", Bearing::Size), ("node_type", Bearing::Labels(&[label::ARCH]))],
    );

    if let Some(tags) = pool.get("tags") {
        for tag in tags.one_or_many() {
            add_tag(&mut draft, tag);
        }
    }
    if let Some(zone) = known(pool, "zone") {
        draft.zones.insert(zone.into());
    }

    // Terraform takes a type in several spellings, so it tells the architecture but not the label.
    if known(pool, "node_type").is_some_and(is_arm) {
        draft.arch = Some(label::ARM64.into());
    }
    draft
}

fn is_arm(node_type: &str) -> bool {
    let node_type = node_type.to_uppercase();
    node_type.starts_with("COPARM") || node_type.starts_with("AMP")
}

fn node_count(pool: &Node) -> NodeCount {
    if pool.is_true_at("autoscaling") {
        NodeCount::between(pool.int_at("min_size"), pool.int_at("max_size"))
    } else {
        NodeCount::fixed(pool.int_at("size"))
    }
}

/// Turns a tag into a label or a taint, as the cloud controller does. It passes over a tag that
/// would give an invalid one.
fn add_tag(draft: &mut PoolDraft, tag: &Node) {
    if is_unknown(tag) {
        mark_unknown(draft, Unknown::Labels, tag);
        return mark_unknown(draft, Unknown::Taints, tag);
    }
    let Some(tag) = tag.text() else { return };

    if let Some(taint) = tag.strip_prefix("taint=") {
        if let Ok(taint) = with_domain(taint).parse() {
            draft.taints.insert(DraftTaint::Valid(taint));
        }
    } else if let Some((key, value)) = with_domain(tag).split_once('=')
        && label::check_key(key).is_ok()
        && label::check_value(value).is_ok()
    {
        draft.labels.insert(key.into(), value.into());
    }
}

/// Puts Scaleway's domain before a tag's key, unless the tag says `noprefix=`.
fn with_domain(tag: &str) -> String {
    match tag.strip_prefix("noprefix=") {
        Some(bare) => bare.to_owned(),
        None => format!("{TAG_DOMAIN}/{tag}"),
    }
}
