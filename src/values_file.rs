//! The scheduling keys in a hand-written values file.

use crate::k8s::scheduling::Field;
use crate::text::Place;
use crate::yaml::{KeyPath, Node};

/// One scheduling key, with something in it.
#[derive(Clone)]
pub struct Setting {
    pub path: KeyPath,
    pub field: Field,
    pub value: Node,
    pub place: Option<Place>,
    /// Helm replaces lists whole, so no later file can reach this key.
    pub is_in_list: bool,
}

impl Setting {
    pub fn is_spelt_right(&self) -> bool {
        self.path.last() == self.field.name()
    }
}

/// The field that a key is, or is a slip for: `nodeselector`, `node_selector`, `toleration`.
pub fn field_of(key: &str) -> Option<Field> {
    let letters = |text: &str| {
        text.to_ascii_lowercase().replace(['_', '-'], "").trim_end_matches('s').to_owned()
    };
    Field::named(key).or_else(|| {
        let key = Some(key).filter(|key| (8..32).contains(&key.len())).map(letters)?;
        Field::ALL.into_iter().find(|field| strsim::osa_distance(&key, &letters(field.name())) <= 1)
    })
}

pub fn settings(values: &Node) -> Vec<Setting> {
    let mut settings = Vec::new();
    values.walk(&mut |path, key, value| {
        let Some(field) = field_of(key).filter(|_| !value.is_empty() && value.as_bool().is_none())
        else {
            return true;
        };
        // CloudNativePG's `affinity` holds a selector and tolerations.
        if field == Field::Affinity
            && [Field::NodeSelector, Field::Tolerations]
                .iter()
                .any(|inner| value.get(inner.name()).is_some())
        {
            return true;
        }
        let is_in_list = (0..path.len())
            .any(|depth| values.at(&path[..depth]).is_some_and(|node| node.as_list().is_some()));
        settings.push(Setting {
            path: KeyPath::new(path),
            field,
            value: value.clone(),
            place: key.place.clone(),
            is_in_list,
        });
        false
    });
    settings
}
