//! The pods of a Helm release that its render does not show: those that its app makes later, and those
//! that something outside git may switch on.

use crate::config::library::{ChartProfile, is_switched_off};
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::diagnostic::Doubt;
use crate::placement::PlacedApp;
use crate::release::render::outline::{ChartOutline, PartOfChart};
use crate::release::{HelmRelease, RenderError, Renderer, unknown};
use crate::workload::{Workload, runtime};
use crate::yaml::{KeyPath, Located, Node, marker};

pub struct Hidden<'a> {
    pub repository: &'a Repository,
    pub renderer: &'a Renderer,
    pub release: &'a HelmRelease,
    pub outline: &'a ChartOutline,
}

impl Hidden<'_> {
    /// The pods that the app makes later, by its profile and the release's final values.
    pub fn runtime_workloads(
        &self,
        entry: Option<&PlacedApp>,
        rendered: &[Workload],
    ) -> Result<Vec<Workload>, RenderError> {
        let profiles = self.runtime_profiles(entry, rendered)?;
        if profiles.is_empty() {
            return Ok(Vec::new());
        }

        // The chart's own lines are none that a user could change.
        let chart = self.renderer.chart(self.repository, self.release)?;
        let mut values = chart.declared_values().all_at(None);
        values.apply_merge_patch(&self.release.resolve(&self.repository.source)?.merged());

        let mut workloads = Vec::new();
        for (prefix, profile) in profiles.iter().filter(|(at, _)| !is_switched_off(&values, at)) {
            let own = values.at_path(prefix).cloned().unwrap_or_default();

            for mut workload in runtime::workloads(profile, &own, &self.release.namespace) {
                if profiles.len() > 1 {
                    workload.id.part =
                        Some(format!("{prefix}{}", workload.id.part.unwrap_or_default()));
                }
                workloads.push(workload);
            }
        }
        Ok(workloads)
    }

    /// The entry's own profile where that knows of such pods, and else those that are named like the
    /// chart or a subchart. Each comes with the path of its values.
    fn runtime_profiles(
        &self,
        entry: Option<&PlacedApp>,
        rendered: &[Workload],
    ) -> Result<Vec<(KeyPath, Located<ChartProfile>)>, RenderError> {
        if let Some(entry @ PlacedApp { profile: Some(profile), .. }) = entry
            && profile.has_runtime_pods()
        {
            return Ok(vec![(entry.app.values_prefix.clone(), profile.clone())]);
        }

        let mut profiles = Vec::new();
        for part in &self.outline.parts {
            let Ok(name) = part.name.parse() else { continue };
            if let Some(profile) = self.repository.library.find_profile(&name)?
                && profile.has_runtime_pods()
                && self.is_rendered(&profile, rendered)
            {
                profiles.push((part.prefix(), profile));
            }
        }
        Ok(profiles)
    }

    /// A name alone proves little: the chart may be a wrapper, a namesake, or switched off.
    fn is_rendered(&self, profile: &ChartProfile, rendered: &[Workload]) -> bool {
        let placeholders = Placeholders::of_release(&self.release.name);

        profile.components.values().all(|component| component.workloads.is_empty())
            || rendered.iter().any(|workload| {
                profile.component_listing(&workload.id.to_string(), None, placeholders).is_some()
            })
    }

    /// Why the real release may have workloads, or scheduling, that its render lacks.
    pub fn doubt(&self) -> Option<Doubt> {
        let source = &self.repository.source;
        let guards = || self.outline.parts.iter().flat_map(|part| &part.guards);
        if !guards().any(|guard| guard.needs_lookup)
            && (guards().next().is_none() || !self.release.values_mention(source, marker::OPENING))
        {
            return None;
        }

        let mut values = self.outline.defaults();
        values.merge(&self.release.resolve(source).ok()?.merged());

        let mut parts = self.outline.parts.iter();
        parts.find_map(|part| doubt_of_part(part, &values))
    }
}

fn doubt_of_part(part: &PartOfChart, values: &Node) -> Option<Doubt> {
    if is_switched_off(values, &part.prefix()) {
        return None;
    }

    let own = values.at_path(&part.prefix());
    let value_at =
        |path: &str| if path.starts_with("global.") { values.dig(path) } else { own?.dig(path) };

    for guard in &part.guards {
        let template = &guard.template;
        if guard.switches.iter().any(|path| value_at(path).and_then(Node::as_bool) == Some(false)) {
            continue;
        }

        if guard.needs_lookup {
            return Some(Doubt::new(format!(
                "`{template}` decides on pods by what `lookup` finds in the cluster"
            )));
        }
        for path in &guard.compared {
            if let Some(value) = value_at(path)
                && let Some(name) = value.text().and_then(unknown::first_in)
            {
                let cause = format!(
                    "`{template}` decides on pods by `{path}`, and {}",
                    unknown::reason(name)
                );
                return Some(Doubt::new(cause).or_at(&value.span));
            }
        }
    }
    None
}
