//! Renders a cluster's apps: those that were asked for, and those that their verdicts depend on.

use rayon::prelude::*;

use super::rendered_app::{RenderedApp, Role};
use super::since::Since;
use crate::config::repository::{Repository, is_selected};
use crate::diagnostic::Findings;
use crate::placement::{PlacedApp, Plan};
use crate::release::RenderError;
use crate::release::helm::HelmCli;
use crate::workload::{Contents, HostPort, Workload};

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
        let changes = self.since.map(|since| since.changes(plan));
        // What `--app` leaves out is not rendered at first, so it may do anything to the others.
        let may_drop_shared = changes.as_ref().is_some_and(|changes| {
            changes.may_drop_shared
                || changes.apps.iter().any(|app| !is_selected(self.wanted_apps, app))
        });

        let is_changed = |app: &PlacedApp| {
            changes.as_ref().is_none_or(|changes| changes.apps.contains(app.name.as_str()))
        };
        let is_asked_for =
            |app: &&PlacedApp| is_selected(self.wanted_apps, &app.name) && is_changed(app);
        let (asked_for, others): (Vec<_>, Vec<_>) = plan.apps.iter().partition(is_asked_for);

        let mut apps = self.render(plan, &asked_for, Role::Judged, findings);
        if !may_drop_shared
            && !apps.iter().any(|rendered| is_linked_to_others(&rendered.contents, plan))
        {
            return apps;
        }
        let mut others = self.render(plan, &others, Role::Context, findings);

        // A change to what apps share changes the verdicts of its users.
        if self.since.is_some() {
            for other in &mut others {
                let is_wanted =
                    other.app.is_some_and(|app| is_selected(self.wanted_apps, &app.name));
                let is_affected = may_drop_shared && uses_a_definition(&other.contents)
                    || apps.iter().any(|changed| depends_on(&other.contents, &changed.contents));

                if is_wanted && is_affected {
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
        needs_crd || !host_ports(workload).is_empty() || workload.runtime_class().is_some()
    };

    !contents.crds.is_empty()
        || !contents.runtime_classes.is_empty()
        || !contents.claims.is_empty()
        || contents.workloads.iter().any(uses_shared)
}

fn uses_a_definition(contents: &Contents) -> bool {
    let uses_one =
        |workload: &Workload| !workload.carried.is_empty() || workload.runtime_class().is_some();
    !contents.claims.is_empty() || contents.workloads.iter().any(uses_one)
}

/// Whether `user` needs a CRD or a RuntimeClass that `other` has, or nodes on which `other` may take
/// a host port.
fn depends_on(user: &Contents, other: &Contents) -> bool {
    let taken: Vec<_> = other.workloads.iter().flat_map(host_ports).collect();

    let depends = |workload: &Workload| {
        let has_class = |name| other.runtime_classes.contains_key(name);
        // A clash of two DaemonSets is reported on whichever is judged.
        let competes = workload.pods.as_ref().is_ok_and(|pods| !pods.is_daemon_set)
            && host_ports(workload)
                .iter()
                .any(|port| taken.iter().any(|taken| taken.clashes_with(port)));

        other.crds.has(&workload.id.kind)
            || workload.runtime_class().is_some_and(has_class)
            || competes
    };
    user.workloads.iter().any(depends) || user.claims.iter().any(|(id, _)| other.crds.has(&id.kind))
}

fn host_ports(workload: &Workload) -> &[HostPort] {
    workload.pods.as_ref().map_or(&[], |pods| &pods.host_ports)
}
