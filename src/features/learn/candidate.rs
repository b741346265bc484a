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
        self.path.first().is_some_and(|step| step.is("global"))
    }
}

struct Knobs<'a> {
    values: &'a Node,
    found: BTreeMap<KeyPath, Knob>,
}

impl Knobs<'_> {
    fn add(&mut self, path: KeyPath, field: Field) {
        let is_blocked = (1..path.len()).any(|depth| {
            self.values.at_path(&path[..depth]).is_some_and(|above| above.as_map().is_none())
        });
        let default = self.values.at_path(&path);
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
        if let Some(default) =
            default.filter(is_keyed).filter(|_| Field::named_at_end_of(path.last_key()).is_some())
        {
            return default
                .entries()
                .filter(|(key, _)| Field::named_at_end_of(key).is_none())
                .for_each(|(key, _)| self.add(path.child(key.as_str()), field));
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
        Field::named_at_end_of(key)
            .into_iter()
            .for_each(|field| knobs.add(KeyPath::new(path), field));
        node.as_map().is_some()
            && (Field::named_at_end_of(key).is_none()
                || node.entries().any(|(inner, _)| {
                    Field::named(inner).is_some_and(Field::is_selector_or_tolerations)
                }))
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
        let Some((depth, field)) = steps
            .iter()
            .enumerate()
            .find_map(|(depth, step)| Some((depth, Field::named_at_end_of(step)?)))
        else {
            continue;
        };
        let prefix = if steps[0] == "global" { &[][..] } else { prefix };
        knobs.add(KeyPath::new(prefix).join(&KeyPath::new(steps[..=depth].iter().copied())), field);
    }
    chart
        .subcharts
        .iter()
        .for_each(|(key, subchart)| mentioned(subchart, &prefix.child(key.as_str()), knobs));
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
        Field::named_at_end_of(key).is_none()
    });
    for parent in parents {
        Field::OF_POD.into_iter().for_each(|field| knobs.add(parent.child(field.name()), field));
    }
    knobs.into_vec()
}
