//! What `argocd` in a `deploy` entry names: a file, a folder, a kustomization or a chart.

use super::destination::{Cluster, Site};
use super::{NAMESPACE, directory};
use crate::diagnostic::{Result, Span, invalid};
use crate::k8s::manifest;
use crate::release::helm::Pass;
use crate::release::kustomize::Kustomization;
use crate::release::readers::{Context, Objects};
use crate::release::{
    ChartRef, Deployed, Deployer, HelmRelease, Release, RenderError, ValuesLayer,
};
use crate::source::{self, Entry, MANIFEST_EXTENSIONS};
use crate::workload::Identity;
use crate::yaml::Located;

pub struct Start {
    pub path: String,
    span: Option<Span>,
    pub objects: Objects,
}

pub fn read(
    context: &Context,
    pattern: &Located<String>,
    values: &[Located<String>],
) -> Result<Start> {
    let source = &context.repository.source;
    let path = context.existing_path(pattern)?;

    let objects = if path.ends_with(".tgz") || source.has_file(&source::join(&path, "Chart.yaml")) {
        let files: Result<Vec<_>> = values.iter().map(|file| context.existing_path(file)).collect();
        render(context, &path, files?)
    } else if let Some(file) = values.first() {
        return Err(invalid(format!("`values` are for a chart, and `{path}` is none"))
            .at(file.span())
            .into());
    } else if source.is_folder(&path) {
        in_folder(context, &path)
    } else {
        let objects = manifest::all(&source.read_stream(&path)?)?;
        Ok(Objects { objects, files_read: vec![path.clone()], ..Objects::default() })
    };

    let objects = match objects {
        Err(RenderError::Unchecked(reason)) => {
            Objects { left_out: vec![reason], ..Objects::default() }
        }
        objects => objects?,
    };
    Ok(Start { path, span: pattern.span().cloned(), objects })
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
fn in_folder(context: &Context, folder: &str) -> std::result::Result<Objects, RenderError> {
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
            objects.extend(in_folder(context, &path)?);
        } else if source.is_folder(&path) {
            for file in source.files_under(&path, MANIFEST_EXTENSIONS)? {
                directory::add_file(source, &file, &mut objects)?;
            }
        } else if source::stem(&name, MANIFEST_EXTENSIONS).is_some() {
            directory::add_file(source, &path, &mut objects)?;
        }
    }
    Ok(objects)
}

impl Start {
    /// What the start itself has to answer for: workloads that stand beside the Applications and
    /// that none of them reads, what could not be read, and a deployment with nothing for
    /// `cluster`.
    pub fn own_releases(
        mut self,
        context: &Context,
        cluster: &Cluster,
        others: &[Deployed],
    ) -> Vec<Deployed> {
        let name = source::name_of(&self.path);
        let name = source::stem(name, MANIFEST_EXTENSIONS).unwrap_or(name);
        let object = Identity {
            kind: "Manifests".into(),
            namespace: NAMESPACE.into(),
            name: name.into(),
            part: None,
        };
        let blank = Deployed::named(
            Deployer::ArgoCd,
            object,
            self.span,
            Ok(Release::Manifests(Vec::new())),
        );

        let is_read = |path: &String| others.iter().any(|other| other.files_read.contains(path));
        let manages_itself = others.iter().any(|other| other.chart.as_ref() == Some(&self.path));
        self.objects.objects.retain(|object| {
            let is_applied_here = cluster.site_of_argo_cd() == Site::Here && !manages_itself;
            is_applied_here && !object.span.as_ref().is_some_and(|span| is_read(&span.file.path))
        });

        if others.is_empty() && self.objects.left_out.is_empty() {
            self.objects.left_out.push(format!(
                "no Application has this cluster, {cluster}, as its destination: say under \
                 `destination` how Argo CD knows it"
            ));
        }

        let is_only_context = !context.has_workload(&self.objects.objects);
        self.objects.into_releases(&Deployed { is_only_context, ..blank })
    }
}
