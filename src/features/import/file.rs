//! The file that an import writes, and what saving it would do to its cluster.

use crate::config::repository::Repository;
use crate::config::topology::{IMPORT_MARK, Name, is_imported};
use crate::diagnostic::words::{join, ticked};
use crate::diagnostic::{Finding, Findings, Origin, Result, Rule, invalid};
use crate::source::{self, Edit};
use crate::yaml::{self, Node};

const STATE: &str = "# State: ";
const SECTIONS: [&str; 4] = ["pools", "computeClasses", "serverPools", "runtimeClasses"];

pub struct Imported<'a> {
    /// `terraform`, `nodes` or `manifests`.
    pub source: &'a str,
    pub file_name: &'a Name,
    /// Tells one Terraform state from another, where the input does.
    pub state: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Save,
    /// Save, even over what another state wrote.
    Replace,
    Compare,
}

pub fn prepare(
    repository: &Repository,
    (cluster, mut topology): (&Name, Node),
    imported: &Imported,
    purpose: Purpose,
    findings: &mut Findings,
) -> Result<Edit> {
    let folder = source::join(&repository.settings.topology, cluster);
    let path = source::join(&folder, &format!("{}.yaml", imported.file_name));
    if let Some(finding) = repository.differs_only_in_case(cluster) {
        return Err(finding.help("use `--map`").into());
    }
    let old = repository.source.read_if_present(&path, Origin::Config)?;
    let refuse = |problem: &str, help: &str| {
        Err(invalid(format!("`{path}` {problem}"))
            .in_file(&path)
            .cluster(cluster)
            .help(help)
            .into())
    };
    if old.as_ref().is_some_and(|old| !is_imported(&old.text)) {
        return refuse(
            "is hand-written, and import never edits such a file",
            "choose another file with `--name`",
        );
    }
    let old_state =
        old.as_ref().and_then(|old| old.text.lines().find_map(|line| line.strip_prefix(STATE)));
    if purpose == Purpose::Save
        && old_state.zip(imported.state).is_some_and(|(old, new)| old != new)
    {
        return refuse(
            "was imported from another Terraform state",
            "give each state its own `--name`, or overwrite it with `--replace`",
        );
    }
    // Plain Kubernetes only means that no platform showed, and a class only that it is some GKE.
    // Another file may know.
    if sets_platform(repository, cluster, &path) {
        topology
            .map_mut()
            .retain(|key, value| &**key != "platform" || value.text() != Some("kubernetes"));
    } else if topology.get("platform").is_none() && topology.get("computeClasses").is_some() {
        topology.set(["platform"], "gke".into());
    }
    let state = if purpose == Purpose::Compare { old_state } else { imported.state.or(old_state) };
    let state = state.map(|state| format!("{STATE}{state}\n")).unwrap_or_default();
    let heading = format!(
        "{IMPORT_MARK} from {}. Do not edit: amend an entry in another file, with `extends: true`.\n",
        imported.source
    );
    let edit = Edit { text: heading + &state + &yaml::emit_compact(&sorted(&topology)), path };
    let old = old.and_then(|old| yaml::parse(&old).ok()).unwrap_or_default();
    findings.extend(
        unknowns(&topology)
            .chain(removals(&old, &topology))
            .map(|finding| finding.cluster(cluster).in_file(&edit.path)),
    );
    Ok(edit)
}

fn sets_platform(repository: &Repository, cluster: &str, own_path: &str) -> bool {
    let others =
        repository.clusters.get(cluster).into_iter().flatten().filter(|path| *path != own_path);
    let mut files = others.filter_map(|path| repository.source.read(path, Origin::Config).ok());
    files.any(|file| {
        yaml::parse_own(&file, &mut Findings::default())
            .is_some_and(|node| node.get("platform").is_some())
    })
}

fn sorted(topology: &Node) -> Node {
    let mut sorted = topology.clone();
    let rank = |key: &str| {
        ["platform", "kubeVersion"]
            .iter()
            .chain(&SECTIONS)
            .position(|known| *known == key)
            .unwrap_or(usize::MAX)
    };
    sorted.map_mut().sort_by(|a, _, b, _| (rank(a), &**a).cmp(&(rank(b), &**b)));
    for section in sorted.map_mut().values_mut().filter(|section| section.as_map().is_some()) {
        section.map_mut().sort_by(|a, _, b, _| a.text.cmp(&b.text));
    }
    sorted
}

fn unknowns(topology: &Node) -> impl Iterator<Item = Finding> {
    topology.entries_at("pools").filter(|(_, pool)| pool.get("unknown").is_some()).map(
        |(name, pool)| {
            let parts =
                join(pool.items_at("unknown").iter().filter_map(Node::text)).replace(", ", " and ");
            let finding = Rule::UnknownValue
                .finding(format!("the {parts} of the pool `{name}` are unknown until apply"));
            finding.pools([name]).help("they are recorded as unknown; import again afterwards")
        },
    )
}

/// Said aloud, since a second source that feeds the cluster looks just like this.
fn removals(old: &Node, new: &Node) -> Option<Finding> {
    let names = SECTIONS
        .into_iter()
        .flat_map(|section| old.entries_at(section).map(move |(name, _)| (section, name)));
    let gone: Vec<_> = names
        .filter(|(section, name)| {
            new.get(section).is_none_or(|entries| entries.key(name).is_none())
        })
        .map(|(_, name)| name)
        .collect();
    let finding = Rule::PoolRemoved.finding(format!("this import removes {}", ticked(&gone)));
    (!gone.is_empty()).then(|| {
        finding
            .pools(&gone)
            .help("if another state or source feeds this cluster too, give each its own `--name`")
    })
}
