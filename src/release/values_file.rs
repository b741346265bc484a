//! The scheduling keys in a hand-written values file.

use crate::diagnostic::Span;
use crate::k8s::scheduling::Field;
use crate::yaml::{KeyPath, Node};

/// One scheduling key, with something in it.
#[derive(Clone)]
pub struct Setting {
    pub path: KeyPath,
    pub field: Field,
    pub value: Node,
    pub span: Option<Span>,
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
    fn letters(text: &str) -> impl Iterator<Item = char> + Clone {
        let text = text.trim_end_matches(['s', 'S']);
        text.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase())
    }
    // This runs on every key of every pod, so most are ruled out before any distance is taken.
    let is_slip_for = |field: &Field| {
        let (typed, meant) = (letters(key), letters(field.name()));
        typed.clone().next() == meant.clone().next()
            && typed.clone().count().abs_diff(meant.clone().count()) <= 1
            && strsim::osa_distance(&String::from_iter(typed), &String::from_iter(meant)) <= 1
    };
    Field::named(key).or_else(|| Field::ALL.into_iter().find(is_slip_for))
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
            span: key.span.clone(),
            is_in_list,
        });
        false
    });
    settings
}
