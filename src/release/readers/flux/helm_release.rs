//! A HelmRelease, with its values in Flux's order: `valuesFrom`, then the inline values, then the
//! entries that have a `targetPath`.

use sha2::{Digest, Sha256};

use super::applied::{Datum, Entry, is_encrypted, referent};
use super::holder::Holder;
use super::hooks;
use super::{Flux, chart, namespace_of};
use crate::diagnostic::Doubt;
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::invalid;
use crate::k8s::manifest::Manifest;
use crate::release::render::kustomize::patches_in;
use crate::release::{
    Assignment, ChartRef, Deployed, HelmRelease, Release, RenderError, ValuesLayer, Wiring,
    unknown, values_file,
};
use crate::yaml::Node;

/// `blank` stands for `object`, and `holder` is what applies it.
pub fn read(flux: &Flux, object: &Manifest, holder: Option<&Holder>, blank: Deployed) -> Deployed {
    let namespace = given(object, "spec.targetNamespace").unwrap_or(namespace_of(object));
    let name = release_name(object);

    let content = release(flux, object, &name, namespace);
    let mut files_read = holder.map(|holder| holder.files_read.clone()).unwrap_or_default();
    if let Ok(release) = &content {
        files_read.extend(release.values_files().map(str::to_owned));
    }

    Deployed {
        release_name: Some(name),
        namespace: namespace.into(),
        chart: Some(without_credentials(chart::name(object))),
        content: content.map(Release::Helm),
        files_read,
        disabled_hooks: hooks::disabled(object),
        wiring: holder.map_or(Wiring::Unknown, |holder| holder.wiring.clone()),
        ..blank
    }
}

fn given<'a>(object: &'a Manifest, dotted: &str) -> Option<&'a str> {
    object.text_at(dotted).filter(|text| !text.is_empty())
}

/// A name that is too long for Helm is cut, and ends in a hash of the whole.
fn release_name(object: &Manifest) -> String {
    const LONGEST: usize = 53;

    let name = match (given(object, "spec.releaseName"), given(object, "spec.targetNamespace")) {
        (Some(name), _) => name.into(),
        (None, Some(namespace)) => format!("{namespace}-{}", object.name()),
        (None, None) => object.name().to_owned(),
    };
    if name.len() <= LONGEST || unknown::first_in(&name).is_some() {
        return name;
    }

    let hash = hex::encode(&Sha256::digest(&name)[..6]);
    format!("{name:.40}-{hash}")
}

fn release(
    flux: &Flux,
    object: &Manifest,
    name: &str,
    namespace: &str,
) -> Result<HelmRelease, RenderError> {
    let (chart, chart_values_files) = chart::find(flux, object)?;

    let address = match &chart {
        ChartRef::Local(path) => path.clone(),
        ChartRef::Remote { name, repo, version } => format!("{name} {repo:?} {version:?}"),
    };
    if let Some(variable) = [name, namespace, &address].into_iter().find_map(unknown::first_in) {
        return Err(RenderError::unchecked(unknown::reason(variable)));
    }

    let mut post_renderers = Vec::new();
    if let Some(labels) = object.dig("spec.commonMetadata.labels")
        && labels.entries().any(|(key, _)| key.contains("pod-security"))
    {
        let cause = "its `commonMetadata` sets Pod Security for any namespace that its chart makes";
        return Err(Doubt::new(cause).or_at(&labels.span).into());
    }
    for options in
        object.items_at("spec.postRenderers").iter().filter_map(|entry| entry.get("kustomize"))
    {
        let patches = patches_in(options);
        if !patches.is_empty() {
            post_renderers.push(Node::map([("patches", Node::from_iter(patches))]));
        }
    }

    Ok(HelmRelease {
        namespace: namespace.into(),
        values: values(flux, object)?,
        capabilities: flux.context.capabilities.clone(),
        chart_values_files,
        skips_schema: object.is_true_at("spec.install.disableSchemaValidation"),
        post_renderers,
        hooks: hooks::under_post_renderers(flux, object),
        ..HelmRelease::new(name, chart)
    })
}

/// The inline values are always there, as the last layer of their kind.
fn values(flux: &Flux, object: &Manifest) -> Result<Vec<ValuesLayer>, RenderError> {
    let mut layers = Vec::new();
    for reference in object.items_at("spec.valuesFrom") {
        layers.extend(referenced_values(flux, reference, namespace_of(object))?);
    }

    let mut inline = object.dig("spec.values").cloned().unwrap_or_else(Node::empty_map);
    if object.get("sops").is_some() {
        let marker = unknown::marker_of_encrypted(&object.id());
        inline = inline
            .map_strings(&|text| if is_encrypted(text) { marker.clone() } else { text.into() });
    }
    layers.push(ValuesLayer::Inline(inline));
    Ok(layers)
}

/// One entry of `valuesFrom`.
fn referenced_values(
    flux: &Flux,
    reference: &Node,
    namespace: &str,
) -> Result<Option<ValuesLayer>, RenderError> {
    let id = referent(reference, namespace);
    let key = reference.text_at("valuesKey").unwrap_or("values.yaml");
    let entry = flux.applied.get(&id);
    let datum = entry.and_then(|entry| entry.data().remove(key));

    if datum.is_none() && reference.is_true_at("optional") && !flux.applied.will_be_supplied(&id) {
        return Ok(None);
    }
    if datum.is_none() && entry.is_some() {
        return Err(invalid(format!("the {} `{}` has no key `{key}`", id.kind, id.name))
            .at(&reference.span)
            .into());
    }

    match (datum, reference.text_at("targetPath").filter(|path| !path.is_empty())) {
        (Some(Datum::Clear(text)), Some(path)) => {
            let value = text.text().unwrap_or_default();
            let assignment = if reference.is_true_at("literal") {
                Assignment::of_literal(path, value)
            } else {
                assignment(path, value)
            };

            let line = text.span.as_ref().filter(|span| !span.is_in_render());
            Ok(Some(ValuesLayer::Set(assignment.at(line.or(reference.span.as_ref())))))
        }
        (_, Some(path)) => Ok(Some(ValuesLayer::Set(assignment(
            path,
            &unknown::marker_of_encrypted(&id.to_string()),
        )))),
        (Some(Datum::Clear(text)), None) => whole_values(flux, entry, &text).map(Some),
        (datum, None) => {
            let why = if datum.is_some() { "is encrypted" } else { "is not in git" };
            Err(RenderError::unchecked(format!(
                "its values in the {} `{}` may set anything, and that {why}: take each secret by \
                 itself, with `targetPath`",
                id.kind, id.name
            )))
        }
    }
}

/// Flux reads the value as `--set` would, or in quotes as `--set-string` would.
fn assignment(path: &str, value: &str) -> Assignment {
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));

    match unquoted {
        Some(text) => Assignment::of_strings(&format!("{path}={text}")),
        None => Assignment::as_typed(&format!("{path}={value}")),
    }
}

/// Values that a generator took from a file count as that file, so that findings have its lines.
fn whole_values(
    flux: &Flux,
    entry: Option<&Entry>,
    text: &Node,
) -> Result<ValuesLayer, RenderError> {
    let holder = entry.and_then(|entry| entry.holder.as_ref());
    let source = &flux.context.repository.source;

    match holder.and_then(|holder| holder.file_with(source, text.text().unwrap_or_default())) {
        Some(path) => Ok(ValuesLayer::File(path.into())),
        None => Ok(ValuesLayer::Inline(values_file::in_string(text)?)),
    }
}
