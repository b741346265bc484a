//! An app's Helm values.

use std::iter;
use std::sync::Arc;

use super::fields;
use crate::config::library::ValueFormat;
use crate::config::repository::Repository;
use crate::config::topology::Mode;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::scheduling::Field;
use crate::k8s::selector::RequirementRef;
use crate::placement::{PlacedApp, PlacedComponent, Plan, template_context};
use crate::platform::{NodeGroup, is_agent_label};
use crate::yaml::{self, KeyPath, Node};

/// The values that `generate` writes for an app: its components' fields, with what its profile's
/// template gives on top. `None` for an app without a profile.
pub fn values(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Result<Option<Node>> {
    if app.profile.is_none() {
        return Ok(None);
    }

    let mut values = from_components(app)?;
    for path in app.components.iter().flat_map(|part| selector_keys_to_remove(plan, part)) {
        values.set_path(&path, Node::null());
    }

    let is_by_hand = app.own.placement.mode() == Mode::Verify && values.is_empty();
    if !is_by_hand && let Some(more) = from_template(repository, plan, app)? {
        values.merge(&more);
    }

    if values.is_empty() {
        return Ok(Some(values));
    }
    Ok(Some(nested_under(&app.app.values_prefix, values)))
}

/// The same as YAML. The apps of a fleet are placed in few ways, so each text is made once in a run.
pub fn values_text(
    repository: &Repository,
    plan: &Plan,
    app: &PlacedApp,
) -> Result<Option<Arc<str>>> {
    let make = || Ok(values(repository, plan, app)?.map(|values| yaml::emit(&values).into()));

    // A template can read anything.
    let Some(profile) = app.profile.as_ref().filter(|profile| profile.template.is_none()) else {
        return make();
    };

    // An error is made again, since it has its own app's place.
    match inputs_of(plan, app).and_then(|key| profile.values_texts.get(key, || make().ok()?)) {
        Some(text) => Ok(Some(text)),
        None => make(),
    }
}

/// All that an app's values follow from, beside its profile.
fn inputs_of(plan: &Plan, app: &PlacedApp) -> Option<Vec<u8>> {
    let mut inputs = Vec::with_capacity(256);
    serde_json::to_writer(&mut inputs, &app.app.values_prefix).ok()?;

    for alike in app.components.chunk_by(|one, next| Arc::ptr_eq(&one.placed, &next.placed)) {
        let removed =
            Vec::from_iter(alike.iter().flat_map(|part| selector_keys_to_remove(plan, part)));
        serde_json::to_writer(&mut inputs, &(alike.len(), &alike[0].placed.written, removed))
            .ok()?;
    }
    Some(inputs)
}

/// The values that the profile's template gives, if it has one and that gives any.
pub fn from_template(
    repository: &Repository,
    plan: &Plan,
    app: &PlacedApp,
) -> Result<Option<Node>> {
    let Some(profile) = &app.profile else { return Ok(None) };
    let Some(name) = &profile.template else { return Ok(None) };

    let templates = &repository.library.templates;
    let template = templates.named(name)?;
    let context = template_context(&plan.cluster, &plan.inventory, app);
    let output = templates.render(&template, &context)?;

    let mut faults = Findings::default();
    let values = yaml::parse_own(&output, &mut faults).filter(|values| !values.is_null());
    if let Some(values) = &values
        && values.as_map().is_none()
    {
        faults.push(invalid("a profile's template must give a map").at(&values.span));
    }
    faults.into_result(values)
}

/// The fields of all the app's components. Where two write to one path, they must agree.
fn from_components(app: &PlacedApp) -> Result<Node> {
    let mut values = Node::empty_map();

    for alike in app.components.chunk_by(|one, next| one.placed.written == next.placed.written) {
        let written = fields::as_yaml(&alike[0].placed.written);
        for part in alike {
            for (path, value) in fields::lay_out(&part.component.common, &written) {
                if values.at_path(&path).is_some_and(|earlier| *earlier != value) {
                    let name = &part.name;
                    let message =
                        format!("`{name}` shares the value `{path}` with another component");
                    let help = "place them alike, since the chart can't tell them apart";
                    return Err(invalid(message).at(app.app.span()).help(help).into());
                }
                values.set_path(&path, value);
            }
        }
    }
    Ok(values)
}

/// The paths of the chart's own selector keys that rule out a pool of the component's target. Helm
/// would merge them with the generated ones, and a null removes them.
pub fn selector_keys_to_remove(plan: &Plan, part: &PlacedComponent) -> Vec<KeyPath> {
    let PlacedComponent { component, placed, .. } = part;
    if component.chart_selector.is_empty()
        || !placed.is_selected
        || component.common.format_of(Field::NodeSelector) == ValueFormat::String
    {
        return Vec::new();
    }
    let Some(selector) = component.common.path_of(Field::NodeSelector) else { return Vec::new() };

    let mut paths = Vec::new();
    for requirement in RequirementRef::all_of(&component.chart_selector) {
        let rules_out =
            |group: &NodeGroup| !group.nodes.meet(iter::once(requirement)).is_possible();

        // Such a label stands for hardware that the pod needs, and the topology need not list it.
        if !is_agent_label(requirement.key)
            && placed.targets(&plan.inventory).any(rules_out)
            && !placed.written.node_selector.contains_key(requirement.key)
        {
            paths.push(selector.child(requirement.key));
        }
    }
    paths
}

fn nested_under(prefix: &KeyPath, mut values: Node) -> Node {
    for step in prefix.iter().rev() {
        values = Node::map([(step.to_string().as_str(), values)]);
    }
    values
}
