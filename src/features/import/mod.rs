//! Pools from where they are born: Terraform, a cluster's nodes, or manifests.
//!
//! An importer copies only the fields that it knows, and only what was declared.

mod draft;
mod file;
pub mod manifests;
pub mod nodes;
mod planned;
pub mod terraform;

use std::collections::BTreeMap;

pub use file::{Imported, Purpose, prepare};
pub use planned::planned;

use crate::config::repository::is_selected;
use crate::config::topology::{Name, Platform};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Result, invalid};
use crate::yaml::Node;

/// Something that an input says about a cluster.
pub struct Item {
    pub owner: Owner,
    /// The part of a topology that says it.
    pub part: Node,
}

#[derive(Clone, Default, PartialEq)]
pub struct Owner {
    /// The cluster's name, where the input has it.
    pub name: Option<String>,
    /// The Terraform address of the cluster, else of the item itself.
    pub address: String,
    /// Tells two clusters of one name apart.
    pub location: Option<String>,
}

impl Item {
    fn entry(owner: &Owner, section: &str, name: &str, entry: Node) -> Self {
        Self { owner: owner.clone(), part: Node::map([(section, Node::map([(name, entry)]))]) }
    }

    fn platform(owner: &Owner, platform: Platform) -> Self {
        Self { owner: owner.clone(), part: Node::map([("platform", Node::of(&platform))]) }
    }
}

/// How the input's clusters are called in the topology.
pub struct Naming {
    pub mappings: Vec<(String, String)>,
}

impl Naming {
    fn name<'a>(&'a self, owner: &'a Owner) -> Option<&'a str> {
        let is_under = |from: &str| {
            owner
                .address
                .strip_prefix(from)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let by_address = self
            .mappings
            .iter()
            .filter(|(from, _)| is_under(from))
            .max_by_key(|(from, _)| from.len());
        let by_name = self.mappings.iter().find(|(from, _)| owner.name.as_ref() == Some(from));
        by_address.or(by_name).map(|(_, to)| to.as_str()).or(owner.name.as_deref())
    }

    /// Each cluster's part of a topology. `wanted` is `--cluster`: it filters, and names what has
    /// no name.
    pub fn gather(
        &self,
        items: &[Item],
        wanted: &[String],
        only_known: Option<&str>,
    ) -> Result<BTreeMap<Name, Node>> {
        let named: std::collections::BTreeSet<_> =
            items.iter().filter_map(|item| self.name(&item.owner)).collect();
        let fallback = match (wanted, named.len()) {
            ([only], _) => Some(only.as_str()),
            ([], 1) => named.first().copied(),
            ([], 0) => only_known,
            _ => None,
        };
        let (mut clusters, mut findings) =
            (BTreeMap::<Name, (Node, Option<&Owner>)>::new(), Findings::default());
        for Item { owner, part } in items {
            let Some(name) = self.name(owner).or(fallback) else {
                let (what, by_map) = match &*owner.address {
                    "" => ("this input".into(), String::new()),
                    address => {
                        (format!("`{address}`"), format!(", or with `--map '{address}=NAME'`"))
                    }
                };
                findings.push(
                    invalid(format!("nothing names the cluster of {what}"))
                        .help(format!("name it with `--cluster NAME`{by_map}")),
                );
                continue;
            };
            if !is_selected(wanted, name) {
                continue;
            }
            let parsed = name
                .parse()
                .map_err(|problem| invalid(problem).help("choose another with `--map`").into());
            let Some(name) = findings.record(parsed) else { continue };
            let (cluster, first) =
                clusters.entry(name).or_insert_with(|| (Node::empty_map(), None));
            if owner.location.is_some()
                && let other = *first.get_or_insert(owner)
                && other.location != owner.location
            {
                let finding = invalid(format!(
                    "`{}` and `{}` are two clusters of one name",
                    other.address, owner.address
                ));
                findings.push(finding.help("tell them apart with `--map ADDRESS=NAME`"));
            }
            findings.record(add(cluster, part));
        }
        for name in wanted.iter().filter(|name| !clusters.contains_key(name.as_str())) {
            let help = format!(
                "it has {}; `--map THEIRS={name}` imports one under this name",
                ticked(&named)
            );
            findings.push(invalid(format!("the input has no cluster `{name}`")).help(help));
        }
        findings
            .distinct()
            .into_result(clusters.into_iter().map(|(name, (cluster, _))| (name, cluster)).collect())
    }
}

fn add(cluster: &mut Node, part: &Node) -> Result<()> {
    for (section, entries) in part.entries() {
        for (name, entry) in entries.entries() {
            if cluster.at([&**section, name]).is_some_and(|first| first != entry) {
                return Err(invalid(format!(
                    "the input defines `{name}` twice for one cluster, and differently"
                ))
                .into());
            }
        }
    }
    cluster.merge(part);
    Ok(())
}
