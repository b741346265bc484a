//! A source that is a folder of plain manifests.

use crate::diagnostic::Doubt;
use crate::diagnostic::Result;
use crate::k8s::manifest;
use crate::release::readers::Objects;
use crate::release::readers::glob::Glob;
use crate::source::{self, Source};
use crate::yaml::Node;

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

/// `options` is the source's `directory`.
pub fn read(source: &Source, folder: &str, options: Option<&Node>) -> Result<Objects> {
    let glob = |key| {
        let pattern =
            options.and_then(|options| options.text_at(key)).filter(|text| !text.is_empty());
        pattern.map(Glob::across_steps).transpose()
    };
    let include = glob("include")?;
    let exclude = glob("exclude")?;

    let mut names = if options.is_some_and(|options| options.is_true_at("recurse")) {
        source.every_file_in(folder)?
    } else {
        source.list(folder)?.into_iter().map(|(name, _)| name).collect()
    };
    names.retain(|name| include.as_ref().is_none_or(|glob| glob.matches(name)));
    names.retain(|name| exclude.as_ref().is_none_or(|glob| !glob.matches(name)));

    let mut objects = Objects::default();
    for path in names.iter().map(|name| source::join(folder, name)) {
        match path.rsplit_once('.') {
            _ if source.is_folder(&path) => {}
            Some((_, "yaml" | "yml" | "json")) => add_file(source, &path, &mut objects)?,
            Some((_, "jsonnet")) => objects.left_out.push(Doubt::new(format!(
                "`{path}` is Jsonnet: give what it makes under `manifests` in `deploy`"
            ))),
            _ => {}
        }
    }
    Ok(objects)
}

/// As Argo CD does, passes over a file that does not look as if it were meant for a manifest.
pub fn add_file(source: &Source, path: &str, objects: &mut Objects) -> Result<()> {
    let file = source.read_stream(path)?;
    if file.text.contains(SKIP_MARK) {
        return Ok(());
    }

    match manifest::all(&file) {
        Ok(manifests) => objects.objects.extend(manifests),
        Err(faults)
            if ["apiVersion", "kind", "metadata"].iter().all(|key| file.text.contains(key)) =>
        {
            return Err(faults);
        }
        Err(_) => return Ok(()),
    }
    objects.files_read.push(path.into());
    Ok(())
}
