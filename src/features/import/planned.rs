//! The repository as it would be once a Terraform plan is applied and imported.

use std::collections::BTreeMap;

use super::file::{Importer, Purpose};
use crate::change::impact::ResourceChanges;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Origin, Result, invalid};
use crate::pools::{ClusterRef, Fragment, InputLocation, Naming, PoolSource, terraform};
use crate::source::{self, Edit};
use crate::yaml::{self, Node};

/// What a plan says of a pool in full, so that a copy of it in another file would be wrong.
const PLANNED_KEYS: [&str; 5] = ["labels", "taints", "startupTaints", "unknown", "inferred"];

/// One cluster's topology, as a plan has it.
struct PlannedCluster {
    before: Node,
    after: Node,
}

pub struct Planned {
    pub repository: Repository,
    /// By cluster.
    pub resources: BTreeMap<String, ResourceChanges>,
}

/// Imports the plan at `plan_path` as `file_name`, without saving anything.
pub fn planned(
    repository: &Repository,
    plan_path: &str,
    naming: &Naming,
    file_name: &Name,
    wanted: &[String],
    findings: &mut Findings,
) -> Result<Planned> {
    repository.select(wanted)?;
    let plan = terraform::parse(&InputLocation::Argument(plan_path).terraform_json()?)?;
    let sides = [terraform::fragments_before(&plan), terraform::fragments(&plan, findings)?];

    let clusters = clusters_of(repository, &sides, naming, wanted)?;
    check_overlap(repository, &clusters)?;

    let importer = Importer {
        repository,
        source: PoolSource::Terraform,
        file_name: file_name.as_str(),
        state_id: None,
        purpose: Purpose::Compare,
    };
    let mut edits = Vec::new();
    for (name, cluster) in &clusters {
        let file = importer.file_for(
            name,
            cluster.after.clone(),
            &[Fragment::new(ClusterRef::default(), cluster.after.clone())],
        )?;
        findings.extend(file.unknown_pools);
        edits.extend(edits_to_other_files(repository, name, cluster, &file.edit.path)?);
        edits.push(file.edit);
    }

    let resources = resources_of(repository, &sides, naming, wanted);
    Ok(Planned { repository: repository.with_edits(&edits)?, resources })
}

fn resources_of(
    repository: &Repository,
    [before, after]: &[Vec<Fragment>; 2],
    naming: &Naming,
    wanted: &[String],
) -> BTreeMap<String, ResourceChanges> {
    let mut by_cluster = BTreeMap::<String, ResourceChanges>::new();

    for (cluster, fragment) in naming.assign(before, wanted, repository.only_cluster()) {
        by_cluster.entry(cluster.into()).or_default().before.extend(fragment.named_resource());
    }
    for (cluster, fragment) in naming.assign(after, wanted, repository.only_cluster()) {
        by_cluster.entry(cluster.into()).or_default().after.extend(fragment.named_resource());
    }
    by_cluster
}

fn clusters_of(
    repository: &Repository,
    [before, after]: &[Vec<Fragment>; 2],
    naming: &Naming,
    wanted: &[String],
) -> Result<BTreeMap<Name, PlannedCluster>> {
    // A plan may start from nothing or destroy everything, so an empty side is no fault.
    let gather = |fragments: &[Fragment]| {
        if fragments.is_empty() {
            return Ok(BTreeMap::new());
        }
        naming.gather(fragments, wanted, repository.only_cluster())
    };
    let mut before = gather(before).unwrap_or_default();
    let after = gather(after)?;

    let mut clusters = BTreeMap::new();
    for (name, after) in after {
        let before = before.remove(&name).unwrap_or_else(Node::empty_map);
        clusters.insert(name, PlannedCluster { before, after });
    }
    for (destroyed, before) in before {
        clusters.insert(destroyed, PlannedCluster { before, after: Node::empty_map() });
    }
    Ok(clusters)
}

/// Refuses a plan that has no cluster in common with the repository.
fn check_overlap(repository: &Repository, clusters: &BTreeMap<Name, PlannedCluster>) -> Result<()> {
    if clusters.keys().any(|name| repository.clusters.contains_key(name.as_str())) {
        return Ok(());
    }

    let help = if clusters.is_empty() {
        "it holds no pools or clusters".to_owned()
    } else {
        format!("it has {}; `--map` renames them", ticked(clusters.keys()))
    };
    Err(invalid("the plan is about no cluster of this topology").help(help).into())
}

/// Makes way for the plan in the cluster's files that have their own copies of its pools.
fn edits_to_other_files(
    repository: &Repository,
    name: &str,
    cluster: &PlannedCluster,
    imported_path: &str,
) -> Result<Vec<Edit>> {
    let Some(paths) = repository.clusters.get(name) else { return Ok(Vec::new()) };
    let mut edits = Vec::new();

    for path in paths.iter().filter(|path| *path != imported_path) {
        let file = repository.source.read(path, Origin::Config)?;
        let Some(written) = yaml::parse_own(&file, &mut Findings::default()) else { continue };
        let Some(amended) = without_copies(&written, cluster) else { continue };

        // The result is YAML whatever the file was, so it gets a path of its own.
        let stand_in = format!("{name}/{} as planned.yaml", path.replace('/', " "));
        edits.push(Edit::overwrite(path.clone(), String::new()));
        edits.push(Edit::overwrite(
            source::join(&repository.settings.topology, &stand_in),
            yaml::emit(&amended),
        ));
    }
    Ok(edits)
}

/// A file's topology with each copy of a planned pool turned into an amendment, and each copy of a
/// destroyed pool removed. `None` where it has no such copy.
fn without_copies(written: &Node, cluster: &PlannedCluster) -> Option<Node> {
    let mut amended = written.clone();

    for (name, copy) in written.entries_at("pools") {
        if copy.is_true_at("extends") {
            continue;
        }

        if let Some(planned) = cluster.after.at(["pools", name]) {
            amended.set(["pools", name], amendment(copy, planned));
        } else if cluster.before.at(["pools", name]).is_some() {
            amended.child_mut("pools").remove(name);
        }
    }
    if amended == *written {
        return None;
    }

    if cluster.after.get("platform").is_some() {
        amended.remove("platform");
    }
    Some(amended)
}

/// What `copy` says of a pool beyond what the plan does.
fn amendment(copy: &Node, planned: &Node) -> Node {
    let is_planned = |key: &str| PLANNED_KEYS.contains(&key) || planned.get(key).is_some();

    let mut amendment = copy.clone();
    amendment.map_mut().retain(|key, _| !is_planned(key));
    amendment.set(["extends"], Node::bare(true));
    amendment
}
