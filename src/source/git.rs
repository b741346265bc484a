//! Reading one commit. Git is opened only when a revision is asked for.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use git2::{ErrorCode, FileMode, Oid, Repository};

use super::{Entry, decode_lossy};
use crate::diagnostic::{Result, invalid};

pub struct Commit {
    repository: Mutex<Repository>,
    tree: Oid,
    /// topogen's root inside the git repository.
    prefix: String,
}

const MOST_LINKS: usize = 40;

impl Commit {
    pub fn open(root: &Path, revision: &str) -> Result<Self> {
        let repository = discover(root, revision)?;
        let tree = tree_of(&repository, revision)?.id();

        let top = top_of(&repository, root);
        let prefix = root.strip_prefix(top).unwrap_or(root).to_string_lossy().into_owned();
        Ok(Self { repository: Mutex::new(repository), tree, prefix })
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let repository = self.repository.lock().unwrap_or_else(PoisonError::into_inner);
        let (id, entry) = self.find(&repository, path)?;
        if entry == Entry::Folder {
            return Err(io::ErrorKind::IsADirectory.into());
        }

        Ok(repository.find_blob(id).map_err(absent_object)?.content().to_vec())
    }

    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, Entry)>> {
        let repository = self.repository.lock().unwrap_or_else(PoisonError::into_inner);
        let (id, Entry::Folder) = self.find(&repository, folder)? else {
            return Err(io::ErrorKind::NotADirectory.into());
        };

        let tree = repository.find_tree(id).map_err(absent_object)?;
        Ok(tree.iter().map(|entry| (decode_lossy(entry.name_bytes()), kind(&entry))).collect())
    }

    /// Resolves a path as a file system would: `..` goes up, and links are followed.
    fn find(&self, repository: &Repository, path: &str) -> io::Result<(Oid, Entry)> {
        let last_first = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
        let mut remaining = last_first(&super::join(&self.prefix, path));
        let mut here = (self.tree, Entry::Folder);
        let mut above = Vec::new();
        let mut links = 0;

        while let Some(name) = remaining.pop() {
            if name.is_empty() || name == "." {
                continue;
            }
            if name == ".." {
                here = above.pop().ok_or(io::ErrorKind::NotFound)?;
                continue;
            }

            let (folder, Entry::Folder) = here else {
                return Err(io::ErrorKind::NotADirectory.into());
            };
            let tree = repository.find_tree(folder).map_err(absent_object)?;
            let entry = tree.get_name(&name).ok_or(io::ErrorKind::NotFound)?;
            if kind(&entry) != Entry::Link {
                above.push(here);
                here = (entry.id(), kind(&entry));
                continue;
            }

            links += 1;
            if links > MOST_LINKS {
                return Err(io::Error::other("too many levels of symbolic links"));
            }
            let target = repository.find_blob(entry.id()).map_err(absent_object)?;
            remaining.extend(last_first(&decode_lossy(target.content())));
        }
        Ok(here)
    }
}

fn discover(root: &Path, revision: &str) -> Result<Repository> {
    let error = match Repository::discover(root) {
        Ok(repository) => return Ok(repository),
        Err(error) => error,
    };

    if error.code() == ErrorCode::NotFound {
        let message = format!("`{revision}` needs a git repository, and this folder is in none");
        return Err(invalid(message).into());
    }

    let message = format!("libgit2 can't open this repository: {}", error.message());
    let help = "reftable and SHA-256 repositories are not supported; commands without a revision \
                still work";
    Err(invalid(message).help(help).into())
}

fn tree_of<'a>(repository: &'a Repository, revision: &str) -> Result<git2::Tree<'a>> {
    let tree = repository.revparse_single(revision).and_then(|object| object.peel_to_tree());

    tree.map_err(|error| {
        let message = format!("can't read the revision `{revision}`: {}", error.message());
        invalid(message).help("in a shallow clone, fetch that revision first").into()
    })
}

/// The top of the working tree that holds `root`.
fn top_of(repository: &Repository, root: &Path) -> PathBuf {
    repository.workdir().and_then(|top| top.canonicalize().ok()).unwrap_or_else(|| root.into())
}

fn kind(entry: &git2::TreeEntry) -> Entry {
    match entry.filemode() {
        mode if mode == i32::from(FileMode::Tree) => Entry::Folder,
        mode if mode == i32::from(FileMode::Link) => Entry::Link,
        mode if mode == i32::from(FileMode::Commit) => Entry::Special,
        _ => Entry::File,
    }
}

fn absent_object(error: git2::Error) -> io::Error {
    io::Error::other(format!(
        "{}; a partial clone or a submodule lacks its content",
        error.message()
    ))
}
