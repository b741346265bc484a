//! An Application's sources, each as a release.

use super::source::{AppSource, sources_of};
use super::{directory, helm, plugin};
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::invalid;
use crate::k8s::manifest::Manifest;
use crate::k8s::manifest::ResourceType;
use crate::release::Release;
use crate::release::fields;
use crate::release::readers::{Context, Objects};
use crate::release::render::kustomize::Kustomization;
use crate::release::{ChartRef, Deployed, RenderError, Wiring};
use crate::source;
use crate::yaml::Node;

/// `blank` stands for the Application.
pub fn releases(context: &Context, application: &Manifest, blank: &Deployed) -> Vec<Deployed> {
    let namespace =
        application.text_at("spec.destination.namespace").filter(|name| !name.is_empty());
    let blank = Deployed { namespace: namespace.unwrap_or("default").into(), ..blank.clone() };

    if let Err(doubt) = fields::check_object(application) {
        return vec![blank.failed(doubt.into())];
    }
    if sources_of(application).is_empty() {
        return vec![blank.failed(invalid("the Application has no source").into())];
    }

    let mut releases = Vec::new();
    for spec in sources_of(application) {
        let names = |key| spec.text_at(key).is_some_and(|text| !text.is_empty());
        let only_lends_files = names("ref") && !names("path") && !names("chart");
        if only_lends_files {
            continue;
        }

        let read = AppSource::locate(context, application, spec)
            .and_then(|source| source.releases(&blank));
        releases.extend(read.unwrap_or_else(|error| {
            vec![Deployed {
                chart: spec.text_at("chart").map(without_credentials),
                ..blank.failed(error)
            }]
        }));
    }

    releases.extend(managed_namespace(application, &blank));
    releases
}

/// The namespace that Argo CD makes and labels, since admission reads those labels.
fn managed_namespace(application: &Manifest, blank: &Deployed) -> Option<Deployed> {
    let metadata = application.dig("spec.syncPolicy.managedNamespaceMetadata")?;
    if !application.items_at("spec.syncPolicy.syncOptions").contains(&"CreateNamespace=true".into())
    {
        return None;
    }

    let resource = ResourceType { api_version: "v1", kind: "Namespace" };
    let mut namespace = Manifest::new(resource, &blank.namespace, None);
    namespace.0.child_mut("metadata").merge(metadata);

    let content = Ok(Release::Manifests(vec![namespace]));
    Some(Deployed { content, is_only_context: true, ..blank.clone() })
}

impl AppSource<'_> {
    /// The source's own options say which tool it is for, and otherwise the files in its folder do.
    fn releases(&self, blank: &Deployed) -> Result<Vec<Deployed>, RenderError> {
        let source = &self.context.repository.source;
        if self.spec.key("plugin").is_some() {
            return plugin::releases(self, blank);
        }
        if let Some(chart) = self.remote_chart() {
            return Ok(vec![helm::release(self, chart, blank)]);
        }

        let is_chart = source.has_file(&source::join(&self.folder, "Chart.yaml"));
        let objects = if self.has_options_for("directory") {
            directory::read(source, &self.folder, self.spec.get("directory"))?
        } else if self.has_options_for("helm") || is_chart && !self.has_options_for("kustomize") {
            return Ok(vec![helm::release(self, ChartRef::Local(self.folder.clone()), blank)]);
        } else if let Some(kustomization) = Kustomization::read(source, &self.folder)? {
            let wiring = Wiring::Kustomization { span: kustomization.content.span.clone() };
            return Ok(self
                .build(kustomization)?
                .into_releases(&Deployed { wiring, ..blank.clone() }));
        } else {
            directory::read(source, &self.folder, None)?
        };

        // A chart's folder of values is often a source too, for the manifests that it may come to have.
        let is_only_context = objects.objects.is_empty() && helm::has_values_in(self, &self.folder);
        Ok(objects.into_releases(&Deployed { is_only_context, ..blank.clone() }))
    }

    /// Argo CD drops a section that has only zero values.
    fn has_options_for(&self, tool: &str) -> bool {
        self.spec
            .entries_at(tool)
            .any(|(_, value)| !value.is_empty() && value.as_bool() != Some(false))
    }

    /// Argo CD edits its options into the folder's own kustomization.
    fn build(&self, mut kustomization: Kustomization) -> Result<Objects, RenderError> {
        let options = self.spec.get("kustomize").cloned().unwrap_or_default();
        kustomization.add_options(&self.context.repository.source, &options);

        if let Some(namespace) = options.get("namespace").filter(|name| !name.is_empty()) {
            kustomization.content.set(["namespace"], namespace.clone());
        }
        for replicas in options.items_at("replicas") {
            // An Application may have the count as a string, and kustomize may not.
            let mut replicas = replicas.clone();
            replicas.set(["count"], Node::bare(replicas.text_at("count").unwrap_or("1")));
            kustomization.append("replicas", &[replicas]);
        }
        if let Some(pairs) = options.get("commonLabels") {
            let reaches_pods = !options.is_true_at("labelWithoutSelector")
                || options.is_true_at("labelIncludeTemplates");
            let labels = Node::map([
                ("pairs", pairs.clone()),
                ("includeTemplates", Node::bare(reaches_pods)),
            ]);
            kustomization.append("labels", &[labels]);
        }
        if let Some(annotations) = options.get("commonAnnotations") {
            kustomization.content.child_mut("commonAnnotations").merge(annotations);
        }

        self.context.build_for(&kustomization, &self.capabilities("kustomize"))
    }
}
