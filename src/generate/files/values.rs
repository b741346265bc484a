//! An app's Helm values.

use super::fields::write_fields;
use crate::config::repository::Repository;
use crate::config::topology::Mode;
use crate::diagnostic::{Findings, Result, invalid};
use crate::placement::{PlacedApp, Plan, template_context};
use crate::yaml::{self, KeyPath, Node};

/// The values that `generate` writes for an app: its components' fields, with what its profile's
/// template gives on top. `None` for an app without a profile.
pub fn values(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Result<Option<Node>> {
    if app.profile.is_none() {
        return Ok(None);
    }

    let mut values = from_components(app)?;

    let is_by_hand = app.own.placement.mode() == Mode::Verify && values.is_empty();
    if !is_by_hand && let Some(more) = from_template(repository, plan, app)? {
        values.merge(&more);
    }

    if values.is_empty() {
        return Ok(Some(values));
    }
    Ok(Some(nested_under(&app.app.values_prefix, values)))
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

    for part in &app.components {
        for (path, value) in write_fields(&part.component.common, &part.placed.written) {
            if values.at_path(&path).is_some_and(|earlier| *earlier != value) {
                let name = &part.name;
                let message = format!("`{name}` shares the value `{path}` with another component");
                let help = "place them alike, since the chart can't tell them apart";
                return Err(invalid(message).at(app.app.span()).help(help).into());
            }
            values.set_path(&path, value);
        }
    }
    Ok(values)
}

fn nested_under(prefix: &KeyPath, mut values: Node) -> Node {
    for step in prefix.iter().rev() {
        values = Node::map([(step.to_string().as_str(), values)]);
    }
    values
}
