//! A ResourceSet's sets of inputs: its own, and those of its static providers.

use super::applied::Applied;
use super::namespace_of;
use crate::diagnostic::{Doubt, limits};
use crate::k8s::manifest::Manifest;
use crate::k8s::selector::LabelSelector;
use crate::release::readers::endless;
use crate::release::{RenderError, fields};
use crate::yaml::{self, Dialect, Node};

const PROVIDER: &str = "ResourceSetInputProvider";

#[derive(Default)]
pub struct Inputs {
    pub sets: Vec<Node>,
    /// Why there may be more.
    pub left_out: Vec<Doubt>,
}

pub fn of(applied: &Applied, set: &Manifest) -> Result<Inputs, RenderError> {
    let mut inputs = Inputs::default();
    let mut lists = vec![(set, set.items_at("spec.inputs").to_vec())];

    for (number, provider) in providers(applied, set, &mut inputs.left_out)?.into_iter().enumerate()
    {
        fields::check_object(provider)?;
        match provider.text_at("spec.type").unwrap_or_default() {
            "Static" => {
                // The real id comes from the provider's UID, and serves only to tell names apart.
                let mut values = provider.dig("spec.defaultValues").cloned().unwrap_or_default();
                values.set(["id"], number.to_string().as_str().into());
                lists.push((provider, vec![values]));
            }
            other => inputs.left_out.push(Doubt::new(format!(
                "its provider `{}`, of the type `{other}`, asks a service: list those inputs under \
                 `inputs`, or waive it",
                provider.name()
            ))),
        }
    }

    for (provider, list) in &mut lists {
        for values in list {
            values.set(["provider"], description_of(provider));
        }
    }

    if set.text_at("spec.inputStrategy.name") != Some("Permute") {
        inputs.sets = lists.into_iter().flat_map(|(_, list)| list).collect();
    } else if inputs.left_out.is_empty() {
        let keeps_empty = set.is_true_at("spec.inputStrategy.includeEmptyProviders");
        lists.retain(|(_, list)| keeps_empty || !list.is_empty());
        inputs.sets = permutations(&lists)?;
    }
    Ok(inputs)
}

/// By name, as the operator takes them.
fn providers<'a>(
    applied: &'a Applied,
    set: &'a Manifest,
    left_out: &mut Vec<Doubt>,
) -> Result<Vec<&'a Manifest>, RenderError> {
    let mut providers = Vec::new();

    for reference in set.items_at("spec.inputsFrom") {
        let selector = reference.get("selector").map(|node| yaml::decode(node, Dialect::AsTyped));
        let selector: Option<LabelSelector> = selector.transpose()?;
        let is_meant = |provider: &&Manifest| match &selector {
            Some(selector) => selector.requirements().all(|requirement| {
                let label = provider.at(["metadata", "labels", requirement.key]);
                requirement.passes(label.and_then(Node::text))
            }),
            None => reference.text_at("name") == Some(provider.name()),
        };

        let before = providers.len();
        providers.extend(applied.all_of(PROVIDER, namespace_of(set)).filter(is_meant));
        if providers.len() == before {
            let cause =
                format!("no Kustomization applies a {PROVIDER} that its `inputsFrom` names");
            left_out.push(Doubt::new(cause).or_at(&reference.span));
        }
    }

    providers.sort_by_key(|provider| provider.name());
    providers.dedup_by_key(|provider| provider.name());
    Ok(providers)
}

fn description_of(provider: &Manifest) -> Node {
    let resource = provider.resource_type();
    Node::map([
        ("apiVersion", resource.api_version.into()),
        ("kind", resource.kind.into()),
        ("name", provider.name().into()),
        ("namespace", namespace_of(provider).into()),
    ])
}

/// Each takes one set of every provider, under that provider's name.
fn permutations(lists: &[(&Manifest, Vec<Node>)]) -> Result<Vec<Node>, RenderError> {
    let mut sets = Vec::from_iter((!lists.is_empty()).then(Node::empty_map));

    for (provider, list) in lists {
        if sets.len() * list.len() > limits::DEPLOYER_OBJECTS {
            return Err(endless().into());
        }

        let words = provider.name().split(['-', '.']).filter(|word| !word.is_empty());
        let key = Vec::from_iter(words).join("_");
        for earlier in std::mem::take(&mut sets) {
            for values in list {
                let mut combined = earlier.clone();
                combined.set([key.as_str()], values.clone());
                combined.set(["id"], sets.len().to_string().as_str().into());
                sets.push(combined);
            }
        }
    }
    Ok(sets)
}
