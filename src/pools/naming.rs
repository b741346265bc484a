//! Which of the topology's clusters each fragment goes to.

use std::collections::{BTreeMap, BTreeSet};

use super::fragment::{ClusterRef, Fragment};
use crate::config::repository::is_selected;
use crate::config::topology::{self, Name};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Result, invalid};
use crate::yaml::Node;

/// How the input's clusters are called in the topology.
pub struct Naming {
    pub mappings: Vec<ClusterMapping>,
}

/// One `--map FROM=TO`.
#[derive(Clone)]
pub struct ClusterMapping {
    /// A cluster's name in the input, or the Terraform address of a resource or a module.
    pub from: String,
    pub to: String,
}

impl Naming {
    /// Merges the fragments into one topology for each cluster.
    ///
    /// `wanted` is `--cluster`, which filters. A fragment that names no cluster goes to the only
    /// one that is wanted, else to the only one of the input, else to `only_known`.
    pub fn gather(
        &self,
        fragments: &[Fragment],
        wanted: &[String],
        only_known: Option<&str>,
    ) -> Result<BTreeMap<Name, Node>> {
        let named = self.names_in(fragments);
        let fallback = fallback(&named, wanted, only_known);

        let mut clusters = BTreeMap::<Name, GatheredCluster>::new();
        let mut faults = Findings::default();
        for fragment in fragments {
            let Some(name) = self.name_of(&fragment.cluster).or(fallback) else {
                if !fragment.cluster.is_optional {
                    faults.push(unnamed(&fragment.cluster));
                }
                continue;
            };
            if !is_selected(wanted, name) {
                continue;
            }

            match name.parse::<Name>() {
                Ok(name) => clusters.entry(name).or_default().add(fragment, &mut faults),
                Err(problem) => faults.push(invalid(problem).help("choose another with `--map`")),
            }
        }

        for name in wanted {
            if !clusters.contains_key(name.as_str()) {
                faults.push(not_in_input(name, &named));
            }
        }

        let topologies = clusters.into_iter().map(|(name, cluster)| (name, cluster.topology));
        faults.distinct().into_result(topologies.collect())
    }

    /// Each fragment that [`Self::gather`] takes, with its cluster's name.
    pub fn assign<'a>(
        &'a self,
        fragments: &'a [Fragment],
        wanted: &'a [String],
        only_known: Option<&'a str>,
    ) -> impl Iterator<Item = (&'a str, &'a Fragment)> {
        let fallback = fallback(&self.names_in(fragments), wanted, only_known);

        let named = fragments.iter().filter_map(move |fragment| {
            Some((self.name_of(&fragment.cluster).or(fallback)?, fragment))
        });
        named.filter(|(name, _)| is_selected(wanted, name))
    }

    fn names_in<'a>(&'a self, fragments: &'a [Fragment]) -> BTreeSet<&'a str> {
        fragments.iter().filter_map(|fragment| self.name_of(&fragment.cluster)).collect()
    }

    /// The cluster's name in the topology. A mapping by address counts before one by name, and of
    /// several addresses the longest.
    fn name_of<'a>(&'a self, cluster: &'a ClusterRef) -> Option<&'a str> {
        let address = cluster.address.as_deref().unwrap_or_default();
        let by_address = self
            .mappings
            .iter()
            .filter(|mapping| is_within(address, &mapping.from))
            .max_by_key(|mapping| mapping.from.len());
        let by_name =
            self.mappings.iter().find(|mapping| cluster.name.as_ref() == Some(&mapping.from));

        match by_address.or(by_name) {
            Some(mapping) => Some(&mapping.to),
            None => cluster.name.as_deref(),
        }
    }
}

/// The cluster of a fragment that names none.
fn fallback<'a>(
    named: &BTreeSet<&'a str>,
    wanted: &'a [String],
    only_known: Option<&'a str>,
) -> Option<&'a str> {
    match (wanted, named.len()) {
        ([only_wanted], _) => Some(only_wanted),
        ([], 1) => named.first().copied(),
        ([], 0) => only_known,
        _ => None,
    }
}

/// Whether a Terraform address is `outer`, one of its instances, or something inside it.
pub fn is_within(address: &str, outer: &str) -> bool {
    address.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The fragments that have gone to one name so far.
struct GatheredCluster<'a> {
    topology: Node,
    /// The first of their clusters that has a location.
    first_located: Option<&'a ClusterRef>,
}

impl Default for GatheredCluster<'_> {
    fn default() -> Self {
        Self { topology: Node::empty_map(), first_located: None }
    }
}

impl<'a> GatheredCluster<'a> {
    fn add(&mut self, fragment: &'a Fragment, faults: &mut Findings) {
        if fragment.cluster.location.is_some() {
            let first = self.first_located.get_or_insert(&fragment.cluster);
            if first.location != fragment.cluster.location {
                faults.push(same_name(first, &fragment.cluster));
            }
        }

        match self.conflicting_entry(&fragment.topology) {
            Some(name) => faults.push(invalid(format!(
                "the input defines `{name}` twice for one cluster, and differently"
            ))),
            None => self.topology.merge(&fragment.topology),
        }
    }

    /// The name of an entry of `added` that is here already, with other content.
    fn conflicting_entry<'n>(&self, added: &'n Node) -> Option<&'n str> {
        for (section, entries) in added.entries() {
            for (name, entry) in entries.entries() {
                let present = self.topology.at([section.as_str(), name.as_str()]);
                if present.is_some_and(|present| present != entry) {
                    return Some(name.as_str());
                }
            }
        }
        None
    }
}

fn unnamed(cluster: &ClusterRef) -> Finding {
    match &cluster.address {
        Some(address) => invalid(format!("nothing names the cluster of `{address}`"))
            .help(format!("name it with `--cluster NAME`, or with `--map '{address}=NAME'`")),
        None => {
            invalid("nothing names the cluster of this input").help("name it with `--cluster NAME`")
        }
    }
}

fn same_name(first: &ClusterRef, second: &ClusterRef) -> Finding {
    let first = first.address.as_deref().unwrap_or_default();
    let second = second.address.as_deref().unwrap_or_default();

    invalid(format!("`{first}` and `{second}` are two clusters of one name"))
        .help("tell them apart with `--map ADDRESS=NAME`")
}

fn not_in_input(name: &str, named: &BTreeSet<&str>) -> Finding {
    let help =
        format!("it has {}; `--map THEIRS={name}` imports one under this name", ticked(named));
    invalid(format!("the input has no cluster `{name}`")).help(help)
}

/// A pool whose name no node carries gets a number where that name is taken. Names need differ only
/// within each `group`.
pub fn with_distinct_names(
    fragments: Vec<Fragment>,
    group: fn(&ClusterRef) -> Option<String>,
) -> Vec<Fragment> {
    let is_free_to_rename = |fragment: &Fragment| {
        fragment.pool().is_some_and(|(_, pool)| pool.is_true_at("generatedName"))
    };

    let mut taken = BTreeMap::<Option<String>, BTreeSet<String>>::new();
    for fragment in fragments.iter().filter(|fragment| !is_free_to_rename(fragment)) {
        taken
            .entry(group(&fragment.cluster))
            .or_default()
            .extend(fragment.pool().map(|(name, _)| name.to_owned()));
    }

    let rename = |fragment: Fragment| {
        let Some((name, pool)) = fragment.pool().filter(|_| is_free_to_rename(&fragment)) else {
            return fragment;
        };
        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "-");

        let name = topology::pool_name(
            [("", plain.as_str())],
            "pool",
            taken.entry(group(&fragment.cluster)).or_default(),
        );
        Fragment {
            doubt: fragment.doubt.clone(),
            resource: fragment.resource.clone(),
            ..Fragment::entry(&fragment.cluster, "pools", &name, pool.clone())
        }
    };
    fragments.into_iter().map(rename).collect()
}
