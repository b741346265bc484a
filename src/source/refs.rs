//! What the checkout's own git repository knows by name.

use std::path::Path;

use git2::Repository;

/// Empty outside a checkout.
pub struct Refs(Option<Repository>);

impl Refs {
    pub fn of(root: &Path) -> Self {
        Self(Repository::discover(root).ok())
    }

    /// The URL of each remote.
    pub fn remote_urls(&self) -> Vec<String> {
        let Some(config) = self.0.as_ref().and_then(|repository| repository.config().ok()) else {
            return Vec::new();
        };

        let mut urls = Vec::new();
        if let Ok(mut entries) = config.entries(Some(r"^remote\..*\.(push)?url$")) {
            while let Some(Ok(entry)) = entries.next() {
                urls.push(super::decode_lossy(entry.value_bytes()));
            }
        }
        urls
    }

    /// Here or in a remote.
    pub fn has_branch(&self, name: &str) -> bool {
        let mut of_remotes = self.names_under("refs/remotes/").into_iter();

        self.commit_of(&format!("refs/heads/{name}")).is_some()
            || of_remotes.any(|known| known.split_once('/').is_some_and(|(_, own)| own == name))
    }

    /// The id of the commit that a full name or an id stands for.
    pub fn commit_of(&self, name: &str) -> Option<String> {
        let object = self.0.as_ref()?.revparse_single(name).ok()?;
        Some(object.peel_to_commit().ok()?.id().to_string())
    }

    /// None in a shallow clone, which has only some.
    pub fn all_tags(&self) -> Vec<String> {
        if self.0.as_ref().is_some_and(Repository::is_shallow) {
            return Vec::new();
        }
        self.names_under("refs/tags/")
    }

    fn names_under(&self, prefix: &str) -> Vec<String> {
        let Some(Ok(references)) = self.0.as_ref().map(Repository::references) else {
            return Vec::new();
        };

        let names = references.flatten().map(|found| super::decode_lossy(found.name_bytes()));
        names.filter_map(|name| name.strip_prefix(prefix).map(str::to_owned)).collect()
    }
}
