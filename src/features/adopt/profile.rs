//! The profile for an app's blocks: one component for each map that has any, in any cluster.

use std::collections::{BTreeMap, BTreeSet};

use super::block::HandWritten;
use crate::config::library::{ChartProfile, Library, ValueFormat, component_names};
use crate::config::topology::{Name, numbered};
use crate::diagnostic::{Result, invalid};
use crate::k8s::scheduling::Field;
use crate::source::Edit;
use crate::yaml::{self, KeyPath, Located, Node};

const HEADING: &str =
    "# Adopted by topogen from hand-written values. `topogen learn` completes it from the chart.\n";

pub struct Chosen {
    pub name: Name,
    pub profile: Located<ChartProfile>,
    /// `None` where the profile is there already.
    pub new_file: Option<Edit>,
}

/// An existing profile is never changed, since that could move the pods of apps that use it.
/// Nor is a built-in one shadowed.
pub fn choose(library: &Library, app: &Name, files: &[&HandWritten]) -> Result<Chosen> {
    let adopted = format!("{app}-adopted");
    for name in std::iter::once(app.to_string()).chain(numbered(&adopted)).take(100) {
        let Ok(name) = name.parse::<Name>() else { continue };
        let is_adopted = library
            .profile_file(&name)?
            .is_some_and(|file| file.text.starts_with(HEADING.trim_end()));
        match library.find_profile(&name) {
            Ok(Some(profile)) if is_adopted && files.iter().all(|file| fits(&profile, file)) => {
                return Ok(Chosen { name, profile, new_file: None });
            }
            Ok(None) => {
                let node = compose(files);
                let new_file = Some(Edit {
                    path: library.new_profile_path(&name),
                    text: HEADING.to_owned() + &yaml::emit_compact(&node),
                });
                return Ok(Chosen { name, profile: ChartProfile::decode(&node)?, new_file });
            }
            _ => {}
        }
    }
    Err(invalid(format!("there is no free name for a profile of `{app}`")).into())
}

pub fn component_at<'a>(profile: &'a ChartProfile, path: &KeyPath) -> Option<&'a Name> {
    profile
        .components
        .iter()
        .find(|(_, component)| component.common.path.as_ref() == Some(path))
        .map(|(name, _)| name)
}

fn fits(profile: &ChartProfile, file: &HandWritten) -> bool {
    file.blocks.keys().all(|path| component_at(profile, path).is_some())
}

fn compose(files: &[&HandWritten]) -> Node {
    let mut strings = BTreeMap::<&KeyPath, BTreeSet<Field>>::new();
    for (path, block) in files.iter().flat_map(|file| &file.blocks) {
        let fields = block
            .keys
            .iter()
            .filter(|(_, format)| *format == ValueFormat::String)
            .map(|(setting, _)| setting.field);
        strings.entry(path).or_default().extend(fields);
    }
    let names =
        component_names(&strings.keys().map(|path| (*path).clone()).collect::<Vec<_>>(), &[]);
    let component = |(path, strings): (&&KeyPath, &BTreeSet<Field>)| {
        Node::map(
            [("path", Node::of(path))]
                .into_iter()
                .chain((!strings.is_empty()).then(|| ("stringFields", Node::of(strings)))),
        )
    };
    Node::map([(
        "components",
        Node::map(names.iter().map(String::as_str).zip(strings.iter().map(component))),
    )])
}
