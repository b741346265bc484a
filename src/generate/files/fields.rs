//! A component's scheduling fields, as its chart or its resource takes them.

use crate::config::library::{Component, ValueFormat};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::{self, KeyPath, Node};

/// Each field that has something in it, at its path and in its format.
pub fn write_fields(component: &Component, written: &Scheduling) -> Vec<(KeyPath, Node)> {
    let mut fields = Vec::new();

    for field in Field::ALL {
        if component.offers(field)
            && let Some(value) = value_of(field, component, written)
            && let Some(path) = component.path_of(field)
        {
            fields.push((path, value));
        }
    }
    fields
}

/// One field in the component's format, unless it is empty.
fn value_of(field: Field, component: &Component, written: &Scheduling) -> Option<Node> {
    let mut value = written.field(field)?;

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
