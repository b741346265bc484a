//! The files that an object may read, told from its text alone.
//!
//! This is for what can't be followed: a plugin's source, a build that fails, another cluster's
//! overlay. It errs towards too many files, so a template or a variable matches any text.

mod pattern;
mod scripts;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

pub use pattern::as_pattern;
use pattern::replace_actions;
use wildmatch::WildMatch;

use crate::config::repository::Repository;
use crate::diagnostic::Span;
use crate::k8s::manifest::Manifest;
use crate::release::render::kustomize::{FILE_NAMES, Kustomization};
use crate::release::sources::Sources;

use crate::source::{self, Entry, MANIFEST_EXTENSIONS, Source};
use crate::yaml::{self, Node};

/// A chart whose templates have one of these makes further releases, which may read any file.
pub const DEPLOYER_KINDS: [&str; 3] =
    ["kind: Application", "kind: HelmRelease", "kind: Kustomization"];

/// What an ApplicationSet's template calls the cluster that it is filled in for.
const CLUSTER_PARAMETERS: [&str; 3] = ["name", "nameNormalized", "server"];

pub struct References<'a> {
    source: &'a Source,
    sources: Sources<'a>,
    /// The top of the checkout, where deployers' paths start.
    top: String,
    /// All that the checkout has, without following links.
    pub files: Vec<String>,
    folders: Vec<String>,
    /// Objects that stand for a cluster's own start, and so lead nowhere else.
    pub starts: Vec<Span>,
    by_file: RefCell<HashMap<String, Rc<Named>>>,
}

/// What one file or object names itself.
#[derive(Default)]
pub struct Named {
    pub files: Vec<String>,
    is_anything: bool,
}

/// Files by their real paths, so that a link and its target are the same.
pub enum Reads {
    Files(HashSet<PathBuf>),
    Anything,
}

impl Reads {
    pub fn of<'p>(source: &Source, paths: impl IntoIterator<Item = &'p String>) -> Self {
        Self::Files(paths.into_iter().filter_map(|path| source.real_path(path)).collect())
    }

    pub fn includes(&self, real_path: &PathBuf) -> bool {
        match self {
            Self::Files(files) => files.contains(real_path),
            Self::Anything => true,
        }
    }
}

impl Named {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.is_anything
    }
    pub fn directly(&self, source: &Source) -> Reads {
        Reads::of(source, &self.files)
    }
}

impl<'a> References<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        let source = &repository.source;
        let sources = Sources::new(repository);
        let top = repository.top_of_checkout();

        let (mut files, mut folders) = (Vec::new(), Vec::new());
        let mut pending = vec![top.clone()];
        while let Some(folder) = pending.pop() {
            for (name, entry) in source.list(&folder).unwrap_or_default() {
                match entry {
                    Entry::Folder if name != ".git" => pending.push(source::join(&folder, &name)),
                    Entry::File | Entry::Link => files.push(source::join(&folder, &name)),
                    Entry::Folder | Entry::Special => {}
                }
            }
            folders.push(folder);
        }
        files.sort();

        Self {
            source,
            sources,
            top,
            files,
            folders,
            starts: Vec::new(),
            by_file: RefCell::default(),
        }
    }

    /// What `named` names, and what those files name in turn.
    pub fn at_any_depth(&self, named: &Named) -> Reads {
        let all = self.followed(named);
        if all.is_anything { Reads::Anything } else { all.directly(self.source) }
    }

    pub fn followed(&self, named: &Named) -> Named {
        let mut pending = named.files.clone();
        let mut reached = BTreeSet::new();
        let mut is_anything = named.is_anything;

        while let Some(path) = pending.pop() {
            if reached.insert(path.clone()) {
                let next = self.in_file(&path);
                is_anything |= next.is_anything;
                pending.extend_from_slice(&next.files);
            }
        }
        Named { files: Vec::from_iter(reached), is_anything }
    }

    /// The objects of Argo CD and Flux in a file. One that is no YAML has none.
    pub fn objects_in(&self, path: &str) -> Vec<Manifest> {
        let mut objects = Vec::new();
        if source::stem(path, MANIFEST_EXTENSIONS).is_some()
            && let Ok(file) = self.source.read_stream(path)
            && ["argoproj.io/v", "fluxcd.io/v", "fluxcd.controlplane.io/v"]
                .iter()
                .any(|group| file.text.contains(group))
        {
            _ = yaml::parse_stream(&file, |node| objects.extend(Manifest::from_node(node).ok()));
        }
        objects
    }

    pub fn in_file(&self, path: &str) -> Rc<Named> {
        if let Some(named) = self.by_file.borrow().get(path) {
            return Rc::clone(named);
        }

        let mut named = Named::default();
        if FILE_NAMES.contains(&source::name_of(path)) {
            self.add_kustomization(source::folder_of(path), &mut named);
        }
        for object in self.objects_in(path) {
            if !object.span.as_ref().is_some_and(|span| self.starts.contains(span)) {
                self.add_object(&object, &mut named);
            }
        }

        let named = Rc::new(named);
        self.by_file.borrow_mut().insert(path.into(), Rc::clone(&named));
        named
    }

    pub fn in_object(&self, object: &Manifest) -> Named {
        let mut named = Named::default();
        self.add_object(object, &mut named);
        named
    }

    /// The same for an ApplicationSet, less the paths that have the name of the cluster in them. No
    /// other cluster is given those.
    pub fn shared_by_clusters(&self, set: &Manifest) -> Named {
        let mut lists_names = false;
        set.walk(&mut |_, key, value| {
            lists_names |= key.as_str() == "elements"
                && value.items().iter().any(|element| element.get("name").is_some());
            true
        });

        let for_no_cluster = |text: &str| {
            replace_actions(text, |action| {
                let name = action.trim_matches([' ', '-', '.']);
                let is_own = CLUSTER_PARAMETERS.contains(&name) && !lists_names;
                if is_own { "<cluster>" } else { "*" }
            })
        };
        self.in_object(&Manifest(set.map_strings(&for_no_cluster)))
    }

    /// The folders that an object of Argo CD or Flux deploys.
    pub fn folders_of(&self, object: &Manifest) -> Vec<String> {
        let specs = source_specs(object);
        specs.iter().flat_map(|spec| self.folders_of_source(spec)).collect()
    }

    fn add_object(&self, object: &Manifest, named: &mut Named) {
        for spec in source_specs(object) {
            let folders = self.folders_of_source(spec);
            for folder in &folders {
                self.add_folder(folder, spec, named);
            }

            for entry in spec.items_at("helm.valueFiles").iter().chain(spec.items_at("valuesFiles"))
            {
                let pattern = as_pattern(entry.text().unwrap_or_default());
                self.add_path(&pattern, &folders, named);
                if spec.get("valuesFiles").is_some() {
                    self.add_path(&format!("/{pattern}"), &[], named);
                }
            }
            for options in ["helm.fileParameters", "kustomize.patches", "patches", "plugin"] {
                self.add_words(spec.dig(options), &folders, named);
            }
            self.add_words(object.dig("spec.templatePatch"), &folders, named);

            let components = [spec.items_at("components"), spec.items_at("kustomize.components")];
            for entry in components.concat().iter().filter_map(Node::text) {
                for folder in &folders {
                    let pattern = source::resolve(folder, &as_pattern(entry));
                    for component in self.matching(&pattern, &self.folders) {
                        named.files.extend(self.kustomization_file(&component));
                    }
                }
            }
        }
    }

    /// Whether an address is this repository's can't always be told, so any path counts that starts
    /// with a name. One that is the top, or starts with a wildcard, counts only for an address that
    /// is known to be.
    fn folders_of_source(&self, spec: &Node) -> Vec<String> {
        let is_of_flux = spec.get("sourceRef").is_some();
        let path = match spec.text_at("path").or(spec.text_at("chart").filter(|_| is_of_flux)) {
            _ if spec.text_at("sourceRef.kind") == Some("HelmRepository") => return Vec::new(),
            None if !is_of_flux => return Vec::new(),
            path => source::normalize(as_pattern(path.unwrap_or_default()).trim_start_matches('/')),
        };

        let url = as_pattern(spec.text_at("repoURL").unwrap_or_default());
        let mapped = self.sources.git_folder(&url);
        let is_ours = mapped.is_some()
            || url.contains('*')
            || spec.text_at("sourceRef.name") == Some("flux-system");
        if !is_ours && (path.is_empty() || path.starts_with('*')) {
            return Vec::new();
        }

        let mut folders = self
            .matching(&source::resolve(mapped.as_ref().unwrap_or(&self.top), &path), &self.folders);
        folders.retain(|folder| self.source.is_folder(folder));
        folders
    }

    fn add_folder(&self, folder: &str, spec: &Node, named: &mut Named) {
        let in_folder = || {
            let files = self.source.every_file_in(folder).unwrap_or_default();
            files.into_iter().map(|inner| source::join(folder, &inner))
        };

        if spec.key("plugin").is_some() {
            named.files.extend(in_folder());
        } else if self.source.has_file(&source::join(folder, "Chart.yaml")) {
            for path in in_folder() {
                if source::name_of(&path) == "values.yaml" {
                    named.files.push(path);
                } else if path.contains("templates/") {
                    let mentions = |word: &&str| source::may_mention(self.source, &path, word);
                    named.is_anything |= DEPLOYER_KINDS.iter().any(mentions);
                }
            }
        } else if let Some(file) = self.kustomization_file(folder) {
            named.files.push(file);
        } else if spec.get("sourceRef").is_some() || spec.is_true_at("directory.recurse") {
            named.files.extend(in_folder());
        } else if spec.get("helm").is_none() {
            let entries = self.source.list(folder).unwrap_or_default();
            named.files.extend(entries.iter().map(|(name, _)| source::join(folder, name)));
        }
    }

    fn add_kustomization(&self, folder: &str, named: &mut Named) {
        let content = match Kustomization::read(self.source, folder) {
            Ok(kustomization) => kustomization.map(|own| own.content).unwrap_or_default(),
            Err(_) => {
                named.is_anything = true;
                return;
            }
        };

        let lists = ["resources", "bases", "components"].map(|key| content.items_at(key)).concat();
        for entry in lists.iter().filter_map(Node::text) {
            // `https://example.org/team/fleet//path?ref=main` may be this repository too.
            let path = match entry.split('?').next().and_then(|address| address.rsplit_once("//")) {
                Some((_, path)) => source::resolve(&self.top, path),
                None => source::resolve(folder, entry),
            };
            named.files.extend(self.kustomization_file(&path));
        }

        content.visit_strings(&mut |text| {
            for candidate in [text, text.split_once('=').map_or(text, |(_, path)| path)] {
                let path = source::resolve(folder, candidate);
                if !text.contains('\n') && self.source.has_file(&path) {
                    named.files.push(path);
                }
            }
        });
        self.add_words(content.get("patches"), &[], named);
    }

    /// Adds each word of free text that names a YAML or JSON file, as a plugin's `-f values.yaml`.
    fn add_words(&self, options: Option<&Node>, folders: &[String], named: &mut Named) {
        let Some(options) = options else { return };

        options.visit_strings(&mut |text| {
            for word in
                as_pattern(text).split(|c: char| c.is_whitespace() || "\"',=[]{};".contains(c))
            {
                if source::stem(word, MANIFEST_EXTENSIONS).is_some() {
                    self.add_path(word, folders, named);
                }
            }
        });
    }

    /// Adds what `pattern` names from any of `folders`, or from the top.
    fn add_path(&self, pattern: &str, folders: &[String], named: &mut Named) {
        // `secrets://values.yaml`
        let pattern = pattern.rsplit("://").next().unwrap_or_default();
        for folder in folders {
            named.files.extend(self.matching(&source::resolve(folder, pattern), &self.files));
        }

        let from_top = match pattern.split_once('/') {
            Some((first, rest)) if first.starts_with('$') || first.is_empty() => rest,
            Some(("..", _)) if folders.is_empty() => pattern.trim_start_matches("../"),
            _ if pattern.starts_with('*') => pattern,
            _ => return,
        };
        named.files.extend(self.matching(&source::resolve(&self.top, from_top), &self.files));
    }

    /// Those of `paths` that fit, or without a wildcard the path itself.
    fn matching(&self, pattern: &str, paths: &[String]) -> Vec<String> {
        if !pattern.contains('*') {
            return Vec::from_iter(self.source.exists(pattern).then(|| pattern.to_owned()));
        }

        let wildcard = WildMatch::new(&pattern.replace("**/", "*"));
        paths.iter().filter(|path| wildcard.matches(path)).cloned().collect()
    }

    fn kustomization_file(&self, folder: &str) -> Option<String> {
        let mut paths = FILE_NAMES.iter().map(|name| source::join(folder, name));
        paths.find(|path| self.source.has_file(path))
    }
}

/// Each map of an object that says where files come from.
fn source_specs<'a>(object: &'a Manifest) -> Vec<&'a Node> {
    let resource = object.resource_type();
    let mut specs = Vec::new();

    if resource.is("kustomize.toolkit.fluxcd.io", "Kustomization") {
        specs.extend(object.get("spec"));
    } else if resource.is("helm.toolkit.fluxcd.io", "HelmRelease") {
        specs.extend(object.dig("spec.chart.spec"));
    } else if resource.is("fluxcd.controlplane.io", "ResourceSet") {
        let specs_of = |inner: &'a Node| inner.dig("spec.chart.spec").or(inner.get("spec"));
        specs.extend(object.items_at("spec.resources").iter().filter_map(specs_of));
        specs.retain(|spec| spec.get("sourceRef").is_some());
    } else if resource.group() == "argoproj.io" && resource.kind.starts_with("Application") {
        object.walk(&mut |_, key, value| {
            let is_source = matches!(key.as_str(), "source" | "sources" | "drySource");
            if is_source {
                specs.extend(value.one_or_many());
            }
            !is_source
        });
    }
    specs
}
