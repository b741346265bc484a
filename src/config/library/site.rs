//! A site: one map of a resource that takes scheduling fields, and the component that it becomes.

use std::collections::BTreeMap;

use crate::config::library::{Component, component_names, telling_steps};
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Match, Node, Step};

/// Keys that only lead to a pod's settings. To add one switches nothing on.
const WRAPPERS: [&str; 15] = [
    "spec",
    "template",
    "pod",
    "podspec",
    "podtemplate",
    "podtemplatespec",
    "podoptions",
    "podpolicy",
    "podconfig",
    "placement",
    "nodeplacement",
    "scheduling",
    "podscheduling",
    "component",
    "affinity",
];

/// Keys for the controller of the pods. Where a kind offers just one, it is a wrapper too.
pub const CONTROLLERS: [&str; 3] = ["deployment", "statefulset", "daemonset"];

pub struct Site {
    pub path: KeyPath,
    /// What its keys have before the fields' names, as `web` in `webTolerations`.
    pub prefix: String,
    pub keys: BTreeMap<Field, String>,
    /// The fields that are YAML in a string.
    pub string_fields: Vec<Field>,
    /// The resource has these pods only where it has this. The rest of `path` may be added.
    pub section: KeyPath,
    /// What the API server gives a resource that lacks the section.
    pub section_default: Option<Node>,
    /// What the schema wants beside the fields.
    pub requires: Node,
    pub replicas: Option<KeyPath>,
}

impl Site {
    pub fn new(path: &[Step], prefix: &str) -> Self {
        Self {
            path: KeyPath::new(path),
            prefix: prefix.into(),
            keys: BTreeMap::new(),
            string_fields: Vec::new(),
            section: KeyPath::new(path),
            section_default: None,
            requires: Node::empty_map(),
            replicas: None,
        }
    }

    /// A pod's own spec.
    pub fn of_pod_spec(path: &[Step]) -> Self {
        let keys = Field::OF_POD.map(|field| (field, field.name().to_owned())).into();
        Self { keys, ..Self::new(path, "") }
    }

    /// One site for each prefix among the scheduling keys of the map at `path`.
    pub fn by_prefix(path: &[Step], keys: &[(Field, &str)]) -> Vec<Self> {
        let mut sites = BTreeMap::new();

        for &(field, key) in keys {
            let prefix = field.prefix_in(key);
            let site = sites.entry(prefix.clone()).or_insert_with(|| Self::new(path, &prefix));
            if key == field.name() || !site.has(field) {
                site.keys.insert(field, key.into());
            }
        }
        sites.into_values().collect()
    }

    pub fn has(&self, field: Field) -> bool {
        self.keys.contains_key(&field)
    }

    pub fn can_select(&self) -> bool {
        self.has(Field::NodeSelector) || self.has(Field::Affinity) || self.has(Field::NodeAffinity)
    }

    /// Its entry under a kind file's `components`.
    fn entry(&self) -> Node {
        let mut entry = Node::map([("path", Node::of(&self.path))]);

        for field in Field::ALL {
            match self.keys.get(&field) {
                None if field == Field::NodeAffinity => {}
                None => entry.set(["fields", field.name()], Node::bare(false)),
                Some(key) if key == field.name() && field != Field::NodeAffinity => {}
                Some(key) => {
                    entry.set(["fields", field.name()], Node::of(&self.path.child(key.as_str())))
                }
            }
        }

        if !self.string_fields.is_empty() {
            entry.set(["stringFields"], Node::of(&self.string_fields));
        }
        if self.section.len() > 1 {
            entry.set(["when"], Node::of(&self.section));
        }
        if let Some(default) = &self.section_default {
            entry.set(["whenAbsent"], default.clone());
        }
        if !self.requires.is_empty() {
            entry.set(["requires"], self.requires.clone());
        }
        if let Some(replicas) = &self.replicas {
            entry.set(["replicas"], Node::of(replicas));
        }
        if self.path.iter().any(|step| lowercase(step).contains("daemonset")) {
            entry.set(["daemonSet"], Node::bare(true));
        }
        entry
    }
}

/// A kind file's `components`.
pub fn components(sites: &[Site]) -> Node {
    let paths: Vec<_> = sites.iter().map(|site| site.path.child(site.prefix.as_str())).collect();
    let names = component_names(&paths, &[]);

    Node::map(names.iter().map(String::as_str).zip(sites.iter().map(Site::entry)))
}

pub fn lowercase(step: &Step) -> String {
    step.as_key().unwrap_or_default().to_ascii_lowercase()
}

pub fn is_wrapper(step: &Step) -> bool {
    let key = lowercase(step);
    WRAPPERS.contains(&key.as_str()) || key.ends_with("kubeoptions")
}

/// Whether a section by this name holds what its siblings have in common.
fn holds_defaults(step: &Step) -> bool {
    let key = lowercase(step);
    key == "all"
        || key.ends_with("template")
        || ["default", "common", "global"].iter().any(|word| key.contains(word))
}

/// The path of one group of an inferred component's pods, with the prefix of its keys as a last
/// step.
fn whole_path(component: &Component, found: &Match) -> KeyPath {
    let path = component.path.clone().unwrap_or_default().with(found);
    let prefix = component.paths().map(|(field, path)| field.prefix_in(path.last_key())).max();

    match prefix {
        Some(prefix) if !prefix.is_empty() => path.child(prefix.as_str()),
        _ => path,
    }
}

/// What tells one group of an inferred kind's pods from the others: `workers.0`.
pub fn part_name(component: &Component, found: &Match) -> Option<String> {
    let steps: Vec<_> =
        telling_steps(&whole_path(component, found)).filter(|step| step != "podTemplate").collect();
    if steps.is_empty() { None } else { Some(steps.join(".")) }
}

/// The part of a resource for which a group's fields may count. Any group inside it may inherit
/// them.
pub fn scope(component: &Component, found: &Match) -> KeyPath {
    let mut scope = whole_path(component, found);

    while scope.last().is_some_and(|step| {
        is_wrapper(step) || holds_defaults(step) || CONTROLLERS.contains(&lowercase(step).as_str())
    }) {
        scope = scope.parent();
    }
    scope
}
