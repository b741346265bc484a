//! The pods that an app makes later, read from a release's values by its profile.

use std::collections::HashMap;

use super::requests::Requests;
use super::{Described, Pods, Workload, layering};
use crate::config::library::{ChartComponent, ChartProfile, is_switched_off};
use crate::config::topology::Name;
use crate::diagnostic::{Finding, Severity, invalid};
use crate::k8s::manifest::{Manifest, ResourceType};
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Match, Node, Step};

/// The kind that reports give such pods.
pub const KIND: &str = "Component";

/// The workloads of each `runtime` component. `values` are the release's final ones.
pub fn workloads(profile: &ChartProfile, values: &Node, namespace: &str) -> Vec<Workload> {
    let mut workloads = Vec::new();

    for (name, component) in profile.components.iter().filter(|(_, component)| component.runtime) {
        let parent = component.inherits.as_ref().and_then(|parent| profile.components.get(parent));
        let object = Manifest::new(ResourceType { api_version: "", kind: KIND }, name, None);
        let may_be_only_defaults = is_always_overridden(profile, name, values);

        for (found, layers) in groups(component, parent.map(|parent| &**parent), values) {
            let mut workload = Workload::new(&object, namespace, pods(&layers, component));
            workload.id.part = Some(found.to_string()).filter(|part| !part.is_empty());
            workload.span = layers.last().and_then(|layer| layer.section.span.clone());
            workload.may_be_only_defaults = may_be_only_defaults;
            workload.described = Described::BySettings;
            workloads.push(workload);
        }
    }
    workloads
}

/// Whether each item of a list of choices has scheduling of its own, laid over the component
/// `name`.
fn is_always_overridden(profile: &ChartProfile, name: &Name, values: &Node) -> bool {
    let mut heirs = profile.components.values().filter(|heir| heir.inherits.as_ref() == Some(name));

    heirs.any(|heir| {
        let path = heir.common.path.clone().unwrap_or_default();
        let Some(wildcard) = path.iter().position(Step::is_wildcard) else { return false };
        let items = KeyPath::new(&path[..=wildcard]).matches_in(values);

        let mut overrides = heir.common.instances(values);
        overrides.retain(|found| !heir.common.read(values, found).is_empty());
        overrides.dedup_by(|later, earlier| later.starts_like(earlier));
        !items.is_empty() && overrides.len() == items.len()
    })
}

/// What one place in the values says of a pod.
struct Layer {
    fields: Node,
    /// The map at the component's path.
    section: Node,
    /// A warning for each key of that map that the app takes only in another spelling.
    slips: Vec<Finding>,
}

impl Layer {
    fn read(component: &ChartComponent, values: &Node, found: &Match) -> Self {
        let mut fields = component.common.read(values, found);
        for map in
            component.common.also_reads.iter().filter_map(|path| values.at_path(&path.with(found)))
        {
            fields = layering::adding(&layering::fields_of(map), &fields);
        }

        let section = values.at_path(&path_of(component, found)).cloned().unwrap_or_default();
        Self { fields, slips: slips_in(&section, component), section }
    }

    /// A key such as `node_affinity_required`, which narrows the nodes in a form of the app's own.
    fn own_affinity_key(&self, component: &ChartComponent) -> Option<&str> {
        let is_read = |key: &str| component.common.paths().any(|(_, path)| path.last_key() == key);
        let is_required = |key: &str, value: &Node| {
            let letters = key.to_ascii_lowercase().replace('_', "");
            let terms =
                if letters.contains("required") { Some(value) } else { value.get("required") };
            letters.contains("nodeaffinity") && terms.is_some_and(|terms| !terms.is_empty())
        };

        let mut keys = self.section.entries().filter(|(key, value)| is_required(key, value));
        keys.find(|(key, _)| !is_read(key)).map(|(key, _)| key.as_str())
    }
}

fn slips_in(section: &Node, component: &ChartComponent) -> Vec<Finding> {
    let mut slips = Vec::new();

    for (key, _) in section.entries().filter(|(_, value)| !value.is_empty()) {
        if let Some(field) = Field::named_roughly(key)
            && let Some(path) = component.common.path_of(field)
            && Some(path.parent()) == component.common.path
            && Field::named_roughly(path.last_key()) == Some(field)
            && path.last_key() != key.as_str()
        {
            let slip = invalid(format!("the app does not read `{key}` here")).at(&key.span);
            slips.push(
                slip.severity(Severity::Warning).help(format!("write `{}`", path.last_key())),
            );
        }
    }
    slips
}

fn path_of(component: &ChartComponent, found: &Match) -> KeyPath {
    component.common.path.clone().unwrap_or_default().with(found)
}

/// Each group of a component's pods, with its layers from the outside in: the parent, the matches
/// that it stands inside, and its own.
fn groups(
    component: &ChartComponent,
    parent: Option<&ChartComponent>,
    values: &Node,
) -> Vec<(Match, Vec<Layer>)> {
    let mut instances = component.common.instances(values);
    instances.retain(|found| !is_switched_off(values, &path_of(component, found)));

    let by_holder: HashMap<_, _> =
        instances.iter().map(|found| (path_of(component, found).parent(), found)).collect();
    let mut groups = Vec::new();

    for found in &instances {
        let own = Layer::read(component, values, found);
        let mut layers = Vec::new();

        if let Some(parent) = parent {
            // A match that says nothing of scheduling is just its parent's pod.
            if own.fields.is_empty()
                && own.slips.is_empty()
                && own.own_affinity_key(component).is_none()
            {
                continue;
            }
            layers.push(Layer::read(parent, values, &Match::default()));

            let holder = path_of(component, found).parent();
            let outer = (0..holder.len())
                .filter_map(|depth| by_holder.get(&KeyPath::new(&holder[..depth])));
            layers.extend(outer.map(|outer| Layer::read(component, values, outer)));
        }

        layers.push(own);
        groups.push((found.clone(), layers));
    }
    groups
}

fn pods(layers: &[Layer], component: &ChartComponent) -> Result<Pods, String> {
    let (mut fields, mut spec) = (Node::empty_map(), Node::empty_map());
    for layer in layers {
        fields.apply_merge_patch(&layer.fields);
        spec.merge(&layer.section);
    }

    let mut pods = Pods::of(&spec, fields);
    pods.is_daemon_set = component.common.daemon_set;
    pods.requests = Requests::of_app_settings(&spec);
    pods.other_faults.extend(layers.last().into_iter().flat_map(|own| own.slips.clone()));
    if let Some(key) = layers.iter().find_map(|layer| layer.own_affinity_key(component)) {
        pods.unmodelled =
            Some(format!("the app makes an affinity from `{key}`, which is not read"));
    }

    pods.unless_it_has_placeholder()
}
