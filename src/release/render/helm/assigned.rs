//! Gives Helm a release's `--set` values without a command line, since any of them may be a secret.
//!
//! They go in a last values file. That differs from `--set` in one way: Helm reads a file's numbers
//! as floats, which print as `1e+06` and compare with no integer. So a private copy of the chart
//! gets one more template, which makes them integers again before any other template runs.

use crate::diagnostic::Result;
use crate::release::{HelmRelease, LayerOrigin, ValuesLayer};
use crate::source::Source;
use crate::yaml::{KeyPath, Node, Step};

const SET_INTEGER: &str = include_str!("set_integer.tpl");

/// What a release's assignments come to.
pub struct Assigned {
    pub values: Node,
    integers: Vec<(KeyPath, i64)>,
}

impl Assigned {
    pub fn of(source: &Source, release: &HelmRelease) -> Result<Self> {
        if !release.values.iter().any(|layer| matches!(layer, ValuesLayer::Set(_))) {
            return Ok(Self { values: Node::empty_map(), integers: Vec::new() });
        }
        let values = release.resolve(source)?.merged_of(LayerOrigin::Assigned);

        let mut integers = Vec::new();
        for layer in &release.values {
            let ValuesLayer::Set(assignment) = layer else { continue };
            for path in assignment.paths() {
                let integer = values.at_path(&path).and_then(Node::as_int);
                if let (Some(integer), Some(Step::Key(_))) = (integer, path.last()) {
                    integers.push((path, integer));
                }
            }
        }
        Ok(Self { values, integers })
    }

    /// The template that restores the integers, if there are any.
    pub fn template_for_types(&self) -> Option<String> {
        if self.integers.is_empty() {
            return None;
        }

        let mut template = SET_INTEGER.to_owned();
        for (path, integer) in &self.integers {
            let steps: Vec<_> = path.iter().map(go_literal).collect();
            let steps = steps.join(" ");
            template += &format!(
                "{{{{- include \"topogen.setInteger\" (list . (list {steps}) \"{integer}\") -}}}}\n"
            );
        }
        Some(template)
    }
}

/// Helm runs the templates with the deepest paths first, those of subcharts included.
pub fn template_path() -> String {
    format!("templates/{}topogen.yaml", "0/".repeat(32))
}

fn go_literal(step: &Step) -> String {
    match step {
        Step::Index(index) => index.to_string(),
        key => serde_json::Value::from(key.as_key().unwrap_or_default()).to_string(),
    }
}
