//! The profile for a chart's blocks: one that is there, or one component for each map that has any, in any
//! release of that chart.

use std::collections::{BTreeMap, BTreeSet};

use super::block::HandWritten;
use crate::change::proof::AppId;
use crate::config::library::{ChartProfile, Library, ValueFormat, component_names};
use crate::config::topology::{Name, numbered};
use crate::diagnostic::{Result, invalid};
use crate::k8s::scheduling::Field;
use crate::source::Edit;
use crate::yaml::{self, KeyPath, Located, Node};

const HEADING: &str =
    "# Adopted by topogen from hand-written values. `topogen learn` completes it from the chart.";

const MOST_NAMES_TRIED: usize = 100;

#[derive(Clone)]
pub struct ChosenProfile {
    pub name: Name,
    pub profile: Located<ChartProfile>,
    /// `None` where the profile is there already.
    pub new_file: Option<Edit>,
}

/// What an app's entry is tried with, in this order.
pub struct Candidates {
    pub known: Option<ChosenProfile>,
    pub own: ChosenProfile,
}

/// The candidates of each of `files` that has values. A chart's new profile covers `others` too, so that
/// the next cluster can use it as it is.
pub fn for_each(
    library: &Library,
    files: &[&HandWritten],
    others: &[HandWritten],
) -> Result<BTreeMap<AppId, Candidates>> {
    let name_for = |file: &HandWritten| {
        file.chart_name.as_ref().and_then(|name| name.parse().ok()).unwrap_or(file.app.clone())
    };

    let mut by_chart = BTreeMap::<Name, Vec<&HandWritten>>::new();
    for file in files.iter().filter(|file| file.resources().is_none()) {
        by_chart.entry(name_for(file)).or_default().push(file);
    }

    let mut candidates = BTreeMap::new();
    for (name, own_files) in by_chart {
        let of_same_apps =
            others.iter().filter(|other| own_files.iter().any(|file| file.app == other.app));
        let own =
            choose(library, &name, &Vec::from_iter(own_files.iter().copied().chain(of_same_apps)))?;

        for file in own_files {
            let known = file.chart_name.as_ref().and_then(|_| known(library, &name, file));
            candidates.insert(file.id(), Candidates { known, own: own.clone() });
        }
    }
    Ok(candidates)
}

/// The built-in or learned profile of this name, if it has a component for each block.
fn known(library: &Library, name: &Name, file: &HandWritten) -> Option<ChosenProfile> {
    let profile = library.find_profile(name).ok()??;
    (!is_only_adopted(&profile) && fits(&profile, &[file])).then(|| ChosenProfile {
        name: name.clone(),
        profile,
        new_file: None,
    })
}

/// A profile that an earlier adoption wrote and that fits, or else a new one under a free name.
///
/// An existing profile is never changed, since that could move the pods of apps that use it.
/// Nor is a built-in one shadowed.
fn choose(library: &Library, chart: &Name, files: &[&HandWritten]) -> Result<ChosenProfile> {
    let second_choice = format!("{chart}-adopted");
    let names = std::iter::once(chart.to_string()).chain(numbered(&second_choice));

    for name in names.take(MOST_NAMES_TRIED) {
        let Ok(name) = name.parse::<Name>() else { continue };
        let is_adopted =
            library.profile_file(&name)?.is_some_and(|file| file.text.starts_with(HEADING));

        match library.find_profile(&name) {
            Ok(None) => return create(library, name, files),
            Ok(Some(profile)) if is_adopted && fits(&profile, files) => {
                return Ok(ChosenProfile { name, profile, new_file: None });
            }
            Ok(Some(_)) | Err(_) => {}
        }
    }
    Err(invalid(format!("there is no free name for a profile of `{chart}`")).into())
}

/// Whether `adopt` wrote this profile, and `learn` has not completed it.
pub fn is_only_adopted(profile: &Located<ChartProfile>) -> bool {
    let is_adopted = profile.span().is_some_and(|span| span.file.text.starts_with(HEADING));
    is_adopted && profile.node().get("provenOn").is_none()
}

pub fn component_at<'a>(profile: &'a ChartProfile, path: &KeyPath) -> Option<&'a Name> {
    let mut components = profile.components.iter();
    let (name, _) =
        components.find(|(_, component)| component.common.path.as_ref() == Some(path))?;
    Some(name)
}

fn fits(profile: &ChartProfile, files: &[&HandWritten]) -> bool {
    let mut paths = files.iter().flat_map(|file| file.blocks.keys());
    paths.all(|path| component_at(profile, path).is_some())
}

fn create(library: &Library, name: Name, files: &[&HandWritten]) -> Result<ChosenProfile> {
    let node = Node::map([("components", components(files))]);
    let text = format!("{HEADING}\n{}", yaml::emit_compact(&node));

    Ok(ChosenProfile {
        profile: ChartProfile::decode(&node)?,
        new_file: Some(Edit::create(library.new_profile_path(&name), text)),
        name,
    })
}

fn components(files: &[&HandWritten]) -> Node {
    let mut string_fields = BTreeMap::<KeyPath, BTreeSet<Field>>::new();
    for (path, block) in files.iter().flat_map(|file| &file.blocks) {
        let fields = string_fields.entry(path.clone()).or_default();
        for (setting, format) in &block.keys {
            if *format == ValueFormat::String {
                fields.insert(setting.field);
            }
        }
    }

    let paths: Vec<_> = string_fields.keys().cloned().collect();
    let mut components = Node::empty_map();
    for (name, (path, fields)) in component_names(&paths, &[]).iter().zip(&string_fields) {
        components.set([name, "path"], Node::of(path));
        if !fields.is_empty() {
            components.set([name, "stringFields"], Node::of(fields));
        }

        // Without these, `verify` would hold every workload of the chart to each component.
        let reaches = files.iter().filter_map(|file| file.reach.as_ref()?.workloads.get(path));
        let workloads: BTreeSet<_> = reaches.flatten().collect();
        if !workloads.is_empty() {
            components.set([name, "workloads"], Node::of(&workloads));
        }
    }
    components
}
