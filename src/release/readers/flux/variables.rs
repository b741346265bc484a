//! A Kustomization's `postBuild`: which variables it has, and which of them git does not hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::applied::{Datum, referent};
use super::{Flux, envsubst, namespace_of};
use crate::diagnostic::{File, Origin, Result};
use crate::k8s::manifest::{self, Manifest};
use crate::release::unknown;
use crate::yaml::Node;

/// The label or annotation by which an object opts out.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variables {
    values: BTreeMap<String, String>,
    /// A ConfigMap or a Secret is not in git, so any other variable may have a value too.
    may_have_more: bool,
}

impl Variables {
    /// `None` for a Kustomization that has none at all, and so leaves even defaults as they are.
    pub fn of(flux: &Flux, kustomization: &Manifest) -> Option<Self> {
        let post_build = kustomization.dig("spec.postBuild")?;
        let mut in_git = BTreeMap::new();
        let mut may_have_more = false;

        for reference in post_build.items_at("substituteFrom") {
            let Some(entry) = flux.applied.get(&referent(reference, namespace_of(kustomization)))
            else {
                may_have_more = true;
                continue;
            };
            in_git.extend(entry.data());
        }
        for (name, value) in post_build.entries_at("substitute") {
            in_git.insert(name, Datum::Clear(value.clone()));
        }

        if in_git.is_empty()
            && !may_have_more
            && post_build.text_at("substituteStrategy") != Some("Always")
        {
            return None;
        }

        let mut values = flux.stand_ins.clone();
        for (name, datum) in in_git {
            match datum {
                Datum::Clear(value) => {
                    _ = values
                        .insert(name.into(), value.text().unwrap_or_default().replace('\n', ""))
                }
                Datum::Encrypted => {
                    _ = values.entry(name.into()).or_insert_with(|| unknown::marker(name))
                }
            }
        }
        Some(Self { values, may_have_more })
    }

    /// The objects of a build, with the variables put into the text of each, as Flux does it.
    pub fn substitute(&self, build: &Arc<File>) -> Result<Vec<Manifest>> {
        let mut objects = Vec::new();

        for document in build.text.split("\n---\n") {
            let parse = |text: &str| {
                manifest::all(&File::new(&build.path, format!("{text}\n"), Origin::Render))
            };
            let substituted = envsubst::expand(document, &|name| self.value_of(name));

            let is_exempt = document.contains(SWITCH) && parse(document)?.iter().any(opts_out);
            objects.extend(parse(if is_exempt { document } else { &substituted })?);
        }
        Ok(objects)
    }

    fn value_of(&self, name: &str) -> Option<String> {
        self.values.get(name).cloned().or_else(|| self.may_have_more.then(|| unknown::marker(name)))
    }
}

fn opts_out(object: &Manifest) -> bool {
    ["labels", "annotations"].iter().any(|section| {
        object.at(["metadata", section, SWITCH]).and_then(Node::text) == Some("disabled")
    })
}
