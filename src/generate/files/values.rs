//! An app's Helm values.

use crate::config::library::{Component, ValueFormat};
use crate::config::repository::Repository;
use crate::config::topology::Mode;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::placement::{PlacedApp, Plan, template_context};
use crate::yaml::{self, KeyPath, Node};

/// `None` for an app without a profile.
pub fn values(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Result<Option<Node>> {
    if app.profile.is_none() {
        return Ok(None);
    }
    let mut values = Node::empty_map();
    for part in &app.components {
        for (path, node) in write_fields(&part.component.common, &part.placed.written) {
            if values.at_path(&path).is_some_and(|other| *other != node) {
                let finding = invalid(format!(
                    "`{}` shares the value `{path}` with another component",
                    part.name
                ));
                return Err(finding
                    .at(app.app.span())
                    .help("place them alike, since the chart can't tell them apart")
                    .into());
            }
            values.set_path(&path, node);
        }
    }
    let is_by_hand = app.own.placement.mode() == Mode::Verify && values.is_empty();
    if !is_by_hand && let Some(more) = from_template(repository, plan, app)? {
        values.merge(&more);
    }
    if !values.is_empty() {
        values = app
            .app
            .values_prefix
            .iter()
            .rfold(values, |inner, key| Node::map([(key.to_string().as_str(), inner)]));
    }
    Ok(Some(values))
}

/// The values that the profile's template gives, if it has one.
pub fn from_template(
    repository: &Repository,
    plan: &Plan,
    app: &PlacedApp,
) -> Result<Option<Node>> {
    let Some(name) = app.profile.as_ref().and_then(|profile| profile.template.as_ref()) else {
        return Ok(None);
    };
    let library = &repository.library.templates;
    let output = library
        .render(&library.named(name)?, &template_context(&plan.cluster, &plan.inventory, app))?;
    let mut findings = Findings::default();
    let values = yaml::parse_own(&output, &mut findings).filter(|values| !values.is_null());
    if let Some(values) = values.as_ref().filter(|values| values.as_map().is_none()) {
        findings.push(invalid("a profile's template must give a map").at(&values.span));
    }
    findings.into_result(values)
}

/// Each field that has something in it, at its path and in its format.
pub fn write_fields(component: &Component, written: &Scheduling) -> Vec<(KeyPath, Node)> {
    let at_its_path = |field| {
        let mut node = component.offers(field).then(|| written.field(field))??;
        if field == Field::Affinity && component.offers(Field::NodeAffinity) {
            node.remove(Field::NodeAffinity.name());
        }
        let node = Some(node).filter(|node| !node.is_empty())?;
        let node = match component.format_of(field) {
            ValueFormat::Yaml => node,
            ValueFormat::String => yaml::emit(&node).as_str().into(),
        };
        Some((component.path_of(field)?, node))
    };
    Field::ALL.into_iter().filter_map(at_its_path).collect()
}
