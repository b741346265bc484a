//! A plan: what is there before it, and what will be after.

use std::collections::BTreeMap;

use super::configuration::Configuration;
use super::document::{Document, OUTPUT_NAME, Snapshot};
use super::json::{ImportedResources, JsonReader, RawObject, RawResource};
use super::resource::ResourceInstance;
use super::state;
use crate::diagnostic::Result;
use crate::pools::unknown::{is_unknown, with_markers};
use crate::yaml::Node;

/// Reads a plan as its prior state with its changes applied, since a targeted plan lists only the
/// resources that it changes.
pub fn read(reader: &JsonReader, top: &RawObject) -> Result<Document> {
    let prior = state::read_values(reader, &reader.field(top, "prior_state")?, "values")?;
    let planned = state::read_values(reader, top, "planned_values")?;

    let mut resources = PlannedResources::new(prior.resources, planned.resources);
    for resource in reader.field::<ImportedResources>(top, "resource_changes")?.0 {
        let change = reader.tree(resource.change)?;
        let key = reader.tree(resource.index)?;
        resources.apply(&resource, &key, &change);
    }

    let root_module = nested_tree(reader, top, "configuration", "root_module")?;
    let configuration = Configuration { root_module };
    for resource in resources.after.values_mut() {
        resource.expressions = configuration.expressions_of(resource).cloned();
    }

    let output_change = nested_tree(reader, top, "output_changes", OUTPUT_NAME)?;
    let before = Snapshot {
        resources: resources.before.into_values().collect(),
        output: output_change.get("before").cloned().or(prior.output),
    };
    let mut after = Snapshot {
        resources: resources.after.into_values().collect(),
        output: output_after(&output_change, planned.output),
    };

    // An output that is wholly unknown says less than the resources do.
    if after.output.as_ref().is_some_and(is_unknown) && !after.resources.is_empty() {
        after.output = None;
    }
    Ok(Document { before, after, configuration, state_id: None })
}

/// The tree at `top[section][key]`, without parsing the rest of the section.
fn nested_tree(reader: &JsonReader, top: &RawObject, section: &str, key: &str) -> Result<Node> {
    let section: RawObject = reader.field(top, section)?;
    reader.tree(section.get(key).copied())
}

fn output_after(change: &Node, planned_value: Option<Node>) -> Option<Node> {
    let value = change.get("after").cloned().or(planned_value).unwrap_or_default();
    let value = with_markers(value, change.get("after_unknown"));
    if value.is_null() { None } else { Some(value) }
}

/// The resources on both sides of a plan, by address.
struct PlannedResources {
    before: BTreeMap<String, ResourceInstance>,
    after: BTreeMap<String, ResourceInstance>,
}

impl PlannedResources {
    fn new(prior: Vec<ResourceInstance>, planned: Vec<ResourceInstance>) -> Self {
        let with_address = |resource: ResourceInstance| (resource.address.clone(), resource);

        let before: BTreeMap<_, _> = prior.into_iter().map(with_address).collect();
        let mut after = before.clone();
        after.extend(planned.into_iter().map(with_address));
        Self { before, after }
    }

    /// Applies one entry of `resource_changes`.
    fn apply(&mut self, resource: &RawResource, key: &Node, change: &Node) {
        if let Some(moved_from) = &resource.previous_address {
            self.before.remove(moved_from);
            self.after.remove(moved_from);
        }

        let old = resource.instance(None, key, change.get("before").cloned().unwrap_or_default());
        if !old.values.is_null() {
            self.before.insert(old.address.clone(), old.clone());
        }

        let planned_values = self.after.remove(&old.address).map(|planned| planned.values);
        if is_removal(change) {
            return;
        }
        if let Some(values) = change.get("after").cloned().or(planned_values) {
            let values = with_markers(values, change.get("after_unknown"));
            let actions = change
                .items_at("actions")
                .iter()
                .filter_map(Node::text)
                .map(str::to_owned)
                .collect();
            let new = ResourceInstance { values, values_before: old.values, actions, ..old };
            self.after.insert(new.address.clone(), new);
        }
    }
}

fn is_removal(change: &Node) -> bool {
    let actions = change.items_at("actions");
    actions.iter().all(|action| matches!(action.text(), Some("delete" | "forget")))
}
