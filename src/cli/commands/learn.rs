use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Context;
use crate::cli::helm_options::HelmOptions;
use crate::cli::output::{Outcome, Section, Table};
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::words::count;
use crate::diagnostic::{Findings, Result, Rule, invalid};
use crate::features::learn::{ChartUse, Learner, Summary};
use crate::generate;
use crate::generate::write::Writer;
use crate::placement::PlacedApp;
use crate::release::helm::HelmCli;
use crate::release::readers::helm_block;
use crate::release::{Capabilities, ChartRef, HelmRelease, ValuesLayer};

/// Probe a chart with Helm, and write its profile
///
/// Without a chart, it learns each of your profiles from the apps that use it.
/// Learning again keeps the names, scopes and comments that you gave.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  topogen learn charts/loki --name loki -f \
     values/loki.yaml\n  topogen learn --check")]
pub struct Learn {
    /// A folder, a .tgz, an oci:// reference, or a name in --repo
    #[arg(requires = "name")]
    chart: Option<String>,
    /// The profile
    #[arg(long, value_name = "PROFILE")]
    name: Option<Name>,
    /// A values file, since values decide which workloads exist; may be repeated
    #[arg(short = 'f', long = "values", value_name = "VALUES", requires = "chart")]
    values: Vec<String>,
    /// The chart's repository
    #[arg(long, value_name = "URL", requires = "chart")]
    repo: Option<String>,
    /// The chart's version in its repository
    #[arg(long, requires = "chart")]
    version: Option<String>,
    /// The Kubernetes version to render for [default: Helm's own]
    #[arg(long, value_name = "VERSION", requires = "chart")]
    kube_version: Option<String>,
    /// Write nothing, and exit with 1 where a chart has a new workload or has moved a path
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    helm: HelmOptions,
}

impl Learn {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let helm = self.helm.start(&context.root);
        let writer = (!self.check).then(|| Writer::lock(&context.root)).transpose()?;
        let (repository, mut findings) = (context.open()?, Findings::default());
        let mut uses = match (&self.chart, &self.name) {
            (Some(chart), Some(name)) => {
                BTreeMap::from([(name.clone(), vec![self.given(chart, context)])])
            }
            _ => self.by_apps(&repository, context.clusters)?,
        };
        if self.check {
            return check(&repository, &helm, &uses);
        }
        // A built-in profile is frozen. Naming it writes the user's own in its place.
        for (name, _) in uses.extract_if(.., |name, _| {
            self.name.is_none() && repository.library.is_only_built_in(name)
        }) {
            findings.push(
                Rule::LeftAlone
                    .finding(format!("`{name}` is built in"))
                    .help(format!("`--name {name}` writes your own in its place")),
            );
        }
        let learn = |(name, uses): (&Name, &Vec<ChartUse>)| {
            let mut own = Findings::default();
            let learned = Learner::new(&repository, &helm).learn(name, uses, &mut own);
            (own.record(learned), own)
        };
        let (learned, found): (Vec<_>, Vec<_>) = uses.par_iter().map(learn).unzip();
        helm.was_not_interrupted()?;
        findings.extend(found.into_iter().flatten());
        let (edits, summaries): (Vec<_>, Vec<_>) = learned.into_iter().flatten().unzip();
        let files = super::apply(&repository, edits, writer.as_ref())?;
        Ok(Outcome::new(
            findings,
            summaries
                .iter()
                .flat_map(describe)
                .chain([files, Section::data("profiles", &summaries)]),
        ))
    }

    /// Paths on the command line start where the command was started, and Helm runs at the root.
    fn given(&self, chart: &str, context: &Context) -> ChartUse {
        let from_root = |path: &str| {
            if context.folder == context.root {
                path.into()
            } else {
                context.folder.join(path).to_string_lossy().into_owned()
            }
        };
        let chart = if self.repo.is_none()
            && crate::source::Source::working_tree(&context.folder).exists(chart)
        {
            ChartRef::Local(from_root(chart))
        } else {
            ChartRef::Remote {
                name: chart.into(),
                repo: self.repo.clone(),
                version: self.version.clone(),
            }
        };
        let release = HelmRelease {
            values: self.values.iter().map(|path| ValuesLayer::File(from_root(path))).collect(),
            capabilities: Capabilities {
                kube_version: self.kube_version.clone(),
                ..Default::default()
            }
            .into(),
            ..HelmRelease::new("release", chart)
        };
        ChartUse { release, prefix: Default::default(), cluster: String::new(), app: String::new() }
    }

    fn by_apps(
        &self,
        repository: &Repository,
        wanted: &[String],
    ) -> Result<BTreeMap<Name, Vec<ChartUse>>> {
        let mut findings = Findings::default();
        let found = generate::each_cluster(
            repository,
            &repository.select(wanted)?,
            &mut findings,
            |plan, findings| {
                // Most of what can be wrong with an app is what its profile has yet to say.
                findings.retain(|finding| finding.rule.is_fatal() && finding.app.is_none());
                let one = |app: &PlacedApp| {
                    let name =
                        app.app.profile.as_deref().filter(|name| {
                            self.name.as_ref().is_none_or(|wanted| wanted == *name)
                        })?;
                    let release =
                        findings.record(helm_block::read(&repository.source, &plan, app))??;
                    Some((
                        name.clone(),
                        ChartUse {
                            release,
                            prefix: app.app.values_prefix.clone(),
                            cluster: plan.cluster.name.clone(),
                            app: app.name.clone(),
                        },
                    ))
                };
                plan.apps.iter().filter_map(one).collect::<Vec<_>>()
            },
        );
        let mut uses = BTreeMap::<_, Vec<ChartUse>>::new();
        for (name, one) in found.into_iter().flatten() {
            let known = uses.entry(name).or_default();
            known.extend(
                (!known
                    .iter()
                    .any(|other| (&other.release, &other.prefix) == (&one.release, &one.prefix)))
                .then_some(one),
            );
        }
        if uses.is_empty() && findings.is_empty() {
            findings.push(
                invalid("no app has both that profile and a `helm.chart`")
                    .help("name a chart: `topogen learn CHART --name PROFILE`"),
            );
        }
        findings.into_result(uses)
    }
}

fn check(
    repository: &Repository,
    helm: &HelmCli,
    uses: &BTreeMap<Name, Vec<ChartUse>>,
) -> Result<Outcome> {
    let all: Vec<_> =
        uses.iter().flat_map(|(name, uses)| uses.iter().map(move |one| (name, one))).collect();
    helm.progress.expect(all.len());
    let check = |&(name, one): &(&Name, &ChartUse)| {
        let checked = repository
            .library
            .profile(&name.clone().into())
            .and_then(|profile| Learner::new(repository, helm).check(&profile, one));
        let findings = checked.unwrap_or_else(|failure| failure);
        findings.map(|finding| {
            if one.app.is_empty() { finding } else { finding.cluster(&one.cluster).app(&one.app) }
        })
    };
    let findings: Findings =
        all.par_iter().map(check).collect::<Vec<_>>().into_iter().flatten().collect();
    helm.was_not_interrupted()?;
    let summary =
        format!("{} checked against {}", count(uses.len(), "profile"), count(all.len(), "release"));
    Ok(Outcome::new(findings, [Section::Line(summary)]))
}

fn describe(summary: &Summary) -> [Section; 2] {
    let rows = summary.components.iter().map(|component| {
        vec![component.name.clone(), component.path.clone(), component.workloads.join("\n")]
    });
    let steered: usize = summary.components.iter().map(|component| component.workloads.len()).sum();
    let total = count(steered + summary.unsteerable.len(), "workload");
    let line = format!(
        "{}: {steered} of {total} steered, in {}",
        summary.profile,
        count(summary.renders, "render")
    );
    [Section::Table(Table::new(["Component", "Path", "Workloads"], rows)), Section::Line(line)]
}
