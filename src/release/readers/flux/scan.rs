//! The kustomization that Flux makes for a folder that has none.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::diagnostic::{Origin, Result};
use crate::release::render::kustomize::{FILE_NAMES, Kustomization};
use crate::source::{self, Source};
use crate::yaml::Node;

/// The YAML files that Flux leaves out of a source by default. None of them is a manifest, so they
/// are left out here even where a source has rules of its own.
const IGNORED_BY_DEFAULT: &str = "\
.github/
.circleci/
.travis.yml
.gitlab-ci.yml
appveyor.yml
.drone.yml
cloudbuild.yaml
codeship-services.yml
codeship-steps.yml
.goreleaser.yml
.sops.yaml
.flux.yaml
";

/// The folder's own kustomization, or else one of each YAML file at any depth. A subfolder that has
/// a kustomization is left to that. `top` is the top of the source, and `ignore` its own rules.
pub fn kustomization(
    source: &Source,
    top: &str,
    folder: &str,
    ignore: Option<&str>,
) -> Result<Kustomization> {
    if let Some(own) = Kustomization::read(source, folder)? {
        return Ok(own);
    }

    let root = source.root().to_string_lossy();
    let from_top = source::normalize(&source::path_between(
        &source::resolve(&root, top),
        &source::resolve(&root, folder),
    ));
    let mut files = source.every_file_in(folder)?;
    let rules = Rules::read(source, top, &from_top, &files, ignore)?;
    files.retain(|file| !rules.ignore(&source::join(&from_top, file)));

    let is_kustomization = |file: &&String| FILE_NAMES.contains(&source::name_of(file));
    let built_folders: Vec<_> =
        files.iter().filter(is_kustomization).map(|file| source::folder_of(file)).collect();

    let mut resources = Vec::new();
    for file in &files {
        let holds_it = |folder: &&&str| source::relative_to(folder, file).is_some();
        match built_folders.iter().filter(holds_it).min_by_key(|folder| folder.len()) {
            Some(outermost) => resources.push(*outermost),
            None if file.ends_with(".yaml") || file.ends_with(".yml") => resources.push(file),
            None => {}
        }
    }
    resources.dedup();

    let content = Node::map([("resources", resources.into_iter().map(Node::from).collect())]);
    Ok(Kustomization { folder: folder.into(), content })
}

/// Lists of patterns, each with the folder that it starts at. The later, the stronger.
struct Rules(Vec<(String, Gitignore)>);

impl Rules {
    /// The rules that bear on `files`, which are in the source's folder `folder`.
    fn read(
        source: &Source,
        top: &str,
        folder: &str,
        files: &[String],
        own: Option<&str>,
    ) -> Result<Self> {
        let mut folders = vec![String::new()];
        folders.extend(
            source::join(folder, "").match_indices('/').map(|(end, _)| folder[..end].to_owned()),
        );
        for inner in files.iter().filter_map(|file| file.strip_suffix("/.sourceignore")) {
            folders.push(source::join(folder, inner));
        }

        let mut rules = Self(Vec::new());

        for folder in folders {
            let path = source::resolve(top, &source::join(&folder, ".sourceignore"));
            if let Some(file) = source.read_if_present(&path, Origin::Data)? {
                rules.add(&folder, &file.text);
            }
        }
        rules.add("", own.unwrap_or_default());
        rules.add("", IGNORED_BY_DEFAULT);
        Ok(rules)
    }

    /// A malformed pattern matches nothing.
    fn add(&mut self, folder: &str, text: &str) {
        let mut builder = GitignoreBuilder::new("");
        for line in text.lines() {
            _ = builder.add_line(None, line);
        }
        self.0.extend(builder.build().ok().map(|patterns| (folder.into(), patterns)));
    }

    fn ignore(&self, path: &str) -> bool {
        for (folder, patterns) in self.0.iter().rev() {
            let Some(inner) = source::relative_to(folder, path) else { continue };

            let verdict = patterns.matched_path_or_any_parents(inner, false);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}
