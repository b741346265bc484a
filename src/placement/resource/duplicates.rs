//! Finds the resources that an app lists twice.

use std::collections::HashMap;

use super::listed::ListedResource;
use crate::config::topology::Resource;
use crate::diagnostic::{Result, invalid};
use crate::yaml::Located;

/// The resources so far, each with the entry that lists it.
#[derive(Default)]
pub struct SeenResources(HashMap<ObjectKey, Located<Resource>>);

/// What the API server tells objects apart by.
#[derive(PartialEq, Eq, Hash)]
struct ObjectKey {
    group: String,
    namespace: Option<String>,
    /// `Kind/name`
    id: String,
}

impl SeenResources {
    /// Notes a resource. It is an error if it was there already.
    pub fn add(&mut self, resource: &ListedResource) -> Result<()> {
        let ListedResource { entry, manifest, .. } = resource;

        let key = ObjectKey {
            group: manifest.resource_type().group().to_owned(),
            namespace: manifest.namespace().map(str::to_owned),
            id: manifest.id(),
        };
        let earlier = self.0.insert(key, Located::clone(entry));

        // Resources with one `generateName` are different objects all the same.
        if let Some(earlier) = earlier
            && manifest.dig("metadata.name").is_some()
        {
            let finding = invalid(format!("`{}` is listed twice", manifest.id())).at(entry.span());
            return Err(finding.related(earlier.span(), "first listed here").into());
        }
        Ok(())
    }
}
