//! Renders a cluster's apps: those that were asked for, and those that their verdicts depend on.

use rayon::prelude::*;

use super::rendered_app::{RenderedApp, Role};
use super::since::Since;
use crate::config::repository::{Repository, is_selected};
use crate::diagnostic::Findings;
use crate::placement::{PlacedApp, Plan};
use crate::release::RenderError;
use crate::release::helm::HelmCli;
use crate::workload::{Contents, Workload};

pub struct AppRenderer<'a> {
    pub repository: &'a Repository,
    pub helm: &'a HelmCli,
    /// The `--app` filter.
    pub wanted_apps: &'a [String],
    pub since: Option<&'a Since<'a>>,
}

impl AppRenderer<'_> {
    /// An app that can't be rendered is reported, and left out.
    pub fn render_cluster<'p>(
        &self,
        plan: &'p Plan,
        findings: &mut Findings,
    ) -> Vec<RenderedApp<'p>> {
        let changed = self.since.map(|since| since.changed_apps(plan));
        let is_asked_for = |app: &&PlacedApp| {
            is_selected(self.wanted_apps, &app.name)
                && changed.as_ref().is_none_or(|changed| changed.contains(app.name.as_str()))
        };
        let (asked_for, others): (Vec<_>, Vec<_>) = plan.apps.iter().partition(is_asked_for);

        let mut apps = self.render(plan, &asked_for, Role::Judged, findings);
        if !apps.iter().any(|rendered| is_linked_to_others(&rendered.contents, plan)) {
            return apps;
        }
        let mut others = self.render(plan, &others, Role::Context, findings);

        // A changed CRD or RuntimeClass changes the verdicts of its users.
        if self.since.is_some() && self.wanted_apps.is_empty() {
            for other in &mut others {
                if apps.iter().any(|changed| uses(&other.contents, &changed.contents)) {
                    other.role = Role::Judged;
                }
            }
        }

        apps.extend(others);
        apps
    }

    fn render<'p>(
        &self,
        plan: &Plan,
        apps: &[&'p PlacedApp],
        role: Role,
        findings: &mut Findings,
    ) -> Vec<RenderedApp<'p>> {
        let results: Vec<_> = apps
            .par_iter()
            .map(|app| RenderedApp::of_app(self.repository, self.helm, plan, app, role))
            .collect();

        let mut rendered_apps = Vec::new();
        for (app, result) in apps.iter().zip(results) {
            match result {
                Ok(rendered) => rendered_apps.push(rendered),
                Err(error) => findings.extend(describe_failure(error, plan, app)),
            }
        }
        rendered_apps
    }
}

/// The findings for an app that can't be rendered.
fn describe_failure(error: RenderError, plan: &Plan, app: &PlacedApp) -> Findings {
    // A missing Helm is one fault, and not one for each app.
    if error.stops_every_render() {
        return error.into();
    }

    let helm_block = app.app.helm.as_ref().and_then(|helm| helm.span()).or(app.app.span());
    Findings::from(error).map(|fault| {
        let fault = if fault.file.is_none() { fault.at(helm_block) } else { fault };
        fault.cluster(&plan.cluster.name).app(&app.name)
    })
}

/// Whether an app defines or uses what the whole cluster shares: a CRD, a RuntimeClass or a host
/// port.
fn is_linked_to_others(contents: &Contents, plan: &Plan) -> bool {
    let uses_shared = |workload: &Workload| {
        let needs_crd = !workload.carried.is_empty() && !plan.crds.has(&workload.id.kind);
        let takes_host_port = workload.pods.as_ref().is_ok_and(|pods| !pods.host_ports.is_empty());

        needs_crd || takes_host_port || workload.runtime_class().is_some()
    };

    !contents.crds.is_empty()
        || !contents.runtime_classes.is_empty()
        || contents.workloads.iter().any(uses_shared)
}

/// Whether `user` needs a CRD or a RuntimeClass that `definer` has.
fn uses(user: &Contents, definer: &Contents) -> bool {
    user.workloads.iter().any(|workload| {
        definer.crds.has(&workload.id.kind)
            || workload
                .runtime_class()
                .is_some_and(|name| definer.runtime_classes.contains_key(name))
    })
}
