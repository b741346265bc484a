//! Finds where a schema takes scheduling, by the names and the types of its properties.

use crate::config::library::SWITCHES;
use std::collections::BTreeSet;

use crate::config::library::site::{self, CONTROLLERS, Site, is_wrapper, lowercase};
use crate::k8s::crd::preserves_unknown_fields;
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Node, Step};

/// Nothing under these keys steers a pod, and they are most of a large schema.
const SKIPPED: [&str; 6] =
    ["status", "metadata", "containers", "initContainers", "ephemeralContainers", "volumes"];

/// A selector beside one of these is a pod's. By itself it may pick the nodes to configure.
const SIGNS_OF_PODS: [&str; 5] =
    ["containers", "image", "resources", "replicas", "priorityClassName"];

/// A kind file's `components`. `None` for a schema that says nothing of its `spec`.
pub fn components(root: &Node) -> Option<Node> {
    let mut sites = Vec::new();
    add_sites(&KeyPath::default(), root, &mut sites);

    let says_nothing = match root.dig("properties.spec") {
        Some(spec) => preserves_unknown_fields(spec),
        None => preserves_unknown_fields(root),
    };
    if sites.is_empty() && says_nothing {
        return None;
    }

    settle_sections(root, &mut sites);
    Some(site::components(&sites))
}

fn add_sites(path: &KeyPath, schema: &Node, sites: &mut Vec<Site>) {
    if let Some(pod_spec) = undescribed_pod_spec(path, schema) {
        return sites.push(Site::of_pod_spec(&pod_spec));
    }

    let mut keys = Vec::new();
    for (key, property) in schema.entries_at("properties") {
        match Field::named_at_end_of(key) {
            Some(field) if has_shape_of(field, property) => keys.push((field, key.as_str())),
            _ if SKIPPED.contains(&key.as_str()) => {}
            _ => add_sites(&path.child(key.as_str()), property, sites),
        }
    }

    for mut site in Site::by_prefix(path, &keys) {
        add_short_selector(&mut site, schema);
        note_string_fields(&mut site, schema);
        let is_of_pods = path.last().is_some_and(is_wrapper) && path.len() > 1
            || SIGNS_OF_PODS.iter().any(|key| property(schema, key).is_some());

        if site.has(Field::Tolerations)
            || (site.can_select() && site.prefix.is_empty() && is_of_pods)
        {
            sites.push(site);
        }
    }

    for (step, key) in [(Step::EachItem, "items"), (Step::EachKey, "additionalProperties")] {
        if let Some(inner) = schema.get(key) {
            add_sites(&path.child(step), inner, sites);
        }
    }
}

/// The pod spec inside a map that takes any key, where the map's name says that there is one.
fn undescribed_pod_spec(path: &KeyPath, schema: &Node) -> Option<KeyPath> {
    if !preserves_unknown_fields(schema)
        || !schema.entries_at("properties").all(|(key, _)| key.as_str() == "metadata")
    {
        return None;
    }

    let is_template =
        |name: &str| name.ends_with("podtemplate") || name.ends_with("podtemplatespec");
    let name = lowercase(path.last()?);
    let parent = path.parent().last().map(lowercase).unwrap_or_default();

    if is_template(&name) {
        Some(path.child("spec"))
    } else if name.ends_with("podspec") || (name == "spec" && is_template(&parent)) {
        Some(path.clone())
    } else if name == "spec" && CONTROLLERS.contains(&parent.as_str()) {
        Some(path.child("template").child("spec"))
    } else {
        None
    }
}

fn has_shape_of(field: Field, schema: &Node) -> bool {
    let is_open_or_has = |schema: &Node, key: &str| {
        property(schema, key).is_some()
            || (preserves_unknown_fields(schema) && schema.get("properties").is_none())
    };
    let is_list_with = |key| match schema.get("items") {
        Some(items) => {
            is_open_or_has(items, key)
                || items.get("properties").is_none() && is_of_type(items, "object")
        }
        None => preserves_unknown_fields(schema) && !is_of_type(schema, "object"),
    };
    let is_open_map = is_open_or_has(schema, "") && !is_of_type(schema, "array");

    match field {
        Field::NodeSelector | Field::Tolerations if is_of_type(schema, "string") => true,
        Field::NodeSelector => {
            is_open_map
                || schema
                    .get("additionalProperties")
                    .is_some_and(|values| is_of_type(values, "string"))
        }
        Field::Tolerations => is_list_with("effect"),
        Field::Affinity => {
            is_open_map
                || property(schema, "nodeAffinity").is_some()
                    && property(schema, "tolerations").is_none()
        }
        Field::NodeAffinity => {
            is_open_or_has(schema, "requiredDuringSchedulingIgnoredDuringExecution")
        }
        Field::TopologySpreadConstraints => is_list_with("maxSkew"),
    }
}

/// Beside `postgres_tolerations`, a `postgres_selector` of the right shape selects nodes.
fn add_short_selector(site: &mut Site, schema: &Node) {
    if site.prefix.is_empty() || site.can_select() {
        return;
    }

    for (key, property) in schema.entries_at("properties") {
        let letters = key.replace(['_', '-'], "").to_ascii_lowercase();
        if letters.strip_suffix("selector") == Some(&site.prefix)
            && has_shape_of(Field::NodeSelector, property)
        {
            site.keys.insert(Field::NodeSelector, key.to_string());
        }
    }
}

/// A selector that is a string is YAML where the tolerations are one too. Otherwise it is more
/// likely `a=b`, which is no field of a pod's.
fn note_string_fields(site: &mut Site, schema: &Node) {
    for (field, key) in &site.keys {
        if property(schema, key).is_some_and(|property| is_of_type(property, "string")) {
            site.string_fields.push(*field);
        }
    }

    if site.string_fields == [Field::NodeSelector] {
        site.string_fields.clear();
        site.keys.remove(&Field::NodeSelector);
    }
}

/// Finds for each site how much of its path `generate` may add. Of several sites in one section,
/// only the best is ever added.
fn settle_sections(root: &Node, sites: &mut Vec<Site>) {
    sites.sort_by_key(|site| {
        (
            !site.has(Field::Tolerations) || !site.can_select(),
            site.path.len(),
            site.path.clone(),
            site.prefix.clone(),
        )
    });
    drop_superseded(root, sites);

    let mut taken = BTreeSet::new();
    for site in sites {
        let fillers = schema_at(root, &site.path).map_or(Some(Node::empty_map()), fillers);
        if let Some(fillers) = fillers {
            let section = section_of(root, &site.path);
            if taken.insert((section.clone(), site.prefix.clone())) && section != site.path {
                site.section = section;
                site.requires = fillers;
            }
        }

        site.section_default = default_of(root, &site.section);

        let replicas = site.section.child("replicas");
        if schema_at(root, &replicas).is_some_and(|schema| is_of_type(schema, "integer")) {
            site.replicas = Some(replicas);
        }
    }
}

/// A selector without tolerations is an older way to say the same, where its section has both
/// elsewhere: `affinity` beside `scheduling.affinity`.
fn drop_superseded(root: &Node, sites: &mut Vec<Site>) {
    let section = |site: &Site| (section_of(root, &site.path), site.prefix.clone());
    let is_whole = |site: &&Site| site.has(Field::Tolerations) && site.can_select();
    let served: BTreeSet<_> = sites.iter().filter(is_whole).map(section).collect();

    sites.retain(|site| site.has(Field::Tolerations) || !served.contains(&section(site)));
}

/// What the API server puts in for a section of `spec` that a resource leaves out, where that has
/// `replicas`. Any other default may be that of a part which is switched off.
fn default_of(root: &Node, section: &KeyPath) -> Option<Node> {
    let default = schema_at(root, section)?.get("default")?;

    let mut has_replicas = false;
    default.walk(&mut |_, key, value| {
        has_replicas |= key.as_str() == "replicas" && value.as_int() > Some(0);
        true
    });

    let is_running =
        section.len() == 2 && has_replicas && SWITCHES.iter().all(|key| default.get(key).is_none());
    is_running.then(|| default.clone())
}

/// `path` without the wrappers at its end that can be added to a resource.
fn section_of(root: &Node, path: &KeyPath) -> KeyPath {
    let mut section = path.clone();

    while let [_, .., last] = &section[..] {
        let parent = section.parent();
        if !is_wrapper(last) && !is_only_controller(last, schema_at(root, &parent)) {
            break;
        }

        // A map on the way is added with just the next key in it.
        let required =
            schema_at(root, &section).map(|schema| schema.items_at("required")).unwrap_or_default();
        let is_next = |key: &Node| key.text().is_some_and(|key| path[section.len()].is(key));
        if section != *path && !required.iter().all(is_next) {
            break;
        }

        section = parent;
    }
    section
}

fn is_only_controller(step: &Step, parent: Option<&Node>) -> bool {
    let is_controller = |key: &str| CONTROLLERS.contains(&key.to_ascii_lowercase().as_str());
    let siblings = parent.map(|parent| parent.entries_at("properties")).unwrap_or_default();

    step.as_key().is_some_and(is_controller)
        && siblings.filter(|(key, _)| is_controller(key)).count() == 1
}

/// An empty list for each key that a map requires. `None` if it requires anything else.
fn fillers(schema: &Node) -> Option<Node> {
    let mut fillers = Node::empty_map();

    for key in schema.items_at("required").iter().filter_map(Node::text) {
        let required = property(schema, key)?;
        if !is_of_type(required, "array") || required.int_at("minItems") > Some(0) {
            return None;
        }
        fillers.set([key], Node::from_iter([]));
    }
    Some(fillers)
}

fn schema_at<'a>(root: &'a Node, path: &[Step]) -> Option<&'a Node> {
    path.iter().try_fold(root, |schema, step| match step {
        Step::Key(key) => property(schema, key),
        Step::EachKey => schema.get("additionalProperties"),
        _ => schema.get("items"),
    })
}

fn property<'a>(schema: &'a Node, key: &str) -> Option<&'a Node> {
    schema.at(["properties", key])
}

fn is_of_type(schema: &Node, name: &str) -> bool {
    schema.get("type").is_some_and(|types| types.one_or_many().contains(&name.into()))
}
