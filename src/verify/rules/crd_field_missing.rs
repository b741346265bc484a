//! Finds a scheduling field of a custom resource that the cluster's CRD does not have.
//!
//! Example: `tolerations` on a DNSConfig, with a Tailscale operator from before v1.90.

use super::{ClusterContext, Notes, WorkloadCheck};

pub fn run(check: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    for carried in &check.workload.carried {
        let schema = notes.findings.record(context.crds.schema(carried.resource_type()));
        let Some(schema) = schema.flatten() else { continue };

        for (path, value) in &carried.fields {
            notes.findings.extend(schema.check(path, value));
        }
    }
}
