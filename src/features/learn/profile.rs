//! Writes what was learned as a profile, over what its user gave an earlier one.

use super::component::{Grouping, LearnedComponent, without_prefix};
use super::reach::LearnedWorkload;
use super::survey::Survey;
use super::workload_id::for_any_release;
use crate::config::library::{ValueFormat, component_names};
use crate::k8s::is_default;
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Map, Node};

/// The keys of a component that follow from the chart. All others are its user's.
const LEARNED_KEYS: [&str; 10] = [
    "path",
    "fields",
    "format",
    "stringFields",
    "workloads",
    "podLabels",
    "daemonSet",
    "defaults",
    "chartSelector",
    "partialAffinity",
];

/// The profile's tree. `names` has one name for each of the grouping's components.
pub fn compose(survey: &Survey, grouping: &Grouping, names: &[String], old: Option<&Node>) -> Node {
    let mut profile = match old {
        Some(old) if old.as_map().is_some() => old.clone(),
        // A new profile opens with this key.
        _ => Node::map([("provenOn", Node::null())]),
    };

    let steered: Vec<_> = grouping
        .components
        .iter()
        .flat_map(|component| patterns(&component.members, &survey.chart_name))
        .collect();

    let entries = profile.child_mut("components").map_mut();
    for (component, name) in grouping.components.iter().zip(names) {
        let entry = entries.entry(name.as_str().into()).or_default();
        let is_new = entry.is_null();
        update_entry(entry, learned_entry(component, survey), &steered);

        // A scope is its user's once it is written, and so is the lack of one.
        if is_new && component.is_node_agent() {
            entry.set(["scope"], "cluster".into());
        }
    }
    add_runtime_entries(entries, survey);

    profile.remove("unsteerable");
    if !grouping.unsteerable.is_empty() {
        let unsteerable = patterns(&grouping.unsteerable, &survey.chart_name);
        profile.set(["unsteerable"], Node::from_iter(unsteerable));
    }

    profile.set(["provenOn"], survey.chart_versions.join(", ").as_str().into());
    profile
}

/// Adds a `runtime` component for each map whose selector and tolerations both reach the app's
/// configuration and no pod, unless some component has that path.
fn add_runtime_entries(entries: &mut Map, survey: &Survey) {
    for (selector, tolerations) in survey.runtime_knobs() {
        let path = without_prefix(&selector.path.parent(), &survey.values_prefix);
        if entries.values().any(|entry| entry.get("path") == Some(&Node::of(&path))) {
            continue;
        }

        let mut entry = Node::map([("path", Node::of(&path)), ("runtime", Node::bare(true))]);
        for knob in [selector, tolerations]
            .into_iter()
            .filter(|knob| knob.path.last_key() != knob.field.name())
        {
            entry.set(
                ["fields", knob.field.name()],
                Node::of(&without_prefix(&knob.path, &survey.values_prefix)),
            );
        }
        for field in [Field::Affinity, Field::TopologySpreadConstraints] {
            entry.set(["fields", field.name()], Node::bare(false));
        }

        let taken: Vec<_> = entries.keys().map(ToString::to_string).collect();
        for name in component_names(&[path], &taken) {
            entries.insert(name.as_str().into(), entry.clone());
        }
    }
}

/// Replaces the learned keys of a component's entry, and leaves the user's where they are.
/// `steered` has the patterns of every workload that is now in some component.
fn update_entry(entry: &mut Node, mut learned: Node, steered: &[Node]) {
    // Other values may switch on workloads that these don't, so their patterns stay.
    let unrendered =
        entry.items_at("workloads").iter().filter(|pattern| !steered.contains(pattern));
    let workloads = learned.items_at("workloads").iter().chain(unrendered).cloned().collect();
    learned.set(["workloads"], workloads);

    let is_outdated = |key: &str| LEARNED_KEYS.contains(&key) && learned.key(key).is_none();
    entry.map_mut().retain(|key, _| !is_outdated(key));

    for (key, value) in learned.entries() {
        entry.set([key.as_str()], value.clone());
    }
}

/// A component's entry, with only the keys that follow from the chart.
fn learned_entry(component: &LearnedComponent, survey: &Survey) -> Node {
    let mut entry = Node::empty_map();

    write_paths(&mut entry, component, &survey.values_prefix);
    write_format(&mut entry, component);
    entry.set(["workloads"], Node::from_iter(patterns(&component.members, &survey.chart_name)));

    let labels = component.pod_labels();
    if component.is_daemon_set() {
        entry.set(["daemonSet"], Node::bare(true));
    } else if !labels.is_empty() {
        entry.set(["podLabels"], Node::of(&labels));
    }

    if component.has_partial_affinity() {
        entry.set(["partialAffinity"], Node::bare(true));
    }
    if !component.chart_selector().is_empty() {
        entry.set(["chartSelector"], Node::of(component.chart_selector()));
    }

    let defaults = component.defaults();
    if !is_default(&defaults) {
        entry.set(["defaults"], Node::of(&defaults));
    }

    entry.map_strings(&for_any_release)
}

/// Writes `path`, and under `fields` each field that is not where `path` implies.
fn write_paths(entry: &mut Node, component: &LearnedComponent, values_prefix: &KeyPath) {
    let path = component.path();
    entry.set(["path"], Node::of(&without_prefix(&path, values_prefix)));

    for field in Field::ALL {
        let actual = component.knobs().get(&field).map(|knob| knob.path.clone());
        let implied =
            if field == Field::NodeAffinity { None } else { Some(path.child(field.name())) };
        if actual == implied {
            continue;
        }

        let value = match actual {
            Some(actual) => Node::of(&without_prefix(&actual, values_prefix)),
            None => Node::bare(false),
        };
        entry.set(["fields", field.name()], value);
    }
}

/// Writes which fields the chart takes as strings, if any.
fn write_format(entry: &mut Node, component: &LearnedComponent) {
    let knobs = component.knobs();
    let string_fields: Vec<_> = knobs
        .values()
        .filter(|knob| knob.format == ValueFormat::String)
        .map(|knob| knob.field)
        .collect();

    if string_fields.is_empty() {
        return;
    }
    if string_fields.len() == knobs.len() {
        entry.set(["format"], Node::of(&ValueFormat::String));
    } else {
        entry.set(["stringFields"], Node::of(&string_fields));
    }
}

fn patterns(workloads: &[&LearnedWorkload], chart_name: &str) -> Vec<Node> {
    workloads
        .iter()
        .flat_map(|workload| workload.pods.id.patterns(chart_name))
        .map(|pattern| pattern.as_str().into())
        .collect()
}
