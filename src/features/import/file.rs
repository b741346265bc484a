//! The file that an import writes for one cluster.

use crate::config::repository::Repository;
use crate::config::topology::{IMPORT_MARK, is_imported};
use crate::diagnostic::words::ticked;
use crate::diagnostic::{File, Finding, Findings, Origin, Result, Rule, invalid};
use crate::pools::{self, Fragment, PoolSource};
use crate::source::{self, Edit};
use crate::yaml::{self, Node};

/// Starts the line that records which Terraform state a file came from.
const STATE_PREFIX: &str = "# State: ";
const SETTINGS: [&str; 2] = ["platform", "kubeVersion"];
const SECTIONS: [&str; 4] = ["pools", "computeClasses", "serverPools", "runtimeClasses"];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Save,
    /// Save, even over what another state wrote.
    Replace,
    /// Only compare with the file that is there.
    Compare,
}

/// Makes the files of one import.
pub struct Importer<'a> {
    pub repository: &'a Repository,
    pub source: PoolSource,
    pub file_name: &'a str,
    /// Tells one Terraform state from another, where the input does.
    pub state_id: Option<&'a str>,
    pub purpose: Purpose,
}

pub struct ImportedFile {
    pub edit: Edit,
    /// A warning for each pool that is only partly known.
    pub unknown_pools: Vec<Finding>,
    /// A warning that the old file has entries that this one lacks.
    pub removal: Option<Finding>,
}

impl Importer<'_> {
    pub fn file_for(
        &self,
        cluster: &str,
        mut topology: Node,
        fragments: &[Fragment],
    ) -> Result<ImportedFile> {
        if let Some(finding) = self.repository.differs_only_in_case(cluster) {
            return Err(finding.help("use `--map`").into());
        }

        let path = self.path_for(cluster);
        let in_this_file = |finding: Finding| {
            Finding { file: finding.file.or(Some(path.clone())), ..finding }.cluster(cluster)
        };

        let old_file = self.repository.source.read_if_present(&path, Origin::Config)?;
        let mut old_state_id = None;
        let mut old_topology = Node::null();
        if let Some(old_file) = &old_file {
            if let Some(refusal) = self.refusal_to_overwrite(&path, old_file) {
                return Err(in_this_file(refusal).into());
            }
            old_state_id = recorded_state_id(old_file);
            old_topology = yaml::parse(old_file).unwrap_or_default();
        }

        pools::settle_platform(&mut topology, self.is_platform_set_elsewhere(cluster, &path));
        let text = self.heading(old_state_id) + &yaml::emit_compact(&sorted(&topology));

        Ok(ImportedFile {
            unknown_pools: pools::unknown_pools(&topology, fragments)
                .into_iter()
                .map(in_this_file)
                .collect(),
            removal: removal(&old_topology, &topology).map(in_this_file),
            edit: Edit::overwrite(path, text),
        })
    }

    /// The finding for a cluster that the input does not have, if its file came from this very
    /// state.
    pub fn left_the_state(&self, cluster: &str) -> Result<Option<Finding>> {
        let path = self.path_for(cluster);
        let Some(file) = self.repository.source.read_if_present(&path, Origin::Config)? else {
            return Ok(None);
        };
        if self.state_id.is_none() || recorded_state_id(&file) != self.state_id {
            return Ok(None);
        }

        let rule = if self.purpose == Purpose::Compare { Rule::Drift } else { Rule::PoolRemoved };
        let finding =
            rule.finding(format!("`{path}` came from this state, which no longer has `{cluster}`"));
        let help = "if its pools are gone, delete the file; if the state has it under another \
                    name, use `--map`";
        Ok(Some(finding.cluster(cluster).in_file(path).help(help)))
    }

    fn path_for(&self, cluster: &str) -> String {
        let folder = source::join(&self.repository.settings.topology, cluster);
        source::join(&folder, &format!("{}.yaml", self.file_name))
    }

    fn refusal_to_overwrite(&self, path: &str, old_file: &File) -> Option<Finding> {
        if !is_imported(&old_file.text) {
            let message = format!("`{path}` is hand-written, and import never edits such a file");
            return Some(invalid(message).help("choose another file with `--name`"));
        }

        if self.purpose == Purpose::Save
            && let (Some(old), Some(new)) = (recorded_state_id(old_file), self.state_id)
            && old != new
        {
            let message = format!("`{path}` was imported from another Terraform state");
            let help = "give each state its own `--name`, or overwrite it with `--replace`";
            return Some(invalid(message).help(help));
        }
        None
    }

    fn is_platform_set_elsewhere(&self, cluster: &str, imported_path: &str) -> bool {
        let Some(paths) = self.repository.clusters.get(cluster) else { return false };
        paths.iter().any(|path| path != imported_path && self.sets_platform(path))
    }

    fn sets_platform(&self, path: &str) -> bool {
        let Ok(file) = self.repository.source.read(path, Origin::Config) else { return false };
        let topology = yaml::parse_own(&file, &mut Findings::default());
        topology.is_some_and(|topology| topology.get("platform").is_some())
    }

    fn heading(&self, old_state_id: Option<&str>) -> String {
        let mut heading = format!(
            "{IMPORT_MARK} from {}. Do not edit: amend an entry in another file, with `extends: \
             true`.\n",
            self.source.name()
        );

        let state_id = match self.purpose {
            // A comparison is about the pools, and not about where they were read.
            Purpose::Compare => old_state_id,
            Purpose::Save | Purpose::Replace => self.state_id.or(old_state_id),
        };
        if let Some(state_id) = state_id {
            heading += &format!("{STATE_PREFIX}{state_id}\n");
        }
        heading
    }
}

fn recorded_state_id(file: &File) -> Option<&str> {
    file.text.lines().find_map(|line| line.strip_prefix(STATE_PREFIX))
}

/// The topology with its keys in their usual order, and each section's entries by name.
fn sorted(topology: &Node) -> Node {
    let mut sorted = topology.clone();
    sorted.map_mut().sort_by_cached_key(|key, _| (rank(key), key.to_string()));

    for section in sorted.map_mut().values_mut() {
        if section.as_map().is_some() {
            section.map_mut().sort_by(|a, _, b, _| a.as_str().cmp(b.as_str()));
        }
    }
    sorted
}

/// A top-level key's place in the file. Other keys than the usual ones come last.
fn rank(key: &str) -> usize {
    SETTINGS.iter().chain(&SECTIONS).position(|usual| *usual == key).unwrap_or(usize::MAX)
}

/// Warns of the entries that are gone. They may be meant to go, but a second source that writes to
/// the same file looks just the same.
fn removal(old: &Node, new: &Node) -> Option<Finding> {
    let mut removed = Vec::new();
    for section in SECTIONS {
        for (name, _) in old.entries_at(section) {
            if new.get(section).and_then(|entries| entries.key(name)).is_none() {
                removed.push(name);
            }
        }
    }
    if removed.is_empty() {
        return None;
    }

    let message = format!("this import removes {}", ticked(&removed));
    let help = "if another state or source feeds this cluster too, give each its own `--name`";
    Some(Rule::PoolRemoved.finding(message).pools(&removed).help(help))
}
