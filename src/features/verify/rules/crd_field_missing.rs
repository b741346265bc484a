//! Finds a scheduling field of a custom resource that the cluster's CRD does not have.
//!
//! Example: `tolerations` on a DNSConfig, with a Tailscale operator from before v1.90.

use super::{ClusterContext, Notes, WorkloadCheck};

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let workload = check.workload;
    if workload.carried.is_empty() {
        return;
    }

    let resource = workload.resource_type();
    let schema = notes.findings.record(context.crds.schema(resource));
    let Some(schema) = schema.flatten() else { return };

    for (path, value) in &workload.carried {
        notes.findings.extend(schema.check(path, value));
    }
}
