//! Keeps adopted pods as they are when their profile is first learned.
//!
//! `learn` records what a chart sets by default, and `generate` then restates that. But an adopted
//! block had replaced those defaults, so its pods never had them.

use super::draft::TopologyDraft;
use super::profile::is_only_adopted;
use crate::config::repository::Repository;
use crate::diagnostic::{Findings, Result};
use crate::generate;
use crate::placement::{PlacedApp, PlacedComponent};
use crate::source::Edit;
use crate::yaml::Node;

/// The edit that gives `defaults: {}` to each adopted placement of `cluster` which would gain the
/// chart's defaults in `learned`.
pub fn keep_as_adopted(
    before: &Repository,
    learned: &Repository,
    cluster: &str,
) -> Result<Option<Edit>> {
    let apps_in = |repository| {
        let apps =
            generate::each_cluster(repository, &[cluster], &mut Findings::default(), |plan, _| {
                plan.apps
            });
        apps.into_iter().next().unwrap_or_default()
    };
    let learned_apps = apps_in(learned);

    let mut draft = TopologyDraft::open(before, cluster)?;
    let unchanged = draft.topology.clone();

    for app in apps_in(before).iter() {
        let Some(learned_app) = learned_apps.iter().find(|learned| learned.name == app.name) else {
            continue;
        };
        if !app.profile.as_ref().is_some_and(is_only_adopted)
            || unchanged.at(["apps", &app.name]).is_none()
        {
            continue;
        }

        for component in app.components.iter().filter(|old| gains_defaults(old, learned_app)) {
            let path = ["apps", &app.name, "components", &component.name, "defaults"];
            draft.topology.set(path, Node::empty_map());
        }
    }

    if draft.topology == unchanged { Ok(None) } else { draft.edit().map(Some) }
}

fn gains_defaults(old: &PlacedComponent, learned_app: &PlacedApp) -> bool {
    learned_app.components.iter().any(|new| {
        new.name == old.name
            && new.placed.defaults.is_some()
            && new.placed.written != old.placed.written
    })
}
