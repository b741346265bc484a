//! Names the learned components. Topologies refer to those names, so old ones are kept.

use super::component::{LearnedComponent, without_prefix};
use super::workload_id::RELEASE;
use crate::config::library::{ChartComponent, ChartProfile, component_names};
use crate::config::placeholders::Placeholders;
use crate::yaml::KeyPath;

/// A name for each of `components`, in their order.
pub fn names(
    components: &[LearnedComponent],
    values_prefix: &KeyPath,
    old: Option<&ChartProfile>,
) -> Vec<String> {
    let mut inherited = vec![None; components.len()];
    let mut old_names = Vec::new();

    // An old component is known by its path, and else by its workloads: the path may have moved.
    if let Some(old) = old {
        inherit(&mut inherited, components, old, |new, old| shares_a_path(new, old, values_prefix));

        // One key that reaches several of the learned components has not moved to any of them.
        let is_only_heir = |new: &LearnedComponent, old: &ChartComponent| {
            shares_a_workload(new, old)
                && components.iter().filter(|other| shares_a_workload(other, old)).count() == 1
        };
        inherit(&mut inherited, components, old, is_only_heir);
        old_names = old.components.keys().map(ToString::to_string).collect();
    }

    // The others are named after their paths.
    let mut unnamed_paths = Vec::new();
    for (component, name) in components.iter().zip(&inherited) {
        if name.is_none() {
            unnamed_paths.push(without_prefix(&component.telling_path(), values_prefix));
        }
    }
    let mut fresh = component_names(&unnamed_paths, &old_names).into_iter();

    let mut names = Vec::new();
    for name in inherited {
        names.push(match name {
            Some(name) => name,
            None => fresh.next().unwrap_or_default(),
        });
    }
    names
}

/// Gives each old name that is still free to the first unnamed component that `is_same` as its old
/// one.
fn inherit(
    names: &mut [Option<String>],
    components: &[LearnedComponent],
    old: &ChartProfile,
    is_same: impl Fn(&LearnedComponent, &ChartComponent) -> bool,
) {
    for (old_name, old_component) in &old.components {
        if names.contains(&Some(old_name.to_string())) {
            continue;
        }

        for (name, component) in names.iter_mut().zip(components) {
            if name.is_none() && is_same(component, old_component) {
                *name = Some(old_name.to_string());
                break;
            }
        }
    }
}

/// Whether both take their selector, or their tolerations, at the same path.
fn shares_a_path(new: &LearnedComponent, old: &ChartComponent, values_prefix: &KeyPath) -> bool {
    new.knobs().values().filter(|knob| knob.field.is_selector_or_tolerations()).any(|knob| {
        old.common.path_of(knob.field) == Some(without_prefix(&knob.path, values_prefix))
    })
}

fn shares_a_workload(new: &LearnedComponent, old: &ChartComponent) -> bool {
    let placeholders = Placeholders::of_release(RELEASE);
    new.members.iter().any(|member| old.lists(&member.pods.id.to_string(), placeholders))
}
