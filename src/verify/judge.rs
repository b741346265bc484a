//! Runs the rules, applies the waivers, and turns what is left into verdicts.

use std::collections::HashMap;

use rayon::prelude::*;

use super::check::WorkloadCheck;
use super::context::ClusterContext;
use super::rendered_app::RenderedApp;
use super::rules::{self, Notes, SharedFault};
use super::spans;
use super::verdict::{PodFacts, Verdict};
use crate::config::waiver;
use crate::diagnostic::{Finding, Findings, Rule, Severity};
use crate::workload::{Identity, Workload};

/// Gives a verdict on each workload of each app. The rules' findings are added to
/// `findings`, or to `waived` where a waiver matches.
pub fn judge(
    context: &ClusterContext,

    findings: &mut Findings,
    waived: &mut Vec<Finding>,
) -> Vec<Verdict> {
    let mut shared_findings = Findings::default();
    let shared = judge_together(context, &mut shared_findings, waived);

    let mut verdicts = Vec::with_capacity(context.checks.len());

    for (app_index, rendered) in context.apps.iter().enumerate() {
        let mut judge = AppJudge { context, rendered, shared: &shared, findings, waived };
        judge.judge_app(context.checks_of_app(app_index), &mut verdicts);
    }
    for verdict in &mut verdicts {
        let mut notes = Findings::from_iter(verdict.note());
        let silenced = waiver::apply(&context.plan.cluster, &mut notes);
        verdict.waived.extend(silenced.iter().map(|note| note.rule));
        waived.extend(silenced);
    }

    findings.extend(shared_findings);
    verdicts
}

/// Reports the faults that workloads have together, and gives what follows for each, by its index.
fn judge_together(
    context: &ClusterContext,
    findings: &mut Findings,
    waived: &mut Vec<Finding>,
) -> HashMap<usize, Reported> {
    let cluster = &context.plan.cluster;
    let mut by_check = HashMap::<usize, Reported>::new();

    for SharedFault { finding, members } in rules::for_cluster(context) {
        let mut left = Findings::from(finding.cluster(&cluster.name));
        let silenced = waiver::apply(cluster, &mut left);
        for index in members {
            let reported = by_check.entry(index).or_default();
            reported.errors.extend(errors_of(&left));
            reported.waived.extend(silenced.iter().map(|finding| finding.rule));
        }

        findings.extend(left);
        waived.extend(silenced);
    }
    by_check
}

struct AppJudge<'a> {
    context: &'a ClusterContext<'a>,
    rendered: &'a RenderedApp<'a>,

    shared: &'a HashMap<usize, Reported>,
    findings: &'a mut Findings,
    waived: &'a mut Vec<Finding>,
}

/// What became of some findings once the waivers were applied.
#[derive(Default)]
struct Reported {
    errors: Vec<Finding>,
    waived: Vec<Rule>,
}

impl AppJudge<'_> {
    fn judge_app(&mut self, checks: &[WorkloadCheck], verdicts: &mut Vec<Verdict>) {
        let Self { context, rendered, .. } = *self;

        self.judge_workloads(checks, verdicts);

        for (id, claim) in &rendered.contents.claims {
            verdicts.push(self.verdict(id, rules::for_claim(claim, rendered, context)));
        }

        for (id, doubt) in &rendered.unseen {
            let notes = Notes { doubts: vec![doubt.clone()], ..Notes::default() };
            let mut verdict = self.verdict(id, notes);
            verdict.waived.extend(rendered.is_failure_waived.then_some(Rule::RenderFailed));
            verdicts.push(verdict);
        }

        self.report(rules::for_app(rendered, checks, context));
    }

    fn judge_workloads(&mut self, checks: &[WorkloadCheck], verdicts: &mut Vec<Verdict>) {
        let context = self.context;
        let all_notes: Vec<_> =
            checks.par_iter().map(|check| rules::for_workload(check, context)).collect();

        let mut index_of = HashMap::<&Identity, usize>::new();
        for (check, notes) in checks.iter().zip(all_notes) {
            let mut verdict = self.workload_verdict(check.workload, notes);
            verdict.pod = PodFacts::of(check, context);
            if let Some(shared) = self.shared.get(&check.index) {
                verdict.waived.extend(&shared.waived);
                verdict.faults.extend_from_slice(&shared.errors);
            }

            // A chart's upgrade may render a workload otherwise than its install. Both must hold.
            if self.rendered.chart.is_some() {
                if let Some(&index) = index_of.get(&check.workload.id) {
                    verdicts[index].combine(verdict);
                    continue;
                }
                index_of.insert(&check.workload.id, verdicts.len());
            }
            verdicts.push(verdict);
        }
    }

    fn workload_verdict(&mut self, workload: &Workload, mut notes: Notes) -> Verdict {
        if workload.is_test {
            if notes.findings.has_errors() {
                notes.doubts.insert(0, "a Helm test pod, whose faults fail nothing".into());
            }
            notes.findings = notes.findings.map(|finding| finding.severity(Severity::Note));
        }

        let mut fields: Vec<_> =
            workload.carried_fields().map(|(_, value)| value.clone()).collect();
        if let Ok(pods) = &workload.pods {
            fields.push(pods.fields.clone());
        }

        Verdict { test: workload.is_test, fields, ..self.verdict(&workload.id, notes) }
    }

    /// Reports the findings in `notes`, and gives the verdict that follows.
    fn verdict(&mut self, id: &Identity, notes: Notes) -> Verdict {
        let reported = self.report(notes.findings.map(|finding| about(id, finding)));

        Verdict {
            cluster: self.context.plan.cluster.name.clone(),
            app: self.app_name(),
            kind: id.kind.clone(),
            namespace: id.namespace.clone(),
            name: id.name.clone(),
            component: id.part.clone(),
            faults: reported.errors,
            doubts: notes.doubts,
            pools: notes.pools,
            room: notes.room,
            test: false,
            waived: reported.waived,
            fields: Vec::new(),
            span: notes.span.or_else(|| spans::of_app(self.rendered).cloned()),
            pod: None,
        }
    }

    /// Adds findings about this app to the report, except those that are waived.
    fn report(&mut self, findings: Findings) -> Reported {
        let cluster = &self.context.plan.cluster;
        let mut findings = findings
            .map(|finding| Finding { app: self.app_name(), ..finding.cluster(&cluster.name) });
        let waived = waiver::apply(cluster, &mut findings);

        let reported = Reported {
            errors: errors_of(&findings).collect(),
            waived: waived.iter().map(|finding| finding.rule).collect(),
        };
        self.findings.extend(findings);
        self.waived.extend(waived);
        reported
    }

    fn app_name(&self) -> Option<String> {
        self.rendered.name.clone()
    }
}

fn errors_of(findings: &Findings) -> impl Iterator<Item = Finding> {
    findings.iter().filter(|finding| finding.severity == Severity::Error).cloned()
}

/// Names the workload in a finding, and its group of pods where it has several.
fn about(id: &Identity, mut finding: Finding) -> Finding {
    if let Some(part) = &id.part {
        finding.message = format!("in `{part}`: {}", finding.message);
    }
    finding.workload(id.to_string())
}
