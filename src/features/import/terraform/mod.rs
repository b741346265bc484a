//! Pools from Terraform's or OpenTofu's JSON: a plan, a state, or outputs.

mod aws;
mod azure;
mod envelope;
mod google;
mod links;
mod output;
mod plan;
mod small_clouds;

use std::sync::Arc;

use envelope::{Resource, Snapshot};
pub use small_clouds::{DIGITALOCEAN_LABEL, SCALEWAY_LABEL};

use super::draft::known;
use super::{Item, Owner, manifests};
use crate::diagnostic::{File, Findings, Origin, Result, Rule, invalid};
use crate::k8s::manifest::{self, Manifest};
use crate::yaml::Node;

pub struct Reading {
    pub items: Vec<Item>,
    /// What a plan starts from.
    pub items_before: Vec<Item>,
    /// A digest of a raw state's lineage.
    pub state: Option<String>,
}

/// One cloud's cluster and pool resources.
struct Provider {
    cluster_type: &'static str,
    pool_type: &'static str,
    /// The pool's attribute that holds its cluster's name or id.
    link: &'static str,
    cluster: fn(&Resource, &Family) -> Vec<Item>,
    pool: fn(&Resource, &Family) -> Vec<Item>,
}

/// A cluster and its separate pools, as far as the input has them.
struct Family<'a> {
    owner: Owner,
    cluster: Option<&'a Resource>,
    pools: Vec<&'a Resource>,
    /// Its separate pools before the plan.
    former_pools: Vec<&'a Resource>,
}

const PROVIDERS: [Provider; 5] = [
    google::PROVIDER,
    aws::PROVIDER,
    azure::PROVIDER,
    small_clouds::SCALEWAY,
    small_clouds::DIGITALOCEAN,
];
const MANIFEST_TYPES: [&str; 2] = ["kubernetes_manifest", "kubectl_manifest"];

fn is_wanted(resource_type: &str) -> bool {
    MANIFEST_TYPES.contains(&resource_type)
        || PROVIDERS.iter().any(|p| [p.cluster_type, p.pool_type].contains(&resource_type))
}

/// A saved plan is a zip archive, which is not text.
pub fn refuse_binary_plan(file: Result<Arc<File>>) -> Result<Arc<File>> {
    let text =
        file.as_ref().ok().or_else(|| Some(&file.as_ref().err()?.first()?.span.as_ref()?.file));
    match text.filter(|file| file.text.starts_with("PK\u{3}\u{4}")) {
        Some(plan) => {
            let finding = invalid(format!("`{}` is a binary plan", plan.path)).in_file(&plan.path);
            Err(finding.help("run `terraform show -json PLAN`, and import what that prints").into())
        }
        None => file,
    }
}

pub fn read(file: &Arc<File>, findings: &mut Findings) -> Result<Reading> {
    let envelope = envelope::open(file)?;
    let items_before = items(&envelope.before, &Node::null(), &[], &mut Findings::default());
    let items =
        items(&envelope.after, &envelope.configuration, &envelope.before.resources, findings);
    Ok(Reading { items, items_before, state: envelope.state })
}

/// An output named `topogen` is the author's own word, so it stands in for all resources.
fn items(
    snapshot: &Snapshot,
    configuration: &Node,
    before: &[Resource],
    findings: &mut Findings,
) -> Vec<Item> {
    if let Some(output) = &snapshot.output {
        return findings.record(output::items(output)).unwrap_or_default();
    }
    let mut items = Vec::new();
    for provider in &PROVIDERS {
        let earlier = links::families(provider, before, configuration);
        for mut family in links::families(provider, &snapshot.resources, configuration) {
            let same = earlier.iter().filter(|old| old.owner.address == family.owner.address);
            family.former_pools = same.flat_map(|old| old.pools.iter().copied()).collect();
            items.extend(
                family.cluster.into_iter().flat_map(|cluster| (provider.cluster)(cluster, &family)),
            );
            items.extend(family.pools.iter().flat_map(|pool| (provider.pool)(pool, &family)));
        }
    }
    for resource in snapshot
        .resources
        .iter()
        .filter(|resource| MANIFEST_TYPES.contains(&&*resource.resource_type))
    {
        let owner = Owner { address: resource.address.clone(), ..Owner::default() };
        items.extend(manifests::items(&manifests_in(resource, findings), &owner));
    }
    items
}

fn manifests_in(resource: &Resource, findings: &mut Findings) -> Vec<Manifest> {
    if let Some(body) = known(&resource.values, "yaml_body") {
        return manifest::all(&File::new(&resource.address, body.into(), Origin::Data))
            .unwrap_or_default();
    }
    let object = ["manifest", "yaml_body"].into_iter().find_map(|key| resource.values.get(key));
    if object.is_some_and(super::draft::is_unknown) {
        let message = format!(
            "`{}` is unknown until apply; if it is a pool or a class, import again then",
            resource.address
        );
        findings.push(Rule::UnknownValue.finding(message));
    }
    // A raw state wraps a dynamically typed attribute.
    let object = object.map(|object| {
        object.get("value").filter(|_| object.get("type").is_some()).unwrap_or(object)
    });
    object.and_then(|object| Manifest::from_node(object.clone()).ok()).into_iter().collect()
}
