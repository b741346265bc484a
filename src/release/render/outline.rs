//! What `verify` needs to know of a chart's own files. It is cached, so that the chart need not be
//! read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::guards::{self, Guard};
use super::helm::Chart;
use crate::config::library::SWITCHES;
use crate::k8s::built_in;
use crate::k8s::scheduling::Field;
use crate::yaml::{self, KeyPath, Node};

#[derive(Default, Serialize, Deserialize)]
pub struct ChartOutline {
    /// It may render otherwise for an upgrade.
    pub asks_about_upgrade: bool,
    /// The API groups that it may ask the cluster about.
    pub asked_groups: BTreeSet<String>,
    pub has_crds: bool,
    /// Its default scheduling keys and switches.
    defaults: String,
    /// Whether Helm may download something to check values against its schema.
    pub has_remote_schema: bool,
    /// The chart itself, and each subchart at any depth.
    pub parts: Vec<PartOfChart>,
}

#[derive(Serialize, Deserialize)]
pub struct PartOfChart {
    /// The name in its own `Chart.yaml`, whatever its alias.
    pub name: String,
    /// The keys under which the release has its values.
    keys: Vec<String>,
    pub guards: BTreeSet<Guard>,
}

impl PartOfChart {
    fn all_of(chart: &Chart, keys: Vec<String>) -> Vec<Self> {
        let templates =
            chart.own_templates().filter(|(path, _)| !path.starts_with("templates/tests/"));
        let guards = templates.flat_map(|(path, text)| guards::in_template(path, text)).collect();

        let mut parts = vec![Self { name: chart.name().into(), keys: keys.clone(), guards }];
        for (key, subchart) in &chart.subcharts {
            parts.extend(Self::all_of(subchart, [keys.clone(), vec![key.clone()]].concat()));
        }
        parts
    }

    pub fn prefix(&self) -> KeyPath {
        KeyPath::new(self.keys.iter().map(String::as_str))
    }
}

impl ChartOutline {
    pub(super) fn of(chart: &Chart) -> Self {
        let values = chart.declared_values();
        let values_text = yaml::emit_inline(&values);
        let mentions = |word: &str| chart.mentions(word) || values_text.contains(word);

        Self {
            asks_about_upgrade: UPGRADE_WORDS.into_iter().any(mentions),
            asked_groups: asked_groups(&[chart.template_files(), vec![&values_text]].concat()),
            has_crds: chart.has_crds,
            defaults: yaml::emit_inline(&scheduling_and_switches(&values)),
            has_remote_schema: chart.has_remote_schema(),
            parts: PartOfChart::all_of(chart, Vec::new()),
        }
    }

    pub fn defaults(&self) -> Node {
        yaml::parse_text(&self.defaults).unwrap_or_default()
    }
}

/// `.Release.IsUpgrade` and `.Release.IsInstall`, also through `with` or a variable.
pub const UPGRADE_WORDS: [&str; 2] = ["IsUpgrade", "IsInstall"];

/// Where each question is `.APIVersions.Has "example.org/v1"`, those are the groups. Otherwise any
/// quoted API version may get there, through a helper or a variable.
fn asked_groups(templates: &[&str]) -> BTreeSet<String> {
    let questions = templates.iter().flat_map(|text| text.split("APIVersions").skip(1));
    let literals: Option<Vec<_>> =
        questions.map(|rest| rest.strip_prefix(".Has \"")?.split('"').next()).collect();
    if let Some(literals) = literals {
        return literals.into_iter().filter_map(custom_group).collect();
    }

    let actions = templates.iter().flat_map(|text| text.split("{{").skip(1));
    let actions = actions.filter_map(|rest| rest.split("}}").next());
    actions.flat_map(|action| action.split(['"', '`']).skip(1)).filter_map(custom_group).collect()
}

/// The group, if `text` is an API version that Kubernetes does not have by itself.
fn custom_group(text: &str) -> Option<String> {
    let (group, version) = text.split_once("/v")?;
    let is_custom = group.contains('.')
        && !group.contains([' ', '/'])
        && version.starts_with(|c: char| c.is_ascii_digit())
        && !built_in::has_group(group);
    is_custom.then(|| group.into())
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

#[cfg(test)]
mod tests {
    use super::asked_groups;

    #[test]
    fn a_version_that_is_only_named_counts_where_a_question_is_not_literal() {
        let named = r#"{{ default "named.example/v1" .Values.api }}"#;
        let literal = r#"{{ if .Capabilities.APIVersions.Has "asked.example/v1/Kind" }}"#;
        let indirect = "{{ if .Capabilities.APIVersions.Has $version }}";

        let groups = |templates: &[&str]| Vec::from_iter(asked_groups(templates));
        assert_eq!(groups(&[named]), [""; 0]);
        assert_eq!(groups(&[named, literal]), ["asked.example"]);
        assert_eq!(groups(&[named, literal, indirect]), ["asked.example", "named.example"]);
    }
}
