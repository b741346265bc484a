//! With a chart at hand: an app's `helm` block, and Helm's own word that adoption changes no pod.

use super::block::HandWritten;
use super::cluster::Taken;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Result, Rule, Severity};
use crate::release::helm::{HelmCli, Pass};
use crate::release::{ChartRef, HelmRelease, ValuesLayer};
use crate::workload::Reader;
use crate::yaml::Node;

/// The pattern of the chart that a file is for: the one given, the repository's default, or a usual
/// place.
pub fn chart_pattern(
    repository: &Repository,
    given: Option<&str>,
    values_pattern: &str,
    file: &HandWritten,
) -> Option<String> {
    let beside = values_pattern.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let default = repository.settings.helm.chart.as_ref().map(|chart| chart.as_str());
    let is_chart = |pattern: &&str| {
        let path = filled(pattern, file);
        repository.source.has_file(&path)
            || repository.source.has_file(&format!("{path}/Chart.yaml"))
    };
    given
        .map_or_else(
            || default.into_iter().chain([beside, "charts/{app}"]).find(is_chart),
            |given| Some(given).filter(is_chart),
        )
        .map(str::to_owned)
}

fn filled(pattern: &str, file: &HandWritten) -> String {
    Placeholders::of_app(&file.cluster, &file.app).fill(pattern)
}

pub fn helm_block(chart: &str, values_pattern: &str, file: &HandWritten) -> Node {
    let values = if filled(values_pattern, file) == file.file.path {
        values_pattern
    } else {
        &file.file.path
    };
    Node::map([("chart", chart.into()), ("values", Node::from_iter([values.into()]))])
}

/// `Ok(None)` where both renders have the same pods in the same places.
pub fn compare(
    repository: &Repository,
    helm: &HelmCli,
    chart: &str,
    taken: &Taken,
    stripped: &Node,
) -> Result<Option<Finding>> {
    let file = taken.file;
    let reader = Reader { kinds: repository.library.kinds()?, namespace: "default" };
    let release = HelmRelease::new(&file.app.to_lowercase(), ChartRef::Local(filled(chart, file)));
    let pods = |release: &HelmRelease| -> Result<Vec<_>> {
        let contents = reader.render(&helm.template(release, Pass::Probe)?, &[])?;
        Ok(contents
            .workloads
            .into_iter()
            .map(|workload| {
                (workload.id.kind, workload.pods.map(|pods| pods.fields).ok(), workload.carried)
            })
            .collect())
    };
    // The two have no key in common, so as one file they are what they are as two.
    let mut adopted = stripped.clone();
    adopted.merge(&taken.generated);
    let original = release.with(ValuesLayer::File(file.file.path.clone()));
    let unproven = |finding: Finding| {
        let message = format!(
            "renders were not compared, though the merged values are the same: {}",
            finding.message
        );
        let finding =
            Finding { rule: Rule::LeftAlone, message, ..finding }.severity(Severity::Warning);
        if finding.details.is_empty() {
            finding
        } else {
            finding.cluster(&file.cluster).app(&file.app)
        }
    };
    let before = match pods(&original) {
        Ok(before) => before,
        Err(failure) => return Ok(failure.into_iter().next().map(unproven)),
    };
    let is_same = pods(&release.with(ValuesLayer::Inline(adopted)))? == before;
    Ok((!is_same).then(|| {
        file.finding(
            Rule::InvalidInput,
            format!("with its blocks adopted, `{}` would render other pods", file.file.path),
        )
    }))
}
