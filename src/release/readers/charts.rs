//! What a script installs with `helm upgrade`: a chart for each app, and those of its values files that
//! exist.

use super::Context;
use crate::config::pattern::Pattern;
use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Result, invalid};
use crate::release::{
    ChartRef, Deployed, Deployer, Deployment, HelmRelease, RenderError, ValuesLayer, Wiring,
    is_chart, values_file,
};
use crate::source;
use crate::yaml::Located;

pub fn read(
    context: &Context,
    pattern: &Located<String>,
    values: &[Located<String>],
    namespace: Option<&str>,
    deployment: &mut Deployment,
) -> Result<()> {
    let source = &context.repository.source;
    let mut is_used = vec![false; values.len()];

    for (app, chart) in charts(context, pattern)? {
        let placeholders = Placeholders::of_app(context.cluster, &app);
        let namespace = placeholders.fill(namespace.unwrap_or("default"));

        let mut release = HelmRelease {
            namespace: namespace.clone(),
            capabilities: context.capabilities.clone(),
            ..HelmRelease::new(&app, ChartRef::Local(chart.clone()))
        };
        for (file, is_used) in values.iter().zip(&mut is_used) {
            let path = source::normalize(&placeholders.fill(file));
            if source.has_file(&path) {
                release.values.push(ValuesLayer::File(path));
                *is_used = true;
            }
        }

        let span = values.last().unwrap_or(pattern).span().cloned();
        let blank = Deployed {
            wiring: Wiring::Script { span },
            ..Deployed::of_kind(Deployer::Helm, "Release", &app, &namespace, pattern.span())
        };
        let no_chart = || RenderError::unchecked(format!("`{chart}` has no Chart.yaml"));
        deployment.releases.push(blank.with_chart(
            chart.clone(),
            is_chart(source, &chart).then_some(release).ok_or_else(no_chart),
        ));
    }

    // A file may be missing, but a folder that no cluster has is a slip of the pen.
    for (file, _) in values.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
        let fixed =
            source::normalize(source::folder_of(file.split('{').next().unwrap_or_default()));
        let is_generated = source::is_within(&context.repository.settings.output, &fixed);
        if !fixed.is_empty() && !is_generated && !source.is_folder(&fixed) {
            return Err(invalid(format!("there is no folder `{fixed}`")).at(file.span()).into());
        }
    }
    Ok(())
}

/// Each app, with its chart. A library chart can't be installed.
fn charts(context: &Context, pattern: &Located<String>) -> Result<Vec<(String, String)>> {
    let source = &context.repository.source;
    if !pattern.contains("{app}") {
        let path = context.existing_path(pattern)?;
        let description = values_file::read(source, &source::join(&path, "Chart.yaml"));
        let name = description.as_ref().ok().and_then(|chart| chart.text_at("name"));

        let app =
            Some(source::name_of(&path)).filter(|folder| !matches!(*folder, "" | "chart" | "helm"));
        return Ok(vec![(app.or(name).unwrap_or("release").into(), path)]);
    }

    let filled = Placeholders::of_cluster(context.cluster).fill(pattern);
    let parsed: Pattern = filled.parse().map_err(|problem| invalid(problem).at(pattern.span()))?;

    let mut charts = Vec::new();
    for matched in parsed.find_all(source)? {
        let description = values_file::read(source, &source::join(&matched.path, "Chart.yaml"));
        let is_library = description.is_ok_and(|chart| chart.text_at("type") == Some("library"));
        if source.is_folder(&matched.path) && !is_library {
            charts.push((matched.app.unwrap_or_default(), matched.path));
        }
    }
    Ok(charts)
}
