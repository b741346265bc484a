use super::{AdmissionResult, ClusterContext, Notes, WorkloadCheck};
use crate::diagnostic::{Finding, Findings, Rule, Severity, Span};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::{self, Dialect, Node};

pub fn check(case: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let Ok(pods) = &case.workload.pods else { return };
    // After the first refusal, the others may only follow from it.
    let refusal = pods.faults.iter().find(|fault| fault.severity == Severity::Error);
    for fault in pods.faults.iter().filter(|fault| fault.severity != Severity::Error).chain(refusal)
    {
        let outcome =
            if fault.severity == Severity::Error { "refuses the pod" } else { "drops a field" };
        let message = format!("the API server {outcome}: {}", fault.message);
        let own = fault.span.as_ref().filter(|span| !span.is_in_render());
        let finding = Finding {
            rule: Rule::InvalidScheduling,
            message,
            span: None,
            file: None,
            ..fault.clone()
        };
        notes.findings.push(finding.at(own.cloned().or_else(|| in_values(case, fault)).as_ref()));
    }
    if let AdmissionResult::Conflict(key) = &case.admission {
        let message = format!(
            "the API server refuses the pod: its RuntimeClass selects another value of `{key}`"
        );
        let finding = Rule::InvalidScheduling
            .finding(message)
            .help("remove that key from the pod's selector");
        notes.findings.push(case.blame(finding, &[Field::NodeSelector], key));
    }
}

/// The line of a values file that has the same fault, or else any fault.
fn in_values(case: &WorkloadCheck, fault: &Finding) -> Option<Span> {
    let mut found = Findings::default();
    for setting in case.settings(&Field::OF_POD).filter(|setting| setting.value.text().is_none()) {
        let fields = Node::map([(setting.field.name(), setting.value.clone())]);
        yaml::decode_leniently::<Scheduling>(&fields, Dialect::Kubernetes, &mut found);
    }
    found.iter().find(|other| other.message == fault.message).or(found.first())?.span.clone()
}
