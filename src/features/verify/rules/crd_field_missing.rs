use super::{ClusterContext, Notes, WorkloadCheck};
use crate::k8s::manifest::ResourceType;

pub fn check(case: &WorkloadCheck, context: &ClusterContext, notes: &mut Notes) {
    let workload = case.workload;
    if workload.carried.is_empty() {
        return;
    }
    let resource = ResourceType { api_version: &workload.api_version, kind: &workload.id.kind };
    if let Some(schema) = notes.findings.record(context.crds.schema(resource)).flatten() {
        notes
            .findings
            .extend(workload.carried.iter().flat_map(|(path, value)| schema.check(path, value)));
    }
}
