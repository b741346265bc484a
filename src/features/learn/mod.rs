//! Writes a chart's profile by rendering it with a sentinel at each path that might steer a pod.

mod candidate;
mod compose;
mod probe_render;
mod prober;
mod proof;
mod search;

use std::cell::Cell;

use prober::Prober;
use search::{Baseline, Learned};
use serde::Serialize;

use crate::config::library::ChartProfile;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::words::ticked;
use crate::diagnostic::{Finding, Findings, Origin, Result, Rule, Severity};
use crate::k8s::affinity::append_new;
use crate::release::HelmRelease;
use crate::release::helm::{Chart, HelmCli, Pass};
use crate::source::Edit;
use crate::yaml::{self, KeyPath, Located, Node};

/// A release name that no chart has in it by chance, so that it can be turned back into
/// `{release}`.
const RELEASE: &str = "tpgn";

/// One use of a chart.
#[derive(PartialEq)]
pub struct ChartUse {
    pub release: HelmRelease,
    pub prefix: KeyPath,
    pub cluster: String,
    pub app: String,
}

#[derive(Serialize)]
pub struct Summary {
    pub profile: String,
    pub components: Vec<ComponentSummary>,
    pub unsteerable: Vec<String>,
    pub renders: usize,
}

#[derive(Serialize)]
pub struct ComponentSummary {
    pub name: String,
    pub path: String,
    pub workloads: Vec<String>,
}

pub struct Learner<'a> {
    repository: &'a Repository,
    helm: &'a HelmCli,
    renders: Cell<usize>,
}

impl<'a> Learner<'a> {
    pub fn new(repository: &'a Repository, helm: &'a HelmCli) -> Self {
        Self { repository, helm, renders: Cell::new(0) }
    }

    fn prober<'p>(&'p self, release: &'p HelmRelease, pass: Pass) -> Result<Prober<'p>> {
        Ok(Prober {
            helm: self.helm,
            kinds: self.repository.library.kinds()?,
            release,
            pass,
            crds: Default::default(),
            renders: &self.renders,
        })
    }

    /// Where `profile` and today's chart differ.
    pub fn check(&self, profile: &Located<ChartProfile>, one: &ChartUse) -> Result<Findings> {
        let names = Placeholders::of_app(&one.cluster, &one.app).with_release(&one.release.name);
        let findings =
            proof::prove(&self.prober(&one.release, Pass::Install)?, profile, &one.prefix, names)?;
        if findings.is_empty() {
            return Ok(findings);
        }
        // A long release name can cut a workload's name anywhere, and that is no change in the
        // chart.
        let neutral = HelmRelease { name: RELEASE.into(), ..one.release.clone() };
        let again = proof::prove(
            &self.prober(&neutral, Pass::Install)?,
            profile,
            &one.prefix,
            names.with_release(RELEASE),
        )?;
        Ok(if again.is_empty() { again } else { findings })
    }

    pub fn learn(
        &self,
        name: &Name,
        uses: &[ChartUse],
        findings: &mut Findings,
    ) -> Result<(Edit, Summary)> {
        let (mut workloads, mut proven_on, mut studied) = (Vec::new(), Vec::new(), Vec::new());
        let (mut chart_name, prefix) =
            (String::new(), uses.first().map(|one| one.prefix.clone()).unwrap_or_default());
        for one in uses {
            let release = HelmRelease { name: RELEASE.into(), ..one.release.clone() };
            let chart = self.helm.chart(&release.chart)?;
            chart_name = chart.name().into();
            append_new(
                &mut proven_on,
                &[format!(
                    "{chart_name} {}",
                    chart.description.text_at("version").unwrap_or_default()
                )],
            );
            let known = workloads.len();
            self.study(&release, &chart, &mut workloads, findings)?;
            for knob in workloads[known..]
                .iter_mut()
                .flat_map(|workload: &mut Learned| workload.knobs.values_mut())
            {
                knob.path = knob
                    .path
                    .strip_prefix(&one.prefix[..])
                    .map_or(knob.path.clone(), |rest| KeyPath::new(prefix.iter().chain(rest)));
            }
            studied.extend((workloads.len() > known).then_some((release, &one.prefix)));
        }
        // With `valuesPrefix`, the wrapper's own workloads are out of the profile's reach.
        workloads
            .iter_mut()
            .for_each(|workload| workload.knobs.retain(|_, knob| knob.path.starts_with(&prefix)));
        let (groups, left) = compose::group(&workloads);
        let library = &self.repository.library;
        let old_file = library.profile_file(name)?;
        let old = old_file.as_ref().map(|_| library.find_profile(name)).transpose()?.flatten();
        let (mut node, names) =
            compose::profile(&groups, &left, (&chart_name, &prefix), old.as_ref());
        node.set(["provenOn"], proven_on.join(", ").as_str().into());
        let profile: Located<ChartProfile> = ChartProfile::decode(&node)?;
        for (release, prefix) in &studied {
            let prober = self.prober(release, Pass::Install)?;
            let unproven =
                proof::prove(&prober, &profile, prefix, Placeholders::of_release(RELEASE))?;
            findings.extend(unproven.map(|finding| {
                finding.severity(Severity::Warning).help("correct that component by hand")
            }));
        }
        let shown = |workload: &&Learned| workload.seen.id().replace(RELEASE, "{release}");
        findings
            .extend(left.iter().map(|workload| unsteerable(workload).workload(shown(workload))));
        let component = |(group, name): (&compose::Group, String)| ComponentSummary {
            name,
            path: group.home().to_string(),
            workloads: group.members.iter().map(shown).collect(),
        };
        let components: Vec<_> = groups.iter().zip(names).map(component).collect();
        findings.extend(remarks(&components, &profile));
        let edit = match (old_file, old) {
            (Some(file), Some(old)) => {
                Edit::of(&file, &yaml::edit::updated(&file, old.node(), &node))?
            }
            _ => Edit { path: library.new_profile_path(name), text: yaml::emit_compact(&node) },
        };
        let unsteerable = left.iter().map(shown).collect();
        Ok((
            edit,
            Summary {
                profile: name.to_string(),
                components,
                unsteerable,
                renders: self.renders.take(),
            },
        ))
    }

    /// Adds the workloads of a release that are not known yet: those of an install, then any that
    /// only an upgrade has.
    fn study(
        &self,
        release: &HelmRelease,
        chart: &Chart,
        workloads: &mut Vec<Learned>,
        findings: &mut Findings,
    ) -> Result<()> {
        let read = |path: &str| yaml::parse(&self.repository.source.read(path, Origin::Data)?);
        let users: Vec<Node> = release.values_files().map(read).collect::<Result<_>>()?;
        let varies = chart.mentions(".Release.IsUpgrade") || chart.mentions(".Release.IsInstall");
        for pass in [Pass::Install, Pass::Upgrade].into_iter().take(1 + usize::from(varies)) {
            let mut prober = self.prober(release, pass)?;
            let baseline = match Baseline::new(&prober, chart, &users) {
                Err(failure) if pass == Pass::Upgrade => {
                    return Ok(prober::chart_message(failure).map(drop)?);
                }
                baseline => baseline?,
            };
            let is_known = |seen: &probe_render::RenderedPods, workloads: &[Learned]| {
                seen.is_test && !workloads.is_empty()
                    || workloads.iter().any(|known| {
                        wildmatch::WildMatch::new(&known.seen.id()).matches(&seen.id())
                    })
            };
            let is_suspect_known =
                |suspect: &String| workloads.iter().any(|known| known.seen.resource == *suspect);
            if baseline.sight.pods.iter().all(|seen| is_known(seen, workloads))
                && (pass == Pass::Upgrade || baseline.sight.suspects.iter().all(is_suspect_known))
            {
                continue;
            }
            // The baseline has shown the CRDs, which are too large to render each time.
            (prober.crds, prober.pass) = (
                baseline.sight.crds.clone(),
                if pass == Pass::Install { Pass::Probe } else { pass },
            );
            let mut study = search::study(&prober, chart, &baseline)?;
            study.workloads.retain(|workload| !is_known(&workload.seen, workloads));
            workloads.extend(study.workloads);
            findings.extend(study.strays.iter().map(|knob| {
                let finding = Rule::LeftAlone
                    .finding(format!("a sentinel at `{}` landed outside any pod", knob.path));
                finding.help(
                    "if the app makes pods from it later, add a component with `runtime: true`",
                )
            }));
        }
        Ok(())
    }
}

fn unsteerable(workload: &Learned) -> Finding {
    let partly = ticked(workload.knobs.values().map(|knob| &knob.path));
    let message = if partly.is_empty() {
        "no value can reach it".into()
    } else {
        format!("no value gives it both a selector and tolerations: only {partly} reaches it")
    };
    Rule::Unsteerable
        .finding(message)
        .help("it runs wherever it may; to place it, patch it with a post-renderer")
}

/// What the user has yet to know or to decide.
fn remarks(components: &[ComponentSummary], profile: &ChartProfile) -> Vec<Finding> {
    let mut remarks = Vec::new();
    for ComponentSummary { name, path, workloads } in components {
        if workloads.len() > 1 {
            remarks.push(Rule::LeftAlone.finding(format!(
                "{} share one knob, `{path}`, and can only be placed together",
                ticked(workloads)
            )));
        }
        if profile.components.get(name.as_str()).is_some_and(|component| {
            component.common.daemon_set && component.common.scope.is_none()
        }) {
            let finding = Rule::LeftAlone
                .finding(format!("`{name}` is a DaemonSet, and its `scope` is yours to choose"));
            remarks.push(finding.help(
                "`scope: cluster` for a node agent that runs everywhere, \
             `scope: app` where it runs with its app",
            ));
        }
    }
    remarks
}
