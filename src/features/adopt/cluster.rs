//! Adoption in one cluster: its `adopted.yaml`, and the proof of each entry in that.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::block::{HandWritten, Reach, Refusal, Taken};
use super::draft::TopologyDraft;
use super::entry::{self, Style};
use super::profile::{Candidates, ChosenProfile};
use super::reach::Reaches;
use super::{Request, defaults, describe, manifests, reach, removal, wire};
use crate::change::proof::{AppId, Proof, Said};
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Rule};
use crate::generate::files;
use crate::placement::{self, PlacedApp, Plan};
use crate::pools;
use crate::pools::OtherClusters;
use crate::release::Renderer;
use crate::source::Edit;
use crate::verify::Delivery;
use crate::yaml::Node;

/// What adoption in any cluster needs.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub repository: &'a Repository,
    pub renderer: &'a Renderer,
    pub request: &'a Request<'a>,
    pub assumed_files: &'a BTreeMap<AppId, String>,
    pub other_clusters: &'a OtherClusters<'a>,
    pub reaches: &'a Reaches,
}

pub struct ClusterAdoption {
    pub name: Name,
    /// With the inferred pools, and the entries that are proven.
    draft: TopologyDraft,
    /// The files of apps that have no profile yet.
    pub new_files: Vec<HandWritten>,
    /// The start of each such app's entry.
    described: BTreeMap<Name, Node>,
    /// The files of apps that have a profile. Their keys are only compared with what it writes.
    managed_files: Vec<HandWritten>,
    /// The apps whose entries are proven, each with its profile if it has a chart.
    pub adopted: BTreeMap<Name, Option<ChosenProfile>>,
    /// No entry and no default of the user's would be touched by new `appDefaults`.
    may_have_defaults: bool,
}

impl ClusterAdoption {
    /// Describes the cluster as it is, and finds out what each file's blocks come to there.
    pub fn inspect(
        context: Context,
        name: Name,
        files: Vec<HandWritten>,
        findings: &mut Findings,
    ) -> Result<Self> {
        let repository = context.repository;
        let plan = existing_plan(repository, &name)?;
        let known = |file: &HandWritten| Some((plan.as_ref()?, app_of(plan.as_ref()?, file)?));

        let has_profile = |file: &HandWritten| {
            known(file).is_some_and(|(_, app)| match file.resources() {
                Some(_) => !app.app.resources.is_empty(),
                None => app.app.profile.is_some(),
            })
        };
        let (managed_files, new_files): (Vec<_>, Vec<_>) = files.into_iter().partition(has_profile);

        let mut draft = TopologyDraft::open(repository, &name)?;
        describe::pools(plan.as_ref(), &Vec::from_iter(&new_files), &mut draft, findings);

        let mut described = BTreeMap::new();
        for file in &new_files {
            let entry = describe::entry(repository, context.request, known(file), file, findings);
            described.insert(file.app.clone(), entry);
        }

        let may_have_defaults = plan.as_ref().is_none_or(|plan| {
            plan.apps.is_empty() && plan.cluster.topology.node().get(defaults::KEY).is_none()
        });
        let adopted = BTreeMap::new();
        let mut adoption =
            Self { name, draft, new_files, described, managed_files, adopted, may_have_defaults };
        adoption.find_reach(context, findings)?;
        Ok(adoption)
    }

    fn find_reach(&mut self, context: Context, findings: &mut Findings) -> Result<()> {
        let (repository, plan) =
            self.draft.with_apps(&self.described).resolve(context.repository)?;

        let inspect = |file: &mut HandWritten| -> Result<Findings> {
            let mut findings = Findings::default();
            let Some(app) = app_of(&plan, file) else { return Ok(findings) };

            if file.resources().is_none() {
                reach::drop_overridden(&repository, &plan, app, file, &mut findings);
            }
            entry::report_oddities(file, &plan.inventory, context.other_clusters, &mut findings);

            if file.resources().is_some() {
                file.reach = Some(Reach::default());
            } else if !file.blocks.is_empty() {
                reach::find(
                    &repository,
                    context.renderer,
                    context.reaches,
                    &plan,
                    app,
                    file,
                    &mut findings,
                )?;
            }
            if file.to_wire(context.request).is_some()
                && file.reach.is_none()
                && !file.blocks.is_empty()
            {
                findings.push(
                    file.leave_alone(
                        "its release can't be rendered, so no edit of it can be proven",
                    ),
                );
            }
            Ok(findings)
        };
        let by_file: Vec<_> = self.new_files.par_iter_mut().map(inspect).collect();

        for of_file in by_file {
            findings.extend(of_file?);
        }
        self.new_files.retain(|file| !file.blocks.is_empty());
        Ok(())
    }

    /// Tries each profile and each style in turn, on the apps that have no proven entry yet.
    /// `context.repository` has the new profiles.
    pub fn prove_entries(
        &mut self,
        context: Context,
        profiles: &BTreeMap<AppId, Candidates>,
        findings: &mut Findings,
    ) -> Result<()> {
        let described = self.draft.with_apps(&self.described);
        let (before, plan) = described.resolve(context.repository)?;
        let mut open: Vec<_> = self.new_files.iter().collect();
        let said_before =
            Said::of_apps(&before, context.renderer, &self.name, &rendered_apps(&open));

        let of_known = Style::ALL
            .into_iter()
            .filter(|style| *style != Style::Literals)
            .map(|style| (true, style));
        for (is_known, style) in of_known.chain(Style::ALL.map(|style| (false, style))) {
            let profile_of = |file: &HandWritten| {
                let candidates = profiles.get(&file.id())?;
                if is_known { candidates.known.as_ref() } else { Some(&candidates.own) }
            };

            let mut entries = BTreeMap::new();
            for file in &open {
                let Some(start) = self.described.get(&file.app) else { continue };
                let entry = match profile_of(file) {
                    Some(chosen) => entry::compose(start, file, chosen, &plan.inventory, style),
                    None if is_known || file.resources().is_none() => continue,
                    None => entry::compose_resources(start, file, &plan.inventory, style),
                };
                entries.insert(file.app.clone(), entry);
            }

            let tried: Vec<_> =
                open.iter().copied().filter(|file| entries.contains_key(&file.app)).collect();
            let trial =
                Trial { context, before: &before, said_before: &said_before, cluster: &self.name };
            let proven = trial.proven_apps(&described.with_apps(&entries), &tried)?;

            for file in open.extract_if(.., |file| proven.contains(&file.app)) {
                self.adopted.insert(file.app.clone(), profile_of(file).cloned());
            }
            entries.retain(|app, _| proven.contains(app));
            self.draft = self.draft.with_apps(&entries);
        }

        for file in self.new_files.iter_mut().filter(|file| !self.adopted.contains_key(&file.app)) {
            let why =
                "with what the topology says of this app, its pods or their verdicts would change";
            findings.push(file.leave_alone(why));
        }
        Ok(())
    }

    /// The edit of `adopted.yaml`, if any app is adopted.
    pub fn edit(&self) -> Result<Option<Edit>> {
        if self.adopted.is_empty() {
            return Ok(None);
        }

        let mut draft = self.draft.clone();
        if self.may_have_defaults {
            draft.topology = defaults::hoisted(&draft.topology);
        }
        draft.edit().map(Some)
    }

    /// Takes back an app whose edits are not proven.
    ///
    /// A chart's objects may have had no namespace before kustomize gave them one, and a patch must then
    /// name none. So those get a second try.
    pub fn withdraw(
        &mut self,
        repository: &Repository,
        app: &str,
        refusal: Refusal,
        findings: &mut Findings,
    ) {
        let apps = self.draft.topology.child_mut("apps");
        let Some(file) = self
            .new_files
            .iter_mut()
            .chain(&mut self.managed_files)
            .find(|file| file.app.as_str() == app)
        else {
            return;
        };

        let resources = apps.at([app, "resources"]).map(Node::items).unwrap_or_default();
        if matches!(refusal, Refusal::Unwired(_))
            && self.adopted.contains_key(app)
            && resources.iter().any(|entry| entry.get("namespace").is_some())
        {
            let mut resources = resources.to_vec();
            for entry in &mut resources {
                entry.remove("namespace");
            }
            return apps.set([app, "resources"], Node::from_iter(resources));
        }

        if self.adopted.remove(app).is_some() {
            apps.remove(app);
        }
        let why = match refusal {
            Refusal::Unwired(why) => why,
            Refusal::Unstripped(finding) => {
                file.blocks.clear();
                return findings.push(*finding);
            }
        };

        let by_hand = file
            .deployed
            .as_ref()
            .map(|release| wire::instruction(repository, file, &release.deployed.wiring));
        let help = format!("adopt it with `--no-wire`, and at {}", by_hand.unwrap_or_default());
        findings.push(file.leave_alone(&format!("its release can't be wired: {why}")).help(help));
    }

    /// The keys of each file that the cluster generates just as they are, in `after`.
    pub fn taken(&self, after: &Repository, findings: &mut Findings) -> Result<Vec<Taken<'_>>> {
        let Some(plan) = existing_plan(after, &self.name)? else { return Ok(Vec::new()) };
        let mut files: Vec<_> = self.new_files.iter().chain(&self.managed_files).collect();
        files.sort_by_key(|file| &file.path);

        let mut taken = Vec::new();
        for file in files {
            let generated = generated(after, &plan, file);
            let mut paths = Vec::new();

            for setting in file.settings() {
                if generated.at_path(&setting.path) == Some(&setting.value) {
                    paths.push(setting.path.clone());
                } else {
                    let why = "the app has a profile already, which does not write just this";
                    findings.push(file.stays(setting, Rule::LeftAlone, why));
                }
            }
            if !paths.is_empty() {
                taken.push(Taken { file, paths });
            }
        }
        Ok(taken)
    }
}

/// One attempt at some apps' entries, beside the cluster as it was.
struct Trial<'a> {
    context: Context<'a>,
    cluster: &'a str,
    before: &'a Repository,
    said_before: &'a BTreeMap<String, Said>,
}

impl Trial<'_> {
    /// The apps for which `draft` generates all the blocks, with the same final values and the same
    /// word from `verify`.
    fn proven_apps(&self, draft: &TopologyDraft, files: &[&HandWritten]) -> Result<Vec<Name>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }

        let (after, plan) = draft.resolve(self.context.repository)?;
        let proof = Proof {
            before: self.before,
            after: &after,
            assumed_files: self.context.assumed_files,
            renderer: Some(self.context.renderer),
            delivery: Delivery::Assumed,
        };
        let changes = proof.changes_in(self.cluster);

        let mut proven = files.to_vec();
        proven.retain(|file| {
            let generated = generated(&after, &plan, file);
            let is_at_fault =
                changes.new_faults.iter().any(|fault| fault.app.as_deref() == Some(&file.app));

            !is_at_fault
                && !changes.values.contains_key(&file.id())
                && file
                    .settings()
                    .all(|setting| generated.at_path(&setting.path) == Some(&setting.value))
        });

        // The blocks are stripped sooner or later, and only then does a chart's default show.
        let stripped = after.with_edits(&strips(&after, &proven)?)?;
        let said =
            Said::of_apps(&stripped, self.context.renderer, self.cluster, &rendered_apps(&proven));
        proven.retain(|file| {
            match (self.said_before.get(file.app.as_str()), said.get(file.app.as_str())) {
                (Some(before), Some(after)) => before.is_same_as(after),
                _ => true,
            }
        });

        Ok(proven.into_iter().map(|file| file.app.clone()).collect())
    }
}

fn strips(repository: &Repository, files: &[&HandWritten]) -> Result<Vec<Edit>> {
    let all_keys = |&file| Taken {
        file,
        paths: HandWritten::settings(file).map(|setting| setting.path.clone()).collect(),
    };
    let taken: Vec<_> =
        files.iter().filter(|file| file.resources().is_none()).map(all_keys).collect();

    let edits = removal::edits(&repository.source, &taken, &mut Findings::default())?;
    Ok(edits.into_iter().map(|(_, edit)| edit).collect())
}

/// The cluster as it resolves now; `None` for one that is new.
fn existing_plan(repository: &Repository, name: &str) -> Result<Option<Plan>> {
    let mut faults = Findings::default();
    let Some(cluster) = pools::load(repository, name, &mut faults) else {
        return faults.into_result(None);
    };
    let plan = placement::resolve(repository, cluster, &mut faults);

    // An app that is in error is no reason not to adopt another.
    faults.retain(|fault| fault.rule.is_fatal() && fault.app.is_none());
    faults.into_result(Some(plan))
}

fn app_of<'a>(plan: &'a Plan, file: &HandWritten) -> Option<&'a PlacedApp> {
    plan.apps.iter().find(|app| app.name == file.app.as_str())
}

fn generated(repository: &Repository, plan: &Plan, file: &HandWritten) -> Node {
    if let (Some(app), Some(resources)) = (app_of(plan, file), file.resources()) {
        return manifests::generated(repository, app, resources);
    }
    let values = app_of(plan, file).map(|app| files::values(repository, plan, app));
    values.and_then(Result::ok).flatten().unwrap_or_default()
}

/// The apps whose charts Helm can render.
fn rendered_apps(files: &[&HandWritten]) -> Vec<String> {
    files.iter().filter(|file| file.reach.is_some()).map(|file| file.app.to_string()).collect()
}
