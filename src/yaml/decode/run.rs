//! What the readings of one tree share: the dialect, the report, and the nodes to leave out.

use std::cell::RefCell;
use std::collections::HashSet;

use super::fault::NodeId;
use crate::diagnostic::{Finding, Findings};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// topogen's files: a scalar is the text that was typed, and an unknown key is an error.
    AsTyped,
    /// The API server's view: a bare `true` is no string, and an unknown key is dropped with a
    /// warning.
    Kubernetes,
}

pub struct Run {
    pub dialect: Dialect,
    left_out: RefCell<HashSet<NodeId>>,
    findings: RefCell<Findings>,
}

impl Run {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, left_out: RefCell::default(), findings: RefCell::default() }
    }

    pub fn leave_out(&self, node: NodeId) {
        self.left_out.borrow_mut().insert(node);
    }

    pub fn is_left_out(&self, node: NodeId) -> bool {
        self.left_out.borrow().contains(&node)
    }

    pub fn report(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }

    pub fn into_findings(self) -> Findings {
        self.findings.into_inner()
    }
}
