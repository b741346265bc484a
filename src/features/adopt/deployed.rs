//! Finds the hand-written values of the releases that are deployed: their files and inline values.

use super::Request;
use super::block::DeployedRelease;
use super::block::HandWritten;
use crate::config::repository::Repository;
use crate::config::topology::Name;
use crate::diagnostic::{Findings, Result, Rule, Severity, invalid};
use crate::generate;
use crate::placement::Plan;
use crate::release::LayerOrigin;
use crate::release::apps::{self, App, KnownFrom};
use crate::release::{ChartRef, HelmRelease, Renderer, ValuesLayer};
use crate::source;
use crate::yaml::Node;

/// The values of each app that the request selects.
pub fn read(
    repository: &Repository,
    renderer: &Renderer,
    request: &Request,
    findings: &mut Findings,
) -> Result<Vec<HandWritten>> {
    let mut faults = Findings::default();
    let by_cluster = generate::each_cluster(
        repository,
        &repository.select(request.clusters)?,
        &mut faults,
        |plan, faults| {
            faults.retain(|fault| fault.rule.is_fatal() && fault.app.is_none());

            let mut remarks = Findings::default();
            let values =
                faults.record(of_cluster(repository, renderer, request, &plan, &mut remarks));
            (values.unwrap_or_default(), remarks)
        },
    );

    let mut all = Vec::new();
    for (values, remarks) in faults.into_result(by_cluster)? {
        all.extend(values);
        findings.extend(remarks);
    }
    if all.is_empty() && findings.is_empty() {
        let help = "say under `deploy` where the deployment starts, or name the files with a \
                    pattern; `--cluster` and `--app` narrow both";
        return Err(invalid("no Helm release is deployed").help(help).into());
    }
    Ok(all)
}

fn of_cluster(
    repository: &Repository,
    renderer: &Renderer,
    request: &Request,
    plan: &Plan,
    findings: &mut Findings,
) -> Result<Vec<HandWritten>> {
    let cluster = apps::of_cluster(repository, renderer, plan)?;
    let mut all = Vec::new();

    for app in cluster
        .apps
        .iter()
        .filter(|app| app.is_among(request.apps) && app.known_from != KnownFrom::UnmatchedEntry)
    {
        match of_app(repository, plan, app, findings) {
            Ok(values) => all.extend(values),
            Err(why) => {
                let finding = Rule::LeftAlone
                    .finding(format!("its values are left alone: {why}"))
                    .severity(Severity::Warning);
                let span = app.releases.first().and_then(|deployed| deployed.span.as_ref());
                findings.push(finding.at(span).cluster(&plan.cluster.name).app(&app.name));
            }
        }
    }
    Ok(all)
}

/// `None` for an app without a chart. The error says why its values can't be taken.
fn of_app(
    repository: &Repository,
    plan: &Plan,
    app: &App,
    findings: &mut Findings,
) -> std::result::Result<Option<HandWritten>, String> {
    if let Some(error) = app.releases.iter().find_map(|deployed| deployed.content.as_ref().err()) {
        return Err(error.reason());
    }

    let releases = app.helm_releases(repository, &plan.cluster.name);
    let [(deployed, release)] = releases.as_slice() else {
        return if releases.is_empty() {
            Ok(None)
        } else {
            Err("it has several charts, and an app has one profile".into())
        };
    };
    if app.entry.is_some_and(|entry| entry.name != app.key) {
        return Err(
            "its entry is for several releases; give each its own, with `deployedAs`".into()
        );
    }

    let resolved = without_chart_defaults(release)
        .resolve(&repository.source)
        .map_err(|faults| faults.first().map(|fault| fault.message.clone()).unwrap_or_default())?;
    let path = deployed.span.as_ref().map_or("", |span| &span.file.path);
    let mut values = HandWritten::of_layers(
        plan.cluster.name.parse::<Name>()?,
        app.key.parse()?,
        path,
        &Vec::from_iter(resolved.layers_of(LayerOrigin::Written).cloned()),
        findings,
    );

    let mut entry = Node::empty_map();
    let deliver = deployed.wiring.deliver();
    values.keep_only_written_out(deliver, findings);
    if deliver != app.entry.map(|entry| entry.app.deliver).unwrap_or_default() {
        entry.set(["deliver"], Node::of(&deliver));
    }
    if app.key != app.name && app.entry.is_none_or(|entry| entry.app.deployed_as.is_none()) {
        entry.set(
            ["deployedAs"],
            format!("{}/{}", deployed.object.namespace, app.name).as_str().into(),
        );
    }

    let is_wired = app.known_from == KnownFrom::Deployment && release.has_generated();
    values.deployed = Some(DeployedRelease {
        release: release.without_generated(),
        wiring: deployed.wiring.clone(),
        is_wired,
        entry,
    });
    Ok(Some(values))
}

/// An Application may list its chart's own `values.yaml`. What that sets is a default.
fn without_chart_defaults(release: &HelmRelease) -> HelmRelease {
    let mut release = release.clone();
    if let ChartRef::Local(chart) = &release.chart {
        let defaults = ValuesLayer::File(source::join(chart, "values.yaml"));
        release.values.retain(|layer| *layer != defaults);
    }
    release
}
