//! Which of a source's fragments are for the cluster that names it under `poolsFrom`.

use std::collections::BTreeSet;

use super::draft::PoolDraft;
use super::fragment::{ClusterRef, Fragment};
use super::naming::is_within;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Doubt, Result, invalid};

/// `wanted` is the entry's `cluster`. Without it the source must have one cluster, or one called `own_name`.
pub fn select(
    fragments: Vec<Fragment>,
    wanted: Option<&str>,
    own_name: &str,
) -> Result<Vec<Fragment>> {
    let clusters: BTreeSet<_> =
        fragments.iter().filter_map(|fragment| fragment.cluster.identity()).collect();
    let is_called = |cluster: &ClusterRef, name: &str| {
        cluster.name.as_deref() == Some(name)
            || cluster.address.as_deref().is_some_and(|address| is_within(address, name))
    };

    let candidates =
        fragments.iter().map(|fragment| &fragment.cluster).filter(|cluster| match wanted {
            Some(wanted) => is_called(cluster, wanted),
            None => clusters.len() == 1 || is_called(cluster, own_name),
        });
    let chosen: BTreeSet<_> = candidates.filter_map(ClusterRef::identity).collect();

    if chosen.len() != 1 && !clusters.is_empty() {
        let described: BTreeSet<_> =
            fragments.iter().filter_map(|fragment| describe(&fragment.cluster)).collect();
        let message = match wanted {
            Some(wanted) if chosen.is_empty() => format!("the source has no cluster `{wanted}`"),
            _ => "the source has several clusters".into(),
        };
        let help = format!("name one under `cluster`: it has {}", ticked(described));
        return Err(invalid(message).help(help).into());
    }

    let has_several = clusters.len() > 1;
    let keep = |fragment: Fragment| match fragment.cluster.identity() {
        Some(cluster) => chosen.contains(&cluster).then_some(fragment),
        None if has_several => Some(of_any_cluster(fragment)),
        None => Some(fragment),
    };
    Ok(fragments.into_iter().filter_map(keep).collect())
}

fn describe(cluster: &ClusterRef) -> Option<String> {
    let identity = cluster.identity()?;
    Some(
        cluster
            .name
            .clone()
            .filter(|name| *name != identity)
            .map_or(identity.clone(), |name| format!("{name}` at `{identity}")),
    )
}

/// A pool that is tied to none of several clusters may be this one's.
fn of_any_cluster(fragment: Fragment) -> Fragment {
    let Some((name, pool)) = fragment.pool() else { return fragment };

    let doubt = fragment
        .doubt
        .clone()
        .unwrap_or_else(|| Doubt::new("nothing tells which of the source's clusters it is for"));
    PoolDraft::in_doubt(doubt.or_at(&pool.span)).to_fragment(&fragment.cluster, name)
}
