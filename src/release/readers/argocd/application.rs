//! An Application's sources, each as a release.

use super::{directory, helm};
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::{Origin, invalid};
use crate::k8s::manifest::Manifest;
use crate::release::kustomize::Kustomization;
use crate::release::readers::{Context, Objects};
use crate::release::{ChartRef, Deployed, RenderError};
use crate::source;
use crate::yaml::{self, Node};

/// One source, with the Application that has it.
pub struct AppSource<'a> {
    pub context: &'a Context<'a>,
    pub application: &'a Manifest,
    pub spec: Node,
    /// For a git source, its repository's top and its own `path`, from this repository's root.
    pub top: Option<String>,
    pub folder: String,
}

/// `blank` stands for the Application.
pub fn releases(context: &Context, application: &Manifest, blank: &Deployed) -> Vec<Deployed> {
    let namespace =
        application.text_at("spec.destination.namespace").filter(|name| !name.is_empty());
    let blank = Deployed { namespace: namespace.unwrap_or("default").into(), ..blank.clone() };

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
    releases
}

/// `sources` hides `source`.
pub fn sources_of(application: &Manifest) -> &[Node] {
    let several = application.items_at("spec.sources");
    if !several.is_empty() {
        return several;
    }

    let one = application.dig("spec.source").or(application.dig("spec.sourceHydrator.drySource"));
    one.map(std::slice::from_ref).unwrap_or_default()
}

impl<'a> AppSource<'a> {
    fn locate(
        context: &'a Context<'a>,
        application: &'a Manifest,
        spec: &Node,
    ) -> Result<Self, RenderError> {
        let mut located =
            Self { context, application, spec: spec.clone(), top: None, folder: String::new() };
        if located.remote_chart().is_some() {
            return Ok(located);
        }

        let top = context.sources.git_folder(spec.text_at("repoURL").unwrap_or_default())?;
        let path = spec.text_at("path").unwrap_or_default();
        located.folder = source::resolve(&top, path.trim_start_matches('/'));
        located.top = Some(top);

        if !context.repository.source.is_folder(&located.folder) {
            let finding = invalid(format!("there is no folder `{}`", located.folder));
            return Err(finding.at(spec.get("path").and_then(|path| path.span.as_ref())).into());
        }
        located.apply_overrides()?;
        Ok(located)
    }

    /// A folder can change the options of every source that names it, or of one Application's.
    fn apply_overrides(&mut self) -> Result<(), RenderError> {
        for name in [
            ".argocd-source.yaml".into(),
            format!(".argocd-source-{}.yaml", self.application.name()),
        ] {
            let path = source::join(&self.folder, &name);
            if let Some(file) =
                self.context.repository.source.read_if_present(&path, Origin::Data)?
            {
                let patch = yaml::parse(&file)?;
                if patch.as_map().is_some() {
                    self.spec.apply_merge_patch(&patch);
                }
            }
        }
        Ok(())
    }

    fn remote_chart(&self) -> Option<ChartRef> {
        let url = self.spec.text_at("repoURL").unwrap_or_default();
        let version = self
            .spec
            .text_at("targetRevision")
            .filter(|text| !matches!(*text, "" | "HEAD"))
            .map(str::to_owned);

        match self.spec.text_at("chart").filter(|name| !name.is_empty()) {
            // An OCI registry is written without its scheme.
            Some(name) if !url.contains("://") => {
                Some(ChartRef::in_repository(&format!("oci://{url}"), name, version))
            }
            Some(name) if !url.starts_with("oci://") || !url.ends_with(&format!("/{name}")) => {
                Some(ChartRef::in_repository(url, name, version))
            }
            _ if url.starts_with("oci://") => {
                Some(ChartRef::Remote { name: url.into(), repo: None, version })
            }
            _ => None,
        }
    }

    /// The source's own options say which tool it is for, and otherwise the files in its folder do.
    fn releases(&self, blank: &Deployed) -> Result<Vec<Deployed>, RenderError> {
        let source = &self.context.repository.source;
        if self.spec.key("plugin").is_some() {
            return Err(RenderError::Unchecked(
                "it uses a plugin, which topogen never runs: give what that makes under \
                 `manifests` in `deploy`"
                    .into(),
            ));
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
            self.build(kustomization)?
        } else {
            directory::read(source, &self.folder, None)?
        };
        Ok(objects.into_releases(blank))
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
            let labels =
                Node::map([("pairs", pairs.clone()), ("includeTemplates", Node::bare(true))]);
            kustomization.append("labels", &[labels]);
        }
        self.context.build(&kustomization)
    }
}
