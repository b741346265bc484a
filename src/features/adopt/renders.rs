//! With a chart at hand: an app's `helm` block, and Helm's own word that adoption changes no pod.

use super::Request;
use super::block::HandWritten;
use super::cluster::Taken;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::diagnostic::{Finding, Findings, Result, Rule, Severity};
use crate::release::helm::{HelmCli, Pass};
use crate::release::{ChartRef, HelmRelease, RenderError, ValuesLayer};
use crate::workload::Reader;
use crate::yaml::Node;

/// The pattern of the chart that a file is for: the one given, the repository's default, or a usual
/// place.
pub fn chart_pattern(
    repository: &Repository,
    request: &Request,
    file: &HandWritten,
) -> Option<String> {
    let beside_values = request.pattern.text.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let candidates = match (request.chart, &repository.settings.helm.chart) {
        (Some(given), _) => vec![given],
        (None, Some(default)) => vec![default, beside_values, "charts/{app}"],
        (None, None) => vec![beside_values, "charts/{app}"],
    };

    let is_chart = |pattern: &&str| {
        let path = filled(pattern, file);
        repository.source.has_file(&path)
            || repository.source.has_file(&format!("{path}/Chart.yaml"))
    };
    candidates.into_iter().find(is_chart).map(str::to_owned)
}

fn filled(pattern: &str, file: &HandWritten) -> String {
    Placeholders::of_app(&file.cluster, &file.app).fill(pattern)
}

pub fn helm_block(chart: &str, request: &Request, file: &HandWritten) -> Node {
    let has_no_wildcard = filled(&request.pattern.text, file) == file.file.path;
    let values = if has_no_wildcard { &request.pattern.text } else { &file.file.path };

    Node::map([("chart", chart.into()), ("values", Node::from_iter([values.as_str().into()]))])
}

/// An error unless the chart has the same pods in the same places with the file as it is, and with
/// `stripped` and the generated values.
pub fn compare(
    repository: &Repository,
    helm: &HelmCli,
    chart: &str,
    taken: &Taken,
    stripped: &Node,
    findings: &mut Findings,
) -> Result<()> {
    let file = taken.file;
    let reader = Reader { kinds: repository.library.kinds()?, namespace: "default" };
    let release = HelmRelease::new(&file.app.to_lowercase(), ChartRef::Local(filled(chart, file)));

    let pods_with = |values: ValuesLayer| -> std::result::Result<Vec<_>, RenderError> {
        let contents = reader.render(&helm.template(&release.with(values), Pass::Probe)?, &[])?;
        let workloads = contents.workloads.into_iter();
        Ok(workloads.map(|w| (w.id.kind, w.pods.map(|pods| pods.fields).ok(), w.carried)).collect())
    };

    let before = match pods_with(ValuesLayer::File(file.file.path.clone())) {
        Ok(before) => before,
        Err(error) => {
            findings.extend(not_compared(error, file));
            return Ok(());
        }
    };

    // The two have no key in common, so as one file they are what they are as two.
    let mut adopted = stripped.clone();
    adopted.merge(&taken.generated);

    if pods_with(ValuesLayer::Inline(adopted))? != before {
        let message =
            format!("with its blocks adopted, `{}` would render other pods", file.file.path);
        return Err(file.finding(Rule::InvalidInput, message).into());
    }
    Ok(())
}

fn not_compared(error: RenderError, file: &HandWritten) -> Option<Finding> {
    let is_about_this_chart = matches!(error, RenderError::Refused { .. });
    let cause = Findings::from(error).into_iter().next()?;

    let message = format!(
        "renders were not compared, though the merged values are the same: {}",
        cause.message
    );
    let finding = Finding { rule: Rule::LeftAlone, message, ..cause }.severity(Severity::Warning);

    Some(if is_about_this_chart { finding.cluster(&file.cluster).app(&file.app) } else { finding })
}
