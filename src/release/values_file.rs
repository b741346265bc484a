//! A hand-written values file, and the scheduling keys in it.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::diagnostic::{File, Origin, Result, Span, invalid};
use crate::k8s::scheduling::Field;
use crate::source;
use crate::source::Source;
use crate::yaml;
use crate::yaml::{KeyPath, Node};

/// The values of a file as Helm reads them: its documents, merged in order.
pub fn read(source: &Source, path: &str) -> Result<Node> {
    parse(&source.read(path, Origin::Data)?)
}

/// The values that stand inside a string, such as an Application's `helm.values`.
pub fn in_string(string: &Node) -> Result<Node> {
    let text = string.text().unwrap_or_default();
    let values = parse(&File::new("<values>", text.into(), Origin::Render))
        .map_err(|faults| faults.map(|fault| fault.at(&string.span)))?;

    match string.span.as_ref().and_then(yaml::parse_in_place) {
        Some(in_place) if in_place == values => Ok(in_place),
        _ => Ok(values.all_at(string.span.as_ref())),
    }
}

pub fn parse(file: &Arc<File>) -> Result<Node> {
    let mut values = Node::empty_map();
    for document in yaml::parse_values(file)? {
        if document.as_map().is_none() {
            return Err(invalid("a values file holds a map").at(&document.span).into());
        }
        values.merge(&document);
    }
    Ok(values)
}

/// One scheduling key, with something in it.
#[derive(Clone)]
pub struct Setting {
    pub path: KeyPath,
    pub field: Field,
    pub value: Node,
    pub span: Option<Span>,
}

impl Setting {
    pub fn is_spelt_right(&self) -> bool {
        self.path.last_key() == self.field.name()
    }

    /// Helm replaces lists whole, so no later file can reach such a key.
    pub fn is_in_list(&self) -> bool {
        self.path.crosses_list()
    }
}

pub fn settings(values: &Node) -> Vec<Setting> {
    let mut settings = Vec::new();

    values.walk(&mut |path, key, value| {
        let Some(field) = Field::named_roughly(key) else { return true };
        if !holds_a_field(field, value) {
            return true;
        }

        let path = KeyPath::new(path);
        settings.push(Setting { path, field, value: value.clone(), span: key.span.clone() });
        false
    });
    settings
}

fn holds_a_field(field: Field, value: &Node) -> bool {
    let is_a_switch = value.as_bool().is_some();

    // CloudNativePG's `affinity` is a section, with a selector and tolerations inside.
    let is_a_section = field == Field::Affinity
        && (value.get(Field::NodeSelector.name()).is_some()
            || value.get(Field::Tolerations.name()).is_some());

    !value.is_empty() && !is_a_switch && !is_a_section
}

/// The text that one entry of a Secret's `data` stands for.
pub fn from_base64(value: &Node) -> Option<Node> {
    let bytes = STANDARD.decode(value.text().unwrap_or_default().replace(['\n', '\r'], "")).ok()?;
    Some(Node { span: value.span.clone(), ..source::decode_lossy(&bytes).as_str().into() })
}
