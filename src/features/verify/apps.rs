//! Renders a cluster's apps: those that were asked for, and those that their verdicts depend on.

use rayon::prelude::*;

use super::Delivery;
use super::render::AppRender;
use super::rendered_app::{RenderedApp, Role};
use super::since::{Changes, Since};
use crate::config::repository::Repository;
use crate::diagnostic::Findings;
use crate::placement::Plan;
use crate::release::Renderer;
use crate::release::apps::ClusterApps;
use crate::workload::{Contents, HostPort, Workload};

pub struct AppRenderer<'a, 'p> {
    pub repository: &'a Repository,
    pub renderer: &'a Renderer,
    pub plan: &'p Plan,
    pub cluster: &'a ClusterApps<'p>,
    /// The `--app` filter.
    pub wanted_apps: &'a [String],
    pub since: Option<&'a Since<'a>>,
    pub delivery: Delivery,
}

impl<'p> AppRenderer<'_, 'p> {
    /// An app that can't be rendered is reported, and left out.
    pub fn render_cluster(&self, findings: &mut Findings) -> Vec<RenderedApp<'p>> {
        let all = &self.cluster.apps;
        let changes = match self.since {
            Some(since) => since.changes(self.renderer, self.plan, self.cluster),
            None => Changes::of_all(self.cluster),
        };

        // What `--app` leaves out is not rendered at first, so it may do anything to the others.
        let is_left_out = |&index: &usize| !all[index].is_among(self.wanted_apps);
        let may_drop_shared = self.since.is_some()
            && (changes.may_drop_shared || changes.apps.iter().any(is_left_out));

        let (asked_for, others): (Vec<_>, Vec<_>) =
            (0..all.len()).partition(|index| changes.apps.contains(index) && !is_left_out(index));
        let mut apps = self.render(&asked_for, Role::Judged, findings);
        if !may_drop_shared
            && !apps.iter().any(|rendered| is_linked_to_others(&rendered.contents, self.plan))
        {
            return apps;
        }

        // A change to what apps share changes the verdicts of its users.
        let mut others = self.render(&others, Role::Context, findings);
        for other in &mut others {
            let is_wanted = self.wanted_apps.is_empty()
                || self.wanted_apps.iter().any(|name| other.is_named(name));
            let is_affected = may_drop_shared && uses_a_definition(&other.contents)
                || apps.iter().any(|changed| depends_on(&other.contents, &changed.contents));

            if is_wanted && is_affected {
                other.role = Role::Judged;
            }
        }

        apps.extend(others);
        apps
    }

    fn render(
        &self,
        indices: &[usize],
        role: Role,
        findings: &mut Findings,
    ) -> Vec<RenderedApp<'p>> {
        let Self { repository, renderer, plan, cluster, delivery, .. } = *self;
        let render = |&index: &usize| {
            AppRender {
                repository,
                renderer,
                plan,
                cluster,
                app: &cluster.apps[index],
                role,
                delivery,
            }
            .run()
        };

        let results: Vec<_> = indices.par_iter().map(render).collect();
        results.into_iter().filter_map(|result| findings.record(result)).collect()
    }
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
