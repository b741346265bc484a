//! Manifests that any tool has rendered: files, folders and kustomizations.

use std::collections::BTreeMap;

use super::Context;
use crate::config::pattern::Pattern;
use crate::config::placeholders::Placeholders;
use crate::diagnostic::{Result, invalid};
use crate::k8s::manifest::{self, Manifest};
use crate::release::kustomize::Kustomization;
use crate::release::{Deployed, Deployer, Deployment, Release, RenderError};
use crate::source::{self, MANIFEST_EXTENSIONS};
use crate::workload::Identity;
use crate::yaml::Located;

/// Each match of `{app}` is a release. Without it, the one path is, under its own last name.
pub fn read(
    context: &Context,
    pattern: &Located<String>,
    deployment: &mut Deployment,
) -> Result<()> {
    for (app, paths) in paths_by_app(context, pattern)? {
        let mut gathered = Gathered::default();
        let read = paths.iter().try_for_each(|path| gathered.add(context, path));

        let object = Identity {
            kind: "Manifests".into(),
            namespace: "default".into(),
            name: app,
            part: None,
        };
        let span = gathered.objects.first().and_then(|first| first.span.clone());
        let span = span.filter(|span| !span.is_in_render()).or(pattern.span().cloned());
        let deployed =
            |content| Deployed::named(Deployer::Manifests, object.clone(), span.clone(), content);

        let content = read.map(|()| Release::Manifests(gathered.objects));
        deployment.releases.push(Deployed { files_read: gathered.files_read, ..deployed(content) });
        for reason in gathered.left_out {
            deployment.releases.push(deployed(Err(RenderError::Unchecked(reason))));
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
        let name = path.rsplit('/').next().unwrap_or_default();
        let app = source::stem(name, MANIFEST_EXTENSIONS).unwrap_or(name).to_owned();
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

#[derive(Default)]
struct Gathered {
    objects: Vec<Manifest>,
    files_read: Vec<String>,
    left_out: Vec<String>,
}

impl Gathered {
    /// A folder with a kustomization is built, and any other is read to its whole depth.
    fn add(&mut self, context: &Context, path: &str) -> std::result::Result<(), RenderError> {
        let source = &context.repository.source;
        let mut folders = Vec::new();

        for file in source.files_under(path, MANIFEST_EXTENSIONS)? {
            match outermost_kustomization(context, path, &file)? {
                Some(kustomization) if folders.contains(&kustomization.folder) => {}
                Some(kustomization) => {
                    folders.push(kustomization.folder.clone());
                    let built = context.renderer.build(
                        context.repository,
                        &kustomization,
                        &context.capabilities,
                    )?;
                    self.objects.extend(built.objects(source)?);
                    self.files_read.extend(built.files_read);
                    self.left_out.extend(built.left_out);
                }
                None => {
                    self.objects.extend(manifest::all(&source.read_stream(&file)?)?);
                    self.files_read.push(file);
                }
            }
        }
        Ok(())
    }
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
