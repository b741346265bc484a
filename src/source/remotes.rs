//! The addresses under which the repository is known.

use std::path::Path;

use git2::Repository;

/// The URL of each git remote of the checkout that holds `root`. None outside a checkout.
pub fn remote_urls(root: &Path) -> Vec<String> {
    let Ok(config) = Repository::discover(root).and_then(|repository| repository.config()) else {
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
