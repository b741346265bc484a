//! An ApplicationSet: one Application from its template for each set of parameters.

use std::sync::Arc;

use super::destination::Cluster;
use super::generators::{self, Generators};
use super::object::{Followed, NAMESPACE, Object};
use super::template::Style;
use crate::k8s::manifest::Manifest;
use crate::release::fields;
use crate::release::readers::Context;
use crate::release::{RenderError, values_file};
use crate::yaml::Node;

/// The Applications of each generator that can be followed, and an unchecked release for each other.
pub fn follow(context: &Context, cluster: &Cluster, object: &Object) -> Followed {
    let set = &object.manifest;
    if let Err(doubt) = fields::check_object(set) {
        return object.failed(doubt.into());
    }
    if set.items_at("spec.generators").is_empty() {
        return object.failed(RenderError::unchecked("it has no generator, and so makes nothing"));
    }

    let style = Style::of(set);
    let generators = Generators { context, cluster, style };
    let mut followed = Followed::default();
    for generator in set.items_at("spec.generators") {
        match of_generator(&generators, set, generator) {
            Ok(applications) => followed.children.extend(Object::all_in(&applications)),
            Err(error) => followed.releases.push(object.blank().failed(error)),
        }
    }

    if has_clusters_generator(set) {
        let doubt = RenderError::unchecked("its `clusters` generator may serve more clusters");
        followed.elsewhere.push(Arc::new(object.blank().failed(doubt)));
    }
    followed
}

pub fn has_clusters_generator(set: &Manifest) -> bool {
    let mut has_one = false;
    set.walk(&mut |path, key, _| {
        let is_in_list = path.iter().rev().nth(2).is_some_and(|step| step.is("generators"));
        has_one |= is_in_list && key.as_str() == "clusters";
        true
    });
    has_one
}

fn of_generator(
    generators: &Generators,
    set: &Manifest,
    generator: &Node,
) -> Result<Vec<Manifest>, RenderError> {
    let Generators { context, style, .. } = *generators;
    let sets = generators.parameters(generator)?;

    let mut template = set.dig("spec.template").cloned().unwrap_or_default();
    if let Some(own) =
        generators::kind_of(generator).and_then(|(_, options)| options.get("template"))
    {
        lay_over(&mut template, own);
    }
    let mut applications = style.expand(context, &template, &sets)?;

    if let Some(patch) = set.dig("spec.templatePatch") {
        for (application, text) in applications.iter_mut().zip(style.expand(context, patch, &sets)?)
        {
            application.apply_merge_patch(&values_file::in_string(&text)?);
        }
    }

    let owner = Node::map([("kind", "ApplicationSet".into()), ("name", set.name().into())]);
    for application in &mut applications {
        application.set(["metadata", "ownerReferences"], Node::from_iter([owner.clone()]));
        application.set(["apiVersion"], set.resource_type().api_version.into());
        application.set(["kind"], "Application".into());
        application.set(["metadata", "namespace"], set.namespace().unwrap_or(NAMESPACE).into());

        if application.span.as_ref().is_none_or(|span| span.is_in_render()) {
            application.span.clone_from(&set.span);
        }
    }
    Ok(applications.into_iter().map(Manifest).collect())
}

/// A generator's template beats the set's in each field that it does not leave empty.
fn lay_over(template: &mut Node, own: &Node) {
    for (key, value) in own.entries().filter(|(_, value)| !value.is_empty()) {
        if value.as_map().is_some() && key.as_str() != "valuesObject" {
            lay_over(template.child_mut(key), value);
        } else {
            template.map_mut().insert(key.clone(), value.clone());
        }
    }
}
