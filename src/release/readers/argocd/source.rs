//! One source of an Application, and where its files are.

use std::sync::Arc;

use crate::diagnostic::{Origin, invalid};
use crate::k8s::manifest::Manifest;
use crate::release::Capabilities;
use crate::release::fields;
use crate::release::readers::Context;
use crate::release::{ChartRef, RenderError};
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

/// `sources` hides `source`.
pub fn sources_of(application: &Manifest) -> &[Node] {
    let several = application.items_at("spec.sources");
    if !several.is_empty() {
        return several;
    }

    let one = application.dig("spec.source").or(application.dig("spec.sourceHydrator.drySource"));
    one.map(std::slice::from_ref).unwrap_or_default()
}

/// The folder that stands for the top of a source's git repository.
pub fn top_of(context: &Context, spec: &Node) -> Result<String, RenderError> {
    context.git_folder(spec.text_at("repoURL"), spec.text_at("targetRevision"))
}

impl<'a> AppSource<'a> {
    pub fn locate(
        context: &'a Context<'a>,
        application: &'a Manifest,
        spec: &Node,
    ) -> Result<Self, RenderError> {
        let mut located =
            Self { context, application, spec: spec.clone(), top: None, folder: String::new() };
        if located.remote_chart().is_some() {
            return Ok(located);
        }

        let top = top_of(context, spec)?;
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
                // Argo CD ignores case here, and its Image Updater writes `forcestring`.
                let patch = fields::correct_case("source", &yaml::parse(&file)?);
                if patch.as_map().is_some() {
                    fields::check_part("source", &patch)?;
                    self.spec.apply_merge_patch(&patch);
                }
            }
        }
        Ok(())
    }

    /// What its charts are told of the cluster. `tool` is the key of the options that may add to that.
    pub fn capabilities(&self, tool: &str) -> Arc<Capabilities> {
        self.context.capabilities.with_options(self.spec.get(tool).unwrap_or(&Node::null()))
    }

    pub fn remote_chart(&self) -> Option<ChartRef> {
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
}
