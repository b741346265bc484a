//! One cluster's `adopted.yaml`, and the proof that it generates what the hand-written files say.

use std::collections::{BTreeMap, BTreeSet};

use super::block::HandWritten;
use super::pools::{self, Mismatch};
use super::profile::{Chosen, component_at};
use crate::config::repository::Repository;
use crate::config::topology::{Cluster, Name, Platform};
use crate::diagnostic::{File, Finding, Findings, Origin, Result, Rule, Severity};
use crate::generate::files;
use crate::k8s::scheduling::Scheduling;
use crate::placement::{self, Plan};
use crate::platform::{Inventory, OtherClusters};
use crate::release::values_file;
use crate::source::{self, Edit};
use crate::yaml::{self, KeyPath, Node};

const HEADING: &str = "# Written by `topogen adopt`, and yours to edit.\n";

const KEPT: &str = "it is kept as it is, so that no pod changes; correct it next";

pub struct Adopter<'a> {
    /// With the new profiles in place.
    pub repository: &'a Repository,
    pub profiles: &'a BTreeMap<Name, Chosen>,
    /// Each app's `helm` block, where it has a chart.
    pub helm_blocks: &'a BTreeMap<(Name, Name), Node>,
    /// Every cluster's pools, for telling where a block was copied from.
    pub fleet: &'a OtherClusters<'a>,
}

/// A file whose keys at `paths` the topology now generates.
pub struct Taken<'a> {
    pub file: &'a HandWritten,
    pub paths: Vec<KeyPath>,
    pub generated: Node,
}

impl Adopter<'_> {
    pub fn cluster<'f>(
        &self,
        name: &Name,
        files: &[&'f HandWritten],
        findings: &mut Findings,
    ) -> Result<(Option<Edit>, Vec<Taken<'f>>)> {
        let mut faults = Findings::default();
        let existing = self.repository.load(name, &mut faults);
        let known = existing.as_ref().map(|cluster| Inventory::of(cluster, &mut faults));
        faults.into_result(())?;
        let draft = Draft::open(self.repository, name)?;
        let is_managed = |file: &&HandWritten| {
            existing
                .as_ref()
                .and_then(|cluster| cluster.apps.get(&file.app))
                .is_some_and(|app| app.profile.is_some())
        };
        let mut new: Vec<_> = files.iter().copied().filter(|file| !is_managed(file)).collect();
        let groups = known.as_ref().map_or(&[][..], |inventory| &inventory.groups);
        let knows_pools =
            existing.as_ref().is_some_and(|cluster| cluster.platform == Platform::GkeAutopilot)
                || groups.iter().any(|group| !group.is_inferred);
        let mut topology = draft.old.clone();
        if !knows_pools {
            let inferred = pools::infer(
                new.iter().flat_map(|file| file.blocks.values()).map(|block| &block.scheduling),
                groups,
            );
            inferred.entries().for_each(|(name, pool)| topology.set(["pools", name], pool.clone()));
            findings.extend(forgotten_tolerations(&new));
        }
        let inventory = draft.plan(&topology)?.0.inventory;
        // What fails its proof as placements is tried as literals, and then left alone.
        let mut entries: BTreeMap<_, _> = new
            .iter()
            .map(|file| {
                (&file.app, self.entry(file, existing.as_ref(), Some(&inventory), findings))
            })
            .collect();
        for is_last_try in [false, true] {
            let (plan, repository) = draft.plan(&with_apps(&topology, &entries))?;
            for file in
                new.extract_if(.., |file| !reproduces(&repository, &plan, file)).collect::<Vec<_>>()
            {
                if is_last_try {
                    entries.remove(&file.app);
                    let message = format!(
                        "`{}` is left alone: with what the topology says of \
                         this app, its blocks would change",
                        file.file.path
                    );
                    findings
                        .push(file.finding(Rule::LeftAlone, message).severity(Severity::Warning));
                } else {
                    entries.insert(&file.app, self.entry(file, existing.as_ref(), None, findings));
                    new.push(file);
                }
            }
        }
        let topology = with_apps(&topology, &entries);
        let (plan, repository) = draft.plan(&topology)?;
        let taken = files.iter().filter_map(|file| {
            let generated = generated(&repository, &plan, file)?;
            let (same, other): (Vec<_>, Vec<_>) = file
                .settings()
                .partition(|setting| generated.at_path(&setting.path) == Some(&setting.value));
            for setting in other.into_iter().filter(|_| is_managed(file)) {
                let message = format!(
                    "`{}` stays hand-written: the app has a profile \
                 already, which does not write just this",
                    setting.path
                );
                findings.push(file.finding(Rule::LeftAlone, message).at(&setting.span));
            }
            Some(Taken {
                file,
                paths: same.into_iter().map(|setting| setting.path.clone()).collect(),
                generated,
            })
        });
        let taken = taken.filter(|taken| !taken.paths.is_empty()).collect();
        Ok(((!entries.is_empty()).then(|| draft.edit(&topology)).transpose()?, taken))
    }

    /// Without an inventory, every block is given as literals.
    fn entry(
        &self,
        file: &HandWritten,
        existing: Option<&Cluster>,
        inventory: Option<&Inventory>,
        findings: &mut Findings,
    ) -> Node {
        let Some(chosen) = self.profiles.get(&file.app) else { return Node::empty_map() };
        let known = existing.and_then(|cluster| cluster.apps.get(&file.app));
        let mut entry = Node::map(
            known
                .map(|_| ("extends", Node::bare(true)))
                .into_iter()
                .chain([("profile", (*chosen.name).into())]),
        );
        let mut placements = Node::empty_map();
        for (path, block) in &file.blocks {
            let placement = inventory
                .map(|inventory| pools::placement(&block.scheduling, inventory))
                .transpose()
                .unwrap_or_else(|mismatch| {
                    let message = format!(
                        "the block at `{path}` {}",
                        self.describe(&mismatch, file, &block.scheduling)
                    );
                    findings.push(file.finding(Rule::Oddity, message).at(block.span()).help(KEPT));
                    None
                });
            let placement = placement.unwrap_or_else(|| pools::literal(&block.scheduling));
            component_at(&chosen.profile, path)
                .into_iter()
                .for_each(|name| placements.set([name], placement.clone()));
        }
        // On the app itself, a placement would also claim any workload that has no block, and any
        // component learned later.
        match placements
            .get("main")
            .filter(|_| chosen.profile.components.len() == 1 && known.is_none())
        {
            Some(only) => entry.merge(only),
            None => entry.set(["components"], placements),
        }
        if let Some(helm) = self
            .helm_blocks
            .get(&(file.cluster.clone(), file.app.clone()))
            .filter(|_| known.is_none_or(|app| app.helm.is_none()))
        {
            entry.set(["helm"], helm.clone());
        }
        entry
    }

    fn describe(&self, mismatch: &Mismatch, file: &HandWritten, block: &Scheduling) -> String {
        if let Mismatch::Untolerated(group, taint) = mismatch {
            return format!("selects `{}`, and does not tolerate its taint {taint}", group.name);
        }
        let mut homes =
            self.fleet.outside(&file.cluster).filter(|(_, group)| pools::is_for(block, group));
        let home = homes.next().map(|(cluster, group)| {
            format!(", but matches `{}` in the cluster `{cluster}`", group.name)
        });
        format!(
            "selects {}, which matches no pool here{}",
            block.node_selector,
            home.unwrap_or_default()
        )
    }
}

/// With no pools to go by, the one sign of a taint is that another block tolerates it.
fn forgotten_tolerations(files: &[&HandWritten]) -> Vec<Finding> {
    let blocks = || {
        files
            .iter()
            .flat_map(|file| file.blocks.iter().map(move |(path, block)| (file, path, block)))
    };
    let likely: BTreeSet<_> =
        blocks().flat_map(|(.., block)| pools::own_taints(&block.scheduling)).collect();
    let oddities = blocks().filter_map(|(file, path, block)| {
        let Scheduling { node_selector, tolerations, .. } = &block.scheduling;
        let taint = likely.iter().find(|taint| {
            node_selector.value(&taint.key) == Some(&taint.value)
                && !taint.is_tolerated_by(tolerations)
        })?;
        let message = format!(
            "the block at `{path}` does not tolerate {taint}, as others with its selector do"
        );
        Some(file.finding(Rule::Oddity, message).at(block.span()).help(KEPT))
    });
    oddities.collect()
}

fn with_apps(topology: &Node, entries: &BTreeMap<&Name, Node>) -> Node {
    let mut topology = topology.clone();
    entries.iter().for_each(|(app, entry)| topology.set(["apps", app], entry.clone()));
    topology
}

fn generated(repository: &Repository, plan: &Plan, file: &HandWritten) -> Option<Node> {
    files::values(repository, plan, plan.apps.iter().find(|app| *app.name == *file.app)?).ok()?
}

/// Whether the generated values are the file's blocks: all of them, and nothing more.
fn reproduces(repository: &Repository, plan: &Plan, file: &HandWritten) -> bool {
    generated(repository, plan, file).is_some_and(|generated| {
        values_file::settings(&generated).len() == file.settings().count()
            && file
                .settings()
                .all(|setting| generated.at_path(&setting.path) == Some(&setting.value))
    })
}

/// The cluster's `adopted.yaml`, before it is saved.
struct Draft<'a> {
    repository: &'a Repository,
    cluster: &'a Name,
    path: String,
    file: Option<std::sync::Arc<File>>,
    old: Node,
}

impl<'a> Draft<'a> {
    fn open(repository: &'a Repository, cluster: &'a Name) -> Result<Self> {
        let path = source::join(&repository.settings.topology, &format!("{cluster}/adopted.yaml"));
        let file = repository.source.read_if_present(&path, Origin::Config)?;
        let old = file
            .as_ref()
            .map(yaml::parse)
            .transpose()?
            .filter(|old| !old.is_null())
            .unwrap_or_else(Node::empty_map);
        Ok(Self { repository, cluster, path, file, old })
    }

    fn edit(&self, topology: &Node) -> Result<Edit> {
        match &self.file {
            Some(file) => Edit::of(file, &yaml::edit::updated(file, &self.old, topology)),
            None => Ok(Edit {
                path: self.path.clone(),
                text: HEADING.to_owned() + &yaml::emit_compact(topology),
            }),
        }
    }

    /// The cluster as `generate` would see it with this saved.
    fn plan(&self, topology: &Node) -> Result<(Plan, Repository)> {
        let repository = self.repository.with_edits([&self.edit(topology)?])?;
        let mut findings = Findings::default();
        let Some(cluster) = repository.load(self.cluster, &mut findings) else {
            return Err(findings);
        };
        findings.into_result((
            placement::resolve(&repository, cluster, &mut Findings::default()),
            repository,
        ))
    }
}
