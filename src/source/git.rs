//! Reading one commit. Git is opened only when a revision is asked for.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use git2::{DiffOptions, ErrorCode, FileMode, Oid, Repository};

use super::Entry;
use crate::diagnostic::{Findings, Result, invalid};

pub struct Commit {
    repository: Mutex<Repository>,
    tree: Oid,
    /// topogen's root inside the git repository.
    prefix: String,
}

const MOST_LINKS: usize = 40;

impl Commit {
    pub fn open(root: &Path, revision: &str) -> Result<Self> {
        let (repository, tree, top) = open(root, revision)?;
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
        let named = |entry: git2::TreeEntry| {
            (String::from_utf8_lossy(entry.name_bytes()).into_owned(), kind(&entry))
        };
        Ok(tree.iter().map(named).collect())
    }

    /// Resolves a path as a file system would: `..` goes up, and links are followed.
    fn find(&self, repository: &Repository, path: &str) -> io::Result<(Oid, Entry)> {
        let reversed = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
        let mut steps = reversed(&super::join(&self.prefix, path));
        let (mut here, mut above, mut links) = ((self.tree, Entry::Folder), Vec::new(), 0);
        while let Some(step) = steps.pop() {
            match (step.as_str(), here) {
                ("" | ".", _) => {}
                ("..", _) => here = above.pop().ok_or(io::ErrorKind::NotFound)?,
                (name, (id, Entry::Folder)) => {
                    let tree = repository.find_tree(id).map_err(absent_object)?;
                    let entry = tree.get_name(name).ok_or(io::ErrorKind::NotFound)?;
                    if kind(&entry) != Entry::Link {
                        above.push(std::mem::replace(&mut here, (entry.id(), kind(&entry))));
                        continue;
                    }
                    links += 1;
                    if links > MOST_LINKS {
                        return Err(io::Error::other("too many levels of symbolic links"));
                    }
                    let target = repository.find_blob(entry.id()).map_err(absent_object)?;
                    steps.extend(reversed(&String::from_utf8_lossy(target.content())));
                }
                _ => return Err(io::ErrorKind::NotADirectory.into()),
            }
        }
        Ok(here)
    }
}

/// Every file that differs between `revision` and the working tree, untracked ones included.
pub fn changed_since(root: &Path, revision: &str) -> Result<BTreeSet<PathBuf>> {
    let (repository, tree, top) = open(root, revision)?;
    let failed = |error: git2::Error| {
        invalid(format!("can't compare with `{revision}`: {}", error.message()))
    };
    let tree = repository.find_tree(tree).map_err(failed)?;
    let mut options = DiffOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true);
    let diff = repository
        .diff_tree_to_workdir_with_index(Some(&tree), Some(&mut options))
        .map_err(failed)?;
    let paths = diff.deltas().flat_map(|delta| [delta.old_file().path(), delta.new_file().path()]);
    Ok(paths.flatten().map(|path| top.join(path)).collect())
}

/// The repository, the revision's tree, and the top of the working tree.
fn open(root: &Path, revision: &str) -> Result<(Repository, Oid, PathBuf)> {
    let repository = Repository::discover(root).map_err(|error| -> Findings {
        match error.code() {
            ErrorCode::NotFound => {
                invalid(format!("`{revision}` needs a git repository, and this folder is in none"))
            }
            _ => invalid(format!("libgit2 can't open this repository: {}", error.message())).help(
                "reftable and SHA-256 repositories are not supported; \
                 commands without a revision still work",
            ),
        }
        .into()
    })?;
    let tree =
        repository.revparse_single(revision).and_then(|object| Ok(object.peel_to_tree()?.id()));
    let tree = tree.map_err(|error| {
        invalid(format!("can't read the revision `{revision}`: {}", error.message()))
            .help("in a shallow clone, fetch that revision first")
    })?;
    let top =
        repository.workdir().and_then(|top| top.canonicalize().ok()).unwrap_or_else(|| root.into());
    Ok((repository, tree, top))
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
