//! The layers that one app's final values come from.

use crate::release::chart_inputs;
use crate::config::repository::Repository;
use crate::diagnostic::Findings;
use crate::generate::files;
use crate::placement::{PlacedApp, Plan};
use crate::release::readers::helm_block;
use crate::release::{Assignment, ValuesLayer, values_file};
use crate::source::{self, Source};
use crate::yaml::{KeyPath, Node};

#[derive(Default, PartialEq)]
pub struct ValuesStack {
    /// The `values.yaml` of each local chart that the app's chart depends on.
    subchart_defaults: Vec<String>,
    /// The chart's own `values.yaml`, where that is local.
    chart_defaults: Option<String>,
    /// The user's files, in Helm's order.
    files: Vec<String>,
    pub generated: Option<Node>,
    assignments: Vec<Assignment>,
}

/// A run of layers, merged; or a file that can't be read, and so can't be merged with any.
#[derive(PartialEq)]
enum Merged<'a> {
    Values(Node),
    Unreadable(&'a str),
}

impl ValuesStack {
    pub fn of(repository: &Repository, plan: &Plan, app: &PlacedApp) -> Self {
        let source = &repository.source;
        let mut stack = Self::default();

        if let Some(chart) = helm_block::chart(source, plan, app) {
            let charts = chart_inputs(repository, &chart).unwrap_or_default();
            let mut defaults = charts.iter().map(|chart| source::join(chart, "values.yaml"));
            stack.chart_defaults = defaults.next().filter(|path| source.has_file(path));
            stack.subchart_defaults = defaults.collect();
        }

        for layer in helm_block::values(source, plan, app, &mut Findings::default()) {
            match layer {
                ValuesLayer::File(path) => stack.files.push(path),
                ValuesLayer::Set(assignment) => stack.assignments.push(assignment),
                ValuesLayer::Inline(_) | ValuesLayer::Generated(_) => {}
            }
        }

        stack.generated = files::values(repository, plan, app).ok().flatten();
        stack
    }

    /// Takes `path` for the app's values, unless the topology lists its files.
    pub fn assume_file(&mut self, source: &Source, path: &str) {
        if self.files.is_empty() && source.has_file(path) {
            self.files.push(path.into());
        }
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether the file at `path` is one of the user's, by any of its names.
    pub fn lists(&self, source: &Source, path: &str) -> bool {
        self.files.iter().any(|file| source.real_path(file) == source.real_path(path))
    }

    /// Whether the file at `path` is any of the layers, by any of its names.
    pub fn reads(&self, source: &Source, path: &str) -> bool {
        self.paths().any(|file| source.real_path(file) == source.real_path(path))
    }

    /// Whether it would change nothing to say `value` at `path` once more, after all the files.
    pub fn ends_with(&self, source: &Source, path: &KeyPath, value: &Node) -> bool {
        let mut again = Node::empty_map();
        again.set_path(path, value.clone());

        !self.assignments.iter().any(|assignment| assignment.touches(path))
            && self.merge(source, None) == self.merge(source, Some(&again))
    }

    /// Whether Helm ends up with the same values from both.
    pub(super) fn gives_same_values(
        &self,
        source: &Source,
        other: &Self,
        other_source: &Source,
    ) -> bool {
        let is_edited =
            |path: &String| source.unsaved_text(path) != other_source.unsaved_text(path);
        if self == other && !self.paths().any(is_edited) {
            return true;
        }

        self.assignments == other.assignments
            && !self.subchart_defaults.iter().any(is_edited)
            && self.merge(source, self.generated.as_ref())
                == other.merge(other_source, other.generated.as_ref())
    }

    fn paths(&self) -> impl Iterator<Item = &String> {
        self.subchart_defaults.iter().chain(&self.chart_defaults).chain(&self.files)
    }

    /// Merges the files as Helm does, with `last` on top.
    fn merge(&self, source: &Source, last: Option<&Node>) -> Vec<Merged<'_>> {
        let mut runs = Vec::new();
        let mut values = Node::empty_map();

        for path in self.chart_defaults.iter().chain(&self.files) {
            match values_file::read(source, path) {
                Ok(layer) => values.merge(&layer),
                Err(_) => {
                    runs.push(Merged::Values(std::mem::replace(&mut values, Node::empty_map())));
                    runs.push(Merged::Unreadable(path));
                }
            }
        }

        if let Some(last) = last {
            values.merge(last);
        }
        runs.push(Merged::Values(values));
        runs
    }
}
