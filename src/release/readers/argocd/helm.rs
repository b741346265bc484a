//! A source that is a chart, with its values in Argo CD's order: `valueFiles`, then the inline
//! values, then the parameters.

use regex_lite::{Captures, Regex};

use super::source::{AppSource, sources_of, top_of};
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::{Origin, invalid};
use crate::release::readers::glob::{Glob, has_wildcard};
use crate::release::readers::secrets;
use crate::release::{
    Assignment, ChartRef, Deployed, HelmRelease, Release, RenderError, ValuesLayer, Wiring,
    values_file,
};
use crate::source;
use crate::yaml::Node;

/// `blank` stands for the Application.
pub fn release(app: &AppSource, chart: ChartRef, blank: &Deployed) -> Deployed {
    let option =
        |key| app.spec.at(["helm", key]).and_then(Node::text).filter(|text| !text.is_empty());
    let mut release = HelmRelease {
        namespace: option("namespace").unwrap_or(&blank.namespace).into(),
        capabilities: app.capabilities("helm"),
        skips_schema: app.spec.is_true_at("helm.skipSchemaValidation"),
        ..HelmRelease::new(option("releaseName").unwrap_or(app.application.name()), chart)
    };
    let deployed = Deployed {
        release_name: Some(release.name.clone()),
        namespace: release.namespace.clone(),
        chart: Some(release.chart.to_string()),
        wiring: wiring(app),
        ..blank.clone()
    };

    let added = add_values(app, &mut release);
    let files_read = release.values_files().map(str::to_owned).collect();
    Deployed { content: added.map(|()| Release::Helm(release)), files_read, ..deployed }
}

fn add_values(app: &AppSource, release: &mut HelmRelease) -> Result<(), RenderError> {
    add_files(app, release)?;

    // `valuesObject` takes the place of `values`.
    if let Some(values) = app.spec.dig("helm.valuesObject") {
        release.values.push(ValuesLayer::Inline(values.clone()));
    } else if let Some(text) = app.spec.dig("helm.values") {
        release.values.push(ValuesLayer::Inline(values_file::in_string(text)?));
    }

    for parameter in app.spec.items_at("helm.parameters") {
        let value = with_variables(app, parameter.text_at("value").unwrap_or_default());
        let text =
            format!("{}={}", parameter.text_at("name").unwrap_or_default(), escape_commas(&value));
        let assignment = if parameter.is_true_at("forceString") {
            Assignment::of_strings(&text)
        } else {
            Assignment::as_typed(&text)
        };
        let span = parameter.get("value").unwrap_or(parameter).span.as_ref();
        release.values.push(ValuesLayer::Set(assignment.at(span)));
    }

    for parameter in app.spec.items_at("helm.fileParameters") {
        let Some((folder, path)) = resolve(app, parameter.text_at("path").unwrap_or_default())?
        else {
            return Err(RenderError::unchecked(
                "it has `fileParameters` from inside a packaged chart",
            ));
        };
        let file =
            app.context.repository.source.read(&source::resolve(&folder, &path), Origin::Data)?;
        let assignments = Assignment::of_value(
            parameter.text_at("name").unwrap_or_default(),
            &file.text.as_str().into(),
        );
        let in_file =
            |assignment: Assignment| ValuesLayer::Set(assignment.at(Some(&file.span(0..0))));
        release.values.extend(assignments.into_iter().map(in_file));
    }
    Ok(())
}

fn add_files(app: &AppSource, release: &mut HelmRelease) -> Result<(), RenderError> {
    let source = &app.context.repository.source;
    let entries = app.spec.items_at("helm.valueFiles");

    let mut named = Vec::new();
    for entry in entries {
        let text = entry.text().unwrap_or_default();
        let resolved = resolve(app, of_helm_secrets(text).unwrap_or(text))?;
        named.extend(resolved.map(|(folder, path)| source::resolve(&folder, &path)));
    }

    for entry in entries {
        let text = entry.text().unwrap_or_default();
        let encrypted = of_helm_secrets(text);
        let layers = match resolve(app, encrypted.unwrap_or(text))? {
            Some((folder, path)) if encrypted.is_some() => {
                let path =
                    Some(source::resolve(&folder, &path)).filter(|path| source.has_file(path));
                let values = path.map(|path| secrets::read(source, &path)).transpose()?;
                Vec::from_iter(values.map(ValuesLayer::Inline))
            }
            None => {
                let file = app.context.renderer.file_of_chart(
                    app.context.repository,
                    release,
                    text.trim_start_matches('/'),
                )?;
                Vec::from_iter(
                    file.map(|file| values_file::parse(&file))
                        .transpose()?
                        .map(ValuesLayer::Inline),
                )
            }
            Some((folder, pattern)) if has_wildcard(&pattern) => {
                let mut files = matching_files(app, &folder, &pattern)?;
                if files.is_empty() && !app.spec.is_true_at("helm.ignoreMissingValueFiles") {
                    return Err(invalid(format!("no values file matches `{text}`"))
                        .at(&entry.span)
                        .into());
                }

                // A file that is listed by name keeps that place.
                files.retain(|file| {
                    !named.contains(file) && !release.values_files().any(|earlier| earlier == file)
                });
                release.values.extend(files.into_iter().map(ValuesLayer::File));
                continue;
            }
            Some((folder, path)) => {
                let path =
                    Some(source::resolve(&folder, &path)).filter(|path| source.has_file(path));
                Vec::from_iter(path.map(ValuesLayer::File))
            }
        };

        if layers.is_empty() && !app.spec.is_true_at("helm.ignoreMissingValueFiles") {
            let finding = invalid(format!("there is no values file `{text}`")).at(&entry.span);
            return Err(finding
                .help("a path starts at the source's `path`, and `/` at the top of its repository")
                .into());
        }
        release.values.extend(layers);
    }
    Ok(())
}

/// Whether any source of the Application takes a values file from `folder`, through a `ref`.
pub fn has_values_in(app: &AppSource, folder: &str) -> bool {
    let entries =
        sources_of(app.application).iter().flat_map(|spec| spec.items_at("helm.valueFiles"));

    entries.filter_map(Node::text).filter(|entry| entry.starts_with('$')).any(|entry| {
        let resolved = resolve(app, entry).ok().flatten();
        resolved
            .is_some_and(|(top, path)| source::folder_of(&source::resolve(&top, &path)) == folder)
    })
}

/// The path in `secrets://PATH`, or in `secrets+age-import://KEY?PATH`.
fn of_helm_secrets(entry: &str) -> Option<&str> {
    let (scheme, rest) = entry.split_once("://")?;
    match scheme {
        "secrets" => Some(rest).filter(|path| !path.contains('!')),
        _ if scheme.starts_with("secrets+") && scheme.contains("-import") => {
            Some(rest.split_once('?')?.1)
        }
        _ => None,
    }
}

/// The folder that an entry's path starts at, and that path. `None` for a file inside a packaged
/// chart.
fn resolve(app: &AppSource, entry: &str) -> Result<Option<(String, String)>, RenderError> {
    if entry.contains("://") {
        return Err(RenderError::unchecked(format!(
            "its values file `{}` is not in git as plain text",
            without_credentials(entry)
        )));
    }

    let (first_step, rest) = entry.split_once('/').unwrap_or((entry, ""));
    let is_named =
        |source: &&Node| source.text_at("ref").is_some_and(|name| first_step == format!("${name}"));
    if let Some(lender) = sources_of(app.application).iter().find(is_named) {
        let top = top_of(app.context, lender)?;
        return Ok(Some((top, with_variables(app, rest.trim_start_matches('/')))));
    }

    let Some(top) = &app.top else { return Ok(None) };
    let path = with_variables(app, entry);
    Ok(Some(match path.strip_prefix('/') {
        Some(from_top) => (top.clone(), from_top.into()),
        None => (app.folder.clone(), path),
    }))
}

/// In lexical order, with a folder's files before its subfolders.
fn matching_files(
    app: &AppSource,
    folder: &str,
    pattern: &str,
) -> Result<Vec<String>, RenderError> {
    let files = Glob::by_steps(&source::normalize(pattern))?
        .files(&app.context.repository.source, folder)?;

    let mut files: Vec<_> = files.iter().map(|path| source::resolve(folder, path)).collect();
    files.sort_by_cached_key(|path| {
        (source::folder_of(path).split('/').map(str::to_owned).collect::<Vec<_>>(), path.clone())
    });
    Ok(files)
}

/// Expands Argo CD's build environment. `$$` is a dollar, and an unknown variable is empty.
fn with_variables(app: &AppSource, text: &str) -> String {
    if !text.contains('$') {
        return text.into();
    }
    let Ok(variable) = Regex::new(r"\$(?:\{(\w+)\}|(\w+)|\$)") else { return text.into() };

    let value_of = |found: &Captures| {
        let Some(name) = found.get(1).or(found.get(2)) else { return "$".to_owned() };
        let value = match name.as_str() {
            "ARGOCD_APP_NAME" => Some(app.application.name()),
            "ARGOCD_APP_NAMESPACE" => app.application.text_at("spec.destination.namespace"),
            "ARGOCD_APP_PROJECT_NAME" => app.application.text_at("spec.project"),
            "ARGOCD_APP_SOURCE_PATH" => app.spec.text_at("path"),
            "ARGOCD_APP_SOURCE_REPO_URL" => app.spec.text_at("repoURL"),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => app.spec.text_at("targetRevision"),
            "KUBE_VERSION" => app.context.capabilities.kube_version.as_deref(),
            // No verdict depends on which commit it is.
            revision if revision.starts_with("ARGOCD_APP_REVISION") => Some("abcdef0"),
            _ => None,
        };
        value.unwrap_or_default().to_owned()
    };
    variable.replace_all(text, value_of).into_owned()
}

/// A parameter is one value, unless it is a list in braces.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.into();
    }
    value.replace("\\,", ",").replace(',', "\\,")
}

/// How this source could name a generated file: from its own repository, or through a `ref`.
fn wiring(app: &AppSource) -> Wiring {
    let sources = &app.context.sources;
    let prefix_in =
        |spec: &Node| sources.prefix_from(&sources.git_folder(spec.text_at("repoURL")?)?);
    let in_own_repository = app.top.as_ref().and_then(|_| prefix_in(&app.spec));

    let through_ref = sources_of(app.application).iter().find_map(|source| {
        let prefix = prefix_in(source)?;
        Some(format!("${}/{prefix}", source.text_at("ref")?))
    });

    let list = app
        .spec
        .get("helm")
        .and_then(|helm| helm.key("valueFiles"))
        .and_then(|key| key.span.clone());
    let span = list.or(app.spec.span.clone()).filter(|span| !span.is_in_render());
    let owners = app.application.items_at("metadata.ownerReferences");
    let all = sources_of(app.application);
    Wiring::ValueFiles {
        source: all
            .iter()
            .position(|spec| {
                spec.get("chart") == app.spec.get("chart")
                    && spec.get("path") == app.spec.get("path")
            })
            .unwrap_or_default(),
        is_templated: span.is_none() || !owners.is_empty(),
        span,
        prefix: in_own_repository.map(|prefix| format!("/{prefix}")).or(through_ref),
    }
}
