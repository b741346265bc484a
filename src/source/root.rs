//! Where a repository's root is.

use std::path::{Path, PathBuf};

/// The nearest folder, from `start` up to the top of its git checkout, that has the file
/// `settings` or the folder `topology`. Without one, it is `start`.
pub fn find_root(start: &Path, settings: &str, topology: &str) -> PathBuf {
    for folder in start.ancestors() {
        if folder.join(settings).is_file() || folder.join(topology).is_dir() {
            return folder.into();
        }
        if is_top_of_checkout(folder) {
            break;
        }
    }
    start.into()
}

/// The path from the top of the git checkout down to `root`; empty outside a checkout.
pub fn checkout_prefix(root: &Path) -> String {
    let top = root.ancestors().find(|folder| is_top_of_checkout(folder)).unwrap_or(root);
    root.strip_prefix(top).unwrap_or(root).to_string_lossy().into_owned()
}

fn is_top_of_checkout(folder: &Path) -> bool {
    folder.join(".git").exists()
}
