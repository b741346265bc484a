//! Copies what a kustomization reads, at any depth, and leaves out what can't be built here.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::remote::{GitBase, is_pinned, is_remote};
use super::words;
use super::{FILE_NAMES, Kustomization, helm_charts};
use crate::config::repository::Repository;
use crate::config::sources::Mapped;
use crate::diagnostic::Doubt;
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::{File, Origin};
use crate::k8s::manifest::{self, Manifest};
use crate::release::complaint::Vocabulary;
use crate::release::sources::Sources;
use crate::release::{Capabilities, Network, RenderError, Renderer};
use crate::source::Input;
use crate::source::Source;
use crate::source::{self, Scratch};
use crate::yaml::{self, Node};

/// The lists whose entries are files of objects, other kustomizations, or remote bases.
const RESOURCE_LISTS: [&str; 3] = ["resources", "bases", "components"];

/// The lists whose entries configure kustomize's own transformers, or plugins.
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];

pub struct Copier<'a> {
    renderer: &'a Renderer,
    repository: &'a Repository,
    scratch: &'a Scratch<'a>,
    capabilities: &'a Arc<Capabilities>,
    sources: Sources<'a>,
    /// Each kustomization so far, with how many levels above something that is left out it stands.
    folders: BTreeMap<String, Option<usize>>,
    /// So many of those levels are left out too.
    pub levels_left_out: usize,
    copied: Copied,
}

#[derive(Default)]
pub struct Copied {
    /// Every file that the build reads.
    pub files: BTreeSet<String>,
    /// Each patch, as a file's document or as the text in a kustomization. The later, the
    /// stronger.
    pub patches: Vec<Node>,
    /// Why each thing that is missing from the copy is.
    pub left_out: Vec<Doubt>,
    /// A remote base may give something else tomorrow.
    pub has_moving_base: bool,
    kustomizations: Vec<Node>,
}

impl Copied {
    /// What an error of the build may show.
    pub fn vocabulary(&self, source: &Source) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        for kustomization in &self.kustomizations {
            words::add_kustomization(&mut vocabulary, kustomization);
        }

        for path in &self.files {
            vocabulary.add(path);
            // A generator's file of another type may look like keys, and be a secret.
            if source::stem(path, source::MANIFEST_EXTENSIONS).is_some()
                && let Ok(file) = source.read_stream(path)
            {
                words::add_objects(&mut vocabulary, &file);
            }
        }
        vocabulary
    }
}

impl<'a> Copier<'a> {
    pub fn new(
        renderer: &'a Renderer,
        repository: &'a Repository,
        scratch: &'a Scratch<'a>,
        capabilities: &'a Arc<Capabilities>,
    ) -> Self {
        let sources = Sources::new(repository);
        Self {
            renderer,
            repository,
            scratch,
            capabilities,
            sources,
            folders: BTreeMap::new(),
            levels_left_out: 0,
            copied: Copied::default(),
        }
    }

    pub fn finish(self) -> Copied {
        self.copied
    }

    pub fn add_kustomization(&mut self, kustomization: &Kustomization) -> Result<(), RenderError> {
        let folder = &kustomization.folder;
        if self.folders.contains_key(folder) {
            return Ok(());
        }
        self.folders.insert(folder.clone(), None);

        let mut copy = kustomization.clone();
        self.copied.files.extend(copy.content.span.as_ref().map(|span| span.file.path.clone()));

        let mut chart_generators = Vec::new();
        for key in RESOURCE_LISTS.into_iter().chain(PLUGIN_LISTS) {
            // What is no list stays as it is, for kustomize to refuse.
            let Some(entries) = kustomization.content.get(key).and_then(Node::as_list) else {
                continue;
            };

            let mut kept = Vec::new();
            for entry in entries {
                if RESOURCE_LISTS.contains(&key) {
                    kept.extend(self.add_entry(folder, entry, key == "components")?);
                } else {
                    kept.extend(self.add_plugin_entry(folder, entry, &mut chart_generators)?);
                }
            }
            copy.content.set([key], Node::from_iter(kept));
        }

        let left_out_before = self.copied.left_out.len();
        let rendered = helm_charts::render(
            self.renderer,
            self.repository,
            &mut copy,
            &chart_generators,
            self.capabilities,
            &mut self.copied.left_out,
        )?;
        if self.copied.left_out.len() > left_out_before {
            self.raise_level(folder, 0);
        }
        for (number, chart) in rendered.into_iter().enumerate() {
            let name = format!("topogen-chart-{number}.yaml");
            self.scratch.write(&source::join(folder, &name), chart.render.text.as_bytes());
            self.copied.files.extend(chart.values_files);
            copy.append("resources", &[name.as_str().into()]);
        }

        self.add_named_files(folder, &kustomization.content)?;
        self.add_patches(kustomization);
        self.copied.kustomizations.push(kustomization.content.clone());

        let path = source::join(folder, FILE_NAMES[0]);
        self.scratch.write(&path, yaml::emit(&copy.content).as_bytes());
        Ok(())
    }

    /// Copies what one entry of a list names, and gives the entry to write in the copy, if any.
    fn add_entry(
        &mut self,
        folder: &str,
        entry: &Node,
        changes_others: bool,
    ) -> Result<Option<Node>, RenderError> {
        let source = &self.repository.source;
        let Some(text) = entry.text().filter(|text| !text.contains('\n')) else {
            return Ok(Some(entry.clone()));
        };

        let mut path = source::resolve(folder, text);
        if !source.exists(&path) && is_remote(text) {
            match self.local_path_of(text) {
                Ok(Some(local)) => path = local,
                Ok(None) => return Ok(Some(entry.clone())),
                Err(RenderError::Unchecked(doubt)) => {
                    self.leave_out(entry, doubt.cause);
                    self.raise_level(folder, 0);
                    return Ok(None);
                }
                Err(error) => return Err(error),
            }
        }

        // kustomize takes `..` from where a link leads.
        if source.is_folder(&path) {
            path = self.scratch.without_links(&path);
            if let Some(inner) = Kustomization::read(source, &path)? {
                self.add_kustomization(&inner)?;
            }

            if let Some(&Some(level)) = self.folders.get(&path) {
                self.raise_level(folder, level + 1);
                if level < self.levels_left_out && !changes_others {
                    return Ok(None);
                }
            }
        } else {
            self.add_file(&path)?;
        }
        Ok(Some(self.scratch.path_between(folder, &path).as_str().into()))
    }

    fn raise_level(&mut self, folder: &str, level: usize) {
        let known = self.folders.entry(folder.into()).or_default();
        *known = (*known).max(Some(level));
    }

    fn leave_out(&mut self, entry: &Node, cause: String) {
        self.copied.left_out.push(Doubt::new(cause).or_at(&entry.span));
    }

    /// The folder or file that stands for a remote base. `None` for one that kustomize downloads.
    fn local_path_of(&mut self, entry: &str) -> Result<Option<String>, RenderError> {
        let address = entry.split('?').next().unwrap_or_default();
        let base = GitBase::parse(entry);

        if let Some(Mapped::Folder(path)) = self.sources.map(address)
            && !base.as_ref().is_some_and(|base| self.sources.is_own(&base.url))
        {
            return Ok(Some(path));
        }
        if let Some(GitBase { url, path, revision }) = base {
            let top = self.renderer.git_folder(&self.sources, &url, &revision)?;
            return Ok(Some(source::resolve(&top, &path)));
        }

        let shown = without_credentials(address);
        if shown != address {
            return Err(RenderError::unchecked(format!(
                "the address of the remote base `{shown}` has a password, which git would show on \
                 its command line: give that to a credential helper of git's"
            )));
        }
        if self.renderer.options.network == Network::Offline {
            return Err(RenderError::unchecked(format!(
                "the remote base `{address}` is not at hand: give its folder under `[sources]` in \
                 topogen.toml, or leave out `--offline`"
            )));
        }

        if !is_pinned(entry) {
            self.copied.has_moving_base = true;
            self.repository.source.add_input(Input::Unpinned);
        }
        Ok(None)
    }

    /// The entries to write in the copy for one that configures kustomize. A program of the
    /// repository's choosing is never run, and charts are left to the caller.
    fn add_plugin_entry(
        &mut self,
        folder: &str,
        entry: &Node,
        chart_generators: &mut Vec<Node>,
    ) -> Result<Vec<Node>, RenderError> {
        let text = entry.text().unwrap_or_default();
        let path = source::resolve(folder, text);

        let file = if text.contains('\n') {
            File::new("<configuration>", text.into(), Origin::Render)
        } else if self.repository.source.has_file(&path) {
            self.copied.files.insert(path.clone());
            self.repository.source.read(&path, Origin::Data)?
        } else {
            return Ok(Vec::from_iter(self.add_entry(folder, entry, true)?));
        };

        let mut kept = Vec::new();
        for Manifest(configuration) in manifest::all(&file)? {
            let is_built_in = configuration.text_at("apiVersion") == Some("builtin");
            match configuration.text_at("kind").unwrap_or_default() {
                helm_charts::GENERATOR if is_built_in => chart_generators.push(configuration),
                _ if is_built_in => {
                    self.add_named_files(folder, &configuration)?;
                    kept.push(yaml::emit(&configuration).as_str().into());
                }
                // KSOPS only decrypts Secrets.
                "ksops" => {}
                kind => self.leave_out(
                    entry,
                    format!(
                        "`{folder}` uses the kustomize plugin `{kind}`, which topogen never runs: \
                         give what it makes under `manifests` in `deploy`"
                    ),
                ),
            }
        }
        Ok(kept)
    }

    /// Copies each file that any string in `content` names. That covers every field that takes a
    /// path, in any version of kustomize.
    fn add_named_files(&mut self, folder: &str, content: &Node) -> Result<(), RenderError> {
        if let Some(text) = content.text().filter(|text| !text.is_empty() && !text.contains('\n')) {
            // A generator's file may be `KEY=PATH`.
            for candidate in [text, text.split_once('=').map_or(text, |(_, path)| path)] {
                let path = source::resolve(folder, candidate);
                if !path.starts_with('/') && self.repository.source.has_file(&path) {
                    self.add_file(&path)?;
                }
            }
        }

        for inner in content.children() {
            self.add_named_files(folder, inner)?;
        }
        Ok(())
    }

    fn add_file(&mut self, path: &str) -> Result<(), RenderError> {
        let name = source::name_of(path);
        if self.copied.files.insert(path.into()) && !FILE_NAMES.contains(&name) {
            self.scratch.copy(path)?;
        }
        Ok(())
    }

    /// Notes the patches, so that a value of the build can be traced to its line.
    fn add_patches(&mut self, Kustomization { folder, content }: &Kustomization) {
        let old_style = content.items_at("patchesStrategicMerge").iter();
        let new_style = content
            .items_at("patches")
            .iter()
            .chain(content.items_at("patchesJson6902"))
            .filter_map(|patch| patch.get("path").or(patch.get("patch")));

        for entry in old_style.chain(new_style) {
            let text = entry.text().unwrap_or_default();
            if let Ok(file) =
                self.repository.source.read(&source::resolve(folder, text), Origin::Data)
            {
                // A file that is no YAML is kustomize's to refuse.
                _ = yaml::parse_stream(&file, |patch| self.copied.patches.push(patch));
            } else if let Some(patch) = yaml::parse_text(text) {
                let in_place = entry
                    .span
                    .as_ref()
                    .and_then(yaml::parse_in_place)
                    .filter(|same| *same == patch);
                self.copied
                    .patches
                    .push(in_place.unwrap_or_else(|| patch.all_at(entry.span.as_ref())));
            }
        }
    }
}
