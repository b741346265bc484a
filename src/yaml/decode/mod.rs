//! Trees to models, through serde, with every fault found and placed in one call.
//!
//! serde stops at the first bad value. The decoder records it, leaves that node out, and reads
//! again.

mod decoder;
mod deserializer;
mod fault;
mod handover;
mod run;
mod secrets;

use decoder::Decoder;
use fault::NodeId;
pub(super) use handover::{FromNode, with_node};
pub use run::Dialect;
use run::Run;
use serde::de::DeserializeOwned;

use super::Node;
use crate::diagnostic::{Findings, Result, limits, too_many_faults};

/// The model, or all that is wrong with the tree. Warnings alone are dropped.
pub fn decode<T: DeserializeOwned>(node: &Node, dialect: Dialect) -> Result<T> {
    let mut findings = Findings::default();
    let model = decode_leniently(node, dialect, &mut findings);

    match model {
        Some(model) if !findings.has_errors() => Ok(model),
        _ => Err(findings),
    }
}

/// As much of the model as the tree gives, so that later checks can report their faults too.
pub fn decode_leniently<T: DeserializeOwned>(
    node: &Node,
    dialect: Dialect,
    findings: &mut Findings,
) -> Option<T> {
    let run = Run::new(dialect);
    let model = read_around_faults(node, &run);

    findings.extend(run.into_findings());
    model
}

/// Reads `root` again and again, each time without one more bad node, until a reading succeeds.
fn read_around_faults<T: DeserializeOwned>(root: &Node, run: &Run) -> Option<T> {
    for _ in 0..limits::BAD_VALUES {
        let decoder = Decoder::new(root, run);
        let fault = match T::deserialize(decoder) {
            Ok(model) => return Some(model),
            Err(fault) => decoder.take_blame(fault),
        };

        if !fault.is_follow_on {
            run.report(*fault.finding);
        }

        let culprit = fault.culprit?;
        if culprit == NodeId::of(root) || run.is_left_out(culprit) {
            // Another reading would fail in the same way.
            return None;
        }
        run.leave_out(culprit);
    }

    run.report(too_many_faults());
    None
}
