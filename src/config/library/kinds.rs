//! All the kind files, and which of them a resource takes.

use std::collections::BTreeMap;

use super::inferred::InferredKinds;
use super::kind::KindSpec;
use super::shelf::{self, KINDS, Shelf};
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::manifest::ResourceType;
use crate::yaml::Located;

/// Every kind file, by its name.
pub struct Kinds {
    files: BTreeMap<String, Located<KindSpec>>,
    /// The kinds that have no file.
    pub inferred: InferredKinds,
}

impl Kinds {
    pub(super) fn load(shelf: &Shelf) -> Result<Self> {
        let mut kinds = BTreeMap::new();
        let mut faults = Findings::default();

        for name in shelf.names(KINDS)? {
            match shelf.load(KINDS, &name, KindSpec::decode) {
                Ok(Some(spec)) => {
                    kinds.insert(name, spec);
                }
                Ok(None) => {}
                Err(more) => faults.extend(more),
            }
        }
        faults.into_result(Self { files: kinds, inferred: InferredKinds::default() })
    }

    /// The kind file that a resource's `profile` names.
    pub fn named(&self, name: &Located<Name>) -> Result<&Located<KindSpec>> {
        let Some(spec) = self.files.get(name.as_str()) else {
            let finding = invalid(format!("unknown kind file `{name}`")).at(name.span());
            return Err(finding.suggest(name, self.files.keys()).into());
        };
        Ok(spec)
    }

    /// The kind file that describes `resource`. Of several, one for its very version wins, then one
    /// of the user's, then the first by name.
    pub fn of(&self, resource: ResourceType) -> Option<&Located<KindSpec>> {
        let candidates: Vec<_> =
            self.files.iter().filter(|(_, spec)| spec.describes(resource)).collect();
        if let [(_, only)] = candidates[..] {
            return Some(only);
        }

        let (_, best) = candidates.into_iter().min_by_key(|(name, spec)| {
            let has_version = spec.api_versions.iter().any(|known| known == resource.api_version);
            (!has_version, shelf::is_built_in(KINDS, name))
        })?;
        Some(best)
    }

    /// The text of every kind file, by which a cache can tell that one has changed.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.values().filter_map(|kind| Some(kind.span()?.file.text.as_str()))
    }

    /// Each kind that some file describes.
    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.files.values().flat_map(|spec| &spec.kinds).map(String::as_str)
    }
}
