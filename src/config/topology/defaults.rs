//! `defaults`: the scheduling fields that a chart sets by itself.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Finding, Result, Span};
use crate::k8s::scheduling::Scheduling;
use crate::yaml::{self, Dialect, Node, schema_as};

/// What a chart sets by itself, and would lose to a generated field.
/// It may use `{release}`, `{app}` and `{cluster}`.
#[derive(Clone)]
pub struct Defaults {
    /// The fields, with a stand-in for each placeholder.
    sample: Scheduling,
    /// The fields as they are written, where they have a placeholder.
    template: Option<Node>,
}

impl Defaults {
    /// The fields with one app's names in them.
    pub fn filled(&self, placeholders: Placeholders) -> Result<Scheduling> {
        match &self.template {
            Some(template) => fill(template, placeholders),
            None => Ok(self.sample.clone()),
        }
    }

    /// Whether they bear on which nodes take the pods.
    pub fn choose_nodes(&self) -> bool {
        !self.sample.tolerations.is_empty() || self.sample.requirements().next().is_some()
    }
}

impl<'de> Deserialize<'de> for Defaults {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let template = Node::deserialize(deserializer)?;
        let stand_ins = Placeholders::of_app("cluster", "app").with_release("release");

        match fill(&template, stand_ins) {
            Ok(sample) => {
                let has_placeholder = stand_ins.fill_strings(&template) != template;
                Ok(Self { sample, template: has_placeholder.then_some(template) })
            }
            Err(faults) => {
                let problems: Vec<_> = faults.iter().map(describe).collect();
                Err(D::Error::custom(format!("in `defaults`, {}", problems.join("; "))))
            }
        }
    }
}

schema_as!(Defaults, Scheduling);

fn fill(template: &Node, placeholders: Placeholders) -> Result<Scheduling> {
    yaml::decode(&placeholders.fill_strings(template), Dialect::AsTyped)
}

/// A fault as plain text, which is all that a serde error can carry.
fn describe(fault: &Finding) -> String {
    let line = fault.span.as_ref().map_or(0, Span::line);

    match &fault.help {
        Some(help) => format!("line {line}: {} ({help})", fault.message),
        None => format!("line {line}: {}", fault.message),
    }
}
