//! Completes each app's workloads with what only the whole cluster can tell.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::rendered_app::RenderedApp;
use crate::config::library::Kinds;
use crate::k8s::crd::Crds;
use crate::placement::Plan;
use crate::release::unknown;
use crate::workload::runs::Surroundings;
use crate::workload::{Identity, Parent, Workload};

/// The cluster's own CRDs, and behind them those that its releases carry.
pub fn crds(plan: &Plan, apps: &[RenderedApp]) -> Crds {
    let mut crds = plan.crds.clone();
    for rendered in apps {
        crds.extend(&rendered.contents.crds);
    }
    crds
}

pub fn workloads(apps: &mut [RenderedApp], plan: &Plan, kinds: &Kinds, crds: &Crds) {
    for rendered in apps.iter_mut() {
        let contents = Arc::make_mut(&mut rendered.contents);
        contents.read_by_schemas(crds, kinds);

        if let Some(app) = rendered.app
            && let Some(profile) = &app.profile
        {
            let is_listed = |id: &Identity| {
                let placeholders = app.placeholders(&plan.cluster.name);
                profile
                    .component_listing(&id.to_string(), id.part.as_deref(), placeholders)
                    .is_some()
            };
            accept_listed(&mut contents.workloads, is_listed);
        }
    }

    let mut surroundings = Surroundings::default();
    for rendered in apps.iter() {
        rendered.contents.add_to(&mut surroundings);
    }
    for rendered in apps.iter_mut() {
        Arc::make_mut(&mut rendered.contents).read_among(&surroundings);
    }

    inherit_from_parents(apps);

    for workload in all_workloads(apps) {
        doubt_unknown_variables(workload);
    }
}

fn all_workloads<'a>(apps: &'a mut [RenderedApp]) -> impl Iterator<Item = &'a mut Workload> {
    apps.iter_mut().flat_map(|rendered| &mut Arc::make_mut(&mut rendered.contents).workloads)
}

/// Judges the groups that only look like pods, where the app's profile says that they are.
fn accept_listed(workloads: &mut Vec<Workload>, is_listed: impl Fn(&Identity) -> bool) {
    let mut accepted = Vec::new();

    workloads.retain_mut(|unchecked| {
        let first = accepted.len();
        accepted.extend(unchecked.unproven.extract_if(.., |group| is_listed(&group.id)));

        let Some(heir) = accepted.get_mut(first) else { return true };
        heir.carried = std::mem::take(&mut unchecked.carried);
        unchecked.id.part = Some("others".into());
        !unchecked.unproven.is_empty()
    });
    workloads.extend(accepted);
}

/// Gives each workload that has a parent its fields, unless it has its own. The parent then makes
/// no pods by itself.
fn inherit_from_parents(apps: &mut [RenderedApp]) {
    let wanted: HashSet<_> = all_workloads(apps)
        .filter_map(|workload| Some(workload.parent.as_ref()?.id.clone()))
        .collect();
    if wanted.is_empty() {
        return;
    }

    let mut parents = HashMap::new();
    for rendered in apps.iter_mut() {
        let workloads = &mut Arc::make_mut(&mut rendered.contents).workloads;
        for parent in workloads.extract_if(.., |workload| wanted.contains(&workload.id)) {
            parents.insert(parent.id.clone(), parent);
        }
    }

    for workload in all_workloads(apps) {
        let (Some(Parent { id, gives_fields: true }), Ok(own)) = (&workload.parent, &workload.pods)
        else {
            continue;
        };

        workload.pods = match parents.get(id).map(|parent| &parent.pods) {
            Some(Ok(inherited)) => Ok(own.with_fields(inherited.fields.clone())),
            _ => Err(format!("it takes its scheduling from {id}, which is not at hand")),
        };
    }

    // What was to be said of a parent's object as a whole is said of its first heir.
    for workload in all_workloads(apps) {
        if let Some(parent) = workload.parent.as_ref().and_then(|parent| parents.remove(&parent.id))
        {
            workload.unread.extend(parent.unread);
            workload.carried.extend(parent.carried);
        }
    }
}

/// Nothing can be said of pods whose scheduling has a variable in it that git does not hold.
fn doubt_unknown_variables(workload: &mut Workload) {
    let mut variable = None;

    let readings = workload.other_readings.iter().chain([&*workload]);
    for pods in readings.filter_map(|reading| reading.pods.as_ref().ok()) {
        let mut note = |text| variable = variable.or(unknown::first_in(text));

        for name in [&pods.runtime_class, &pods.node_name, &pods.os].into_iter().flatten() {
            note(name);
        }
        pods.fields.visit_strings(&mut note);
    }

    if let Some(reason) = variable.map(unknown::reason) {
        workload.pods = Err(reason);
        workload.other_readings.clear();
    }
}
