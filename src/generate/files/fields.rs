//! A component's scheduling fields, as its chart or its resource takes them.

use crate::config::library::{Component, ValueFormat};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::{self, KeyPath, Node};

/// Each field that has something in it, at its path and in its format.
pub fn write_fields(component: &Component, written: &Scheduling) -> Vec<(KeyPath, Node)> {
    lay_out(component, &as_yaml(written))
}

/// The fields that have something in them. Components that are placed alike can share these.
pub(super) fn as_yaml(written: &Scheduling) -> Vec<(Field, Node)> {
    Field::ALL.into_iter().filter_map(|field| Some((field, written.field(field)?))).collect()
}

pub(super) fn lay_out(component: &Component, fields: &[(Field, Node)]) -> Vec<(KeyPath, Node)> {
    let mut laid_out = Vec::new();

    for (field, value) in fields {
        if let Some(path) = component.path_of(*field)
            && let Some(value) = in_format(*field, value.clone(), component)
        {
            laid_out.push((path, value));
        }
    }
    laid_out
}

/// One field in the component's format, unless it is empty.
fn in_format(field: Field, mut value: Node, component: &Component) -> Option<Node> {
    // Node affinity that has a path of its own is not written twice.
    if field == Field::Affinity && component.offers(Field::NodeAffinity) {
        value.remove(Field::NodeAffinity.name());
    }
    if value.is_empty() {
        return None;
    }

    match component.format_of(field) {
        ValueFormat::Yaml => Some(value),
        ValueFormat::String => Some(Node::from(yaml::emit(&value).as_str())),
    }
}
