//! Measures a document as it would be with its aliases written out, and holds it to the limits.
//!
//! An alias costs the tree only a pointer, but whatever walks the tree pays in full.

use std::fmt;

use crate::diagnostic::limits;

/// What a node counts for, apart from its text.
const BYTES_PER_NODE: u64 = 16;

#[derive(Default)]
pub struct Meter {
    /// About how large all the nodes so far are.
    bytes: u64,
    /// What aliases have added to the current document.
    alias_bytes: u64,
    /// The greatest depth so far within the innermost open node.
    deepest: usize,
}

/// A node that has been entered and not yet left.
pub struct OpenNode {
    depth: usize,
    bytes_before: u64,
    deepest_outside: usize,
}

/// What an alias of a node adds to a document.
#[derive(Clone, Copy)]
pub struct Size {
    bytes: u64,
    height: usize,
}

pub enum LimitExceeded {
    Nesting,
    AliasBytes,
}

impl Meter {
    pub fn start_document(&mut self) {
        self.alias_bytes = 0;
    }

    pub fn enter(&mut self, depth: usize) -> Result<OpenNode, LimitExceeded> {
        if depth > limits::NESTING {
            return Err(LimitExceeded::Nesting);
        }

        let node = OpenNode { depth, bytes_before: self.bytes, deepest_outside: self.deepest };
        self.bytes += BYTES_PER_NODE;
        self.deepest = depth;
        Ok(node)
    }

    pub fn add_text(&mut self, text: &str) {
        self.bytes += text.len() as u64;
    }

    /// Counts the node that was just entered as an alias of one with this size.
    pub fn add_alias(&mut self, size: Size) -> Result<(), LimitExceeded> {
        self.bytes += size.bytes;
        self.alias_bytes += size.bytes;
        self.deepest += size.height;

        if self.alias_bytes > limits::ALIAS_BYTES {
            Err(LimitExceeded::AliasBytes)
        } else if self.deepest > limits::NESTING {
            Err(LimitExceeded::Nesting)
        } else {
            Ok(())
        }
    }

    pub fn leave(&mut self, node: OpenNode) -> Size {
        let bytes = self.bytes - node.bytes_before;
        let height = self.deepest - node.depth;

        self.deepest = self.deepest.max(node.deepest_outside);
        Size { bytes, height }
    }
}

impl fmt::Display for LimitExceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nesting => {
                write!(f, "nested deeper than the limit of {} levels", limits::NESTING)
            }
            Self::AliasBytes => {
                let limit = limits::in_mib(limits::ALIAS_BYTES);
                write!(f, "aliases expand past the limit of {limit}")
            }
        }
    }
}
