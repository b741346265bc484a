//! A release's layers of values, in Helm's order, and which of them has the last word on a key.

use super::values_file::{self, Setting};
use super::{Assignment, ValuesLayer};
use crate::diagnostic::{Result, Span};
use crate::source::Source;
use crate::yaml::{Node, Step};

/// From the weakest layer to the strongest, without the chart's own.
#[derive(Default)]
pub struct Values(Vec<Layer>);

pub struct Layer {
    pub content: Node,
    pub origin: LayerOrigin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LayerOrigin {
    /// A file or inline values.
    Written,
    Generated,
    /// `--set` and its relatives.
    Assigned,
}

/// What one layer says at a path, or in the place of a map on the way there.
pub struct Winner<'a> {
    /// The index of the layer.
    index: usize,
    pub origin: LayerOrigin,
    pub value: &'a Node,
    /// Of its key.
    pub span: Option<&'a Span>,
}

impl Values {
    pub fn of(source: &Source, layers: &[ValuesLayer]) -> Result<Self> {
        let mut values = Self::default();
        let mut assignments = Vec::new();

        for layer in layers {
            let (content, origin) = match layer {
                ValuesLayer::File(path) => (values_file::read(source, path)?, LayerOrigin::Written),
                ValuesLayer::Inline(content) => (content.clone(), LayerOrigin::Written),
                ValuesLayer::Generated(content) => (content.all_at(None), LayerOrigin::Generated),
                ValuesLayer::Set(assignment) => {
                    assignments.push(assignment);
                    continue;
                }
            };
            values.0.push(Layer { content, origin });
        }

        assignments.sort_by_key(|assignment| assignment.typing);
        values.assign(&assignments)?;
        Ok(values)
    }

    /// Adds a layer for each assignment. A layer replaces a list whole, so one that sets an item
    /// restates the others.
    fn assign(&mut self, assignments: &[&Assignment]) -> Result<()> {
        let mut merged = if assignments.is_empty() { Node::null() } else { self.merged() };

        for assignment in assignments {
            assignment.check()?;
            assignment.apply_to(&mut merged);

            let mut content = assignment.to_values();
            for path in assignment.paths().iter().filter(|path| path.crosses_list()) {
                let depth = path.iter().take_while(|step| step.as_key().is_some()).count();
                content.set_path(
                    &path[..depth],
                    merged.at_path(&path[..depth]).cloned().unwrap_or_default(),
                );
            }
            self.0.push(Layer { content, origin: LayerOrigin::Assigned });
        }
        Ok(())
    }

    /// All the layers in one tree, where each value has the line that set it. A null stays, to remove
    /// a default.
    pub fn merged(&self) -> Node {
        merge(self.layers())
    }

    pub fn layers(&self) -> impl Iterator<Item = &Node> {
        self.0.iter().map(|layer| &layer.content)
    }

    /// The same of just the layers of one origin.
    pub fn merged_of(&self, origin: LayerOrigin) -> Node {
        merge(self.layers_of(origin))
    }

    pub fn layers_of(&self, origin: LayerOrigin) -> impl Iterator<Item = &Node> {
        self.0.iter().filter(move |layer| layer.origin == origin).map(|layer| &layer.content)
    }

    pub fn winner(&self, path: &[Step]) -> Option<Winner<'_>> {
        self.0.iter().enumerate().rev().find_map(|(index, layer)| {
            let (span, value) = word_on(&layer.content, path)?;
            Some(Winner { index, origin: layer.origin, value, span })
        })
    }

    /// The scheduling keys of the files and the inline values, each with whether no later layer says
    /// anything of it.
    pub fn written_settings(&self) -> Vec<(Setting, bool)> {
        let mut settings = Vec::new();

        for (index, layer) in
            self.0.iter().enumerate().filter(|(_, layer)| layer.origin == LayerOrigin::Written)
        {
            for setting in values_file::settings(&layer.content) {
                let wins = self.winner(&setting.path).is_some_and(|winner| winner.index == index);
                settings.push((setting, wins));
            }
        }
        settings
    }
}

fn merge<'a>(layers: impl Iterator<Item = &'a Node>) -> Node {
    let mut merged = Node::empty_map();
    for layer in layers {
        merged.merge(layer);
    }
    merged
}

fn word_on<'n>(layer: &'n Node, path: &[Step]) -> Option<(Option<&'n Span>, &'n Node)> {
    let mut word = (None, layer);
    for step in path {
        let Some(map) = word.1.as_map() else { break };
        let (key, value) = map.get_key_value(step.as_key()?)?;
        word = (key.span.as_ref(), value);
    }
    Some(word)
}
