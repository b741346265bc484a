//! Kinds that have no file. Where they take scheduling is told from the shape of their CRD's
//! [`schema`], from the [`table`] that was made in the same way, or from the [`object`] itself.

pub mod object;
mod schema;

mod table;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

pub use super::site::scope;

use super::{KindOrigin, KindSpec};
use crate::k8s::crd::Schema;
use crate::k8s::manifest::ResourceType;
use crate::yaml::{Located, Map, Node};

#[derive(Default)]
pub struct InferredKinds(Mutex<HashMap<KindKey, Inference>>);

#[derive(PartialEq, Eq, Hash)]
struct KindKey {
    api_version: String,
    kind: String,
    /// The address of the schema's map, which tells one cluster's CRD from another's.
    schema: Option<usize>,
}

struct Inference {
    kind: Option<Located<KindSpec>>,
    /// Kept so that no other schema gets its address.
    _schema: Option<Node>,
}

impl InferredKinds {
    /// The kind by its CRD, else by the table. It has no components if it has no place for
    /// scheduling, and is `None` if neither says.
    pub fn of(&self, resource: ResourceType, schema: Option<Schema>) -> Option<Located<KindSpec>> {
        let root = schema.map(Schema::root);
        let key = KindKey {
            api_version: resource.api_version.into(),
            kind: resource.kind.into(),
            schema: root.and_then(Node::as_map).map(|map| std::ptr::from_ref::<Map>(map).addr()),
        };

        let infer = || {
            let components =
                root.and_then(schema::components).or_else(|| table::components(resource));
            let kind = components.and_then(|components| kind_with(resource, components));
            Inference { kind, _schema: root.cloned() }
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(key).or_insert_with(infer).kind.clone()
    }
}

/// The kind that a file with these `components` would describe.
fn kind_with(resource: ResourceType, components: Node) -> Option<Located<KindSpec>> {
    let file = Node::map([
        ("apiVersion", resource.api_version.into()),
        ("kind", resource.kind.into()),
        ("components", components),
    ]);
    KindSpec::decode_from(&file, KindOrigin::Inferred).ok()
}
