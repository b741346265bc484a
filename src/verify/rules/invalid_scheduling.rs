//! Finds scheduling fields that the API server would refuse, or drop.
//!
//! Example: `nodeSelector: {ssd: true}`, where a label's value must be a string.

use super::RenderedApp;
use super::{ClusterContext, NotAdmitted, Notes, WorkloadCheck, spans};
use crate::diagnostic::{Finding, Findings, Rule, Severity, Span};
use crate::k8s::scheduling::{Field, Scheduling};
use crate::yaml::{self, Dialect, Node};

pub fn run(check: &WorkloadCheck, _: &ClusterContext, notes: &mut Notes) {
    let Ok(pods) = &check.workload.pods else { return };

    for fault in pods.faults().filter(|fault| fault.severity != Severity::Error) {
        notes.findings.push(finding(check, "drops a field", fault));
    }

    // Further refusals may only follow from the first.
    if let Some(fault) = pods.faults().find(|fault| fault.severity == Severity::Error) {
        notes.findings.push(finding(check, "refuses the pod", fault));
    }

    if let Err(NotAdmitted::Conflict { key }) = &check.admission {
        let message = format!(
            "the API server refuses the pod: its RuntimeClass selects another value of `{key}`"
        );
        notes.findings.push(
            Rule::InvalidScheduling
                .finding(message)
                .at(spans::of_key(check, key, &[Field::NodeSelector]))
                .help("remove that key from the pod's selector"),
        );
    }
}

/// A fault in the pod's fields, with its severity and help, as a finding of this rule.
fn finding(check: &WorkloadCheck, outcome: &str, fault: &Finding) -> Finding {
    let span = match &fault.span {
        Some(span) if !span.is_in_render() => Some(span.clone()),
        _ => amount_in_values(check, fault).or_else(|| span_in_values(check, fault)),
    };

    let finding = Finding {
        rule: Rule::InvalidScheduling,
        message: format!("the API server {outcome}: {}", fault.message),
        span: None,
        file: None,
        ..fault.clone()
    };
    finding.at(&span)
}

/// The line of a values file that has the same fault, or else any fault.
fn span_in_values(check: &WorkloadCheck, fault: &Finding) -> Option<Span> {
    let mut faults_in_values = Findings::default();

    for setting in check.live_settings(&Field::OF_POD) {
        // A string is for the chart to parse.
        if setting.value.text().is_some() {
            continue;
        }
        let fields = Node::map([(setting.field.name(), setting.value.clone())]);
        yaml::decode_leniently::<Scheduling>(&fields, Dialect::Kubernetes, &mut faults_in_values);
    }

    let same_fault = faults_in_values.iter().find(|other| other.message == fault.message);
    same_fault.or(faults_in_values.first())?.span.clone()
}

fn amount_in_values(check: &WorkloadCheck, fault: &Finding) -> Option<Span> {
    let rendered = fault.span.as_ref()?.text().trim_matches(['"', '\'']);
    spans::of_amount(check, |_, value| value.text() == Some(rendered)).cloned()
}

/// The malformed quantities of an app's LimitRanges, quotas and RuntimeClasses.
pub fn in_shared_objects(rendered: &RenderedApp, findings: &mut Findings) {
    for fault in rendered.contents.shared.faults.iter() {
        let own = fault.span.as_ref().filter(|span| !span.is_in_render());
        let finding =
            Rule::InvalidScheduling.finding(format!("the API server refuses {}", fault.message));
        findings.push(finding.at(own.or(spans::of_app(rendered))));
    }
}
