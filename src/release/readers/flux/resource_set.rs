//! The Flux Operator's ResourceSet: templates of objects, which are filled in for each set of inputs.

use std::collections::HashSet;

use regex_lite::{Captures, Regex};

use super::{Flux, inputs};
use crate::diagnostic::{Doubt, File, Origin};
use crate::k8s::manifest::{self, Manifest};
use crate::release::RenderError;
use crate::release::readers::Objects;
use crate::release::readers::templates::{not_proven, texts_in, with_results};
use crate::release::render::helm::Expansion;
use crate::workload::Identity;
use crate::yaml::{self, Node};

const RECONCILE: &str = "fluxcd.controlplane.io/reconcile";
const COPY_FROM: &str = "fluxcd.controlplane.io/copyFrom";

pub fn objects(flux: &Flux, set: &Manifest) -> Result<Objects, RenderError> {
    let inputs::Inputs { mut sets, left_out } = inputs::of(&flux.applied, set)?;
    if sets.is_empty() && set.items_at("spec.inputsFrom").is_empty() {
        sets.push(Node::empty_map());
    }

    let mut objects = Vec::new();
    for step in set.get("spec").into_iter().chain(set.items_at("spec.steps")) {
        if let Some(resources) = step.get("resources") {
            objects.extend(of_resources(flux, resources, &sets)?);
        }
        if let Some(template) = step.get("resourcesTemplate") {
            objects.extend(of_template(flux, template, &sets)?);
        }
    }

    let mut seen = HashSet::new();
    objects.retain(|object| annotation(object, RECONCILE) != Some("disabled"));
    objects.retain(|object| seen.insert(Identity::of(object, "")));
    objects.retain_mut(|object| fill_copy(flux, object));

    if let Some(metadata) = set.dig("spec.commonMetadata") {
        for object in &mut objects {
            object.0.child_mut("metadata").merge(metadata);
        }
    }
    Ok(Objects { objects, left_out, ..Objects::default() })
}

fn of_resources(
    flux: &Flux,
    resources: &Node,
    sets: &[Node],
) -> Result<Vec<Manifest>, RenderError> {
    let texts = texts_in(resources, "<<");
    let mut objects = Vec::new();

    for results in expand(flux, &texts, sets)? {
        let values =
            texts.iter().zip(&results).map(|(text, result)| (*text, as_value(text, result)));
        for object in with_results(resources, &values.collect()).items() {
            objects.push(Manifest::from_node(object.clone())?);
        }
    }
    Ok(objects)
}

/// The operator fills in the YAML text of an object. So a result is YAML too, unless its template
/// would stand in quotes or in a block there.
fn as_value(template: &str, result: &str) -> Node {
    let is_quoted = ["\n", ": ", " #"].iter().any(|sign| template.contains(sign))
        || template.starts_with(['"', '\'', '{', '[', '*', '&', '!', '%', '@', '#', '|', '>']);

    match yaml::parse_text(result) {
        Some(value) if !is_quoted => value,
        _ => result.into(),
    }
}

fn of_template(flux: &Flux, template: &Node, sets: &[Node]) -> Result<Vec<Manifest>, RenderError> {
    let mut objects = Vec::new();

    for text in expand(flux, &[template.text().unwrap_or_default()], sets)?.into_iter().flatten() {
        let read = manifest::all(&File::new("<resourcesTemplate>", text, Origin::Render));
        let read = read.map_err(|faults| faults.map(|fault| fault.at(&template.span)))?;
        objects.extend(read.iter().map(|object| Manifest(object.all_at(template.span.as_ref()))));
    }
    Ok(objects)
}

/// For each set of inputs, the text of each template.
fn expand(flux: &Flux, texts: &[&str], sets: &[Node]) -> Result<Vec<Vec<String>>, RenderError> {
    let templates: Vec<_> = texts.iter().map(|text| for_helm(text)).collect();
    let all_data: Vec<_> = sets.iter().map(|set| Node::map([("inputs", set.clone())])).collect();

    let mut expansions = Vec::new();
    for data in &all_data {
        expansions.extend(templates.iter().map(|template| Expansion { template, data }));
    }
    let context = flux.context;
    let results = context.renderer.expand(context.repository, &expansions).map_err(not_proven)?;

    if results.iter().any(|result| result.contains("<no value>")) {
        let cause =
            "its template reads a key that a set of inputs lacks, so the operator refuses it";
        return Err(Doubt::new(cause).into());
    }
    let mut results = results.into_iter();
    Ok(sets.iter().map(|_| results.by_ref().take(texts.len()).collect()).collect())
}

/// The operator's actions stand in `<< >>`, and have a function `inputs`.
fn for_helm(template: &str) -> String {
    let (Ok(part), Ok(word)) =
        (Regex::new(r"(?s)<<(.*?)>>|\{"), Regex::new(r#""(?:[^"\\]|\\.)*"|[.$]?\w+"#))
    else {
        return template.into();
    };

    let for_word = |found: &Captures| match &found[0] {
        "inputs" => "$.inputs".into(),
        "slugify" => "slugify 63".into(),
        other => other.to_owned(),
    };
    let for_part = |found: &Captures| match found.get(1) {
        Some(action) => ["{{", &word.replace_all(action.as_str(), for_word), "}}"].concat(),
        None => r#"{{ "{" }}"#.into(),
    };
    part.replace_all(template, for_part).into_owned()
}

/// Gives a copy of a ConfigMap or a Secret its data. One whose original is not in git is left out, as
/// that is.
fn fill_copy(flux: &Flux, object: &mut Manifest) -> bool {
    let Some((namespace, name)) = annotation(object, COPY_FROM).and_then(|id| id.split_once('/'))
    else {
        return true;
    };

    let id =
        Identity { namespace: namespace.into(), name: name.into(), ..Identity::of(object, "") };
    let Some(original) = flux.applied.get(&id) else { return false };
    for key in ["data", "stringData"] {
        object.0.set([key], original.object.get(key).cloned().unwrap_or_default());
    }
    true
}

fn annotation<'m>(object: &'m Manifest, key: &str) -> Option<&'m str> {
    object.at(["metadata", "annotations", key])?.text()
}
