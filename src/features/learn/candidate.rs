//! The paths at which a chart might take a scheduling field.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::config::library::ValueFormat;
use crate::k8s::scheduling::Field;
use crate::release::helm::Chart;
use crate::release::probe;
use crate::yaml::{self, KeyPath, Node};

/// One value of a chart, and what it is taken to be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Knob {
    pub field: Field,
    pub path: KeyPath,
    pub format: ValueFormat,
}

impl Knob {
    pub fn sentinel(&self, number: usize) -> Node {
        let sentinel = probe::sentinel(self.field, number);
        if self.format == ValueFormat::String {
            yaml::emit(&sentinel).as_str().into()
        } else {
            sentinel
        }
    }

    pub fn in_other_format(&self) -> Self {
        Self {
            format: if self.format == ValueFormat::Yaml {
                ValueFormat::String
            } else {
                ValueFormat::Yaml
            },
            ..self.clone()
        }
    }

    /// One under `global` can leak into every pod, so it is tried apart.
    pub fn is_global(&self) -> bool {
        self.path.first().is_some_and(|step| step == "global")
    }
}

/// The field that a key may hold: `tolerations`, but also `extraTolerations` and `podNodeSelector`.
fn field_in(key: &str) -> Option<Field> {
    let key = key.to_ascii_lowercase().replace(['_', '-'], "");
    let ends_with = |field: Field| {
        key.trim_end_matches('s').ends_with(field.name().to_ascii_lowercase().trim_end_matches('s'))
    };
    let is_other_affinity =
        ["podaffinity", "antiaffinity", "sessionaffinity"].iter().any(|other| key.contains(other));
    let fields = [
        Field::NodeSelector,
        Field::Tolerations,
        Field::NodeAffinity,
        Field::Affinity,
        Field::TopologySpreadConstraints,
    ];
    fields.into_iter().find(|field| ends_with(*field) && !is_other_affinity)
}

struct Knobs<'a> {
    values: &'a Node,
    found: BTreeMap<KeyPath, Knob>,
}

impl Knobs<'_> {
    fn add(&mut self, path: KeyPath, field: Field) {
        let is_blocked = (1..path.len()).any(|depth| {
            self.values.at(&path[..depth]).is_some_and(|above| above.as_map().is_none())
        });
        let default = self.values.at(&path);
        if is_blocked
            || default
                .is_some_and(|default| default.text().is_some() && default.as_string().is_none())
        {
            return;
        }
        // Keyed by component: `tolerations: {operator: [], webhook: []}`.
        let is_keyed = |default: &&Node| match field {
            Field::Tolerations | Field::TopologySpreadConstraints => {
                default.entries().next().is_some()
            }
            Field::NodeSelector => default.entries().any(|(_, inner)| inner.as_map().is_some()),
            _ => default.entries().any(|(key, inner)| {
                inner.as_map().is_some()
                    && !key.ends_with("Affinity")
                    && !key.ends_with("Execution")
            }),
        };
        if let Some(default) = default.filter(is_keyed).filter(|_| field_in(path.last()).is_some())
        {
            return default
                .entries()
                .filter(|(key, _)| field_in(key).is_none())
                .for_each(|(key, _)| self.add(path.child(key), field));
        }
        let format = if default.is_some_and(|default| default.text().is_some()) {
            ValueFormat::String
        } else {
            ValueFormat::Yaml
        };
        self.found.entry(path.clone()).or_insert(Knob { field, path, format });
    }

    /// A knob inside another would overwrite it.
    fn into_vec(self) -> Vec<Knob> {
        let is_outer = |knob: &&Knob| {
            self.found
                .range(knob.path.child("")..)
                .next()
                .is_some_and(|(next, _)| next.starts_with(&knob.path))
        };
        let mut knobs: Vec<_> =
            self.found.values().filter(|knob| !is_outer(knob)).cloned().collect();
        knobs.sort();
        knobs
    }
}

/// The keys that the values declare or the templates mention.
pub fn declared(chart: &Chart, values: &Node) -> Vec<Knob> {
    let mut knobs = Knobs { values, found: BTreeMap::new() };
    values.walk(&mut |path, key, node| {
        field_in(key).into_iter().for_each(|field| knobs.add(KeyPath::new(path), field));
        node.as_map().is_some()
            && (field_in(key).is_none()
                || node
                    .entries()
                    .any(|(inner, _)| Field::named(inner).is_some_and(|f| f <= Field::Tolerations)))
    });
    mentioned(chart, &KeyPath::default(), &mut knobs);
    knobs.into_vec()
}

fn mentioned(chart: &Chart, prefix: &KeyPath, knobs: &mut Knobs) {
    static VALUE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"\.Values((?:\.\w+|\)| +"[\w-]+")+)"#).ok());
    for found in VALUE.iter().flat_map(|pattern| pattern.captures_iter(&chart.templates)) {
        let steps: Vec<_> =
            found[1].split(['.', ')', ' ', '"']).filter(|step| !step.is_empty()).collect();
        let Some((depth, field)) =
            steps.iter().enumerate().find_map(|(depth, step)| Some((depth, field_in(step)?)))
        else {
            continue;
        };
        let prefix = if steps[0] == "global" { &[][..] } else { prefix };
        knobs.add(
            KeyPath::new(prefix.iter().map(String::as_str).chain(steps[..=depth].iter().copied())),
            field,
        );
    }
    chart
        .subcharts
        .iter()
        .for_each(|(key, subchart)| mentioned(subchart, &prefix.child(key), knobs));
}

/// Keys that nothing mentions, in maps that look as if they describe pods. These are what break
/// renders.
pub fn guessed(values: &Node) -> Vec<Knob> {
    const OF_PODS: [&str; 11] = [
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
    let describes_pods = |node: &Node| OF_PODS.iter().any(|key| node.key(key).is_some());
    let mut parents: Vec<_> = describes_pods(values).then(KeyPath::default).into_iter().collect();
    let mut knobs = Knobs { values, found: BTreeMap::new() };
    values.walk(&mut |path, key, node| {
        let path = KeyPath::new(path);
        if node.as_map().is_none() && !node.is_null() {
            return false;
        }
        if key.ends_with("odTemplate") {
            let patch =
                if node.key("merge").is_some() { path.child("merge") } else { path.clone() };
            parents.push(patch.child("spec"));
        } else if &**key == "affinity"
            && node.entries().any(|(inner, _)| !inner.ends_with("Affinity"))
        {
            // CloudNativePG keeps its selector and tolerations there.
            [Field::NodeSelector, Field::Tolerations]
                .into_iter()
                .for_each(|field| knobs.add(path.child(field.name()), field));
        } else if key.to_ascii_lowercase().ends_with("spec") || describes_pods(node) {
            parents.push(path);
        }
        field_in(key).is_none()
    });
    for parent in parents {
        Field::OF_POD.into_iter().for_each(|field| knobs.add(parent.child(field.name()), field));
    }
    knobs.into_vec()
}
