//! Finds a scheduling field that stands where Kubernetes or the operator does not read it.
//!
//! Example: `nodeSelector` on a Deployment's own `spec`, and not on its template's.

use super::{ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::Rule;

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let workload = check.workload;
    let resource = workload.resource_type();

    for (path, value) in &workload.unread {
        match context.crds.schema(resource) {
            Ok(Some(schema)) if schema.describes(path) => {
                notes.doubt(format!("its CRD has `{path}`, which its kind file does not read"));
                continue;
            }
            // That is a `crd-field-missing`.
            Ok(Some(schema)) if !schema.keeps(path) => continue,
            _ => {}
        }

        let help = if workload.is_custom() {
            "move it to where the kind file has it; if the operator does read it here, add that \
             map to `alsoReads`"
        } else {
            "move it into the pod's `spec`, beside `containers`"
        };
        let span = value.span.as_ref().filter(|span| !span.is_in_render());
        notes.findings.push(
            Rule::MisplacedField.finding(format!("`{path}` reaches no pod")).at(span).help(help),
        );
    }
}
