//! What an address of a git repository, a chart repository or an OCI registry stands for here.

use std::sync::OnceLock;

use super::RenderError;
use crate::config::repository::Repository;
use crate::config::sources::{self, Mapped, segments_of};
use crate::diagnostic::address::without_credentials;
use crate::source;

pub struct Sources<'a> {
    repository: &'a Repository,
    remotes: OnceLock<Vec<String>>,
}

impl<'a> Sources<'a> {
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, remotes: OnceLock::new() }
    }

    pub fn map(&self, address: &str) -> Option<Mapped> {
        sources::map(&self.repository.settings, address)
    }

    /// The folder that stands for a git repository's top. A working tree stands for any revision.
    pub fn git_folder(&self, url: &str) -> Result<String, RenderError> {
        if let Some(Mapped::Folder(folder)) = self.map(url) {
            return Ok(folder);
        }

        let remotes =
            self.remotes.get_or_init(|| source::remote_urls(self.repository.source.root()));
        let comparable = |url: &str| segments_of(url).join("/").to_lowercase();
        if remotes.iter().any(|remote| comparable(remote) == comparable(url)) {
            return Ok(self.repository.top_of_checkout());
        }

        Err(RenderError::unchecked(format!(
            "`{}` is another git repository: give its folder under `[sources]` in topogen.toml, \
             or \".\" if it is this one",
            without_credentials(url)
        )))
    }

    /// What stands before a path from the repository's root, where paths start at the folder `top`.
    /// `None` where that does not hold the repository.
    pub fn prefix_from(&self, top: &str) -> Option<String> {
        let root = self.repository.source.root().to_string_lossy();
        let top = source::join(&source::resolve(&root, top), "");
        source::join(&root, "").strip_prefix(&top).map(str::to_owned)
    }
}
