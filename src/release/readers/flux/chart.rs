//! The chart that a HelmRelease names, through `chart` or through `chartRef`.

use super::applied::referent;
use super::artifact::{self, Artifact, Copies, not_in_git};
use super::{Flux, namespace_of};
use crate::diagnostic::invalid;
use crate::k8s::manifest::Manifest;
use crate::release::fields;
use crate::release::{ChartRef, ChartValuesFile, RenderError};
use crate::source;
use crate::workload::Identity;
use crate::yaml::Node;

/// A chart, and the files that take the place of its `values.yaml`.
type Found = Result<(ChartRef, Vec<ChartValuesFile>), RenderError>;

/// As the HelmRelease names it.
pub fn name(release: &Manifest) -> &str {
    release
        .text_at("spec.chart.spec.chart")
        .or(release.text_at("spec.chartRef.name"))
        .unwrap_or_default()
}

pub fn find(flux: &Flux, release: &Manifest) -> Found {
    let namespace = namespace_of(release);
    if let Some(spec) = release.dig("spec.chart.spec") {
        return of_spec(flux, spec, namespace);
    }
    let Some(reference) = release.dig("spec.chartRef") else {
        return Err(invalid("the HelmRelease has neither `chart` nor `chartRef`").into());
    };

    let id = referent(reference, namespace);
    match id.kind.as_str() {
        "HelmChart" => of_spec(flux, &spec_of(flux, &id)?, &id.namespace),
        "OCIRepository" => Ok((of_oci_repository(&spec_of(flux, &id)?), Vec::new())),
        _ => in_artifact(artifact::find(flux, &id)?, "", Vec::new()),
    }
}

fn spec_of(flux: &Flux, id: &Identity) -> Result<Node, RenderError> {
    let entry = flux.applied.get(id).ok_or_else(|| not_in_git(id))?;
    fields::check_object(&entry.object)?;
    Ok(entry.object.get("spec").cloned().unwrap_or_default())
}

/// `spec` is a HelmChart's.
fn of_spec(flux: &Flux, spec: &Node, namespace: &str) -> Found {
    let name = spec.text_at("chart").unwrap_or_default();
    let id = referent(spec.get("sourceRef").unwrap_or(&Node::null()), namespace);

    let is_optional = spec.is_true_at("ignoreMissingValuesFiles");
    let paths = spec
        .get("valuesFile")
        .into_iter()
        .chain(spec.items_at("valuesFiles"))
        .filter_map(Node::text);
    let files =
        paths.map(|path| ChartValuesFile { path: source::normalize(path), is_optional }).collect();

    if id.kind != "HelmRepository" {
        return in_artifact(artifact::find(flux, &id)?, name, files);
    }

    let version = spec.text_at("version").filter(|version| !version.is_empty()).map(str::to_owned);
    let url = spec_of(flux, &id)?.text_at("url").unwrap_or_default().to_owned();
    Ok((ChartRef::in_repository(&url, name, version), files))
}

/// A digest counts before a range, and that before a tag.
fn of_oci_repository(spec: &Node) -> ChartRef {
    let url = spec.text_at("url").unwrap_or_default();
    let remote = |name: String, version: Option<&str>| ChartRef::Remote {
        name,
        repo: None,
        version: version.map(str::to_owned),
    };

    if let Some(digest) = spec.text_at("ref.digest") {
        return remote(format!("{url}@{digest}"), None);
    }
    if let Some(range) = spec.text_at("ref.semver") {
        return remote(url.into(), Some(range));
    }

    let tag = spec.text_at("ref.tag").unwrap_or("latest");
    let by_version = remote(url.into(), Some(&tag.replace('_', "+")));
    if by_version.is_pinned() { by_version } else { remote(format!("{url}:{tag}"), None) }
}

/// The paths of the chart and of its values files start at the top of the artifact.
fn in_artifact(artifact: Artifact, path: &str, mut files: Vec<ChartValuesFile>) -> Found {
    let path = source::normalize(path.trim_start_matches('/'));

    match artifact {
        Artifact::Assembled(copies) => in_copies(&copies, &path, &files),
        Artifact::Folder { top, .. } => {
            for file in &mut files {
                file.path = source::resolve(&top, &file.path);
            }
            Ok((ChartRef::Local(source::resolve(&top, &path)), files))
        }
    }
}

/// An assembled chart is followed where it is one folder's, with only its values changed.
fn in_copies(copies: &Copies, path: &str, listed: &[ChartValuesFile]) -> Found {
    let unknown = || RenderError::unchecked("its chart is put together from several folders");

    // An ExternalArtifact may hold its chart in one folder, as an archive does.
    let descriptions = copies.iter().filter(|(file, _)| {
        source::name_of(file) == "Chart.yaml" && source::relative_to(path, file).is_some()
    });
    let (description, originals) =
        descriptions.min_by_key(|(file, _)| file.len()).ok_or_else(unknown)?;
    let chart = source::folder_of(description);
    let folder = source::folder_of(originals.last().ok_or_else(unknown)?);

    for (file, originals) in copies {
        if let Some(inner) = source::relative_to(chart, file)
            && inner != "values.yaml"
            && *originals != [source::join(folder, inner)]
        {
            return Err(unknown());
        }
    }

    let defaults =
        [ChartValuesFile { path: source::join(chart, "values.yaml"), is_optional: true }];
    let mut files = Vec::new();
    for file in if listed.is_empty() { &defaults } else { listed } {
        for original in copies.get(&file.path).into_iter().flatten() {
            files.push(ChartValuesFile { path: original.clone(), is_optional: false });
        }
    }
    Ok((ChartRef::Local(folder.into()), files))
}
