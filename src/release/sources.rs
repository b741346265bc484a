//! What an address of a git repository, a chart repository or an OCI registry stands for here.

use std::sync::OnceLock;

use crate::config::repository::Repository;
use crate::config::sources::{self, Mapped, segments_of};
use crate::source::{self, Refs};

pub struct Sources<'a> {
    pub repository: &'a Repository,
    remotes: OnceLock<Vec<String>>,
}

impl<'a> Sources<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, remotes: OnceLock::new() }
    }

    pub fn map(&self, address: &str) -> Option<Mapped> {
        sources::map(&self.repository.settings, address)
    }

    /// The folder in the working tree that stands for the top of a git repository, if one does.
    pub fn git_folder(&self, url: &str) -> Option<String> {
        match self.map(url) {
            Some(Mapped::Folder(folder)) => Some(folder),
            _ => self.is_remote(url).then(|| self.repository.top_of_checkout()),
        }
    }

    /// Whether `url` is an address of the repository that topogen runs in.
    pub fn is_own(&self, url: &str) -> bool {
        let top = self.repository.top_of_checkout();
        let is_in_checkout = |folder: &str| !source::path_between(&top, folder).starts_with("..");

        self.git_folder(url).is_some_and(|folder| {
            folder.is_empty() || folder == top || self.is_remote(url) && is_in_checkout(&folder)
        })
    }

    fn is_remote(&self, url: &str) -> bool {
        let remotes =
            self.remotes.get_or_init(|| Refs::of(self.repository.source.root()).remote_urls());
        let comparable = |url: &str| segments_of(url).join("/").to_lowercase();
        remotes.iter().any(|remote| comparable(remote) == comparable(url))
    }

    /// What stands before a path from the repository's root, where paths start at the folder `top`.
    /// `None` where that does not hold the repository.
    pub fn prefix_from(&self, top: &str) -> Option<String> {
        Some(source::join(&self.way_from(top, "")?, ""))
    }

    /// `path` as it is written from the folder `top`, if that holds it.
    pub fn way_from(&self, top: &str, path: &str) -> Option<String> {
        let root = self.repository.source.root().to_string_lossy();
        let [top, path] = [top, path].map(|path| source::join(&source::resolve(&root, path), ""));
        path.strip_prefix(&top).map(source::normalize)
    }
}
