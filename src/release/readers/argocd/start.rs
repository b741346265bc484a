//! What `argocd` in a `deploy` entry names: a file, a folder, a kustomization, a chart, or a
//! pattern for files.

use std::collections::HashSet;
use std::sync::Arc;

use super::destination::{Cluster, Site};
use super::object::NAMESPACE;
use super::{cluster_secret, directory};
use crate::config::topology::Destination;
use crate::diagnostic::{Findings, Result, invalid};
use crate::k8s::manifest;
use crate::k8s::manifest::Manifest;
use crate::release::readers::BROKEN_FILE;
use crate::release::readers::glob::Glob;
use crate::release::readers::{Context, EMPTY_ENTRY, Objects, name_of_manifests};
use crate::release::render::helm::Pass;
use crate::release::render::kustomize::Kustomization;
use crate::release::{ChartRef, Deployed, Deployer, HelmRelease, RenderError, ValuesLayer};
use crate::source::{self, Entry, MANIFEST_EXTENSIONS, Source};
use crate::yaml::Located;

type Broken = Vec<(String, Findings)>;

pub struct Start {
    path: String,
    pub objects: Objects,
    /// The files that can't be read, each with its fault.
    broken: Broken,
    pub registered: Vec<Arc<Destination>>,
}

/// `values` are the files for a chart at `path`.
pub fn read(context: &Context, path: String, values: Vec<String>) -> Result<Start> {
    let source = &context.repository.source;

    let mut broken = Broken::new();
    let objects = if path.ends_with(".tgz") || source.has_file(&source::join(&path, "Chart.yaml")) {
        render(context, &path, values)
    } else if !values.is_empty() {
        return Err(invalid(format!("`values` are for a chart, and `{path}` is none")).into());
    } else if source.is_folder(&path) {
        in_folder(context, &path, &mut broken)
    } else {
        Ok(in_files(source, &path)?)
    };

    let objects = match objects {
        Err(RenderError::Unchecked(reason)) => {
            Objects { left_out: vec![reason], ..Objects::default() }
        }
        objects => objects?,
    };
    Ok(Start { path, broken, registered: cluster_secret::all_in(&objects.objects), objects })
}

fn in_files(source: &Source, path: &str) -> Result<Objects> {
    let mut files_read = vec![path.to_owned()];
    if path.contains('*') {
        files_read = Glob::by_steps(&source::normalize(path))?.files(source, "")?;
    }

    let mut objects = Vec::new();
    for file in &files_read {
        objects.extend(manifest::all(&source.read_stream(file)?)?);
    }
    Ok(Objects { objects, files_read, ..Objects::default() })
}

fn render(
    context: &Context,
    chart: &str,
    values_files: Vec<String>,
) -> std::result::Result<Objects, RenderError> {
    let release = HelmRelease {
        namespace: NAMESPACE.into(),
        values: values_files.into_iter().map(ValuesLayer::File).collect(),
        capabilities: context.capabilities.clone(),
        ..HelmRelease::new("root", ChartRef::Local(chart.into()))
    };
    Ok(Objects { objects: context.rendered_objects(&release, Pass::Probe)?, ..Objects::default() })
}

/// The files at any depth, but for those of charts. A kustomization answers for its folder.
fn in_folder(
    context: &Context,
    folder: &str,
    broken: &mut Broken,
) -> std::result::Result<Objects, RenderError> {
    let source = &context.repository.source;
    if let Some(kustomization) = Kustomization::read(source, folder)? {
        return context.build(&kustomization);
    }

    let mut objects = Objects::default();
    for (name, entry) in source.list(folder)? {
        let path = source::join(folder, &name);

        if name.starts_with('.') || source.has_file(&source::join(&path, "Chart.yaml")) {
            continue;
        } else if entry == Entry::Folder {
            objects.extend(in_folder(context, &path, broken)?);
        } else if source.is_folder(&path) {
            for file in source.files_under(&path, MANIFEST_EXTENSIONS)? {
                directory::add_file(source, &file, &mut objects)?;
            }
        } else if source::stem(&name, MANIFEST_EXTENSIONS).is_some()
            && let Err(faults) = directory::add_file(source, &path, &mut objects)
        {
            broken.push((path, faults));
        }
    }
    Ok(objects)
}

impl Start {
    /// What the start itself has to answer for: workloads that stand beside the Applications and
    /// that none of them reads, what could not be read, and a deployment with nothing for
    /// `cluster`.
    pub fn own_releases(
        &self,
        context: &Context,
        pattern: &Located<String>,
        cluster: &Cluster,
        others: &[Deployed],
        has_no_application: bool,
    ) -> Vec<Deployed> {
        let name = name_of_manifests(&self.path);
        let blank =
            Deployed::of_kind(Deployer::ArgoCd, "Manifests", name, NAMESPACE, pattern.span());

        let manages_itself = others.iter().any(|other| other.chart.as_ref() == Some(&self.path));
        let read: HashSet<_> = others.iter().flat_map(|other| &other.files_read).collect();
        let is_unread = |object: &&Manifest| {
            object.span.as_ref().is_none_or(|span| !read.contains(&span.file.path))
        };

        let Objects { objects, files_read, left_out } = &self.objects;
        let mut own = Objects {
            objects: Vec::new(),
            files_read: files_read.clone(),
            left_out: left_out.clone(),
        };
        if cluster.site_of_argo_cd() == Site::Here && !manages_itself {
            own.objects.extend(objects.iter().filter(is_unread).cloned());
        }

        let mut nothing = None;
        if others.is_empty() && own.left_out.is_empty() && self.broken.is_empty() {
            let cause = if has_no_application {
                format!("`{}` gives no Application and no ApplicationSet", self.path)
            } else {
                format!(
                    "no Application has this cluster, {cluster}, as its destination: say under \
                     `destination` how Argo CD knows it"
                )
            };
            let entry = Deployed::of_kind(Deployer::ArgoCd, EMPTY_ENTRY, name, "", pattern.span());
            let entry = Deployed { files_read: files_read.clone(), ..entry };
            nothing = Some(entry.failed(RenderError::unchecked(cause)));
        }

        let is_only_context = !context.has_workload(&own.objects);
        let mut releases = own.into_releases(&Deployed { is_only_context, ..blank });
        releases.extend(nothing);

        for (path, faults) in &self.broken {
            let span = faults.first().and_then(|fault| fault.span.as_ref());
            let file = Deployed::of_kind(
                Deployer::ArgoCd,
                BROKEN_FILE,
                source::name_of(path),
                source::folder_of(path),
                span,
            );
            releases.push(file.failed(faults.clone().into()));
        }
        releases
    }
}
