//! A root module with its variables, and where the modules are that it calls.

use std::path::Path;
use std::sync::Arc;

use super::modules::Address;
use crate::config::placeholders::Placeholders;
use crate::config::repository::Repository;
use crate::config::sources::{self, Mapped};
use crate::config::topology::TerraformRoot;
use crate::diagnostic::{File, Origin, Result, invalid};
use crate::hcl::{Evaluator, ModuleCode, RemoteModule, Root, Variable};
use crate::source::{self, Source, argument};
use crate::yaml::{self, Node};

const DEFAULT_WORKSPACE: &str = "default";

/// What Terraform would be run with.
pub struct Invocation<'a> {
    repository: &'a Repository,
    source: Source,
    folder: String,
    top: String,
    var_files: Vec<Arc<File>>,
    variables: Vec<(String, Variable)>,
    workspace: Option<String>,
    /// What `init` has downloaded. Only an import looks at it, since a clone has none.
    installed: Node,
}

impl<'a> Invocation<'a> {
    pub fn of_entry(
        repository: &'a Repository,
        root: &TerraformRoot,
        cluster: &str,
    ) -> Result<Self> {
        let placeholders = Placeholders::of_cluster(cluster);
        let folder = repository.existing_path(&root.path, cluster)?;
        if !repository.source.is_folder(&folder) {
            return Err(invalid(format!("`{folder}` is a file, and a root module is a folder"))
                .at(root.path.span())
                .into());
        }

        let read = |pattern| {
            repository.source.read(&repository.existing_path(pattern, cluster)?, Origin::Data)
        };
        let variables = root
            .vars
            .iter()
            .map(|(name, value)| (name.clone(), Variable::Typed(placeholders.fill_strings(value))));

        Ok(Self {
            repository,
            source: repository.source.clone(),
            folder,
            top: repository.top_of_checkout(),
            var_files: root.var_files.iter().map(read).collect::<Result<_>>()?,
            variables: variables.collect(),
            workspace: root.workspace.as_ref().map(|name| placeholders.fill(name)),
            installed: Node::null(),
        })
    }

    /// The paths are from the current folder.
    pub fn of_arguments(
        repository: &'a Repository,
        folder: &str,
        var_files: &[String],
        variables: &[(String, String)],
        workspace: Option<String>,
    ) -> Result<Self> {
        let source = Source::working_tree(Path::new(""));
        let real_folder = source.real_path(folder).unwrap_or_default();
        let folder = source::normalize(folder);

        let listing = source.read_if_present(
            &source::join(&folder, ".terraform/modules/modules.json"),
            Origin::Data,
        )?;
        let variables =
            variables.iter().map(|(name, text)| (name.clone(), Variable::Text(text.clone())));

        Ok(Self {
            repository,
            top: source::resolve(
                &folder,
                &source::path_between(&source::checkout_prefix(&real_folder), ""),
            ),
            source,
            folder,
            var_files: var_files.iter().map(|path| argument::read(path)).collect::<Result<_>>()?,
            variables: variables.collect(),
            workspace,
            installed: listing.as_ref().map(yaml::parse).transpose()?.unwrap_or_default(),
        })
    }

    pub fn evaluate<T>(mut self, work: impl FnOnce(&mut Evaluator) -> Result<T>) -> Result<T> {
        let variables = std::mem::take(&mut self.variables);
        let root = Root {
            source: &self.source,
            parsed: &self.repository.terraform_files,
            folder: self.folder.clone(),
            top: self.top.clone(),
            var_files: self.var_files.clone(),
            variables,
            workspace: self.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE).into(),
            locate: &|module| self.locate(module),
        };
        work(&mut Evaluator::new(root)?)
    }

    fn locate(&self, module: &RemoteModule) -> Option<ModuleCode> {
        let address = Address::parse(module.address);

        if let Some(Mapped::Folder(mut package)) =
            sources::map(&self.repository.settings, address.package)
        {
            if self.source.id() != self.repository.source.id() {
                package =
                    source::resolve(&self.repository.source.root().to_string_lossy(), &package);
            }
            return Some(ModuleCode::Folder {
                folder: source::resolve(&package, address.subfolder),
                package,
            });
        }
        if let Some(text) = address.stand_in() {
            return Some(ModuleCode::StandIn(text));
        }

        let installed = self
            .installed
            .items_at("Modules")
            .iter()
            .find(|entry| entry.text_at("Key") == Some(module.key))?;
        let folder = source::resolve(&self.folder, installed.text_at("Dir")?);
        Some(ModuleCode::Folder { folder, package: self.folder.clone() })
    }
}
