//! The paths at which a chart might take a scheduling field.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::knob::Knob;
use crate::config::library::ValueFormat;
use crate::k8s::scheduling::Field;
use crate::release::render::helm::Chart;
use crate::yaml::{KeyPath, Node, Step};

/// `.Values.a.b`, `(.Values.a).b` or `index .Values "a" "b"`. It captures all after `.Values`.
static VALUE_REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"\.Values((?:\.\w+|\)| +"[\w-]+")+)"#).ok());

/// A map with one of these keys probably describes pods.
const KEYS_OF_PODS: [&str; 11] = [
    "resources",
    "replicas",
    "replicaCount",
    "podAnnotations",
    "podLabels",
    "priorityClassName",
    "podSecurityContext",
    "nodeSelector",
    "tolerations",
    "affinity",
    "topologySpreadConstraints",
];

/// The keys that the values declare or the templates mention.
pub fn declared(chart: &Chart, values: &Node) -> Vec<Knob> {
    let mut candidates = Candidates::new(values);

    values.walk(&mut |path, key, node| {
        let Some(field) = Field::named_at_end_of(key) else { return node.as_map().is_some() };
        // A library's own values are defaults for the top of the chart that uses it.
        let is_of_library =
            chart.subcharts.iter().any(|(key, inner)| path[0].is(key) && is_library(inner));
        candidates.add(KeyPath::new(&path[usize::from(is_of_library && path.len() > 1)..]), field);

        // A map that is named like a field may be a section, with the real fields inside.
        node.entries()
            .any(|(inner, _)| Field::named(inner).is_some_and(Field::is_selector_or_tolerations))
    });
    add_mentioned(chart, &KeyPath::default(), &mut candidates);

    // A common library makes a workload of each controller, and takes its pod's options under `pod`.
    let has_pod_options =
        |(_, inner): &(String, Chart)| is_library(inner) && inner.templates.contains(".pod");
    if chart.subcharts.iter().any(has_pod_options) {
        for (name, _) in values.entries_at("controllers") {
            candidates.add_under(&KeyPath::new(["controllers", name, "pod"]), &Field::OF_POD);
        }
    }

    candidates.into_knobs()
}

/// Adds the keys that the templates of a chart and its subcharts mention. The chart's own values
/// are at `prefix`.
fn add_mentioned(chart: &Chart, prefix: &KeyPath, candidates: &mut Candidates) {
    for reference in references_in(&chart.templates) {
        // `global` is the same map in every subchart.
        let is_global = reference.first().is_some_and(|step| step.is("global"));
        let mut path = if is_global { KeyPath::default() } else { prefix.clone() };

        for step in reference.iter().filter_map(Step::as_key) {
            path = path.child(step);
            if let Some(field) = Field::named_at_end_of(step) {
                candidates.add(path, field);
                break;
            }
        }
    }

    for (key, subchart) in &chart.subcharts {
        // A library's helpers are called with the values of the chart that uses it.
        let has_only_helpers = is_library(subchart) || !subchart.templates.contains("kind:");
        let prefix = if has_only_helpers { prefix.clone() } else { prefix.child(key.as_str()) };
        add_mentioned(subchart, &prefix, candidates);
    }
}

fn is_library(chart: &Chart) -> bool {
    chart.description.text_at("type") == Some("library")
}

/// Keys that nothing need mention, in maps that look as if they describe pods. These are what break
/// renders.
pub fn guessed(chart: &Chart, values: &Node) -> Vec<Knob> {
    let mut candidates = Candidates::new(values);
    let mut pod_specs = entries_of_ranged_maps(chart, values);
    if describes_pods(values) {
        pod_specs.push(KeyPath::default());
    }

    values.walk(&mut |path, key, node| {
        if node.as_map().is_none() && !node.is_null() {
            return false;
        }
        let path = KeyPath::new(path);

        // `podTemplate`, or `somePodTemplate`.
        if key.ends_with("odTemplate") {
            let template = if node.key("merge").is_some() { path.child("merge") } else { path };
            pod_specs.push(template.child("spec"));
        } else if key.as_str() == "affinity" && has_more_than_affinities(node) {
            // CloudNativePG keeps its selector and tolerations there.
            candidates.add_under(&path, &[Field::NodeSelector, Field::Tolerations]);
        } else if key.to_ascii_lowercase().ends_with("spec") || describes_pods(node) {
            pod_specs.push(path);
        }
        Field::named_at_end_of(key).is_none()
    });

    for pod_spec in &pod_specs {
        candidates.add_under(pod_spec, &Field::OF_POD);
    }
    candidates.into_knobs().into_iter().map(|knob| Knob { is_guess: true, ..knob }).collect()
}

/// The entries of each map that a template goes through, such as `jobs.cleanup`. Their keys are the
/// user's, and each may be a workload.
fn entries_of_ranged_maps(chart: &Chart, values: &Node) -> Vec<KeyPath> {
    let mut paths = Vec::new();

    for action in chart.templates.split("range ").skip(1).filter_map(|rest| rest.split("}}").next())
    {
        for map in references_in(action) {
            let entries = values.at_path(&map).map(Node::entries).unwrap_or_default();
            paths.extend(
                entries
                    .filter(|(_, entry)| entry.as_map().is_some())
                    .map(|(key, _)| map.child(key.as_str())),
            );
        }
    }

    for (key, subchart) in &chart.subcharts {
        let within = entries_of_ranged_maps(subchart, values.get(key).unwrap_or(&Node::null()));
        paths.extend(within.iter().map(|path| KeyPath::new([key.as_str()]).join(path)));
    }
    paths
}

/// The keys such as `listenerTemplate` that the chart copies into a resource only where they are
/// set.
pub fn unset_templates(chart: &Chart, values: &Node) -> BTreeSet<KeyPath> {
    let is_unset_template = |path: &KeyPath| {
        let key = path.last_key();
        key.ends_with("Template")
            && !key.contains("Claim")
            && values.at_path(path).is_none()
            && chart.templates.contains(&format!(" {key}:"))
    };
    references_in(&chart.templates).filter(is_unset_template).collect()
}

/// The path of each value that a template's text refers to.
fn references_in(text: &str) -> impl Iterator<Item = KeyPath> {
    let references = VALUE_REFERENCE.iter().flat_map(move |pattern| pattern.captures_iter(text));
    references.map(|reference| {
        KeyPath::new(reference[1].split(['.', ')', ' ', '"']).filter(|step| !step.is_empty()))
    })
}

fn describes_pods(node: &Node) -> bool {
    KEYS_OF_PODS.iter().any(|key| node.key(key).is_some())
}

fn has_more_than_affinities(node: &Node) -> bool {
    node.entries().any(|(key, _)| !key.ends_with("Affinity"))
}

/// The knobs to try on a chart with these values.
struct Candidates<'a> {
    values: &'a Node,
    by_path: BTreeMap<KeyPath, Knob>,
}

impl<'a> Candidates<'a> {
    fn new(values: &'a Node) -> Self {
        Self { values, by_path: BTreeMap::new() }
    }

    fn add_under(&mut self, parent: &KeyPath, fields: &[Field]) {
        for &field in fields {
            self.add(parent.child(field.name()), field);
        }
    }

    /// Adds a knob at `path`, unless the values show that it can't hold `field`.
    fn add(&mut self, path: KeyPath, field: Field) {
        let default = self.values.at_path(&path);
        if self.is_blocked(&path) || default.is_some_and(is_switch_or_number) {
            return;
        }

        if let Some(default) = default
            && is_keyed_by_component(default, field)
            && Field::named_at_end_of(path.last_key()).is_some()
        {
            for (key, _) in default.entries() {
                if Field::named_at_end_of(key).is_none() {
                    self.add(path.child(key.as_str()), field);
                }
            }
            return;
        }

        let is_string = default.is_some_and(|default| default.text().is_some());
        let format = if is_string { ValueFormat::String } else { ValueFormat::Yaml };
        self.by_path.entry(path.clone()).or_insert(Knob { field, path, format, is_guess: false });
    }

    /// Whether something other than a map is on the way to `path`.
    fn is_blocked(&self, path: &KeyPath) -> bool {
        let mut above = (1..path.len()).filter_map(|depth| self.values.at_path(&path[..depth]));
        above.any(|node| node.as_map().is_none())
    }

    /// The knobs in order, without those that have another inside them: one would overwrite the
    /// other.
    fn into_knobs(self) -> Vec<Knob> {
        let has_knob_inside = |path: &KeyPath| {
            // The paths inside one sort right after it.
            let next = self.by_path.range(path.child("")..).next();
            next.is_some_and(|(next, _)| next.starts_with(path))
        };

        let mut knobs: Vec<_> =
            self.by_path.values().filter(|knob| !has_knob_inside(&knob.path)).cloned().collect();
        knobs.sort();
        knobs
    }
}

fn is_switch_or_number(value: &Node) -> bool {
    value.text().is_some() && value.as_string().is_none()
}

/// Whether `value` holds one `field` for each component, as `{operator: [], webhook: []}` does.
fn is_keyed_by_component(value: &Node, field: Field) -> bool {
    value.entries().any(|(key, inner)| match field {
        Field::Tolerations | Field::TopologySpreadConstraints => true,
        Field::NodeSelector => inner.as_map().is_some(),
        Field::Affinity | Field::NodeAffinity => {
            inner.as_map().is_some() && !key.ends_with("Affinity") && !key.ends_with("Execution")
        }
    })
}
