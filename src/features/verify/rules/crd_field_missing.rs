use super::{Case, Notes, Scene};
use crate::k8s::manifest::Type;

pub fn check(case: &Case, scene: &Scene, notes: &mut Notes) {
    let workload = case.workload;
    if workload.carried.is_empty() {
        return;
    }
    let resource = Type { api_version: &workload.api_version, kind: &workload.id.kind };
    if let Some(schema) = notes.findings.keep(scene.crds.schema(resource)).flatten() {
        notes
            .findings
            .extend(workload.carried.iter().flat_map(|(path, value)| schema.check(path, value)));
    }
}
