//! What an import would do to the clusters that it writes to.

use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Findings, Result, Rule, Severity, Span};
use crate::generate;
use crate::source::Edit;

/// Refuses an import that makes a cluster unreadable. Otherwise gives a warning for each app that
/// it leaves without a pool.
pub fn check(after: &Repository, clusters: &[String], edits: &[Edit]) -> Result<Findings> {
    let mut findings = Findings::default();
    generate::each_cluster(after, &after.select(clusters)?, &mut findings, |_, _| ());

    let mut refusals = Findings::default();
    let mut stranded = Findings::default();
    for finding in findings {
        match finding.rule {
            // A fault that shows only for an app, such as a pool that is hard to select, is for
            // whoever places that app to settle.
            Rule::InvalidInput if finding.app.is_none() && points_into(&finding, edits) => {
                refusals.push(finding);
            }
            Rule::UnknownPool => {
                stranded.push(Finding {
                    rule: Rule::Stranded,
                    severity: Severity::Warning,
                    ..finding
                });
            }
            _ => {}
        }
    }
    refusals.into_result(stranded)
}

fn points_into(finding: &Finding, edits: &[Edit]) -> bool {
    let is_edited = |span: &Span| edits.iter().any(|edit| edit.path == span.file.path);

    finding.span.as_ref().is_some_and(is_edited)
        || finding.related.as_ref().is_some_and(|(span, _)| is_edited(span))
}
