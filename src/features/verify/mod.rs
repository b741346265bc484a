//! `topogen verify`: proves offline that each pod lands where it belongs.
//!
//! For each cluster, [`Verifier::cluster`] takes these steps:
//!
//! 1. Generate the cluster's files in memory, and stop if its input can't be used.
//! 2. Get the workloads: render the apps ([`apps`]), or take the given [`manifests`].
//! 3. Keep what the topology alone has to say about those apps, less what is waived.
//! 4. Find the placement that each workload is meant to follow ([`intent`]), and the node groups
//!    that take its pods ([`admit`]).
//! 5. Run the [`rules`], and give each workload a verdict ([`judge`]).
//! 6. Report the waivers that matched nothing.

mod admit;
mod admitted_pod;
mod apps;
mod check;
mod context;
mod default_files;
mod intent;
mod judge;
mod machines;
mod manifests;
mod passes;
mod rendered_app;
mod rules;
mod since;
mod spans;
mod verdict;

use std::sync::Arc;

use apps::AppRenderer;
use context::ClusterContext;
use default_files::PatternUse;
pub use manifests::read_manifests;
use rendered_app::RenderedApp;
pub use since::{Since, Strictness};
pub use verdict::{Status, Verdict};

use crate::config::repository::Repository;
use crate::config::topology::Waiver;
use crate::config::waiver;
use crate::diagnostic::{Finding, Findings, Severity};
use crate::generate::{self, files};
use crate::placement::{self, Plan};
use crate::platform::OtherClusters;
use crate::release::helm::HelmCli;
use crate::workload::Contents;

/// What to verify.
pub enum Input<'a> {
    /// The topology's apps; with `since`, only those that changed.
    Apps { helm: &'a HelmCli, since: Option<&'a Since<'a>> },
    /// Manifests that the user has rendered.
    Manifests(Arc<Contents>),
}

/// The result for several clusters.
#[derive(Default)]
pub struct Verification {
    pub findings: Findings,
    pub verdicts: Vec<Verdict>,
    /// The name of every app in those clusters, whether it was judged or not.
    pub apps: Vec<String>,
}

impl Verification {
    /// Whether there is a warning or an unchecked workload.
    pub fn fails_when_strict(&self) -> bool {
        let is_unchecked = |verdict: &Verdict| verdict.status == Status::Unchecked && !verdict.test;

        self.findings.iter().any(|finding| finding.severity == Severity::Warning)
            || self.verdicts.iter().any(is_unchecked)
    }
}

pub struct Verifier<'a> {
    repository: &'a Repository,
    input: Input<'a>,
    /// The `--app` filter.
    wanted_apps: &'a [String],
    other_clusters: OtherClusters<'a>,
}

impl<'a> Verifier<'a> {
    pub fn new(repository: &'a Repository, input: Input<'a>, wanted_apps: &'a [String]) -> Self {
        Self { repository, input, wanted_apps, other_clusters: OtherClusters::new(repository) }
    }

    /// Verifies the named clusters, in parallel.
    pub fn clusters(&self, names: &[&str]) -> Verification {
        let mut verification = Verification::default();

        let verify = |plan: Plan, findings: &mut Findings| {
            let apps: Vec<_> = plan.apps.iter().map(|app| app.name.clone()).collect();
            (apps, PatternUse::of(self.repository, &plan), self.cluster(&plan, findings))
        };
        let by_cluster =
            generate::each_cluster(self.repository, names, &mut verification.findings, verify);

        let mut pattern_use = PatternUse::default();
        for (apps, patterns, verdicts) in by_cluster {
            pattern_use.add(patterns);
            verification.apps.extend(apps);
            verification.verdicts.extend(verdicts);
        }

        if let Input::Apps { .. } = self.input {
            verification.findings.extend(pattern_use.unmatched(self.repository, names));
        }
        verification
    }

    /// Verifies one cluster. `findings` come in as those of resolving it.
    fn cluster(&self, plan: &Plan, findings: &mut Findings) -> Vec<Verdict> {
        // 1. Generate the files, for what they show to be wrong.
        if let Input::Apps { .. } = self.input {
            files::render(self.repository, plan, findings);
        }
        if findings.has_fatal() {
            findings.retain(|finding| finding.rule.is_fatal());
            return Vec::new();
        }

        // 2. Get the workloads.
        let apps = self.rendered_apps(plan, findings);

        // 3. Keep what the topology has to say. Given manifests answer only for themselves.
        match self.input {
            Input::Apps { .. } => keep_topology_findings(plan, &apps, findings),
            Input::Manifests(_) => *findings = Findings::default(),
        }
        let mut waived = waiver::apply(&plan.cluster, findings);

        // 4. Find where each workload is meant to run, and where it can.
        let context = ClusterContext::new(plan, &self.other_clusters, &apps);

        // 5. Run the rules.
        let verdicts = judge::judge(&context, findings, &mut waived);

        // 6. Report unused waivers.
        if let Input::Apps { .. } = self.input {
            findings.extend(unused_waivers(plan, &apps, &waived));
        }

        verdicts
    }

    fn rendered_apps<'p>(&self, plan: &'p Plan, findings: &mut Findings) -> Vec<RenderedApp<'p>> {
        match &self.input {
            &Input::Apps { helm, since } => {
                let Self { repository, wanted_apps, .. } = *self;
                AppRenderer { repository, helm, wanted_apps, since }.render_cluster(plan, findings)
            }
            Input::Manifests(contents) => {
                let app = plan.apps.iter().find(|app| self.wanted_apps.contains(&app.name));
                vec![RenderedApp::of_manifests(Arc::clone(contents), app)]
            }
        }
    }
}

/// Drops the findings about apps that are not judged, and adds predictions for those with no chart.
fn keep_topology_findings(plan: &Plan, apps: &[RenderedApp], findings: &mut Findings) {
    findings.retain(|finding| {
        finding.rule.is_fatal() || finding.app.as_ref().is_none_or(|name| is_judged(apps, name))
    });

    // Where a chart gives pods to look at, the rules prove what the topology can only predict.
    for rendered in apps {
        if rendered.is_judged()
            && rendered.chart.is_none()
            && let Some(app) = rendered.app
        {
            findings.extend(placement::predict_for_components(plan, app));
        }
    }
}

/// A waiver counts as unused only where each app that it is about was judged.
fn unused_waivers(plan: &Plan, apps: &[RenderedApp], waived: &[Finding]) -> Vec<Finding> {
    let was_covered = |waiver: &Waiver| {
        plan.apps
            .iter()
            .filter(|app| waiver.app.as_ref().is_none_or(|name| *name == app.name))
            .all(|app| is_judged(apps, &app.name))
    };
    waiver::unused(&plan.cluster, waived, was_covered)
}

fn is_judged(apps: &[RenderedApp], name: &str) -> bool {
    apps.iter()
        .any(|rendered| rendered.is_judged() && rendered.app.is_some_and(|app| app.name == name))
}
