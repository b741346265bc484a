//! Finds the hand-written blocks of the releases that are deployed: in their values files, their inline
//! values and their manifests.

use super::block::{DeployedRelease, HandWritten, Listing, Subject};
use super::{Request, manifests};
use crate::config::repository::Repository;
use crate::config::topology::{Deliver, Name};
use crate::diagnostic::{Findings, Result, Rule, Severity, invalid};
use crate::generate;
use crate::placement::Plan;
use crate::release::LayerOrigin;
use crate::release::apps::{self, App, KnownFrom};
use crate::release::readers::sources_of;
use crate::release::sources::Sources;
use crate::release::{
    ChartRef, Deployed, HelmRelease, Release, Renderer, ValuesLayer, values_file,
};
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
            (values.unwrap_or_default(), remarks, !plan.apps.is_empty())
        },
    );

    let (mut all, mut has_entries) = (Vec::new(), false);
    for (values, remarks, of_cluster) in faults.into_result(by_cluster)? {
        has_entries |= of_cluster && request.apps.is_empty();
        all.extend(values);
        findings.extend(remarks);
    }
    if all.is_empty() && findings.is_empty() && !has_entries {
        let help = "say under `deploy` where the deployment starts, or name the files with a \
                    pattern; `--cluster` and `--app` narrow both";
        return Err(invalid(
            "no chart and no workload with a selector or a toleration is deployed",
        )
        .help(help)
        .into());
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
        all.extend(of_manifests(repository, plan, app, findings));

        match of_chart(repository, plan, app, findings) {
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

    let sources = Sources::new(repository);
    let applications = cluster
        .apps
        .iter()
        .flat_map(|app| &app.releases)
        .filter_map(|deployed| deployed.manifest.as_ref());
    let usual = applications
        .flat_map(sources_of)
        .find(|spec| spec.text_at("repoURL").is_some_and(|url| sources.is_own(url)));
    for release in all.iter_mut().filter_map(|file| file.deployed.as_mut()) {
        release.usual_source = usual.cloned();
    }
    Ok(all)
}

/// Beside a chart of its name, the manifests need an entry of another.
fn of_manifests(
    repository: &Repository,
    plan: &Plan,
    app: &App,
    findings: &mut Findings,
) -> Option<HandWritten> {
    let has_objects = |deployed: &&Deployed| matches!(&deployed.content, Ok(Release::Manifests(objects)) if !objects.is_empty());
    let deployed = app
        .releases
        .iter()
        .find(has_objects)
        .filter(|_| app.known_from == KnownFrom::Deployment)?;
    let Ok(Release::Manifests(objects)) = &deployed.content else { return None };

    let own = app.key.parse::<Name>().ok().filter(|_| !app.has_chart());
    let name = own.or_else(|| format!("{}-manifests", app.name).parse().ok())?;
    let mut file = manifests::read(
        repository,
        (plan.cluster.name.parse().ok()?, name, &app.key),
        deployed,
        objects,
        findings,
    )?;

    file.keep_only_written_out(Deliver::Values, findings);
    Some(file)
}

/// `None` for an app without a chart. The error says why its values can't be taken.
fn of_chart(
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

    for setting in values_file::settings(&resolved.merged_of(LayerOrigin::Assigned)) {
        if !values.settings().any(|written| written.path == setting.path) {
            findings.push(values.stays(
                &setting,
                Rule::LeftAlone,
                "a parameter sets it, and that beats every file",
            ));
        }
    }

    values.keep_only_written_out(deployed.wiring.deliver(), findings);

    let listing = match app.known_from {
        KnownFrom::Deployment if release.has_generated() => Listing::Listed,
        KnownFrom::Deployment => Listing::Missing,
        _ => Listing::Unknown,
    };
    values.deployed = Some(DeployedRelease {
        subject: Subject::Chart(release.without_generated().into()),
        deployed: Deployed::clone(deployed),
        key: app.key.clone(),
        usual_source: None,
        listing,
        entry: start_of_entry(app, deployed),
    });
    Ok(Some(values))
}

/// The keys that tie an entry to this release.
fn start_of_entry(app: &App, deployed: &Deployed) -> Node {
    let mut entry = Node::empty_map();
    let deliver = deployed.wiring.deliver();
    if deliver != app.entry.map(|entry| entry.app.deliver).unwrap_or_default() {
        entry.set(["deliver"], Node::of(&deliver));
    }
    if app.key != app.name && app.entry.is_none_or(|entry| entry.app.deployed_as.is_none()) {
        entry.set(
            ["deployedAs"],
            format!("{}/{}", deployed.object.namespace, app.name).as_str().into(),
        );
    }

    entry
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
