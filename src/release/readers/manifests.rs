//! Manifests that any tool has rendered: files, folders and kustomizations.

use std::collections::BTreeMap;

use super::{Context, Objects, name_of_manifests};
use crate::config::pattern::Pattern;
use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Result, invalid};
use crate::k8s::manifest::{self};
use crate::release::render::kustomize::Kustomization;
use crate::release::{Deployed, Deployer, Deployment, RenderError, Wiring};
use crate::source::{self, MANIFEST_EXTENSIONS};
use crate::yaml::Located;

/// Each match of `{app}` is a release. Without it, the one path is, under its own last name.
pub fn read(
    context: &Context,
    pattern: &Located<String>,
    deployment: &mut Deployment,
) -> Result<()> {
    for (app, paths) in paths_by_app(context, pattern)? {
        let mut blank =
            Deployed::of_kind(Deployer::Manifests, "Manifests", &app, "default", pattern.span());

        match gather(context, &paths) {
            Ok(gathered) => {
                if let [folder] = &paths[..]
                    && let Ok(Some(own)) = Kustomization::read(&context.repository.source, folder)
                {
                    blank.wiring = Wiring::Kustomization { span: own.content.span };
                }

                let first_span = gathered.objects.first().and_then(|first| first.span.clone());
                blank.span = first_span.filter(|span| !span.is_in_render()).or(blank.span);
                deployment.releases.extend(gathered.into_releases(&blank));
            }
            Err(error) => deployment.releases.push(blank.failed(error)),
        }
    }
    Ok(())
}

fn paths_by_app(
    context: &Context,
    pattern: &Located<String>,
) -> Result<BTreeMap<String, Vec<String>>> {
    if !pattern.contains("{app}") {
        let path = context.existing_path(pattern)?;
        let app = name_of_manifests(&path).to_owned();
        return Ok(BTreeMap::from([(app, vec![path])]));
    }

    let filled = Placeholders::of_cluster(context.cluster).fill(pattern);
    let parsed: Pattern = filled.parse().map_err(|problem| invalid(problem).at(pattern.span()))?;
    let source = &context.repository.source;

    let mut by_app = BTreeMap::<_, Vec<_>>::new();
    for matched in parsed.find_all(source)? {
        let stem = source::stem(&matched.path, MANIFEST_EXTENSIONS);
        if stem.is_none() && !source.is_folder(&matched.path) {
            continue;
        }

        // `{app}` may have matched a whole file's name.
        let app = matched.app.unwrap_or_default();
        let app = source::stem(&app, MANIFEST_EXTENSIONS).unwrap_or(&app).to_owned();
        by_app.entry(app).or_default().push(matched.path);
    }

    if by_app.is_empty() {
        let finding = invalid(format!("nothing matches `{filled}`")).at(pattern.span());
        return Err(finding.help("render the manifests before `topogen verify`").into());
    }
    Ok(by_app)
}

/// A folder with a kustomization is built, and any other is read to its whole depth.
fn gather(context: &Context, paths: &[String]) -> std::result::Result<Objects, RenderError> {
    let source = &context.repository.source;
    let mut gathered = Objects::default();
    let mut built_folders = Vec::new();

    for path in paths {
        for file in source.files_under(path, MANIFEST_EXTENSIONS)? {
            match outermost_kustomization(context, path, &file)? {
                Some(kustomization) if built_folders.contains(&kustomization.folder) => {}
                Some(kustomization) => {
                    gathered.extend(context.build(&kustomization)?);
                    built_folders.push(kustomization.folder);
                }
                None => {
                    gathered.objects.extend(manifest::all(&source.read_stream(&file)?)?);
                    gathered.files_read.push(file);
                }
            }
        }
    }
    Ok(gathered)
}

/// The kustomization that answers for `file`: the first on the way down from the folder `top`.
fn outermost_kustomization(
    context: &Context,
    top: &str,
    file: &str,
) -> Result<Option<Kustomization>> {
    let ends = file.match_indices('/').map(|(end, _)| end);

    for end in ends.filter(|end| *end >= top.len()) {
        if let Some(kustomization) = Kustomization::read(&context.repository.source, &file[..end])?
        {
            return Ok(Some(kustomization));
        }
    }
    Ok(None)
}
