//! The folder that stands for a git repository at one revision.
//!
//! `[sources]` comes first. For this repository, the working tree stands for any branch, and a tag or a
//! commit is read from git. All else is [fetched](super::fetch).

use super::fetch::Fetched;
use super::version_range;
use crate::config::sources::{Mapped, segments_of};
use crate::diagnostic::address::without_credentials;
use crate::release::revision::is_like_a_commit;
use crate::release::sources::Sources;
use crate::release::{RenderError, Renderer, Revision};
use crate::source::{self, Input, Refs};

/// What the checkout can tell of one of its revisions.
#[derive(Clone)]
pub enum Own {
    Branch,
    Commit(String),
    /// A shallow clone lacks tags and commits.
    NotInClone,
}

impl Renderer {
    /// From the repository's root.
    pub fn git_folder(
        &self,
        sources: &Sources,
        url: &str,
        revision: &Revision,
    ) -> Result<String, RenderError> {
        match sources.git_folder(url) {
            Some(folder) if sources.is_own(url) => self.own_folder(sources, url, revision, folder),
            Some(folder) => Ok(folder),
            None => mount(sources, url, revision, &self.fetch(&address(sources, url), revision)?),
        }
    }

    /// What stands for `folder` of the working tree at `revision`.
    pub fn own_folder(
        &self,
        sources: &Sources,
        url: &str,
        revision: &Revision,
        folder: String,
    ) -> Result<String, RenderError> {
        let source = &sources.repository.source;
        let look_up = || look_up(&Refs::of(source.root()), revision);
        if let Revision::Range(_) = revision {
            source.add_input(Input::Unpinned);
        }

        let top = match self.store.own_revisions.get(revision.clone(), look_up) {
            Own::Branch => return Ok(folder),
            Own::Commit(id) => source.mount(&as_step(revision), source.root(), &id)?,
            Own::NotInClone => match self.fetch(&address(sources, url), revision)? {
                fetched if fetched.is_branch => return Ok(folder),
                fetched => mount(sources, url, revision, &fetched)?,
            },
        };
        Ok(source::resolve(
            &top,
            &source::resolve(&source::checkout_prefix(source.root()), &folder),
        ))
    }
}

fn look_up(refs: &Refs, revision: &Revision) -> Own {
    let of_tag = |tag: &str| refs.commit_of(&format!("refs/tags/{tag}"));

    let commit = match revision {
        Revision::Head | Revision::Branch(_) => return Own::Branch,
        Revision::Named(name) if refs.has_branch(name) => return Own::Branch,
        Revision::Named(name) if is_like_a_commit(name) => of_tag(name).or(refs.commit_of(name)),
        Revision::Named(name) => match of_tag(name) {
            // A CI job's clone has neither other branches nor tags, so the name has to tell.
            None if !has_whole_version(name) => return Own::Branch,
            commit => commit,
        },
        Revision::Tag(tag) => of_tag(tag),
        Revision::Commit(id) => refs.commit_of(id),
        Revision::Range(range) => {
            let tags = refs.all_tags();
            version_range::highest(range, tags.iter().map(String::as_str)).and_then(of_tag)
        }
    };
    commit.map_or(Own::NotInClone, Own::Commit)
}

/// As `v2`, `1.4` and `web-1.2.3` do, and `release-1.4` does not.
fn has_whole_version(name: &str) -> bool {
    let is_number = |text: &str| text.split('.').all(|part| part.parse::<u64>().is_ok());

    is_number(name.trim_start_matches('v'))
        || name.split(['-', '/', '_']).any(|part| version_range::parse(part).is_some())
}

/// A password would show on git's command line, so only the user's own credentials serve.
fn address(sources: &Sources, url: &str) -> String {
    match sources.map(url) {
        Some(Mapped::Mirror(mirror)) => without_credentials(&mirror),
        _ => without_credentials(url),
    }
}

fn mount(
    sources: &Sources,
    url: &str,
    revision: &Revision,
    fetched: &Fetched,
) -> Result<String, RenderError> {
    let source = &sources.repository.source;
    if fetched.is_branch || matches!(revision, Revision::Range(_)) {
        source.add_input(Input::Unpinned);
    }

    let shown = without_credentials(url);
    let mut steps = segments_of(&shown);
    steps.retain(|step| !matches!(*step, "." | ".."));

    let name = format!("{}@{}", steps.join("/"), as_step(revision));
    Ok(source.mount(&name, &fetched.folder, &fetched.commit)?)
}

/// No branch or tag has a `~` in its name.
fn as_step(revision: &Revision) -> String {
    revision.to_string().replace('/', "~")
}
