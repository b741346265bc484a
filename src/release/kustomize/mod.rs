//! The user's own kustomize. It builds a private copy, so the repository is never written to, and
//! it runs without plugins, so nothing that the repository names is run.

mod built;
mod copy;
mod helm_charts;

use std::sync::Arc;

pub use built::Built;
use copy::Copier;

use super::renderer::Invocation;
use super::{Capabilities, Job, RenderError, Renderer};
use crate::config::repository::Repository;
use crate::diagnostic::{File, Origin, Result as Read, invalid};
use crate::source::{self, Scratch, Source};
use crate::yaml::{self, Node};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// A folder, and the kustomization to build there: its own, with whatever a deployer adds.
#[derive(Clone)]
pub struct Kustomization {
    pub folder: String,
    pub content: Node,
}

impl Kustomization {
    /// The folder's own kustomization, if it has one.
    pub fn read(source: &Source, folder: &str) -> Read<Option<Self>> {
        for name in FILE_NAMES {
            let Some(file) = source.read_if_present(&source::join(folder, name), Origin::Data)?
            else {
                continue;
            };

            let content = yaml::parse(&file)?;
            if content.as_map().is_none() && !content.is_null() {
                return Err(invalid("a kustomization holds a map").at(&content.span).into());
            }
            return Ok(Some(Self { folder: folder.into(), content }));
        }
        Ok(None)
    }

    /// Adds `items` to the end of one of its lists, such as `patches`.
    pub fn append(&mut self, key: &str, items: &[Node]) {
        if !items.is_empty() {
            let all = self.content.items_at(key).iter().chain(items).cloned().collect();
            self.content.set([key], all);
        }
    }
}

impl Renderer {
    /// `kustomize build`. `capabilities` are for the charts that it may list.
    pub fn build(
        &self,
        repository: &Repository,
        kustomization: &Kustomization,
        capabilities: &Arc<Capabilities>,
    ) -> Result<Built, RenderError> {
        let mut top = kustomization.clone();
        if !top.content.items_at("buildMetadata").contains(&built::ORIGIN_OPTION.into()) {
            top.append("buildMetadata", &[built::ORIGIN_OPTION.into()]);
        }

        let scratch = Scratch::new(&repository.source)?;
        top.folder = scratch.without_links(&top.folder);
        let mut copier = Copier::new(self, repository, &scratch, capabilities);
        copier.add_kustomization(&top)?;
        let copied = copier.finish();

        match (self.run_kustomize(&scratch, &top.folder), copied.left_out.first()) {
            (Ok(text), _) => Ok(Built::new(text, top.folder, copied)),
            // A patch may be for what was left out.
            (Err(RenderError::Refused { .. }), Some(reason)) => {
                Err(RenderError::Unchecked(reason.clone()))
            }
            (Err(error), _) => Err(error),
        }
    }

    /// Applies a kustomization that has no `resources` to a render.
    pub(super) fn post_render(
        &self,
        repository: &Repository,
        render: &Arc<File>,
        kustomization: &Node,
    ) -> Result<Arc<File>, RenderError> {
        const FOLDER: &str = "postRenderers";
        const RENDER: &str = "render.yaml";

        let mut content = kustomization.clone();
        content.set(["resources"], Node::from_iter([RENDER.into()]));

        let scratch = Scratch::new(&repository.source)?;
        scratch.write(&source::join(FOLDER, RENDER), render.text.as_bytes())?;
        scratch.write(&source::join(FOLDER, FILE_NAMES[0]), yaml::emit(&content).as_bytes())?;
        self.run_kustomize(&scratch, FOLDER)
    }

    fn run_kustomize(&self, scratch: &Scratch, folder: &str) -> Result<Arc<File>, RenderError> {
        let shown = if folder.is_empty() { "." } else { folder };
        let output = self.run(Invocation {
            job: Job::Kustomization(shown.into()),
            folder: &scratch.path_of(folder),
            arguments: &["build", "--load-restrictor=LoadRestrictionsNone", "."].map(String::from),
            stdin: "",
        });

        match output {
            Ok(bytes) => {
                Ok(source::decode(&format!("<build of {shown}>"), &bytes, Origin::Render)?)
            }
            Err(RenderError::Refused { job, said }) => {
                Err(RenderError::Refused { job, said: scratch.in_terms_of_source(&said) })
            }
            Err(error) => Err(error),
        }
    }
}
