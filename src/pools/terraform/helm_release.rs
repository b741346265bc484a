//! Karpenter NodePools that Terraform installs by Helm. The chart is not rendered, so only what its
//! values hold whole is known.

use super::resource::ResourceInstance;
use crate::config::topology::Provisioner;
use crate::diagnostic::{Findings, Rule};
use crate::k8s::label;
use crate::k8s::manifest::Manifest;
use crate::pools::draft::PoolDraft;
use crate::pools::fragment::{ClusterRef, Fragment};
use crate::pools::manifests::{self, ImportedKind};
use crate::pools::unknown::{known, outline};
use crate::yaml::{self, Node};

pub const TYPE: &str = "helm_release";

pub fn fragments(release: &ResourceInstance, findings: &mut Findings) -> Vec<Fragment> {
    let cluster = ClusterRef {
        address: Some(release.address.clone()),
        is_optional: true,
        ..ClusterRef::default()
    };
    let texts: Vec<_> = release.values.items_at("values").iter().filter_map(outline).collect();

    let mut node_pools = Vec::new();
    for values in texts
        .iter()
        .filter(|text| text.contains("NodePool"))
        .filter_map(|text| yaml::parse_text(text))
    {
        collect_node_pools(&values, &mut node_pools);
    }

    let span = release.values.span.as_ref();
    let node_pools = node_pools.iter().map(|node_pool| Manifest(node_pool.all_at(span)));
    let (whole, partial): (Vec<_>, Vec<_>) = node_pools.partition(is_whole);
    let mut fragments = manifests::fragments(&whole, &cluster);
    let mut unknown: Vec<_> = partial.iter().map(Manifest::name).collect();

    let own_name = release.pool_name("name");
    if whole.is_empty() && unknown.is_empty() && seems_to_have_node_pools(release, &texts) {
        unknown.push(&own_name);
    }
    for name in unknown {
        let is_real_name = label::is_dns_subdomain(name) && !partial.is_empty();
        let draft = PoolDraft {
            generated_name: !is_real_name,
            span: span.cloned(),
            ..PoolDraft::unknown(Provisioner::Karpenter)
        };
        fragments.push(draft.to_fragment(&cluster, if is_real_name { name } else { &own_name }));
    }

    if !fragments.is_empty() {
        let message =
            format!("`{}` installs NodePools, of which only its values are read", release.address);
        let help = "where the input has several clusters, name this one's with `--map \
            ADDRESS=NAME`, or it is left out";
        findings.push(Rule::LeftAlone.finding(message).help(help));
    }
    fragments.into_iter().map(|fragment| release.vouch_for(fragment)).collect()
}

/// A chart of raw objects takes them as maps or as strings.
fn collect_node_pools(values: &Node, found: &mut Vec<Manifest>) {
    if let Some(text) = values.as_string().filter(|text| text.contains("kind: NodePool")) {
        let documents = text.split("\n---").filter_map(yaml::parse_text);
        found.extend(documents.filter_map(as_node_pool));
    } else if let Some(manifest) = as_node_pool(values.clone()) {
        found.push(manifest);
    } else {
        for child in values.children() {
            collect_node_pools(child, found);
        }
    }
}

fn as_node_pool(node: Node) -> Option<Manifest> {
    let manifest = Manifest(node);
    (ImportedKind::of(&manifest) == Some(ImportedKind::NodePool)).then_some(manifest)
}

fn is_whole(node_pool: &Manifest) -> bool {
    let mut has_template_code = false;
    node_pool.visit_strings(&mut |text| has_template_code |= text.contains("{{"));
    !has_template_code && node_pool.dig("spec.template.spec").is_some()
}

/// Karpenter's own charts have none, and name NodePools only to keep off their nodes.
fn seems_to_have_node_pools(release: &ResourceInstance, values: &[&str]) -> bool {
    let chart =
        known(&release.values, "chart").unwrap_or_default().to_lowercase().replace(['-', '_'], "");
    let chart = chart.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    if ["karpenter", "karpentercrd"].contains(&chart) {
        return false;
    }

    let has_key = |text: &&str| {
        text.lines().any(|line| line.contains("kind: NodePool") || line.starts_with("nodePools:"))
    };
    chart.contains("karpenter") || chart.contains("nodepool") || values.iter().any(has_key)
}
