//! Runs the rules, applies the waivers, and says of each workload: ok, failed or unchecked.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;

use super::context::ClusterContext;
use super::rendered_app::RenderedApp;
use super::rules::{self, Notes};
use crate::config::waiver;
use crate::diagnostic::{Finding, Findings, Rule, Severity};
use crate::workload::Identity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Unchecked,
    Failed,
}

#[derive(Serialize)]
pub struct Verdict {
    pub cluster: String,
    pub app: Option<String>,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<String>,
    pub status: Status,
    /// Every pool, class or server pool that is known to take it.
    pub pools: Vec<String>,
    /// Why it is unchecked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A Helm test pod, which fails nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub test: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Rule>,
}

struct Judge<'a> {
    context: &'a ClusterContext<'a>,
    findings: &'a mut Findings,
    waived: &'a mut Vec<Finding>,
}

pub fn judge(
    context: &ClusterContext,
    units: &[RenderedApp],
    findings: &mut Findings,
    waived: &mut Vec<Finding>,
) -> Vec<Verdict> {
    let mut judge = Judge { context, findings, waived };
    let mut verdicts = Vec::<Verdict>::with_capacity(context.cases.len());
    let mut cases = context.cases.iter().peekable();
    for unit in units {
        let own: Vec<_> =
            std::iter::from_fn(|| cases.next_if(|case| std::ptr::eq(case.unit, unit))).collect();
        if !unit.is_judged() {
            continue;
        }
        let mut seen = HashMap::<&Identity, usize>::new();
        let notes: Vec<_> = own.par_iter().map(|case| rules::for_workload(case, context)).collect();
        for (case, notes) in own.iter().zip(notes) {
            let verdict = judge.verdict(unit, &case.workload.id, notes, case.workload.is_test);
            // An upgrade may render a workload otherwise than an install, and both must hold.
            match unit
                .chart
                .as_ref()
                .map(|_| *seen.entry(&case.workload.id).or_insert(verdicts.len()))
                .filter(|&first| first < verdicts.len())
            {
                Some(first) => verdicts[first].combine(verdict),
                None => verdicts.push(verdict),
            }
        }
        for (id, claim) in &unit.contents.claims {
            verdicts.push(judge.verdict(unit, id, rules::for_claim(claim, unit, context), false));
        }
        for (id, reason) in &unit.unseen {
            verdicts.push(judge.verdict(
                unit,
                id,
                Notes { doubts: vec![reason.clone()], ..Notes::default() },
                false,
            ));
        }
        judge.record(unit, rules::for_release(unit, &own, context));
    }
    verdicts
}

impl Judge<'_> {
    /// Gives the worst severity that no waiver covers, and the rules that were waived.
    fn record(&mut self, unit: &RenderedApp, found: Findings) -> (Option<Severity>, Vec<Rule>) {
        let cluster = &self.context.plan.cluster;
        let mut found = found.map(|finding| Finding {
            app: unit.app.map(|app| app.name.clone()),
            ..finding.cluster(&cluster.name)
        });
        let waived = waiver::apply(cluster, &mut found);
        let outcome = (
            found.iter().map(|finding| finding.severity).max(),
            waived.iter().map(|finding| finding.rule).collect(),
        );
        self.findings.extend(found);
        self.waived.extend(waived);
        outcome
    }

    fn verdict(
        &mut self,
        unit: &RenderedApp,
        id: &Identity,
        notes: Notes,
        is_test: bool,
    ) -> Verdict {
        let Notes { findings, mut doubts, pools } = notes;
        if is_test && findings.has_errors() {
            doubts.insert(0, "a Helm test pod, whose faults fail nothing".into());
        }
        let findings = findings.map(|finding| {
            let message = id
                .part
                .as_ref()
                .map(|part| format!("in `{part}`: {}", finding.message))
                .unwrap_or(finding.message);
            Finding {
                message,
                severity: if is_test { Severity::Note } else { finding.severity },
                ..finding
            }
            .workload(id.to_string())
        });
        let (worst, waived) = self.record(unit, findings);
        let status = match worst {
            Some(Severity::Error) => Status::Failed,
            _ if doubts.is_empty() => Status::Ok,
            _ => Status::Unchecked,
        };
        let Identity { kind, namespace, name, part } = id.clone();
        let reason = doubts.into_iter().next().filter(|_| status == Status::Unchecked);
        let (cluster, app) =
            (self.context.plan.cluster.name.clone(), unit.app.map(|app| app.name.clone()));
        Verdict {
            cluster,
            app,
            kind,
            namespace,
            name,
            component: part,
            status,
            pools,
            reason,
            test: is_test,
            waived,
        }
    }
}

impl Verdict {
    fn combine(&mut self, other: Self) {
        self.pools.retain(|pool| other.pools.contains(pool));
        if other.status > self.status {
            (self.status, self.reason) = (other.status, other.reason);
        }
    }
}
