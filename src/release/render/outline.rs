//! What `verify` needs to know of a chart's own files. It is cached, so that the chart need not be
//! read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::helm::Chart;
use crate::config::library::SWITCHES;
use crate::k8s::built_in;
use crate::k8s::scheduling::Field;
use crate::yaml::{self, Node};

#[derive(Default, Serialize, Deserialize)]
pub struct ChartOutline {
    /// It may render otherwise for an upgrade.
    pub asks_about_upgrade: bool,
    /// The API groups that it may ask the cluster about.
    pub asked_groups: BTreeSet<String>,
    /// Its default scheduling keys and switches.
    defaults: String,
    /// Whether Helm may download something to check values against its schema.
    pub has_remote_schema: bool,
}

impl ChartOutline {
    pub(super) fn of(chart: &Chart) -> Self {
        let values = chart.declared_values();
        let values_text = yaml::emit_inline(&values);
        let mentions = |word: &str| chart.mentions(word) || values_text.contains(word);

        let mut asked_groups = BTreeSet::new();
        if mentions("APIVersions") {
            asked_groups = named_groups(&[chart.template_files(), vec![&values_text]].concat());
        }

        Self {
            asks_about_upgrade: UPGRADE_WORDS.into_iter().any(mentions),
            asked_groups,
            defaults: yaml::emit_inline(&scheduling_and_switches(&values)),
            has_remote_schema: chart.has_remote_schema(),
        }
    }

    pub fn defaults(&self) -> Node {
        yaml::parse_text(&self.defaults).unwrap_or_default()
    }
}

/// `.Release.IsUpgrade` and `.Release.IsInstall`, also through `with` or a variable.
pub const UPGRADE_WORDS: [&str; 2] = ["IsUpgrade", "IsInstall"];

/// The group of each quoted API version in a template's actions, such as `"example.org/v1"`. It
/// may get to `.Capabilities.APIVersions.Has` through a helper or a variable.
fn named_groups(templates: &[&str]) -> BTreeSet<String> {
    let mut groups = BTreeSet::new();

    for action in templates
        .iter()
        .flat_map(|text| text.split("{{").skip(1))
        .filter_map(|rest| rest.split("}}").next())
    {
        for quoted in action.split(['"', '`']).skip(1) {
            if let Some((group, version)) = quoted.split_once("/v")
                && group.contains('.')
                && !group.contains([' ', '/'])
                && version.starts_with(|c: char| c.is_ascii_digit())
                && !built_in::has_group(group)
            {
                groups.insert(group.into());
            }
        }
    }

    groups
}

fn scheduling_and_switches(values: &Node) -> Node {
    let mut kept = Node::empty_map();

    values.walk(&mut |path, key, value| {
        let is_switch = SWITCHES.contains(&key.as_str()) && value.as_bool().is_some();
        if is_switch || Field::named_at_end_of(key).is_some() {
            kept.set_path(path, value.clone());
            return false;
        }
        value.as_map().is_some()
    });
    kept
}
