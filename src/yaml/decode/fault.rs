//! The decoder's error: a finding, and the node that is to blame for it.

use std::fmt;

use crate::diagnostic::{Finding, invalid};
use crate::yaml::Node;

pub type Decoded<T> = Result<T, Fault>;

#[derive(Debug)]
pub struct Fault {
    /// Boxed, so that the result of every good value stays small.
    pub finding: Box<Finding>,
    /// `None` until the fault has come up to a node that takes the blame.
    pub culprit: Option<NodeId>,
    /// It only follows from a fault that is already reported: a field is missing because it was
    /// left out.
    pub is_follow_on: bool,
}

/// A node's address, which can't change while its tree is borrowed.
///
/// A path would cost an allocation for each node. It would also tell apart the aliases of one
/// collection, and so report a fault inside it once for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

impl NodeId {
    pub fn of(node: &Node) -> Self {
        Self(std::ptr::from_ref(node).addr())
    }
}

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self { finding: Box::new(finding), culprit: None, is_follow_on: false }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.finding.message)
    }
}

impl std::error::Error for Fault {}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        invalid(message.to_string()).into()
    }

    fn unknown_variant(typed: &str, known: &'static [&'static str]) -> Self {
        invalid(format!("unknown value `{typed}`")).suggest(typed, known).into()
    }

    fn missing_field(field: &'static str) -> Self {
        invalid(format!("`{field}` is missing")).into()
    }
}
