//! The files that one of Flux's sources gives.

use std::collections::BTreeMap;

use super::applied::referent;
use super::{Flux, NAMESPACE};
use crate::config::sources::Mapped;
use crate::diagnostic::address::without_credentials;
use crate::diagnostic::invalid;
use crate::k8s::manifest::Manifest;
use crate::release::fields;
use crate::release::readers::Context;
use crate::release::readers::glob::{Glob, has_wildcard};
use crate::release::{RenderError, Revision, unknown};
use crate::source;
use crate::workload::Identity;
use crate::yaml::Node;

/// Sources are made from one another far less deeply than this, unless they go round.
const DEEPEST: usize = 8;

/// The path of each file in an artifact, with the files of the repository that are merged into it.
pub type Copies = BTreeMap<String, Vec<String>>;

pub enum Artifact {
    /// A folder as it is, from the repository's root.
    Folder { top: String, ignore: Option<String> },
    /// Put together from parts of other sources.
    Assembled(Copies),
}

pub fn find(flux: &Flux, id: &Identity) -> Result<Artifact, RenderError> {
    Finder { flux, depth: 0, is_for_start: false }.find(id)
}

/// The folder that Flux starts at says which revision the rest is read at. So it is itself read from the
/// working tree.
pub fn find_start(flux: &Flux) -> Result<Artifact, RenderError> {
    Finder { flux, depth: 0, is_for_start: true }.find(&flux.bootstrap.source)
}

pub fn not_in_git(id: &Identity) -> RenderError {
    RenderError::unchecked(match unknown::first_in(&id.name) {
        Some(variable) => unknown::reason(variable),
        None => format!(
            "no Kustomization applies its {} `{}/{}`: commit that object to a folder that one \
             builds",
            id.kind, id.namespace, id.name
        ),
    })
}

#[derive(Clone, Copy)]
struct Finder<'a> {
    flux: &'a Flux<'a>,
    depth: usize,
    is_for_start: bool,
}

impl Finder<'_> {
    fn find(self, id: &Identity) -> Result<Artifact, RenderError> {
        if self.depth > DEEPEST {
            return Err(
                invalid(format!("the {} `{}` is made from itself", id.kind, id.name)).into()
            );
        }
        let inner = Self { depth: self.depth + 1, ..self };
        if id.kind == "ExternalArtifact" {
            return inner.generated(id);
        }

        let object = self.flux.applied.get(id).map(|entry| &entry.object);
        object.map(fields::check_object).transpose()?;
        let spec = object.and_then(|object| object.get("spec")).cloned().unwrap_or_default();

        let ignore = spec.text_at("ignore").map(str::to_owned);
        let mut artifact = Artifact::Folder { top: self.top_of(id, object)?, ignore };
        if let folders @ [_, ..] = spec.items_at("sparseCheckout") {
            artifact = self.only(&artifact, folders)?;
        }

        match spec.items_at("include") {
            [] => Ok(artifact),
            includes => inner.with_includes(&artifact, includes, &id.namespace),
        }
    }

    fn only(self, whole: &Artifact, folders: &[Node]) -> Result<Artifact, RenderError> {
        let mut copies = Copies::new();
        for folder in folders.iter().filter_map(Node::text).map(source::normalize) {
            for (path, originals) in self.files_in(whole, &folder)? {
                copies.insert(source::resolve(&folder, &path), originals);
            }
        }
        Ok(Artifact::Assembled(copies))
    }

    fn top_of(self, id: &Identity, object: Option<&Manifest>) -> Result<String, RenderError> {
        let Flux { context, bootstrap, .. } = self.flux;
        let Context { renderer, sources, .. } = context;
        let is_usual_source = id.name == NAMESPACE && id.namespace == NAMESPACE;
        let is_own = *id == bootstrap.source || is_usual_source && object.is_none();
        if is_own && self.is_for_start {
            return Ok(bootstrap.top.clone());
        }

        let url = object.map_or("", address_of);
        let first_source = self.flux.applied.get(&bootstrap.source);
        let is_own = is_own
            || first_source.is_some_and(|entry| address_of(&entry.object) == url)
                && !matches!(sources.map(url), Some(Mapped::Folder(_)));

        if let Some(doubt) = bootstrap.doubt.as_ref().filter(|_| is_own) {
            return Err(doubt.clone().into());
        }
        let Some(object) = object else {
            return if is_own { Ok(bootstrap.top.clone()) } else { Err(not_in_git(id)) };
        };

        let revision = revision_of(object);
        let named = match revision {
            Revision::Branch(_) | Revision::Head if is_own => String::new(),
            _ => format!("{url} {revision}"),
        };
        if let Some(variable) = unknown::first_in(&named) {
            return Err(RenderError::unchecked(unknown::reason(variable)));
        }

        match sources.map(url) {
            _ if is_own => renderer.own_folder(sources, url, &revision, bootstrap.top.clone()),
            _ if id.kind == "GitRepository" => renderer.git_folder(sources, url, &revision),
            Some(Mapped::Folder(folder)) => Ok(folder),
            _ => Err(RenderError::unchecked(format!(
                "`{}` is not at hand: give its folder under `[sources]` in topogen.toml",
                without_credentials(url)
            ))),
        }
    }

    /// A GitRepository with folders of others laid over it.
    fn with_includes(
        self,
        own: &Artifact,
        includes: &[Node],
        namespace: &str,
    ) -> Result<Artifact, RenderError> {
        let mut copies = self.files_in(own, "")?;

        for include in includes {
            let name = include.text_at("repository.name").unwrap_or_default();
            let id = Identity {
                kind: "GitRepository".into(),
                namespace: namespace.into(),
                name: name.into(),
                part: None,
            };
            let from = source::normalize(include.text_at("fromPath").unwrap_or_default());

            for (path, originals) in self.files_in(&self.find(&id)?, &from)? {
                copies.insert(
                    source::resolve(include.text_at("toPath").unwrap_or(name), &path),
                    originals,
                );
            }
        }
        Ok(Artifact::Assembled(copies))
    }

    /// The ExternalArtifact that an ArtifactGenerator makes.
    fn generated(self, id: &Identity) -> Result<Artifact, RenderError> {
        for generator in self.flux.applied.all_of("ArtifactGenerator", &id.namespace) {
            let is_it = |artifact: &&Node| artifact.text_at("name") == Some(&id.name);
            let Some(artifact) = generator.items_at("spec.artifacts").iter().find(is_it) else {
                continue;
            };

            fields::check_object(generator)?;

            let mut copies = Copies::new();
            for operation in artifact.items_at("copy") {
                self.copy(generator, operation, &mut copies)?;
            }
            return Ok(Artifact::Assembled(copies));
        }
        Err(RenderError::unchecked(format!(
            "no ArtifactGenerator in git makes its ExternalArtifact `{}`",
            id.name
        )))
    }

    fn copy(
        self,
        generator: &Manifest,
        operation: &Node,
        copies: &mut Copies,
    ) -> Result<(), RenderError> {
        let address = |key| {
            operation
                .text_at(key)
                .and_then(|text| text.strip_prefix('@'))
                .map(|text| text.split_once('/').unwrap_or((text, "")))
        };
        let (alias, from) = address("from").unwrap_or_default();
        let (_, to) = address("to").unwrap_or_default();

        let Some(reference) = generator
            .items_at("spec.sources")
            .iter()
            .find(|source| source.text_at("alias") == Some(alias))
        else {
            return Err(invalid(format!("the ArtifactGenerator has no source `{alias}`"))
                .at(&operation.span)
                .into());
        };
        let strategy = operation.text_at("strategy").unwrap_or("Overwrite");
        if !matches!(strategy, "Overwrite" | "Merge") {
            return Err(RenderError::unchecked(format!(
                "its ArtifactGenerator has the strategy `{strategy}`"
            )));
        }

        let artifact = self.find(&referent(reference, super::namespace_of(generator)))?;
        let excluded: Vec<_> = operation
            .items_at("exclude")
            .iter()
            .filter_map(Node::text)
            .map(Glob::by_steps)
            .collect::<Result<_, _>>()?;

        for (path, target, originals) in self.matched(&artifact, from, to)? {
            let inner =
                source::relative_to(from.trim_end_matches(['*', '/']), &path).unwrap_or(&path);
            if excluded.iter().any(|glob| {
                [&path, inner, source::name_of(&path)].iter().any(|form| glob.matches(form))
            }) {
                continue;
            }

            let merged = copies.entry(source::normalize(&target)).or_default();
            if strategy != "Merge" {
                merged.clear();
            }
            merged.extend(originals);
        }
        Ok(())
    }

    /// Each file that `from` names, with its path in the new artifact. That follows `cp -r`, except
    /// that a pattern other than `FOLDER/**` keeps the whole of each path.
    fn matched(
        self,
        artifact: &Artifact,
        from: &str,
        to: &str,
    ) -> Result<Vec<(String, String, Vec<String>)>, RenderError> {
        let from = source::normalize(from);
        let literal =
            from.split('/').take_while(|step| !has_wildcard(step)).collect::<Vec<_>>().join("/");
        let glob = Glob::by_steps(&from)?;

        let mut matched = Vec::new();
        for (inner, originals) in self.files_in(artifact, &literal)? {
            let path = source::normalize(&source::join(&literal, &inner));
            let into_folder = source::join(to, source::name_of(&from));

            let target = if source::join(&literal, "**") == from {
                source::join(to, &inner)
            } else if has_wildcard(&from) {
                if !glob.matches(&path) {
                    continue;
                }
                source::join(to, &path)
            } else if inner.is_empty() && !to.is_empty() && !to.ends_with('/') {
                to.into()
            } else {
                source::join(&into_folder, &inner)
            };
            matched.push((path, target, originals));
        }
        Ok(matched)
    }

    /// The files at or under `path`, by their paths from there.
    fn files_in(self, artifact: &Artifact, path: &str) -> Result<Copies, RenderError> {
        let source = &self.flux.context.repository.source;

        match artifact {
            Artifact::Assembled(copies) => {
                let inside = |(file, originals): (&String, &Vec<String>)| {
                    let inner = if file == path { "" } else { source::relative_to(path, file)? };
                    Some((inner.to_owned(), originals.clone()))
                };
                Ok(copies.iter().filter_map(inside).collect())
            }
            Artifact::Folder { top, .. } => {
                let path = source::resolve(top, path);
                let files = if source.has_file(&path) {
                    vec![String::new()]
                } else {
                    source.every_file_in(&path)?
                };
                Ok(files
                    .into_iter()
                    .map(|inner| (inner.clone(), vec![source::resolve(&path, &inner)]))
                    .collect())
            }
        }
    }
}

fn address_of(source: &Manifest) -> &str {
    source.text_at("spec.url").or(source.text_at("spec.bucketName")).unwrap_or_default()
}

/// In Flux's order. Git does not hold which commit an artifact was pushed from.
fn revision_of(source: &Manifest) -> Revision {
    if source.resource_type().kind != "GitRepository" {
        return Revision::Head;
    }
    let given = |key| {
        let text = source.at(["spec", "ref", key])?.text().filter(|text| !text.is_empty());
        text.map(str::to_owned)
    };

    let commit = given("commit").map(Revision::Commit);
    commit
        .or(given("name").map(|name| Revision::parse(&name)))
        .or(given("semver").map(Revision::Range))
        .or(given("tag").map(Revision::Tag))
        .unwrap_or(Revision::Branch(given("branch").unwrap_or("master".into())))
}
