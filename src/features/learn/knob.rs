//! A knob: one value of a chart that may steer pods.

use crate::config::library::ValueFormat;
use crate::k8s::scheduling::Field;
use crate::release::probe;
use crate::yaml::{self, KeyPath, Node, Step};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Knob {
    /// What it is taken to hold.
    pub field: Field,
    pub path: KeyPath,
    pub format: ValueFormat,
    /// Neither the chart's values nor its templates name it.
    pub is_guess: bool,
}

impl Knob {
    /// A value for it that can be told by `number` wherever the chart puts it.
    pub fn sentinel(&self, number: usize) -> Node {
        let sentinel = probe::sentinel(self.field, number);

        match self.format {
            ValueFormat::Yaml => sentinel,
            ValueFormat::String => yaml::emit(&sentinel).as_str().into(),
        }
    }

    pub fn in_other_format(&self) -> Self {
        let format = match self.format {
            ValueFormat::Yaml => ValueFormat::String,
            ValueFormat::String => ValueFormat::Yaml,
        };
        Self { format, ..self.clone() }
    }

    /// Whether it is under a key such as `_defaults`, which the chart keeps for itself.
    pub fn is_private(&self) -> bool {
        self.path.iter().filter_map(Step::as_key).any(|key| key.starts_with('_'))
    }

    /// Whether it is under `global`, and so can leak into every pod.
    pub fn is_global(&self) -> bool {
        self.path.first().is_some_and(|step| step.is("global"))
    }
}
