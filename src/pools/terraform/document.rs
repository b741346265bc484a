//! What a plan, a state and a list of outputs are all read into.

use super::configuration::Configuration;
use super::resource::ResourceInstance;
use crate::yaml::Node;

/// The name of the output in which a configuration can describe its clusters itself.
pub const OUTPUT_NAME: &str = "topogen";

#[derive(Default)]
pub struct Document {
    /// What a plan starts from. Empty for anything else.
    pub before: Snapshot,
    /// What a plan leads to, or what a state holds.
    pub after: Snapshot,
    pub configuration: Configuration,
    /// Tells one state from another. Only a raw state has it.
    pub state_id: Option<String>,
}

/// The infrastructure at one time.
#[derive(Default)]
pub struct Snapshot {
    /// Only those of the types that are imported.
    pub resources: Vec<ResourceInstance>,
    /// The value of the output [`OUTPUT_NAME`].
    pub output: Option<Node>,
}
