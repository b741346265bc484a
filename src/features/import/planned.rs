//! The repository as it would be once a Terraform plan is applied and imported.

use super::{Imported, Naming, Purpose, prepare, terraform};
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Findings, Origin, Result, Rule, invalid};
use crate::source::{self, Edit};
use crate::yaml::{self, Node};

/// What a plan says of a pool in full, so that a copy of it in another file would be wrong.
const PLANNED_KEYS: [&str; 5] = ["labels", "taints", "startupTaints", "unknown", "inferred"];

pub fn planned(
    repository: &Repository,
    path: &str,
    naming: &Naming,
    file_name: &Name,
    wanted: &[String],
    findings: &mut Findings,
) -> Result<Repository> {
    repository.select(wanted)?;
    let mut read = Findings::default();
    let reading =
        terraform::read(&terraform::refuse_binary_plan(source::argument::read(path))?, &mut read)?;
    if read.has_fatal() {
        return Err(read);
    }
    let only_known = repository.only_cluster();
    let gather = |items: &[_]| {
        if items.is_empty() {
            Ok(Default::default())
        } else {
            naming.gather(items, wanted, only_known)
        }
    };
    let (before, mut after) =
        (gather(&reading.items_before).unwrap_or_default(), gather(&reading.items)?);
    for name in before.keys() {
        after.entry(name.clone()).or_insert_with(Node::empty_map);
    }
    if !after.keys().any(|name| repository.clusters.contains_key(&**name)) {
        let help = if after.is_empty() {
            "it holds no pools or clusters".into()
        } else {
            format!("it has {}; `--map` renames them", ticked(after.keys()))
        };
        return Err(invalid("the plan is about no cluster of this topology").help(help).into());
    }
    let mut files = Vec::new();
    for (name, topology) in after {
        let mut own_paths = repository.clusters.get(&*name).cloned().unwrap_or_default();
        let imported = Imported { source: "terraform", file_name, state: None };
        let edit =
            prepare(repository, (&name, topology.clone()), &imported, Purpose::Compare, &mut read)?;
        own_paths.retain(|path| *path != edit.path);
        for path in own_paths {
            let file = repository.source.read(&path, Origin::Config)?;
            let Some(written) = yaml::parse_own(&file, &mut Findings::default()) else { continue };
            if let Some(yielded) = yielding(&written, before.get(&name), &topology) {
                let stand_in = format!("{name}/{} as planned.yaml", path.replace('/', " "));
                files.extend([
                    Edit { path, text: String::new() },
                    Edit {
                        path: source::join(&repository.settings.topology, &stand_in),
                        text: yaml::emit(&yielded),
                    },
                ]);
            }
        }
        files.push(edit);
    }
    findings.extend(read.into_iter().filter(|finding| finding.rule == Rule::UnknownValue));
    repository.with_edits(&files)
}

/// A file that has its own copy of the plan's pools, with each copy turned into an amendment, or
/// gone with its pool.
fn yielding(written: &Node, before: Option<&Node>, after: &Node) -> Option<Node> {
    let mut yielded = written.clone();
    for (name, copy) in written.entries_at("pools").filter(|(_, pool)| !pool.is_true_at("extends"))
    {
        if let Some(planned) = after.at(["pools", name]) {
            let mut amendment = copy.clone();
            amendment
                .map_mut()
                .retain(|key, _| !PLANNED_KEYS.contains(&&**key) && planned.get(key).is_none());
            amendment.set(["extends"], Node::bare(true));
            yielded.set(["pools", name], amendment);
        } else if before.is_some_and(|before| before.at(["pools", name]).is_some()) {
            yielded.child_mut("pools").remove(name);
        }
    }
    if after.get("platform").is_some() && yielded != *written {
        yielded.remove("platform");
    }
    (yielded != *written).then_some(yielded)
}
