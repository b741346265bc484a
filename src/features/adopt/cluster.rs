//! One cluster's app entries, and the proof that they generate what the hand-written files say.

use std::collections::BTreeMap;

use super::block::HandWritten;
use super::draft::TopologyDraft;
use super::placement::{self, KEPT_AS_IT_IS};
use super::profile::{ChosenProfile, component_at};
use super::{Request, infer, renders};
use crate::config::repository::Repository;
use crate::config::topology::{App, Cluster, Name, Platform};
use crate::diagnostic::{Findings, Result, Rule, Severity};
use crate::generate::files;
use crate::placement::Plan;
use crate::platform::{Inventory, OtherClusters};
use crate::release::values_file;
use crate::source::Edit;
use crate::yaml::{KeyPath, Node};

pub struct Adopter<'a> {
    /// With the new profiles in place.
    pub repository: &'a Repository,
    pub request: &'a Request<'a>,
    pub profiles: &'a BTreeMap<Name, ChosenProfile>,
    pub other_clusters: &'a OtherClusters<'a>,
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

        let existing = existing.as_ref();
        let mut new = files.to_vec();
        new.retain(|file| !has_profile(existing, file));

        let mut draft = TopologyDraft::open(self.repository, name)?;
        let groups = known.map(|inventory| inventory.groups).unwrap_or_default();
        let is_autopilot =
            existing.is_some_and(|cluster| cluster.platform == Platform::GkeAutopilot);
        if !is_autopilot && groups.iter().all(|group| group.is_inferred) {
            for (name, pool) in infer::pools(&new, &groups) {
                draft.topology.set(["pools", &name], pool);
            }
            findings.extend(infer::forgotten_tolerations(&new));
        }

        let entries = self.proven_entries(&draft, existing, &new, findings)?;
        let draft = with_apps(&draft, &entries);
        let (repository, plan) = draft.resolve(self.repository)?;

        let mut taken = Vec::new();
        for file in files {
            taken.extend(take(&repository, &plan, file, existing, findings));
        }

        let edit = if entries.is_empty() { None } else { Some(draft.edit()?) };
        Ok((edit, taken))
    }

    /// What fails its proof as placements is tried as literals, and then left alone.
    fn proven_entries<'f>(
        &self,
        draft: &TopologyDraft,
        existing: Option<&Cluster>,
        files: &[&'f HandWritten],
        findings: &mut Findings,
    ) -> Result<BTreeMap<&'f Name, Node>> {
        let (_, plan) = draft.resolve(self.repository)?;
        let mut entries = BTreeMap::new();
        for file in files {
            entries.insert(&file.app, self.entry(file, existing, Some(&plan.inventory), findings));
        }

        for file in self.not_reproduced(&with_apps(draft, &entries), files)? {
            entries.insert(&file.app, self.entry(file, existing, None, findings));
        }

        for file in self.not_reproduced(&with_apps(draft, &entries), files)? {
            entries.remove(&file.app);
            let message = format!(
                "`{}` is left alone: with what the topology says of this app, its blocks would change",
                file.file.path
            );
            findings.push(file.finding(Rule::LeftAlone, message).severity(Severity::Warning));
        }
        Ok(entries)
    }

    /// The files whose generated values would not be their blocks: all of them, and nothing more.
    fn not_reproduced<'f>(
        &self,
        draft: &TopologyDraft,
        files: &[&'f HandWritten],
    ) -> Result<Vec<&'f HandWritten>> {
        let (repository, plan) = draft.resolve(self.repository)?;

        let is_reproduced = |file: &HandWritten| {
            let Some(generated) = generated(&repository, &plan, file) else { return false };
            values_file::settings(&generated).len() == file.settings().count()
                && file
                    .settings()
                    .all(|setting| generated.at_path(&setting.path) == Some(&setting.value))
        };
        Ok(files.iter().copied().filter(|file| !is_reproduced(file)).collect())
    }

    /// The app's entry in the topology. Without an inventory, every block is given as literals.
    fn entry(
        &self,
        file: &HandWritten,
        existing: Option<&Cluster>,
        inventory: Option<&Inventory>,
        findings: &mut Findings,
    ) -> Node {
        let mut entry = Node::empty_map();
        let Some(chosen) = self.profiles.get(&file.app) else { return entry };

        let known = known_app(existing, file);
        if known.is_some() {
            entry.set(["extends"], Node::bare(true));
        }
        entry.set(["profile"], chosen.name.as_str().into());

        let mut placements = Node::empty_map();
        for (path, block) in &file.blocks {
            let fields = &block.scheduling;
            let placement = match inventory.map(|inventory| placement::on_pools(fields, inventory))
            {
                Some(Ok(placement)) => placement,
                Some(Err(mismatch)) => {
                    let deed = mismatch.describe(fields, &file.cluster, self.other_clusters);
                    let finding =
                        file.finding(Rule::Oddity, format!("the block at `{path}` {deed}"));
                    findings.push(finding.at(block.span()).help(KEPT_AS_IT_IS));
                    placement::as_literals(fields)
                }
                None => placement::as_literals(fields),
            };
            if let Some(name) = component_at(&chosen.profile, path) {
                placements.set([name], placement);
            }
        }

        // On the app itself, a placement would also claim any workload that has no block, and any
        // component learned later.
        match placements.get("main") {
            Some(only) if chosen.profile.components.len() == 1 && known.is_none() => {
                entry.merge(only)
            }
            _ => entry.set(["components"], placements),
        }

        if known.is_none_or(|app| app.helm.is_none())
            && let Some(chart) = renders::chart_pattern(self.repository, self.request, file)
        {
            entry.set(["helm"], renders::helm_block(&chart, self.request, file));
        }
        entry
    }
}

/// The keys of `file` that the cluster generates just as they are.
fn take<'f>(
    repository: &Repository,
    plan: &Plan,
    file: &'f HandWritten,
    existing: Option<&Cluster>,
    findings: &mut Findings,
) -> Option<Taken<'f>> {
    let generated = generated(repository, plan, file)?;

    let mut paths = Vec::new();
    for setting in file.settings() {
        if generated.at_path(&setting.path) == Some(&setting.value) {
            paths.push(setting.path.clone());
        } else if has_profile(existing, file) {
            let why = "the app has a profile already, which does not write just this";
            findings.push(file.stays(setting, Rule::LeftAlone, why));
        }
    }

    if paths.is_empty() { None } else { Some(Taken { file, paths, generated }) }
}

fn known_app<'a>(cluster: Option<&'a Cluster>, file: &HandWritten) -> Option<&'a App> {
    Some(cluster?.apps.get(&file.app)?)
}

fn has_profile(cluster: Option<&Cluster>, file: &HandWritten) -> bool {
    known_app(cluster, file).is_some_and(|app| app.profile.is_some())
}

fn with_apps(draft: &TopologyDraft, entries: &BTreeMap<&Name, Node>) -> TopologyDraft {
    let mut draft = draft.clone();
    for (app, entry) in entries {
        draft.topology.set(["apps", app], entry.clone());
    }
    draft
}

fn generated(repository: &Repository, plan: &Plan, file: &HandWritten) -> Option<Node> {
    let app = plan.apps.iter().find(|app| app.name == file.app.as_str())?;
    files::values(repository, plan, app).ok()?
}
