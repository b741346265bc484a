//! Documents to workloads; workloads and pools to verdicts.

mod admit;

mod context;
mod intent;

mod passes;
mod rendered_app;
mod rules;
mod since;
mod verdict;

use std::sync::Arc;

use context::ClusterContext;
use rayon::prelude::*;
use rendered_app::{RenderedApp, Role};
pub use since::Since;
pub use verdict::{Status, Verdict};

use crate::config::repository::{Repository, is_selected};
use crate::config::topology::Waiver;
use crate::config::waiver;
use crate::diagnostic::Findings;
use crate::generate::files;
use crate::placement::{PlacedApp, Plan};
use crate::platform::OtherClusters;
use crate::release::RenderError;
use crate::release::helm::HelmCli;
use crate::workload::{Contents, Workload};

/// What to verify.
pub enum Input<'a> {
    Apps { helm: &'a HelmCli, since: Option<&'a Since<'a>> },
    Manifests(Arc<Contents>),
}

pub struct Verifier<'a> {
    repository: &'a Repository,
    input: Input<'a>,
    /// The `--app` filter.
    apps: &'a [String],
    fleet: OtherClusters<'a>,
}

impl<'a> Verifier<'a> {
    pub fn new(repository: &'a Repository, input: Input<'a>, apps: &'a [String]) -> Self {
        Self { repository, input, apps, fleet: OtherClusters::new(repository) }
    }

    /// `findings` come in as those of resolving the cluster.
    pub fn cluster(&self, plan: &Plan, findings: &mut Findings) -> Vec<Verdict> {
        if matches!(self.input, Input::Apps { .. }) {
            files::render(self.repository, plan, findings);
        }
        if findings.has_fatal() {
            findings.retain(|finding| finding.rule.is_fatal());
            return Vec::new();
        }
        let units = match &self.input {
            Input::Apps { helm, since } => self.render_apps(plan, helm, *since, findings),
            Input::Manifests(contents) => {
                *findings = Findings::default();
                let app = plan.apps.iter().find(|app| self.apps.contains(&app.name));
                vec![RenderedApp::of_manifests(Arc::clone(contents), app)]
            }
        };
        let judged = |app: &str| {
            units
                .iter()
                .find(|unit| unit.is_judged() && unit.app.is_some_and(|own| own.name == app))
        };
        findings.retain(|finding| {
            finding.rule.is_fatal()
                || finding.app.as_deref().is_none_or(|app| judged(app).is_some())
        });
        // Where there are pods to look at, the rules say with proof what the topology can only
        // foresee.
        for unit in units.iter().filter(|unit| unit.is_judged() && unit.chart.is_none()) {
            if let (Some(app), Input::Apps { .. }) = (unit.app, &self.input) {
                findings.extend(crate::placement::predict_for_components(plan, app));
            }
        }
        let mut waived = waiver::apply(&plan.cluster, findings);
        let verdicts = verdict::judge(
            &ClusterContext::new(plan, &self.fleet, &units),
            &units,
            findings,
            &mut waived,
        );
        if matches!(self.input, Input::Apps { .. }) {
            let is_covered = |app: &PlacedApp| judged(&app.name).is_some();
            let covers = |waiver: &Waiver| {
                plan.apps
                    .iter()
                    .filter(|app| waiver.app.as_ref().is_none_or(|name| *name == app.name))
                    .all(is_covered)
            };
            findings.extend(waiver::unused(&plan.cluster, &waived, covers));
        }
        verdicts
    }

    fn render_apps<'p>(
        &self,
        plan: &'p Plan,
        helm: &HelmCli,
        since: Option<&Since>,
        findings: &mut Findings,
    ) -> Vec<RenderedApp<'p>> {
        let changed = since.map(|since| since.changed_apps(plan));
        let is_judged = |app: &&PlacedApp| {
            is_selected(self.apps, &app.name)
                && changed.as_ref().is_none_or(|changed| changed.contains(&*app.name))
        };
        let (judged, others): (Vec<_>, Vec<_>) = plan.apps.iter().partition(is_judged);
        let render = |apps: Vec<&'p PlacedApp>, role| -> Vec<_> {
            let one = |app: &'p PlacedApp| {
                RenderedApp::of_app(self.repository, helm, plan, app, role)
                    .map_err(|error| about(error, plan, app))
            };
            apps.into_par_iter().map(one).collect()
        };
        let mut units: Vec<_> = render(judged, Role::Judged)
            .into_iter()
            .filter_map(|unit| findings.record(unit))
            .collect();
        if units.iter().any(|unit| depends_on_others(unit, plan)) {
            let defined: Vec<_> = units.iter().map(|unit| Arc::clone(&unit.contents)).collect();
            for mut unit in
                render(others, Role::Context).into_iter().filter_map(|unit| findings.record(unit))
            {
                // A changed CRD or RuntimeClass changes the verdicts of its users.
                if since.is_some()
                    && self.apps.is_empty()
                    && defined.iter().any(|by| uses(&unit.contents, by))
                {
                    unit.role = Role::Judged;
                }
                units.push(unit);
            }
        }
        units
    }
}

/// A missing Helm is one fault, and not one for each app.
fn about(error: RenderError, plan: &Plan, app: &PlacedApp) -> Findings {
    if error.stops_every_render() {
        return error.into();
    }

    let chart = app.app.helm.as_ref().and_then(|helm| helm.span()).or(app.app.span());
    Findings::from(error).map(|fault| {
        let fault = if fault.file.is_none() { fault.at(chart) } else { fault };
        fault.cluster(&plan.cluster.name).app(&app.name)
    })
}

/// Whether cluster-wide rules link this unit to apps that were not asked for.
fn depends_on_others(unit: &RenderedApp, plan: &Plan) -> bool {
    let contents = &unit.contents;
    let is_linked = |workload: &Workload| {
        let needs_crd = !workload.carried.is_empty() && !plan.crds.has(&workload.id.kind);
        needs_crd
            || workload
                .pods
                .as_ref()
                .is_ok_and(|pods| !pods.host_ports.is_empty() || pods.runtime_class.is_some())
    };
    !contents.crds.is_empty()
        || !contents.runtime_classes.is_empty()
        || contents.workloads.iter().any(is_linked)
}

fn uses(user: &Contents, definer: &Contents) -> bool {
    user.workloads.iter().any(|workload| {
        let class = workload.pods.as_ref().ok().and_then(|pods| pods.runtime_class.as_ref());
        definer.crds.has(&workload.id.kind)
            || class.is_some_and(|class| definer.runtime_classes.contains_key(class))
    })
}
