//! An entry of a cluster's `allow` list.

use schemars::JsonSchema;
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::diagnostic::Severity;
use crate::diagnostic::{Finding, Rule};

/// Silences the findings of one rule that match every key given.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Waiver {
    pub rule: Rule,
    pub app: Option<String>,
    /// `Kind/name`; `*` and `?` are wildcards.
    pub workload: Option<String>,
    pub pool: Option<String>,
    /// Where the same rule gives an error, that still counts.
    #[serde(default)]
    only_warnings: bool,
    /// Why the finding is acceptable.
    #[serde(rename = "reason")]
    _reason: String,
}

impl Waiver {
    /// Whether this silences `finding`. Of the fatal findings, only a failed render can be waived.
    pub fn matches(&self, finding: &Finding) -> bool {
        let is_waivable = !self.rule.is_fatal() || self.rule == Rule::RenderFailed;
        if self.rule != finding.rule
            || !is_waivable
            || self.only_warnings && finding.severity == Severity::Error
        {
            return false;
        }

        let workload = finding.workload.as_deref().unwrap_or_default();
        (self.app.is_none() || self.app == finding.app)
            && self.workload.as_ref().is_none_or(|pattern| names_workload(pattern, workload))
            && self.pool.as_ref().is_none_or(|pool| finding.pools.contains(pool))
    }
}

/// Whether `pattern` matches a workload's `Kind/name`, or its name alone.
fn names_workload(pattern: &str, workload: &str) -> bool {
    let pattern = WildMatch::new(pattern);

    pattern.matches(workload)
        || workload.split_once('/').is_some_and(|(_, name)| pattern.matches(name))
}
