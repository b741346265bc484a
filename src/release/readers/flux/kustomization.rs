//! One Kustomization: its folder, then its components, its patches and its variables.

use std::sync::Arc;

use super::applied::referent;
use super::artifact::{self, Artifact, Copies};
use super::holder::Holder;
use super::variables::Variables;
use super::{Flux, namespace_of, scan};
use crate::config::repository::Repository;
use crate::diagnostic::{Rule, Span, invalid};
use crate::k8s::manifest::Manifest;
use crate::release::readers::Objects;
use crate::release::readers::{Components, Context};
use crate::release::render::kustomize::Built;
use crate::release::{RenderError, Wiring, unknown, values_file};
use crate::source::Memo;
use crate::source::{self, Source, Unsaved};
use crate::yaml::{self, Node};

/// Where an assembled artifact seems to lie, in a view of the repository that is made for it.
const ARTIFACT_FOLDER: &str = "@artifact";

/// What later walks reuse of the earlier ones.
#[derive(Default)]
pub struct Builds {
    /// By the Kustomization and its source.
    built: Memo<String, Result<Arc<Build>, RenderError>>,
    /// By those and the variables.
    substituted: Memo<(String, Option<Variables>), Result<Objects, RenderError>>,
}

struct Build {
    built: Built,
    source: Source,
    holder: Arc<Holder>,
}

/// The objects that a Kustomization applies.
pub fn apply(flux: &Flux, object: &Manifest) -> Result<(Objects, Arc<Holder>), RenderError> {
    if let Some(variable) = unknown::first_in(object.text_at("spec.path").unwrap_or_default()) {
        return Err(RenderError::unchecked(unknown::reason(variable)));
    }

    let reference = object.dig("spec.sourceRef").cloned().unwrap_or_default();
    let artifact = if *object == flux.first {
        artifact::find_start(flux)?
    } else {
        artifact::find(flux, &referent(&reference, namespace_of(object)))?
    };
    let key = match &artifact {
        Artifact::Folder { top, ignore } => format!("{} {top} {ignore:?}", yaml::emit(object)),
        Artifact::Assembled(copies) => format!("{} {copies:?}", yaml::emit(object)),
    };
    let build = flux.builds.built.get(key.clone(), || build(flux, object, &artifact))?;

    let variables = Variables::of(flux, object);
    let objects = flux.builds.substituted.get((key, variables.clone()), || {
        let Build { built, source, .. } = &*build;
        let mut objects = match &variables {
            Some(variables) => built.traced(source, variables.substitute(&built.text)?),
            None => built.objects(source)?,
        };
        if let Some(metadata) = object.dig("spec.commonMetadata") {
            for applied in &mut objects {
                applied.0.child_mut("metadata").merge(metadata);
            }
        }
        Ok(Objects {
            objects,
            files_read: built.files_read.clone(),
            left_out: built.left_out.clone(),
        })
    })?;
    Ok((objects, Arc::clone(&build.holder)))
}

fn build(flux: &Flux, object: &Manifest, artifact: &Artifact) -> Result<Arc<Build>, RenderError> {
    let context = flux.context;
    let view;
    let (repository, top, ignore) = match artifact {
        Artifact::Folder { top, ignore } => (context.repository, top.as_str(), ignore.as_deref()),
        Artifact::Assembled(copies) => {
            view = with_artifact(context.repository, copies)?;
            (&view, ARTIFACT_FOLDER, None)
        }
    };
    let source = &repository.source;

    let spec = object.get("spec").cloned().unwrap_or_default();
    let path = source::normalize(spec.text_at("path").unwrap_or_default().trim_start_matches('/'));
    let folder = source::resolve(top, &path);
    if !source.is_folder(&folder) {
        let span = spec.get("path").and_then(|path| path.span.as_ref());
        return Err(invalid(format!("its source has no folder `{path}`")).at(span).into());
    }

    let mut kustomization = scan::kustomization(source, top, &folder, ignore)?;
    kustomization.add_options(source, &spec);
    if let Some(namespace) = spec.get("targetNamespace").filter(|name| !name.is_empty()) {
        kustomization.content.set(["namespace"], namespace.clone());
    }
    let mut built = context.renderer.build(repository, &kustomization, &context.capabilities)?;
    if let Some(entry) = missing_component(context, &folder, &built) {
        kustomization.append("components", &[entry.as_str().into()]);
        built = context.renderer.build(repository, &kustomization, &context.capabilities)?;
    }

    if let Artifact::Folder { top, .. } = artifact {
        check_stays_in_source(context, object, top, &built)?;
    }

    let wiring = wiring(flux, object, artifact, &path);
    let holder = Arc::new(Holder::new(built.files_read.clone(), wiring));
    Ok(Arc::new(Build { built, source: source.clone(), holder }))
}

/// An artifact that is pushed from a subfolder has nothing else of the working tree.
fn check_stays_in_source(
    context: &Context,
    object: &Manifest,
    top: &str,
    built: &Built,
) -> Result<(), RenderError> {
    let Repository { source, settings, .. } = context.repository;
    let is_of_remote_base = |path: &str| {
        let mut folders = settings.sources.values().map(|folder| source::normalize(folder));
        source.is_mounted(path)
            || folders
                .any(|folder| source::is_within(&folder, path) && !source::is_within(&folder, top))
    };
    let is_outside =
        |path: &&String| context.sources.way_from(top, path).is_none() && !is_of_remote_base(path);

    let is_subfolder = context.sources.prefix_from(top).is_none();
    let Some(path) = built.files_read.iter().find(is_outside).filter(|_| is_subfolder) else {
        return Ok(());
    };

    let problem = format!("`{path}` is outside `{top}`, which is all that its source holds");
    if !source::is_within(&settings.output, path) {
        return Err(RenderError::unchecked(problem));
    }
    let span = object.dig("spec.components").map_or(&object.span, |list| &list.span);
    Err(Rule::NotApplied.finding(problem).at(span).help(move_output(top)).into())
}

fn move_output(top: &str) -> String {
    format!("set `output = \"{top}/generated\"` in topogen.toml")
}

/// The entry of `components` that a build of `folder` is to be tried with, and does not have yet.
fn missing_component(context: &Context, folder: &str, built: &Built) -> Option<String> {
    let output = source::join(&context.repository.settings.output, context.cluster);
    let component = source::join(&output, "kustomization.yaml");

    let is_missing = context.components == Components::WhereNeeded
        && context.repository.source.has_file(&component)
        && built.text.text.contains("\nkind: HelmRelease\n")
        && !built.files_read.contains(&component);
    is_missing.then(|| source::path_between(folder, &output))
}

/// A view of the repository that has the artifact's files in [`ARTIFACT_FOLDER`].
fn with_artifact(repository: &Repository, copies: &Copies) -> Result<Repository, RenderError> {
    let mut files = Vec::new();

    for (path, originals) in copies {
        let content = if let [only] = originals.as_slice() {
            Unsaved::CopyOf(only.clone())
        } else {
            let mut merged = Node::empty_map();
            for original in originals {
                merged.merge(&values_file::read(&repository.source, original)?);
            }
            Unsaved::Text(yaml::emit(&merged).into())
        };
        files.push((source::join(ARTIFACT_FOLDER, path), content));
    }
    Ok(Repository::open(repository.source.with_files(files))?)
}

/// How a Kustomization, whose folder in its source is `path`, could list the cluster's Component.
fn wiring(flux: &Flux, object: &Manifest, artifact: &Artifact, path: &str) -> Wiring {
    let context = flux.context;
    let output = source::join(&context.repository.settings.output, context.cluster);

    let (in_source, copy) = match artifact {
        Artifact::Folder { top, .. } => match context.sources.way_from(top, &output) {
            Some(in_source) => (in_source, None),
            None if *top == flux.bootstrap.top => {
                (source::join("generated", context.cluster), Some(move_output(top)))
            }
            None => return Wiring::Unknown,
        },
        Artifact::Assembled(copies) => {
            let component = source::join(&output, "kustomization.yaml");
            match copies.iter().find(|(_, originals)| originals.contains(&component)) {
                Some((copied, _)) => (source::folder_of(copied).into(), None),
                None => (
                    output.clone(),
                    Some(format!("have its source copy `{output}/**` to `@artifact/{output}/`")),
                ),
            }
        }
    };

    let list =
        object.get("spec").and_then(|spec| spec.key("components")).and_then(|key| key.span.clone());
    let span = list.or(object.span.clone()).filter(|span| !span.is_in_render());
    let is_in_own_folder =
        |span: &Span| source::relative_to(&flux.bootstrap.folder, &span.file.path).is_some();

    Wiring::Components {
        holder: object.name().into(),
        is_shared: !span.as_ref().is_some_and(is_in_own_folder),
        span,
        entry: source::path_between(path, &in_source),
        copy,
    }
}
